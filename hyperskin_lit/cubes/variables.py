"""Find the image, its band axis and its wavelengths among the named arrays of a file."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyperskin_lit.cubes.cube import Cube, UnstatedError, check_size, nanometres, sides
from hyperskin_lit.errors import FileError

WAVELENGTH_NAME = re.compile(
    r"(.*wave_?lengths?|waves?|wls?|wvls?|lambdas?|bands|band_?cent(er|re)s)(_?[nu]m)?", re.IGNORECASE
)
STATE_THE_AXIS = (
    "State it (0, 1 or 2) with `--band-axis` or `data.band_axis` (`data.input_band_axis` for an input)"
)
SMALLEST_IMAGE = 64  # values; beside other variables, anything smaller is a setting or a matrix


class Variable(NamedTuple):
    """An array of real numbers that is not loaded yet."""

    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]


class Request(NamedTuple):
    """What the caller says about a file. Without a `variable`, a name that matches `usual` is taken."""

    variable: str | None = None
    band_axis: int | None = None
    usual: str = "cube"
    spectrum: bool = False


def loaded(array: np.ndarray) -> Variable:
    """Wrap an array that is in memory already."""
    return Variable(array.shape, lambda: array)


def find_cube(
    path: Path, variables: Mapping[str, Variable], request: Request, *, bands_last: bool = True
) -> Cube:
    """Load the one image among `variables`. `bands_last` says whether the format has that convention."""
    name = _image_name(path, variables, request)
    shape, load = variables[name]
    if request.spectrum and _is_vector(shape):
        check_size(path, shape)
        return Cube(load().reshape(1, 1, -1), _wavelengths_by_count(path, variables, shape).get(max(shape)))
    if len(shape) not in (2, 3):
        raise FileError(
            f"{path} has no image: '{name}' is {sides(shape) or 'one number'}. "
            "Save one rows x columns x bands array a file."
        )
    check_size(path, shape)
    if len(shape) == 2:
        return Cube(load()[..., None])
    wavelengths = _wavelengths_by_count(path, variables, shape)
    axis = request.band_axis
    if axis is None:
        axis = _band_axis(path, shape, wavelengths, bands_last)
    return Cube(np.moveaxis(load(), axis, -1), wavelengths.get(shape[axis]))


def _image_name(path: Path, variables: Mapping[str, Variable], request: Request) -> str:
    def listing(names: list[str]) -> str:
        shown = [f"{name} ({sides(variables[name].shape)})" for name in names[:8]]
        return ", ".join(shown + ["..."] * (len(names) > 8)) or "none"

    if request.variable is not None:
        if request.variable.lstrip("/") not in variables:
            raise FileError(
                f"{path} has no numeric variable '{request.variable}'. It has: {listing(list(variables))}."
            )
        return request.variable.lstrip("/")
    arrays = [name for name, variable in variables.items() if len(variable.shape) in (2, 3)]
    images = [name for name in arrays if len(variables) == 1 or _is_sizeable(variables[name].shape)]
    images = (
        [name for name in arrays if re.fullmatch(request.usual, name, re.IGNORECASE)]
        or [name for name in images if len(variables[name].shape) == 3]
        or [name for name in images if min(variables[name].shape) > 1]
    )
    if not images and request.spectrum:
        images = [n for n in variables if _is_vector(variables[n].shape) and not _names_wavelengths(n)]
    if not images:
        raise FileError(
            f"{path} has no image. Save a rows x columns x bands array of real numbers. "
            f"Its numeric arrays: {listing(list(variables))}."
        )
    if len(images) > 1:
        raise UnstatedError(
            f"{path} holds several images: {listing(images)}. Name one with `--variable` or "
            "`data.variable` (`data.input_variable` for an input), or save it alone."
        )
    return images[0]


def _is_sizeable(shape: tuple[int, ...]) -> bool:
    return math.prod(shape) >= max(SMALLEST_IMAGE, max(shape) + 1)


def _is_vector(shape: tuple[int, ...]) -> bool:
    return math.prod(shape) == max(shape, default=1) > 1


def _names_wavelengths(name: str) -> bool:
    return bool(WAVELENGTH_NAME.fullmatch(name.rpartition("/")[2]))


def _wavelengths_by_count(
    path: Path, variables: Mapping[str, Variable], shape: tuple[int, ...]
) -> dict[int, np.ndarray]:
    """Return the file's lists of wavelengths that are as long as a side of the image."""
    found: dict[int, np.ndarray] = {}
    for name, variable in variables.items():
        count = math.prod(variable.shape)
        fits = count in shape and count == max(variable.shape, default=1)
        if not (fits and _names_wavelengths(name)):
            continue
        values = nanometres(variable.load())
        if values is not None and not np.allclose(found.setdefault(count, values), values):
            raise FileError(f"{path} has lists of wavelengths that disagree, '{name}' among them. Keep one.")
    return found


def _band_axis(
    path: Path, shape: tuple[int, ...], wavelengths: Mapping[int, np.ndarray], bands_last: bool
) -> int:
    axes = [axis for axis, side in enumerate(shape) if side in wavelengths] or [0, 1, 2]
    if len(axes) == 1:
        return axes[0]
    if 2 in axes and (bands_last or shape[2] < min(shape[:2])):
        return 2
    raise UnstatedError(
        f"{path} is {sides(shape)} and does not say which axis holds the bands. "
        f"{STATE_THE_AXIS}, or save the wavelengths in the file."
    )
