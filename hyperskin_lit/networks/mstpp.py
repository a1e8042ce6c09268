"""MST++, the challenge's baseline.

Cai et al., "MST++: Multi-stage Spectral-wise Transformer for Efficient Spectral Reconstruction",
arXiv:2204.07908. Inside the network, tensors are (batch, H, W, channels).
"""

import math

import numpy as np
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.networks.mstpp_blocks import Block, Conv
from hyperskin_lit.networks.pointwise import pointwise
from hyperskin_lit.networks.reconstructor import Reconstructor
from hyperskin_lit.networks.signature import Signature
from hyperskin_lit.system.free_memory import free_memory

U_NETS = 3
PADDED_TO = 8
PEAK_CUBES = 12
"""The peak memory of inference, with the allocator's waste, in units of the output's size."""


class Merge(nn.Module):
    """fuse([up(x), skip]): a 2x2 transposed convolution, then a linear map of it and the skip.

    The map's first half is folded into the transposed convolution, so nothing is concatenated.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        self.fuse = nn.Linear(2 * width, width, bias=False)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        of_up, of_skip = self.fuse.weight.chunk(2, dim=1)
        weight = F.linear(self.up.weight.movedim(1, -1), of_up).movedim(-1, 1)
        bias = of_up @ self.up.get_parameter("bias")
        up = F.conv_transpose2d(x.movedim(-1, 1), weight, bias, stride=2).movedim(1, -1)
        return up.add_(pointwise(skip, of_skip))


class UNet(nn.Module):
    """One of MST++'s stages: blocks at full, half and quarter size, with a residual around them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = Conv(width, width)
        self.encoders = nn.ModuleList(Block(n * width, n) for n in (1, 2))
        self.downs = nn.ModuleList(Conv(n * width, 2 * n * width, size=4, stride=2) for n in (1, 2))
        self.middle = Block(4 * width, 4)
        self.merges = nn.ModuleList(Merge(n * width) for n in (2, 1))
        self.decoders = nn.ModuleList(Block(n * width, n) for n in (2, 1))
        self.last = Conv(width, width)

    def forward(self, features: Tensor) -> Tensor:
        x, skips = self.first(features), []
        for encoder, down in zip(self.encoders, self.downs, strict=True):
            skips.append(encoder(x))
            x = down(skips[-1])
        x = self.middle(x)
        for merge, decoder in zip(self.merges, self.decoders, strict=True):
            x = merge(x, skips.pop())
            x = decoder(x)
        return self.last(x).add_(features)


class MstPlusPlus(Reconstructor, architecture="mstpp"):
    """cube = last(three U-nets of h) + h, where h = first(msi) has one channel for each output band.

    Attention spans the image, so the model takes it whole, or refuses it.
    """

    tile = 2**31

    def __init__(self, signature: Signature) -> None:
        super().__init__(signature, {})
        width = len(signature.output_bands)
        self.first = Conv(signature.channels, width)
        self.u_nets = nn.Sequential(*(UNet(width) for _ in range(U_NETS)))
        self.last = Conv(width, width)

    def forward(self, msi: Tensor) -> Tensor:
        pixels = math.prod(msi.shape) // self.signature.channels
        needed = PEAK_CUBES * pixels * self.last.out_channels * self.last.weight.element_size()
        if needed > (free := free_memory(msi.device)):
            raise HyperskinError(
                f"MST++ needs about {needed / 1e9:.1f} GB for {pixels:,} pixels, and {free / 1e9:.1f} GB is "
                f"free on the {'CPU' if msi.is_cpu else 'GPU'}. Its attention spans the image, so it cannot "
                "work in tiles. Use a smaller image, more memory, or a model that tiles, such as even_odd."
            )
        return super().forward(msi)

    def why_not_exportable(self) -> str:
        return "MST++ pads, tiles and orders its products by the size of the image"

    def reconstruct(self, *maps: Tensor) -> Tensor:
        height, width = maps[0].shape[2:]
        # Unlike torch, NumPy reflects again and again where a side is shorter than its padding.
        rows, columns = (np.pad(np.arange(n), (0, -n % PADDED_TO), "reflect") for n in (height, width))
        features = self.first(maps[0].movedim(1, -1)[:, rows][:, :, columns].contiguous())
        cube = self.last(self.u_nets(features)).add_(features)
        return cube[:, :height, :width].movedim(-1, 1)
