"""The guided model's work at each pixel, on a CPU without gradients: `kernel.py`'s memory and threads."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from hyperskin_lit.cubes import UNIT_RANGE
from hyperskin_lit.system.native import LANES, aligned, native
from hyperskin_lit.system.threads import threads_for, together

UNITS = 2 * LANES  # Of a layer, that are summed together. Layers are padded to a multiple.
CHUNK = 2 * LANES  # Pixels that go through the layers together.
HIGHEST = np.array(UNIT_RANGE[1:], np.float32)


class PixelNetwork:
    """clip(last [s h, light]), where h = silu(second [silu(first [features, 1] + guidance), 1]).

    The brightness s is the light's last channel.

    Args:
        first, second: (width, inputs + 1), with the bias last.
        last: (bands, width + channels).
    """

    def __init__(self, first: Tensor, second: Tensor, last: Tensor) -> None:
        self.width, self.weights = len(first), [_packed(weight) for weight in (first, second, last)]
        self.pitch = -(-max(*first.shape, *last.shape) // UNITS) * UNITS + LANES

    def fill(self, out: Tensor, light: Tensor, features: Tensor, guidance: Tensor, top: int) -> None:
        """Write one image's spectra.

        Args:
            out: (bands, rows, W), with contiguous rows. It starts at row `top` of the others.
            light, features: (channels or inputs, H, at least W).
            guidance: (h, w, width or 1), which is enlarged bilinearly to those.
        """
        bands, rows, columns = out.shape
        cells = F.pad(guidance.expand(-1, -1, self.width), (0, -self.width % UNITS))
        arrays = [out.numpy(), *(x.contiguous().numpy() for x in (light, features, cells)), *self.weights]
        sizes = [*out.stride()[:2], bands, columns, *light.shape, len(features), *cells.shape[:2], self.width]
        shares = threads_for(8 * rows * columns)  # A pixel takes as long as scattering eight.
        kernel = partial(native(f"{__package__}.kernel", "spectra"), *arrays, HIGHEST)
        calls = []
        for share in range(shares):
            scratch = [aligned(CHUNK * self.pitch) for _ in range(2)]
            scratch[0].fill(0)  # A chunk may reach past the end of a row.
            span = rows * share // shares, rows * (share + 1) // shares
            calls.append(partial(kernel, *scratch, *sizes, self.pitch, top, *span))
        together(calls)


def _packed(weight: Tensor) -> np.ndarray:
    """Lay (outputs, inputs) out as (groups of `UNITS` outputs, inputs, `UNITS`)."""
    groups = F.pad(weight, (0, 0, 0, -len(weight) % UNITS)).unflatten(0, (-1, UNITS)).mT
    room = aligned(groups.numel())
    torch.from_numpy(room).view(groups.shape).copy_(groups)
    return room
