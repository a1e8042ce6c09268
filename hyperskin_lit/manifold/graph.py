"""The sparse, symmetric, connected graph of similar frames."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

ONE_SIDED = 0.1
BRIDGE = 1e-3
FAINTEST = 1e-3  # The floor under ratios of squared distances.


def closeness(count: int) -> np.ndarray:
    """Return the weights of the first `count` neighbours: one over their rank."""
    return 1 / np.arange(1, count + 1)


def similarity_graph(nearest: np.ndarray) -> sparse.csr_array:
    """Weigh each edge by the ranks r and s that its ends give each other: 1 / (r s) + 0.1 / min(r, s)^2.

    Ranks need no scale and no bandwidth. An edge that only one end asks for keeps the second term
    alone, so a frame that resembles many others does not tie their scenes together.

    Args:
        nearest: (rows, k), the indices of each row's neighbours, nearest first.
    """
    size, count = nearest.shape
    chosen = sparse.csr_array(
        (np.tile(closeness(count), size), nearest.ravel(), np.arange(size + 1) * count), shape=(size, size)
    )
    return chosen * chosen.T + ONE_SIDED * chosen.maximum(chosen.T) ** 2


def temporal_graph(nodes: np.ndarray, points: np.ndarray, window: int) -> sparse.csr_array:
    """Join frames that are t <= `window` apart with the weight 1 / t.

    The weight falls with the fourth power of any distance beyond the median one, so that cuts stay cuts.

    Args:
        nodes: for each frame, its row of `points`.
    """
    graph = sparse.csr_array((len(points), len(points)))
    for step in range(1, window + 1):
        moved = np.flatnonzero(nodes[step:] != nodes[:-step])
        if len(moved):
            starts, ends = nodes[moved], nodes[moved + step]
            squares = _squared_distances(points[starts], points[ends])
            weights = (np.median(squares) / squares).clip(FAINTEST, 1) ** 2 / step
            graph += _edges(starts, ends, weights, len(points))
    return graph


def bridged(graph: sparse.csr_array, points: np.ndarray) -> sparse.csr_array:
    """Join each component to the one with the nearest centre, until the graph is connected.

    Otherwise zero is a repeated eigenvalue, and its eigenvectors are arbitrary. Bridges are weaker than
    edges between neighbours, and weaker the longer they are, so the most distant components part first.
    """
    count, component = connected_components(graph, directed=False)
    shortest = np.inf
    while count > 1:
        members = np.split(component.argsort(kind="stable"), np.bincount(component).cumsum()[:-1])
        centres = np.stack([points[group].mean(axis=0) for group in members])
        targets = NearestNeighbors(n_neighbors=1).fit(centres).kneighbors(return_distance=False)[:, 0]
        pairs = sorted({(min(pair), max(pair)) for pair in enumerate(targets)})
        ends = [_closest(points, members[one], centres[other]) for one, other in pairs]
        starts = [
            _closest(points, members[other], points[end]) for (_, other), end in zip(pairs, ends, strict=True)
        ]
        squares = _squared_distances(points[starts], points[ends])
        shortest = min(shortest, squares.min())
        graph = graph + _edges(starts, ends, BRIDGE * (shortest / squares).clip(min=FAINTEST), len(points))
        count, component = connected_components(graph, directed=False)
    return graph


def _closest(points: np.ndarray, among: np.ndarray, target: np.ndarray) -> int:
    return int(among[_squared_distances(points[among], target).argmin()])


def _squared_distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """They are kept above zero, as divisors."""
    return ((one - other) ** 2).sum(axis=1, dtype=float) + 1e-30


def _edges(starts: ArrayLike, ends: ArrayLike, weights: np.ndarray, size: int) -> sparse.csr_array:
    one_way = sparse.csr_array((weights, (starts, ends)), shape=(size, size))
    return one_way + one_way.T
