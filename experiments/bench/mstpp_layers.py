"""MST++, layer for layer: the benchmark's peer and the tests' oracle.

Its tensors have the names of the challenge's checkpoint.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, padding=int(size > 1), groups=groups, bias=False)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.rescale = nn.Parameter(torch.ones(heads, 1, 1))
        self.to_q, self.to_k, self.to_v = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.proj = nn.Linear(width, width)
        self.pos_emb = nn.Sequential(
            conv(width, width, 3, groups=width), nn.GELU(), conv(width, width, 3, groups=width)
        )

    def forward(self, x: Tensor) -> Tensor:
        pixels = x.flatten(2).mT
        q, k, v = (
            layer(pixels).mT.unflatten(1, (len(self.rescale), -1))
            for layer in (self.to_q, self.to_k, self.to_v)
        )
        weights = (self.rescale * (F.normalize(k, dim=-1) @ F.normalize(q, dim=-1).mT)).softmax(-1)
        attended = self.proj((weights @ v).flatten(1, 2).mT).mT
        return attended.reshape(x.shape) + self.pos_emb(v.reshape(x.shape))


class FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        wide = 4 * width
        layers = conv(width, wide, 1), nn.GELU(), conv(wide, wide, 3, groups=wide), nn.GELU()
        self.fn = nn.ModuleDict({"net": nn.Sequential(*layers, conv(wide, width, 1))})
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        return self.fn["net"](self.norm(x.movedim(1, -1)).movedim(-1, 1))


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(nn.Sequential(Attention(width, heads), FeedForward(width)))

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.blocks[0].children():
            x = x + layer(x)
        return x


class Stage(nn.Module):
    def __init__(self, d: int) -> None:
        super().__init__()
        self.embedding = conv(d, d, 3)
        self.encoder_layers = nn.ModuleList(
            nn.ModuleList([Block(n * d, n), conv(n * d, 2 * n * d, 4, stride=2)]) for n in (1, 2)
        )
        self.bottleneck = Block(4 * d, 4)
        self.decoder_layers = nn.ModuleList(
            nn.ModuleList(
                [nn.ConvTranspose2d(2 * n * d, n * d, 2, 2), conv(2 * n * d, n * d, 1), Block(n * d, n)]
            )
            for n in (2, 1)
        )
        self.mapping = conv(d, d, 3)

    def forward(self, features: Tensor) -> Tensor:
        x, skips = self.embedding(features), []
        for block, down in (level.children() for level in self.encoder_layers):
            skips.append(block(x))
            x = down(skips[-1])
        x = self.bottleneck(x)
        for up, fuse, block in (level.children() for level in self.decoder_layers):
            x = block(fuse(torch.cat([up(x), skips.pop()], dim=1)))
        return self.mapping(x) + features


class LiteralMstpp(nn.Module):
    def __init__(self, channels: int = 4, bands: int = 61) -> None:
        super().__init__()
        self.conv_in = conv(channels, bands, 3)
        self.body = nn.Sequential(*(Stage(bands) for _ in range(3)))
        self.conv_out = conv(bands, bands, 3)

    def forward(self, msi: Tensor) -> Tensor:
        height, width = msi.shape[2:]
        h = self.conv_in(F.pad(msi, (0, -width % 8, 0, -height % 8), mode="reflect"))
        return (self.conv_out(self.body(h)) + h)[..., :height, :width]
