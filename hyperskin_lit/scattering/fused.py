"""Scattering at J=2, L=4 on a CPU, without gradients: the memory and the threads of `kernel.py`."""

from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.scattering.geometry import padded_indices, padded_size
from hyperskin_lit.scattering.taps import HALO, RATES, J, L
from hyperskin_lit.system.allocator import LARGE_VALUES, return_freed_memory
from hyperskin_lit.system.native import LANES, aligned, native
from hyperskin_lit.system.threads import threads_for, together

# Widths count pairs of pixels, which are one sample at half resolution.
MARGIN = LANES // 2  # On each side of a strip; it covers `HALO`.
STRIP = 112  # Of the columns that are worked on together.
BLOCK = 128  # Rows of a strip that go through the wavelets together.
SMOOTH = 1 + L  # The paths without a coarse wavelet, which come first.
MODULI = L * SMOOTH  # The paths that end with a coarse wavelet.

ROW = 2 * (STRIP + 2 * MARGIN) + LANES  # A row holds its even pixels, then its odd ones.
PLANE = (BLOCK + 2 * HALO) * ROW

PIXELS_A_THREAD = 2**20
"""Images go through in groups of about this many pixels a thread, which bounds the memory between passes."""


def scatter(images: Tensor, weights: Tensor | None = None) -> Tensor:
    """Map float32 (images, H, W) to (images, 25, H // 4, W // 4), or to sums of those by (sums, 25) weights.

    An image's numbers depend neither on the others nor on the number of threads.
    """
    pixels = images.numpy(force=True)
    count, height, width = pixels.shape
    h, w, strides = height // 4, width // 4, [stride // pixels.itemsize for stride in pixels.strides]
    (rows, down), (columns, along) = _axis(height, HALO), _axis(width, 2 * MARGIN)
    threads = threads_for(pixels.size)
    if height * width > LARGE_VALUES:  # The blocks that its caller has freed are too scattered to reuse.
        return_freed_memory()
    group = max(1, min(count, threads * PIXELS_A_THREAD // (height * width)))
    mixing = np.empty((MODULI, 0)) if weights is None else weights[:, SMOOTH:].contiguous().numpy(force=True)
    moduli = len(mixing)
    out = np.empty((count, SMOOTH + moduli, h, w), np.float32)
    halfway = aligned((group * moduli * h + LANES) * (2 * w + 4 + LANES))
    scratches = [_scratch(2 * h + 4, 2 * w + 4) for _ in range(threads)]
    strips, lines = (native(f"{__package__}.kernel", name) for name in ("strips", "lines"))
    for first in range(0, count, group):
        source, target = pixels[first : first + group], out[first : first + group]
        arrays, firsts, seconds = (source, rows, columns, down, mixing, halfway, target), [], []
        for share, scratch in enumerate(scratches):
            sizes = moduli, len(source), h, w, share, threads
            firsts.append(partial(strips, *arrays, *scratch, *strides, weights is not None, *sizes))
            seconds.append(partial(lines, along, halfway, target, scratch[-1], *sizes))
        together(firsts)
        together(seconds)
    paths = torch.from_numpy(out)
    if weights is None:
        return paths
    smooth, sums = paths.flatten(2).split([SMOOTH, moduli], dim=1)
    return (weights[:, :SMOOTH] @ smooth).add_(sums).unflatten(2, (h, w))


@lru_cache(maxsize=64)
def _axis(size: int, before: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the pixel at each place of a padded axis, and the gains of `low_pass` for its period."""
    with torch.device("cpu"):
        indices = padded_indices(size, J, before, before + 2 * LANES).numpy()
    return indices, (1 / (1 - RATES ** (padded_size(size, J) // 2))).astype(np.float32)


def _scratch(tall: int, wide: int) -> list[np.ndarray]:
    """Return a thread's planes, filtered rows, smooth row and signals."""
    filtered = aligned(LANES + 5 * ROW)
    filtered[:] = 0  # The margins of a strip, which are dropped, are made from past the ends of these rows.
    signals = max((MODULI * min(STRIP, wide + LANES) + LANES) * (tall + 1), 2 * LANES * (wide + LANES))
    return [aligned(SMOOTH * PLANE), filtered[LANES:], aligned(ROW), aligned(signals)]
