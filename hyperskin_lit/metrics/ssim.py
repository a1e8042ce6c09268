"""Structural similarity (Wang, Bovik, Sheikh and Simoncelli, 2004) that sees only masked pixels."""

import torch
from torch import Tensor
from torch.nn.functional import conv2d

RADIUS = 5
SIGMA = 1.5
C1 = 0.01**2
C2 = 0.03**2


def ssim_map(predicted: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """Return the SSIM of every pixel and band, less a margin of `RADIUS` pixels, for values in 0..1.

    Each Gaussian window is rescaled to sum to one over its masked pixels. The moments are those of the
    images' sum and difference, which takes four blurs where the usual form takes five.

    Args:
        predicted, truth: (height, width, band), zero outside the mask.
        mask: (height, width, 1), boolean.
    """
    coverage = _blur(mask.to(truth.dtype))
    weight = coverage.masked_fill(coverage == 0, 1).reciprocal()
    level_sum, variance_sum = _moments(predicted + truth, weight)
    level_difference, variance_difference = _moments(predicted - truth, weight)
    return _likeness(level_sum, level_difference, C1) * _likeness(variance_sum, variance_difference, C2)


def _moments(image: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """Return the square of the local mean, and the local variance."""
    level = _blur(image).mul_(weight).square_()
    return level, _blur(image.square()).mul_(weight).sub_(level).clamp_min_(0)


def _likeness(of_sum: Tensor, of_difference: Tensor, constant: float) -> Tensor:
    """Return (2xy + c) / (x^2 + y^2 + c), given (x + y)^2 and (x - y)^2."""
    shifted = of_sum + 2 * constant
    return (shifted - of_difference).div_(shifted.add_(of_difference))


def _blur(image: Tensor) -> Tensor:
    bands = image.shape[-1]
    offsets = torch.arange(-RADIUS, RADIUS + 1, dtype=image.dtype, device=image.device)
    taps = (-(offsets**2) / (2 * SIGMA**2)).softmax(0).repeat(bands, 1, 1, 1)
    channels_last = image[None].permute(0, 3, 1, 2)
    return conv2d(conv2d(channels_last, taps.mT, groups=bands), taps, groups=bands)[0].permute(1, 2, 0)
