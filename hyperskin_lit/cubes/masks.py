"""Masks, as drawing and labelling programs save them."""

from pathlib import Path

import numpy as np

from hyperskin_lit.cubes.cube import LUMA, as_grey
from hyperskin_lit.cubes.read import open_file
from hyperskin_lit.cubes.units import finite_range
from hyperskin_lit.cubes.variables import Request
from hyperskin_lit.errors import FileError


def read_mask(path: str | Path) -> np.ndarray:
    """Read a (height, width) mask: true where it is neither black nor transparent."""
    stored = open_file(Path(path), Request(mask=True))
    finite_range(stored)
    data = np.nan_to_num(stored.values())
    drawn = data.any(axis=2) if data.shape[2] == 3 else data[..., 0] != 0
    if stored.alpha is not None and not (opaque := stored.alpha > stored.alpha.max() / 2).all():
        return np.asarray(opaque & drawn if (opaque & drawn).any() else opaque)  # It may be drawn in black.
    if stored.lossy:  # JPEG keeps only the luma sharp.
        level = data @ LUMA if data.shape[2] == 3 else data[..., 0]
        return np.asarray(level > level.max() / 2)
    if drawn.all() and data.shape[2] == 3 and as_grey(data) is None and (data != data[0, 0]).any():
        raise FileError(f"{path} has several colours, and no black. Save it with a black background.")
    return np.asarray(drawn)
