"""The last low-pass of the half-resolution paths."""

import torch
from torch import Tensor

BLOCK = 64
"""Samples that are taken in at a time."""

REACH = 16
MOMENTS = 5


class BlockedLowPass:
    """Multiply by a low-pass matrix, a block of the signal at a time, at a fraction of the cost.

    Kymatio crops the half-resolution filter in frequency, which leaves a tail that alternates in
    sign and falls as 1/n^2: too slowly to cut off. Outputs within `REACH` of a block get their
    exact weights. Further away the tail is smooth apart from its sign, so a few alternating
    moments of the block stand for it, to about 1e-6.

    Args:
        matrix: (outputs, samples); output i is centred on sample 2(i + 1), and the signal is periodic.
        like: gives the device and type.
    """

    def __init__(self, matrix: Tensor, like: Tensor) -> None:
        outputs, samples = matrix.shape
        self.near, self.weights, far = [], [], []
        for index, block in enumerate(matrix.split(BLOCK, dim=1)):
            length = block.shape[1]
            ahead = (2 * torch.arange(1, outputs + 1) - index * BLOCK + REACH) % samples
            near = (ahead < length + 2 * REACH).nonzero()[:, 0]
            powers = torch.linspace(-1, 1, length, dtype=block.dtype)[:, None] ** torch.arange(MOMENTS)
            moments = torch.linalg.qr(powers * (-1) ** torch.arange(length)[:, None]).Q
            self.near.append(near.to(like.device))
            self.weights.append(torch.cat([block[near], moments.T]).to(like))
            far.append(block.index_fill(0, near, 0) @ moments)
        self.far = torch.cat(far, dim=1).to(like)

    def __call__(self, signal: Tensor) -> Tensor:
        """Map (samples, width) to (outputs, width)."""
        running = RunningLowPass(self)
        for block in signal.split(BLOCK):
            running.add(block)
        return running.result()


class RunningLowPass:
    """One application of a `BlockedLowPass`, to a signal that is never whole in memory."""

    def __init__(self, low_pass: BlockedLowPass) -> None:
        self.low_pass = low_pass
        self.moments: list[Tensor] = []

    def add(self, block: Tensor) -> None:
        """Take the next (BLOCK, width) samples. The last block is shorter."""
        if not self.moments:
            self.sums = block.new_zeros(len(self.low_pass.far), block.shape[1])
        near = self.low_pass.near[len(self.moments)]
        products = self.low_pass.weights[len(self.moments)] @ block
        self.sums.index_add_(0, near, products[: len(near)])
        self.moments.append(products[len(near) :].clone())

    def result(self) -> Tensor:
        """Return the (outputs, width) result."""
        return self.sums.addmm_(self.low_pass.far, torch.cat(self.moments))
