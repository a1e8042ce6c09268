"""The step that a reconstruction adds to a spectrum where VIS meets NIR."""

from collections.abc import Sequence

import torch
from torch import Tensor

from hyperskin_lit.networks.band_splits import past_seam

REACH_NM = 50


def step_weights(wavelengths: Sequence[float]) -> Tensor | None:
    """Return w such that w . x is the mean of x over (700, 750] nm less its mean over [650, 700) nm.

    None where either side has no band.
    """
    offsets = torch.tensor([past_seam(nm) for nm in wavelengths], dtype=torch.float64)
    above, below = (((side > 0) & (side <= REACH_NM)).double() for side in (offsets, -offsets))
    return above / above.sum() - below / below.sum() if above.any() and below.any() else None
