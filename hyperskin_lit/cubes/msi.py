"""An MSI: a cube of four channels, or a photo with an infrared image beside it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hyperskin_lit.cubes.arrays import in_memory
from hyperskin_lit.cubes.cube import Cube, UnstatedError, as_grey, sides
from hyperskin_lit.cubes.folders import image_name
from hyperskin_lit.cubes.read import is_photo, open_cube
from hyperskin_lit.cubes.stored import Stored
from hyperskin_lit.cubes.units import COUNTS, DEPTHS, Scaled, extremes, fits, is_unit, scaled
from hyperskin_lit.errors import FileError
from hyperskin_lit.system.progress import note

INFRARED_TAG = re.compile(r"(^|[ _.-])(n?ir|infrared|(n?ir[ _-]?)?960( ?nm)?)$", re.IGNORECASE)
COLOUR_TAG = re.compile(r"(^|[ _.-])(rgb|colou?r)$", re.IGNORECASE)
MSI_CHANNELS = 4
SIXTEEN_BITS = 65535
NEARLY_BLACK = 0.02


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
    variable: str | None = None,
    band_axis: int | None = None,
    **scales: Any,
) -> Cube:
    """Open an input with `open_cube`, and read it with `msi_of`, which takes the other keyword arguments."""
    return msi_of(open_cube(path, variable=variable, band_axis=band_axis), infrared, **scales)


def msi_of(
    stored: Stored,
    infrared: Path | None,
    *,
    scale: float | None = None,
    usual_scale: float | None = None,
    shared_scale: bool = False,
) -> Cube:
    """Read an input in 0..1 as `read_unit` does, with `infrared` as its last channel.

    Args:
        scale: the stored value that stands for 1. It applies to whichever of the input and its infrared it
            fits, so that an 8-bit photo can go with 12-bit infrared.
        usual_scale: see `scaled`.
        shared_scale: whether `scale` was given for cubes too. A photo then takes it only as a bit depth.
    """
    parts = [stored] if infrared is None else [stored, _infrared(infrared, stored)]
    scales = [scale if scale is None or _takes(part, scale) else None for part in parts]
    if shared_scale and scale not in DEPTHS:
        scales = [None if is_photo(part.path) else own for part, own in zip(parts, scales, strict=True)]
    if scale not in scales and not (shared_scale and stored.photo):
        scales[0] = scale  # which is refused, with the reason
    height, width, channels = stored.shape
    images = [scaled(part, own, usual_scale) for part, own in zip(parts, scales, strict=True)]
    if infrared is None and channels > MSI_CHANNELS:  # A cube is quickest to read whole, in its file's order.
        data = images[0].read()
    else:  # In strips, so that a large photo is held only once as floats.
        data = np.empty((channels + len(parts) - 1, height, width), np.float32).transpose(1, 2, 0)
        for image, out in zip(images, np.dsplit(data, [channels]), strict=False):
            for window in image.stored.windows():
                out[window] = image.read(window)
    for image, own, values in zip(images, scales, np.dsplit(data, [channels]), strict=False):
        _check_lit(image, values, stated=image.scale in (own, usual_scale))
    wavelengths = stored.wavelengths if infrared is None else None
    if stored.path.is_dir() and stored.wavelengths is not None and channels in (3, 4):
        data[..., [0, 2]], wavelengths = data[..., [2, 0]], None  # It starts with blue.
    if any(part.has_gaps for part in parts) and np.isnan(data).any(axis=2).all():
        raise FileError(
            f"{stored.path} has no pixel with data in every band. Check its no-data value and `bbl`."
        )
    return Cube(data, wavelengths)


def _infrared(path: Path, photo: Stored) -> Stored:
    """Open a grey image. Whatever its format, 8 or 16 bits are a picture unless its file says otherwise."""
    stored = open_cube(path)
    band = as_grey(stored.read())
    if band is None:
        raise FileError(f"{path} has several channels, but an infrared image has one. Save it in grey.")
    if band.shape != photo.shape[:2]:
        raise FileError(
            f"{path} is {sides(band.shape)} pixels, but {photo.path} is {sides(photo.shape[:2])}. "
            "Register them to one size."
        )
    picture = band.dtype in (np.uint8, np.uint16) and not stored.has_gain
    gain, offset = np.ravel(stored.gain)[0], np.ravel(stored.offset)[0]
    return replace(
        stored, array=in_memory(band[..., None]), gain=gain, offset=offset, photo=picture, profile=None
    )


def _takes(stored: Stored, scale: float) -> bool:
    return fits(stored, scale) if stored.photo else scale <= COUNTS or not is_unit(stored)


def _check_lit(image: Scaled, values: np.ndarray, stated: bool) -> None:
    """Question an input that is nearly black. `stated` says whether its scale was given."""
    stored = image.stored
    peak = extremes(values, stored.has_gaps)[1]
    if image.scale == SIXTEEN_BITS and not stated and 0 < peak <= 1 / 16:
        raise UnstatedError(
            f"{stored.path} has 16 bits but uses 12 or fewer, so it is nearly black. State the value that "
            "stands for 1 (`--scale`, or in training `data.input_scale` or `data.scale`): 4095 for 12 bits, "
            "or 65535 if it is that dark."
        )
    if peak < NEARLY_BLACK:
        note(f"{stored.path} is nearly black: its brightest value is {peak:.2g} of 1. Check its scale.")
