"""Folders with one image a band, such as `400nm.png`, `410nm.png` or `scan_01.tif`, `scan_02.tif`."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hyperskin_lit.cubes.cube import Cube, as_grey, check_size, nanometres, sides
from hyperskin_lit.cubes.folders import READERS, image_name, list_images
from hyperskin_lit.errors import FileError

NUMBER = re.compile(r"(\d+(?:[.,]\d+)?)[ _-]?(nm|[uµμ]m)?", re.IGNORECASE)
NOT_A_BAND = re.compile(r"mask|rgb|preview|thumb", re.IGNORECASE)
BAND_READERS = ("photos", "tiff", "npy")
SERIES_SHARE = 0.75  # of a folder's images, that must be named alike


def band_series(folder: Path) -> list[Path]:
    """List the images whose names differ only in their numbers, if nearly all of a folder's do."""
    photos = [_pattern(file) for file in list_images(folder) if "rgb" in file.name.casefold()]
    if len(set(photos)) < len(photos):
        return []  # These are numbered scenes, and the grey images are their infrared.
    files = _candidates(folder)
    patterns = list(map(_pattern, files))
    for usual, count in Counter(patterns).most_common(1):
        series = [file for file, pattern in zip(files, patterns, strict=True) if pattern == usual]
        if count >= max(2, SERIES_SHARE * len(files)) and READERS[series[0].suffix.lower()] in BAND_READERS:
            return series
    return []


def read_bands(folder: Path, read: Callable[[Path], Cube]) -> Cube:
    """Stack a folder's bands in the order of their numbers, which may be wavelengths."""
    series = band_series(folder)
    if not series:
        raise FileError(
            f"{folder} is not a file, nor a folder with one image a band. Give a file, or name the bands "
            "alike, such as 400nm.png and 410nm.png, and move other images out."
        )
    for other in sorted({*_candidates(folder)} - {*series}):
        if as_grey(read(other).data) is not None:
            raise FileError(f"{other} is not named like the band {series[0].name}. Rename it or move it out.")
    numbers, wavelengths = _numbers(series)
    order = np.argsort(numbers)
    first = _band(series[0], read)
    check_size(folder, (*first.shape, len(series)))
    bands = np.empty((len(series), *first.shape), first.dtype)
    for place, index in enumerate(order):
        band = _band(series[index], read)
        if (band.shape, band.dtype) != (first.shape, first.dtype):
            raise FileError(
                f"{series[index]} is {sides(band.shape)} ({band.dtype}), but {series[0].name} is "
                f"{sides(first.shape)} ({first.dtype}). Give every band the same size and depth."
            )
        bands[place] = band
    return Cube(np.moveaxis(bands, 0, -1), None if wavelengths is None else wavelengths[order])


def _pattern(file: Path) -> str:
    return NUMBER.sub("#", file.name.casefold())


def _candidates(folder: Path) -> list[Path]:
    return [file for file in list_images(folder) if not NOT_A_BAND.search(file.name)]


def _band(file: Path, read: Callable[[Path], Cube]) -> np.ndarray:
    band = as_grey(read(file).data)
    if band is None:
        raise FileError(f"{file} has several channels, so it is not one band. Save it in grey.")
    return band


def _numbers(series: list[Path]) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the number that orders each band, and the wavelengths if that is what the numbers are."""
    folder, parts = series[0].parent, np.array([NUMBER.findall(image_name(file)) for file in series])
    parts = parts.reshape(len(series), -1, 2)
    columns = zip(parts[..., 0].T, parts[0, :, 1], strict=True)
    numbers = [(np.array([float(text.replace(",", ".")) for text in texts]), unit) for texts, unit in columns]
    numbers = [(values, unit) for values, unit in numbers if len(set(values)) == len(series)]
    if not numbers:
        raise FileError(f"{folder} holds several images of one band. Keep one cube in a folder.")
    for values, unit in sorted(numbers, key=lambda number: not number[1]):
        plausible = not _counts(values) and (values.min() >= 100 or (values % 1).any())
        if (unit or plausible) and (wavelengths := nanometres(values)) is not None:
            return values, wavelengths
    values = numbers[0][0]
    if _counts(values) and (before_gaps := sorted({*values} - {*(values - 1), values.max()})):
        raise FileError(f"{folder} has no band {before_gaps[0] + 1:.0f}. Add it, or renumber the others.")
    return values, None


def _counts(values: np.ndarray) -> bool:
    """Say whether numbers go up in ones, as those of bands or of a camera's frames do."""
    return bool(np.diff(np.sort(values)).min() == 1 and not (values % 1).any())
