"""Linear maps of each pixel of (batch, H, W, channels)."""

import torch.nn.functional as F
from torch import Tensor, nn


def pointwise(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `F.linear(x, weight, bias)`, as a 1x1 convolution."""
    # Dilation changes no value. It makes torch use oneDNN on one thread too, which is faster than its BLAS.
    return F.conv2d(x.movedim(-1, 1), weight[..., None, None], bias, dilation=2).movedim(1, -1)


class Pointwise(nn.Linear):
    """`nn.Linear` through `pointwise`."""

    def forward(self, x: Tensor) -> Tensor:
        return pointwise(x, self.weight, self.bias)
