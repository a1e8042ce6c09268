"""Soft shapes and textures that look the same at any resolution."""

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

TEXTURE_CELLS = 128


def edge(distance: Tensor, softness: float) -> Tensor:
    """1 where `distance` is negative and 0 where it is positive, with a ramp `softness` wide between."""
    return (0.5 - distance / softness).clamp(0, 1)


def blob(x: Tensor, y: Tensor, width: float, height: float) -> Tensor:
    """A Gaussian bump of height 1 at the origin."""
    # The floor keeps the tails clear of denormal numbers, which are slow.
    return torch.exp(-((x / width) ** 2 + (y / height) ** 2).clamp(max=20))


def texture(x: Tensor, y: Tensor, cell: float, pixel: float, seed: int) -> Tensor:
    """Smooth noise of deviation near 1 and grain `cell`. It fades when a pixel is larger than the grain."""
    values = torch.randn(1, 1, TEXTURE_CELLS, TEXTURE_CELLS, generator=torch.Generator().manual_seed(seed))
    points = torch.stack(torch.broadcast_tensors(x, y), dim=-1) * (2 / (cell * TEXTURE_CELLS))
    noise = grid_sample(values, points[None], "bicubic", "reflection", align_corners=False)
    return noise[0, 0] * min(1, cell / pixel)
