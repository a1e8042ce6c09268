"""A reconstruction kept to be looked at."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.metrics import spectral_angle
from hyperskin_lit.optics.colour import COLOURS, colours_of, encode_gamma, to_srgb

MAX_SIDE = 256
BLUE_NM, RED_NM = 470, 620
ANGLE_COLOURS, LEAST_ANGLE_SCALE = "magma", 0.01


class Example(NamedTuple):
    """One image and its reconstruction.

    Attributes:
        msi: (channel, height, width), in linear light.
        predicted, truth: (band, height, width).
        mask: (height, width), boolean.
        step: how far apart these pixels are in the whole image.
    """

    name: str
    msi: Tensor
    predicted: Tensor
    truth: Tensor
    mask: Tensor | None
    step: int = 1


def shrink(example: Example) -> Example:
    """Return a CPU copy of at most `MAX_SIDE` pixels a side. Pixels are picked, so spectra stay unmixed."""
    step = math.ceil(max(example.truth.shape[1:]) / MAX_SIDE)

    def pick(image: Tensor) -> Tensor:
        return image.detach()[..., ::step, ::step].to("cpu", copy=True)

    msi, predicted, truth = (pick(cube).float() for cube in (example.msi, example.predicted, example.truth))
    mask = None if example.mask is None else pick(example.mask)
    return Example(example.name, msi, predicted, truth, mask, example.step * step)


def photos_of(example: Example, wavelengths: Sequence[float] | None) -> dict[str, Tensor]:
    """Return (height, width, 3) gamma-coded images in 0..1 by heading, the truth and its estimate last."""
    photos = {"Input": encode_gamma(colours_of(example.msi))}
    if len(example.msi) > COLOURS:
        photos["Input, infrared"] = encode_gamma(example.msi[COLOURS : COLOURS + 1])
    photos = {name: _picture(x) for name, x in photos.items()}
    for heading, cube in (("Truth", example.truth), ("Reconstruction", example.predicted)):
        picture, true = colour_picture(cube, wavelengths)
        photos[heading if true else f"{heading}, false colour"] = picture
    return photos


def colour_picture(cube: Tensor, wavelengths: Sequence[float] | np.ndarray | None) -> tuple[Tensor, bool]:
    """Return a (height, width, 3) picture of (bands, height, width), and whether its colours are true."""
    if wavelengths is not None and min(wavelengths) <= BLUE_NM and max(wavelengths) >= RED_NM:
        return _picture(to_srgb(cube, torch.tensor(list(wavelengths)))), True
    return _picture(encode_gamma(cube[[-1, len(cube) // 2, 0]])), False


def _picture(channels: Tensor) -> Tensor:
    return channels.nan_to_num().clamp(0, 1).expand(3, -1, -1).permute(1, 2, 0)


def angle_map(example: Example) -> Tensor:
    """Return the angles that count towards `sam`, and NaN elsewhere."""
    scored = example.truth.any(0)
    if example.mask is not None:
        scored &= example.mask
    return spectral_angle(example.predicted, example.truth, 0).where(scored, torch.nan)


def angle_scale(maps: Sequence[Tensor]) -> float:
    """Return where a colour scale that some maps share should end: at their 99th percentile."""
    angles = torch.cat([angles.flatten() for angles in maps])
    return max(angles.nanquantile(0.99).nan_to_num().item(), LEAST_ANGLE_SCALE)
