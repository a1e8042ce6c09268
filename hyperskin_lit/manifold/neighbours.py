"""Nearest neighbours among rows, in blocks, with no table of all distances."""

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd
from xxhash import xxh3_128_digest

from hyperskin_lit.manifold.frames import spread

EXACT_ROWS = 2000
SKETCH_WIDTH = 48
SKETCH_ROWS = 400
SPARE_CANDIDATES = 4
BLOCK_VALUES = 2**17


def distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index at which each distinct row first occurs, and each row's place among those."""
    places: dict[bytes, int] = {}
    place = np.array(
        [places.setdefault(xxh3_128_digest(row.data), len(places)) for row in np.ascontiguousarray(rows)]
    )
    return np.unique(place, return_index=True)[1], place


class Neighbours:
    """An index of float32 rows.

    Many long rows are searched by their first principal components, and the candidates are then
    ranked by their true distances. That can miss a neighbour, but only for one that is nearly as close.

    Attributes:
        sketch: the rows as they are searched.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.axes = None
        if len(rows) > EXACT_ROWS and rows.shape[1] > SKETCH_WIDTH:
            some = rows[spread(len(rows), SKETCH_ROWS)]
            self.axes = randomized_svd(some - some.mean(axis=0), SKETCH_WIDTH, n_iter=0, random_state=0)[2].T
        self.sketch = self._sketched(rows)
        self.index = NearestNeighbors().fit(self.sketch)

    def of(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and indices of the nearest `count` rows, or all, as (queries, count) each."""
        count = min(count, len(self.rows))
        if self.axes is None:
            return self.index.kneighbors(queries, count)
        sketch = self.sketch if queries is self.rows else self._sketched(queries)
        candidates = self.index.kneighbors(sketch, count + SPARE_CANDIDATES, return_distance=False)
        squares = np.empty(candidates.shape, np.float32)
        step = max(1, BLOCK_VALUES // (candidates.shape[1] * queries.shape[1]))
        for start in range(0, len(queries), step):
            block = slice(start, start + step)
            differences = self.rows[candidates[block]]
            differences -= queries[block, None]
            squares[block] = np.vecdot(differences, differences)
        best = squares.argsort(axis=1, kind="stable")[:, :count]
        return np.sqrt(np.take_along_axis(squares, best, 1)), np.take_along_axis(candidates, best, 1)

    def of_each_row(self, count: int) -> np.ndarray:
        """Return the indices of each row's nearest other rows, as (rows, count)."""
        _, nearest = self.of(self.rows, count + 1)
        itself_last = (nearest == np.arange(len(nearest))[:, None]).argsort(axis=1, kind="stable")
        return np.take_along_axis(nearest, itself_last[:, :-1], 1)

    def _sketched(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.axes is None else rows @ self.axes
