"""Fusion by eigenmaps: embed two modalities, align them by a rotation, and go from one to the other.

After Coifman and Hirn (2014), and Cloninger, Czaja and Doster (2017).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes

from hyperskin_lit.manifold.estimator import VideoManifold
from hyperskin_lit.manifold.neighbours import Neighbours
from hyperskin_lit.manifold.spectral import blend, extend


class Alignment(NamedTuple):
    """The embeddings of paired samples, (samples, dimensions) each, with what leads from one to the other."""

    source: np.ndarray
    eigenvalues: np.ndarray
    rotation: np.ndarray
    target: np.ndarray


def align(sources: np.ndarray, targets: np.ndarray, dimensions: int, neighbours: int) -> Alignment:
    """Embed each side of paired rows on its own, and fit the rotation by orthogonal Procrustes."""
    source, target = (
        VideoManifold(dimensions, similarity="euclidean", n_neighbors=neighbours).fit(rows)
        for rows in (sources, targets)
    )
    rotation, _ = orthogonal_procrustes(source.embedding_, target.embedding_)
    return Alignment(source.embedding_, source.eigenvalues_, rotation, target.embedding_)


def translate(
    rows: np.ndarray, sources: np.ndarray, values: np.ndarray, alignment: Alignment, neighbours: int
) -> np.ndarray:
    """Extend the source's embedding to new rows, rotate, and average `values` over the nearest targets."""
    _, nearest = Neighbours(sources).of(rows, neighbours)
    placed = extend(nearest, alignment.eigenvalues, alignment.source) @ alignment.rotation
    _, nearest = Neighbours(alignment.target).of(placed, neighbours)
    return blend(nearest, np.full(neighbours, 1 / neighbours), values)
