"""An MSI: a cube of four channels, or a photo with an infrared image beside it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from hyperskin_lit.cubes.cube import Cube, as_grey, sides
from hyperskin_lit.cubes.folders import image_name
from hyperskin_lit.cubes.read import is_photo, read_cube, read_unit, to_unit
from hyperskin_lit.errors import FileError

INFRARED_TAG = re.compile(r"(^|[ _.-])(n?ir|infrared|(n?ir[ _-]?)?960( ?nm)?)$", re.IGNORECASE)
COLOUR_TAG = re.compile(r"(^|[ _.-])(rgb|colou?r)$", re.IGNORECASE)


def scene_name(path: Path) -> str:
    """Return the name that a photo and its infrared image share: `a` for `a_rgb.png` and for `A-IR.tif`."""
    return COLOUR_TAG.sub("", INFRARED_TAG.sub("", image_name(path))).casefold()


def with_infrared(files: Sequence[Path]) -> dict[Path, Path | None]:
    """Map each of a folder's images to its infrared image, which is then not listed itself."""
    tagged: dict[str, list[Path]] = {}
    for file in files:
        if INFRARED_TAG.search(image_name(file)):
            tagged.setdefault(scene_name(file), []).append(file)
    pairs: dict[Path, Path | None] = dict.fromkeys(files)
    for file in files:
        found = tagged.get(scene_name(file), [])
        if found and file not in found and _is_sound_photo(file):
            if len(found) > 1:
                raise FileError(
                    f"{found[0]} and {found[1]} are both the infrared of {file.name}. Remove one."
                )
            pairs[file] = found[0]
            pairs.pop(found[0], None)
    return pairs


def _is_sound_photo(file: Path) -> bool:
    with suppress(FileError):  # A damaged file is reported when it is read.
        return is_photo(file)
    return False


def read_msi(
    path: Path,
    infrared: Path | None,
    *,
    scale: float | None = None,
    usual_scale: float | None = None,
    variable: str | None = None,
    band_axis: int | None = None,
) -> Cube:
    """Read an input in 0..1 as `read_unit` does, with `infrared` as its last channel."""
    cube = read_unit(path, scale=scale, usual_scale=usual_scale, variable=variable, band_axis=band_axis)
    if path.is_dir() and cube.wavelengths is not None and len(cube.wavelengths) in (3, 4):
        cube = Cube(np.dstack([cube.data[..., 2::-1], cube.data[..., 3:]]))  # A folder starts with blue.
    if infrared is None:
        return cube
    band = as_grey(read_cube(infrared).data)
    if band is None:
        raise FileError(f"{infrared} has several channels, but an infrared image has one. Save it in grey.")
    if band.shape != cube.data.shape[:2]:
        raise FileError(
            f"{infrared} is {sides(band.shape)} pixels, but {path} is {sides(cube.data.shape[:2])}. "
            "Register them to one size."
        )
    if scale is None and band.dtype in (np.uint8, np.uint16):
        scale = np.iinfo(band.dtype).max
    return Cube(np.dstack([cube.data, to_unit(infrared, band, scale, usual_scale)]))
