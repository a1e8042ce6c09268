"""Frames that repeat an earlier one, exactly or but for compression."""

import numpy as np
from scipy.spatial import KDTree

from hyperskin_lit.manifold.neighbours import distinct

LARGEST_CHANGE = 0.1  # of any thumbnail pixel, as a share of the frame's range
MEAN_CHANGE = 0.005
DETAIL_CHANGE = 1.25  # A blurred copy is no duplicate, though its thumbnail may be.
GRID = 4  # Candidates are found by the means of this many cells a side.
CANDIDATES = 8
PASSES = 2  # In the first, a frame's copies can crowd an earlier original out of its candidates.


def find_originals(greys: np.ndarray, detail: np.ndarray) -> np.ndarray:
    """Return the index of the earlier frame that each frame repeats, or else its own.

    Args:
        greys: thumbnails, (frames, side, side, 1).
    """
    firsts, place = distinct(greys)
    for _ in range(PASSES):
        kept, merged = np.unique(_match(greys[firsts], detail[firsts]), return_inverse=True)
        firsts, place = firsts[kept], merged[place]
    return firsts[place]


def _match(greys: np.ndarray, detail: np.ndarray) -> list[int]:
    """Compare each frame with originals, never with their copies, so that a slow drift is no duplicate."""
    count, cell = len(greys), greys.shape[1] // GRID
    cells = greys.reshape(count, GRID, cell, GRID, cell).mean(axis=(2, 4)).reshape(count, -1)
    _, near = KDTree(cells).query(cells, CANDIDATES, eps=1, distance_upper_bound=2 * GRID * MEAN_CHANGE * 255)
    spans = np.ptp(greys, axis=(1, 2, 3))

    def same(one: int, other: int) -> bool:
        if not 1 / DETAIL_CHANGE < detail[one] / detail[other] < DETAIL_CHANGE:
            return False
        change = np.abs(greys[one].astype(np.int16) - greys[other])
        return change.mean() <= MEAN_CHANGE * spans[one] and change.max() <= LARGEST_CHANGE * spans[one]

    originals = list(range(count))
    for frame in range(1, count):
        earlier = {originals[other] for other in (frame - 1, *near[frame].tolist()) if other < frame}
        originals[frame] = next((other for other in sorted(earlier) if same(frame, other)), frame)
    return originals
