"""Scattering at J=2, L=4 without an FFT.

The filters span 7 to 15 pixels and separate. Images go through in strips that stay in the
processor's cache. Within a strip, every image and path lies side by side in one wide plane, each
with a halo that absorbs what the filters drag in from its neighbours.
"""

from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor

from hyperskin_lit.scattering.bank import filter_taps, low_pass_matrix, padded_indices, padded_size
from hyperskin_lit.scattering.low_pass import BLOCK, BlockedLowPass
from hyperskin_lit.scattering.separable import LANES, Wavelets, trimmed

J, L = 2, 4
FINE, COARSE = 3, 7  # The radii of each scale's filters.
HALO = 12  # Columns on each side: both radii, rounded up to keep the subsampling in phase.
CPU_STRIP_PIXELS = 450_000
ACCELERATOR_STRIP_PIXELS = 20_000_000


class SpatialScattering:
    """The transform of images of one size, on the device and in the type of `like`."""

    def __init__(self, height: int, width: int, like: Tensor) -> None:
        taps = filter_taps(J, L)
        self.fine = Wavelets(trimmed(taps.wavelets[0], FINE), 1, like)
        self.coarse = Wavelets(trimmed(taps.wavelets[1], COARSE), 2, like)
        self.gain = float(taps.low_pass.sum()) / self.coarse.gain  # The low-pass is the coarse envelope.
        self.height, self.width = padded_size(height, J), padded_size(width, J)
        self.down = BlockedLowPass(low_pass_matrix(J, self.height, level=1), like)
        self.across = BlockedLowPass(low_pass_matrix(J, self.width, level=1), like)
        spare = -(self.width + 2 * HALO) % (4 * LANES)
        columns = padded_indices(width, J, HALO, HALO + spare).to(like.device)
        left = HALO + (self.width - width) // 2
        self.left, self.right, self.columns = columns[:left], columns[left + width :], len(columns)

        pixels = CPU_STRIP_PIXELS if like.is_cpu else ACCELERATOR_STRIP_PIXELS
        rows = padded_indices(height, J, FINE + COARSE, FINE + COARSE).to(like.device)
        blocks = max(1, pixels // (2 * BLOCK * self.columns))
        tops = list(range(0, max(self.height - BLOCK, 1), 2 * BLOCK * blocks))
        self.strips = [rows[top : end + 2 * (FINE + COARSE)] for top, end in pairwise([*tops, self.height])]
        self.batch = max(1, pixels // (len(rows) * self.columns))

    def __call__(self, images: Tensor) -> Tensor:
        """Map (images, H, W) to (images, 25, H/4, W/4)."""
        count, columns = len(images), self.columns
        height, width = self.height // 4 - 2, self.width // 4 - 2
        smoothed = []

        def strips() -> Iterator[Tensor]:
            for rows in self.strips:
                strip = images.transpose(0, 1).index_select(0, rows)
                strip = torch.cat([strip[..., self.left], strip, strip[..., self.right]], dim=2).flatten(1)
                moduli, smooth = self.coarse(torch.cat([strip[FINE:-FINE], *self.fine(strip)[0]], dim=1))
                smoothed.append(smooth[::2, ::2] * self.gain)
                lines = torch.cat(moduli, dim=1).view(-1, columns // 2).narrow(1, HALO // 2, self.width // 2)
                transposed = images.new_empty_strided((width, len(lines)), (1, width)).zero_()
                yield self.across([lines.T], transposed).T.view(len(smooth), -1)

        coarse = self.down(strips(), images.new_zeros(height, L * (1 + L) * count * width))
        coarse = coarse.view(height, L, 1 + L, count, width).permute(2, 3, 1, 0, 4)
        fine = torch.cat(smoothed)[1:-1].view(height, 1 + L, count, -1).narrow(3, HALO // 4 + 1, width)
        return torch.cat([fine.permute(2, 1, 0, 3), *coarse], dim=1)
