"""A reconstruction kept for a picture."""

import math
from typing import NamedTuple

from torch import Tensor

MAX_SIDE = 256


class Example(NamedTuple):
    """One image and its reconstruction.

    Attributes:
        msi: (channel, height, width), in linear light.
        predicted, truth: (band, height, width).
        mask: (height, width), boolean.
    """

    name: str
    msi: Tensor
    predicted: Tensor
    truth: Tensor
    mask: Tensor | None


def shrink(example: Example) -> Example:
    """Return a CPU copy of at most `MAX_SIDE` pixels a side. Pixels are picked, so spectra stay unmixed."""
    step = math.ceil(max(example.truth.shape[1:]) / MAX_SIDE)

    def pick(image: Tensor) -> Tensor:
        return image.detach()[..., ::step, ::step].to("cpu", copy=True)

    msi, predicted, truth = (pick(cube).float() for cube in (example.msi, example.predicted, example.truth))
    return Example(example.name, msi, predicted, truth, None if example.mask is None else pick(example.mask))
