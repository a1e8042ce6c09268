"""Read any supported file as a cube, in its own units or in 0..1, or as a mask."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Literal

import numpy as np

from hyperskin_lit.cubes.band_folders import band_series, read_bands
from hyperskin_lit.cubes.cube import REAL_KINDS, Cube, UnstatedError
from hyperskin_lit.cubes.folders import (
    HEADER_EXPECTED,
    READERS,
    envi_header,
    image_name,
    list_folders,
    list_headerless,
    list_images,
)
from hyperskin_lit.cubes.variables import Request
from hyperskin_lit.errors import ConfigError, FileError, HyperskinError

UNIT_RANGE = (-0.5, 2.0)  # noise takes real reflectance a little below 0, and gloss takes it above 1
COUNTS = 20  # a scale above this cannot be meant for values in the unit range


def read_cube(
    path: str | Path, *, variable: str | None = None, band_axis: int | None = None, spectrum: bool = False
) -> Cube:
    """Read a file, or a folder with one image a band, as (height, width, bands), with the stored values.

    Args:
        variable: the array to take from a MATLAB, HDF5 or .npz file that holds several images.
        band_axis: the axis of the stored array that holds the bands; for MATLAB files, in MATLAB's order.
        spectrum: whether a file with no image may give one row or column of values, as 1 x 1 x bands.
    """
    if band_axis is not None and band_axis not in range(-3, 3):
        raise ConfigError(f"The band axis of {path} cannot be {band_axis}. Give 0, 1 or 2.")
    if Path(path).is_dir():
        return read_bands(Path(path), read_cube)
    return _read(Path(path), Request(variable, band_axis, spectrum=spectrum))


def read_unit(
    path: str | Path,
    *,
    scale: float | None = None,
    usual_scale: float | None = None,
    variable: str | None = None,
    band_axis: int | None = None,
) -> Cube:
    """Read an image as float32 in 0..1. See `read_cube` and `to_unit`."""
    stored, wavelengths = read_cube(path, variable=variable, band_axis=band_axis)
    return Cube(to_unit(Path(path), stored, scale, usual_scale), wavelengths)


def to_unit(path: Path, stored: np.ndarray, scale: float | None, usual_scale: float | None) -> np.ndarray:
    """Bring a file's values into 0..1: a photo over its type's maximum, anything else over `scale`.

    Args:
        usual_scale: stands in for `scale` where the values are not in 0..1 already.
    """
    if scale is not None and not 0 < scale < math.inf:
        raise ConfigError(f"The scale cannot be {scale}. Give the stored value that stands for 1.")
    low, high = finite_range(path, stored)
    scale = scale_of(path, stored.dtype, scale)
    if scale is None and not in_unit_range(low, high):
        scale = usual_scale
    if not in_unit_range(low / (scale or 1), high / (scale or 1)):
        raise UnstatedError(
            f"{path} has values from {low:g} to {high:g}, not 0..{scale or 1:g}. To have them divided by "
            "the value that stands for 1, state the scale (`--scale` or `data.scale`)."
        )
    if scale is not None and scale > COUNTS and stored.dtype.kind == "f" and 0 < high <= UNIT_RANGE[1]:
        raise FileError(
            f"{path} has values from {low:g} to {high:g}, which are in 0..1 already, but the scale is "
            f"{scale:g}. Leave it out, or set data.input_scale=null if only the cubes are counts."
        )
    data = stored.astype(np.float32, copy=False)
    if scale is not None:
        data /= scale
    return data


def scale_of(path: Path, dtype: np.dtype, given: float | None) -> float | None:
    """Return the type's maximum for a photo, and for a folder of them with no `given` scale."""
    if is_photo(path) or (given is None and path.is_dir() and is_photo(band_series(path)[0])):
        return np.iinfo(dtype).max
    return given


def read_mask(path: str | Path) -> np.ndarray:
    """Read a (height, width) mask, true where the first channel is not zero."""
    channel = _read(Path(path), Request(usual=".*mask.*")).data[..., 0]
    finite_range(path, channel)
    return channel != 0


def is_photo(path: str | Path) -> bool:
    """Say whether a file is a photo, and so gamma-coded: PNG, JPEG, BMP, or a colour TIFF of 8 or 16 bits."""
    path = Path(path)
    reader = None if path.is_dir() else READERS.get(path.suffix.lower())
    if reader != "tiff":
        return reader == "photos"
    from hyperskin_lit.cubes import tiff

    with _reading(path):
        return tiff.is_photo(path)


def coding_of(path: Path) -> Literal["linear", "gamma"]:
    """Say how a file's colours are coded: photos with gamma, and everything else linearly."""
    return "gamma" if is_photo(path) else "linear"


def source_files(path: Path) -> list[Path]:
    """Return the files that reading `path` depends on: itself, both of an ENVI pair, or a folder's bands."""
    if path.is_dir():
        return list_images(path)
    with _reading(path):
        if _reader(path) != "envi":
            return [path]
        from hyperskin_lit.cubes import envi

        return list(envi.file_pair(path))


def stated_number(path: Path, field: str) -> float | None:
    """Return a field of an ENVI header, where there is one and it is not 0."""
    if path.is_dir() or _reader(path) != "envi":
        return None
    from hyperskin_lit.cubes import envi

    with _reading(path):
        return envi.stated_number(path, field)


def unmeasured(path: Path, data: np.ndarray) -> np.ndarray:
    """Mark the stored values that a header says are no data."""
    if path.is_dir() or _reader(path) not in ("envi", "tiff"):
        return np.zeros(data.shape, bool)
    with _reading(path):
        return np.asarray(import_module(f"{__package__}.{_reader(path)}").unmeasured(path, data))


def is_band_folder(folder: Path) -> bool:
    """Say whether a folder is one cube: its images are grey, and their names differ only in numbers."""
    for file in band_series(folder) if folder.is_dir() else ():
        with suppress(FileError):
            return read_cube(file).data.shape[2] == 1
    return False


def list_cubes(folder: Path) -> list[Path]:
    """List the images in a folder or, where it has none, its folders of bands.

    ENVI data without its header is listed too, unless an image has its name, as with a camera's raw file.
    """
    cubes = list_images(folder) or list(filter(is_band_folder, list_folders(folder)))
    names = set(map(image_name, cubes))
    return cubes + [path for path in list_headerless(folder) if image_name(path) not in names]


def doubts_band_axis(path: Path, cube: Cube) -> bool:
    """Say whether only custom chose the axis of the bands, though the shape suggests another."""
    height, width, bands = cube.data.shape
    reader = READERS.get(path.suffix.lower())
    if cube.wavelengths is not None or height == width or min(height, width) > bands:
        return False
    if reader == "tiff":
        from hyperskin_lit.cubes import tiff

        return width < height and tiff.is_array(path)
    return reader == "npy" or (reader == "matlab" and width == bands)


def _read(path: Path, request: Request) -> Cube:
    with _reading(path):
        data, wavelengths = import_module(f"{__package__}.{_reader(path)}").read(path, request)
    if data.dtype.kind not in REAL_KINDS:
        raise FileError(f"{path} holds {data.dtype.name} values. Save real numbers.")
    if not data.dtype.isnative:
        data = data.byteswap(inplace=True).view(data.dtype.newbyteorder())
    return Cube(data, wavelengths)


def _reader(path: Path) -> str:
    reader = READERS.get(path.suffix.lower())
    if reader == "matlab":
        import h5py

        return "hdf5" if h5py.is_hdf5(path) else reader
    if reader is None and path.suffix.lower() not in HEADER_EXPECTED and envi_header(path) is None:
        raise FileError(
            f"{path} is not a known kind of image. Give one of {', '.join(READERS)}, "
            "or ENVI data with its header beside it."
        )
    return reader or "envi"


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn whatever a format's library raises on a bad file into one message."""
    try:
        if not path.is_file():
            raise FileError(
                f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path."
            )
        yield
    except (HyperskinError, ImportError):
        raise
    except PermissionError as error:
        raise FileError(f"{path} cannot be read: permission denied. Check who may read it.") from error
    except MemoryError as error:
        raise FileError(f"{path} does not fit in memory. Split the image.") from error
    except Exception as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise FileError(
            f"{path} cannot be read ({cause}). It may be truncated or damaged: copy or save it again."
        ) from error


def in_unit_range(low: float, high: float) -> bool:
    """Say whether values from `low` to `high` pass for 0..1."""
    return UNIT_RANGE[0] <= low and high <= UNIT_RANGE[1]


def finite_range(path: str | Path, data: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest of a file's values, or refuse NaN and infinity."""
    low, high = float(data.min()), float(data.max())
    if not (math.isfinite(low) and math.isfinite(high)):
        count = data.size - np.count_nonzero(np.isfinite(data))
        raise FileError(f"{path} has NaN or infinity in {count:,} of its values. Replace them, say with 0.")
    return low, high
