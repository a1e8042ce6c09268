"""The cube, and the rules that every format shares."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hyperskin_lit.errors import FileError

MAX_VALUES = 2**32  # 16 GiB as float32; 12 megapixels of 61 bands are a sixth of it
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # the weights of red, green and blue in a photo's grey
REAL_KINDS = "buif"
SEAM_NM = 700  # where VIS ends and NIR begins
SAME_NM = 0.5  # wavelengths this close are the same


class UnstatedError(FileError):
    """A file can be read once an option states its variable, its band axis or its scale."""


class Cube(NamedTuple):
    """An image: `data` is (height, width, bands), and `wavelengths` are in nm where the file gives them."""

    data: np.ndarray
    wavelengths: np.ndarray | None = None

    def _repr_html_(self) -> str:
        """Show the cube in a notebook, with the package's viewer, which loads only now."""
        import hyperskin_lit

        return str(hyperskin_lit.view(self)._repr_html_())


def check_size(path: Path, shape: Sequence[int]) -> None:
    """Refuse a shape that a header claims, before memory is set aside for it."""
    if min(shape) < 1:
        raise FileError(f"{path} has no image: its size is {sides(shape)}. Save it again.")
    if math.prod(shape) > MAX_VALUES:
        raise FileError(
            f"{path} claims {sides(shape)} values, more than the limit of {MAX_VALUES:,}. "
            "If its header is right, split the image."
        )


def sides(shape: Sequence[int]) -> str:
    """Spell a shape for a message."""
    return " x ".join(map(str, shape))


def as_grey(image: np.ndarray) -> np.ndarray | None:
    """Return the (height, width) values of an image whose channels are all the same."""
    return image[..., 0] if image.shape[2] == 1 or (image == image[..., :1]).all() else None


def nanometres(values: ArrayLike) -> np.ndarray | None:
    """Convert wavelengths from nm, micrometres or metres; None for band numbers and the like.

    Only one of those units can put every value between 100 nm and 20 micrometres.
    """
    values = np.asarray(values, dtype=float).ravel()
    if values[0] in (0, 1) and np.all(np.diff(values) == 1):
        return None
    for factor in (1, 1e3, 1e9):
        if values.min() * factor >= 100 and values.max() * factor <= 20_000:
            return values if factor == 1 else np.round(values * factor, 4)
    return None


def same_wavelengths(one: ArrayLike | None, other: ArrayLike | None) -> bool:
    """Say whether two equally long lists agree to half a nanometre. Unknown agrees with anything."""
    return one is None or other is None or np.allclose(one, other, rtol=0, atol=SAME_NM)


def past_seam(wavelength: float) -> float:
    """Return how many nm a band lies above the seam, less the rounding error of a file in micrometres."""
    return round(float(wavelength) - SEAM_NM, 3)
