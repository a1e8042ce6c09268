"""A fixed shift and scale for each channel."""

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """(x - mean) / deviation on the channel axis, with constants that start as the identity.

    Detail coefficients are a hundred times smaller than local means, which slows training. The
    neighbouring layer could absorb these constants, so they add nothing to what a network can compute.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))

    def fit(self, samples: Tensor) -> None:
        """Take the constants from (batch, channels, H, W)."""
        self.mean.copy_(samples.mean((0, 2, 3)))
        self.deviation.copy_(samples.std((0, 2, 3), correction=0) + 1e-4)

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean[:, None, None]).div_(self.deviation[:, None, None])
