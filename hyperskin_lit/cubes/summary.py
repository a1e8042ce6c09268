"""The facts about a cube that `hyperskin inspect` prints."""

from typing import NamedTuple

import numpy as np

from hyperskin_lit.cubes.cube import Cube


class Summary(NamedTuple):
    """Plain values, fit for JSON. `min` and `max` are those of the finite values, if there are any."""

    height: int
    width: int
    bands: int
    wavelengths: list[float] | None
    min: float | None
    max: float | None
    dtype: str
    non_finite: int


def summarise(cube: Cube) -> Summary:
    """Describe a cube."""
    values = cube.data
    if not np.isfinite([values.min(), values.max()]).all():
        values = values[np.isfinite(values)]
    height, width, bands = cube.data.shape
    return Summary(
        height,
        width,
        bands,
        wavelengths=None if cube.wavelengths is None else cube.wavelengths.tolist(),
        min=float(values.min()) if values.size else None,
        max=float(values.max()) if values.size else None,
        dtype=values.dtype.name,
        non_finite=cube.data.size - values.size,
    )
