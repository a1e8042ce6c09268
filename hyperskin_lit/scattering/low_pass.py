"""The last low-pass of the half-resolution paths."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

BLOCK = 64
REACH = 16


class Block(NamedTuple):
    """What `BLOCK` consecutive samples add to the outputs.

    Attributes:
        near: runs of outputs, each with its exact (outputs, samples) weights.
        moments: (4, samples).
    """

    near: list[tuple[slice, Tensor]]
    moments: Tensor


class BlockedLowPass:
    """Multiply by a low-pass matrix, a block of the signal at a time, at a fraction of the cost.

    Kymatio crops the half-resolution filter in frequency, which leaves a tail that alternates in
    sign and falls as 1/n^2: too slowly to cut off. Outputs within `REACH` samples of a block get their
    exact weights. Further away the tail is smooth apart from its sign, so the block's
    mean and three alternating moments stand for it.

    Args:
        matrix: (outputs, samples); output i is centred on sample 2(i + 1), and the signal is periodic.
        like: gives the device and type.
    """

    def __init__(self, matrix: Tensor, like: Tensor) -> None:
        outputs, samples = matrix.shape
        self.blocks, far = [], []
        for index, weights in enumerate(matrix.split(BLOCK, dim=1)):
            length = weights.shape[1]
            near = (2 * torch.arange(1, outputs + 1) - index * BLOCK + REACH) % samples < length + 2 * REACH
            changes = F.pad(near, (1, 1)).diff().nonzero().view(-1, 2)
            runs = [slice(*ends) for ends in changes.tolist()]
            place = torch.linspace(-1, 1, length, dtype=matrix.dtype)
            sign = (-1) ** torch.arange(length)
            moments = torch.linalg.qr(torch.stack([sign, sign * place, sign * place**2, place**0], dim=1)).Q
            self.blocks.append(Block([(run, weights[run].to(like)) for run in runs], moments.T.to(like)))
            far.append(weights.masked_fill(near[:, None], 0) @ moments)
        self.far = torch.cat(far, dim=1).to(like)

    def __call__(self, pieces: Iterable[Tensor], out: Tensor) -> Tensor:
        """Add the low-pass of a (samples, width) signal to the (outputs, width) `out`.

        Args:
            pieces: the signal, cut at multiples of `BLOCK`, so that it need never be whole in memory.
        """
        moments = []
        signal = (samples for piece in pieces for samples in piece.split(BLOCK))
        for samples, block in zip(signal, self.blocks, strict=True):
            for run, weights in block.near:
                out[run].addmm_(weights, samples)
            moments.append(block.moments @ samples)
        return out.addmm_(self.far, torch.cat(moments))
