"""Scattering at J=2, L=4 without an FFT.

The filters span 7 to 15 pixels and separate. Images go through in strips that stay in the
processor's cache. Within a strip, every image and path lies side by side in one wide plane, each
with a halo that absorbs what the filters drag in from its neighbours.
"""

import torch
from torch import Tensor

from hyperskin_lit.scattering.bank import filter_taps, low_pass_matrix, padded_indices, padded_size
from hyperskin_lit.scattering.low_pass import BLOCK, BlockedLowPass, RunningLowPass
from hyperskin_lit.scattering.separable import LANES, Filter, Wavelets, root, trimmed

J, L = 2, 4
FINE, COARSE = 3, 7  # The radii of each scale's filters. Those of the low-pass are the coarse ones.
HALO = 12  # Columns on each side: both radii, rounded up to keep the subsampling in phase.
STRIP_WIDTH = {"cpu": 1200}  # Images are put side by side up to this many columns.
ACCELERATOR_STRIP_WIDTH = 64_000


class SpatialScattering:
    """The transform of images of one size, on the device and in the type of `like`."""

    def __init__(self, height: int, width: int, like: Tensor) -> None:
        taps = filter_taps(J, L)
        self.fine = Wavelets(trimmed(taps.wavelets[0], FINE), 1, like)
        self.coarse = Wavelets(trimmed(taps.wavelets[1], COARSE), 2, like)
        self.smooth = Filter(root(trimmed(taps.low_pass, COARSE)), 4, like)
        self.height, self.width = padded_size(height, J), padded_size(width, J)
        self.down = BlockedLowPass(low_pass_matrix(J, self.height, level=1), like)
        self.across = BlockedLowPass(low_pass_matrix(J, self.width, level=1), like)
        spare = -(self.width + 2 * HALO) % (4 * LANES)
        self.rows = padded_indices(height, J, FINE + COARSE, FINE + COARSE).to(like.device)
        self.columns = padded_indices(width, J, HALO, HALO + spare).to(like.device)
        self.batch = max(1, STRIP_WIDTH.get(like.device.type, ACCELERATOR_STRIP_WIDTH) // len(self.columns))

    def __call__(self, images: Tensor) -> Tensor:
        """Map (images, H, W) to (images, 25, H/4, W/4)."""
        count = len(images)
        halved, smoothed = RunningLowPass(self.down), []
        for top in range(0, self.height, 2 * BLOCK):
            rows = self.rows[top : top + 2 * (BLOCK + FINE + COARSE)]
            strip = images.transpose(0, 1).index_select(0, rows)
            strip = strip.gather(2, self.columns.expand(len(rows), count, -1)).flatten(1)
            signals = torch.cat([strip[FINE:-FINE], *self.fine(strip)], dim=1)
            halved.add(torch.cat(self.coarse(signals), dim=1))
            smoothed.append(self.smooth.along(self.smooth.down(signals)))

        first = torch.cat(smoothed)[1:-1].view(-1, 1 + L, count, len(self.columns) // 4)
        first = first.narrow(3, HALO // 4 + 1, self.width // 4 - 2).permute(2, 1, 0, 3)
        second = halved.result().view(-1, len(self.columns) // 2).narrow(1, HALO // 2, self.width // 2)
        second = self.across(second.T).view(first.shape[3], first.shape[2], L, 1 + L, count)
        return torch.cat([first, *second.permute(3, 4, 2, 1, 0)], dim=1)
