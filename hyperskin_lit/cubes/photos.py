"""PNG, JPEG and BMP photos, as a viewer shows them."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from hyperskin_lit.cubes.cube import Cube
from hyperskin_lit.cubes.variables import Request

# EXIF orientation: whether to swap rows with columns, then the step along the rows and the columns.
ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def read(path: Path, request: Request) -> Cube:
    """Read a photo at its full depth. A photo has one array and fixed axes, so `request` is not needed."""
    with Image.open(path, formats=("PNG", "JPEG", "BMP")) as image:
        if image.format == "PNG" and ";16" in str(image.tile[0][3]):  # Pillow cuts colour down to 8 bits
            from imagecodecs import png_decode

            data = png_decode(path.read_bytes())
        elif image.mode in ("P", "CMYK"):
            data = np.array(image.convert("RGBA"))[..., :3]
        else:
            data = np.array(image.convert("L") if image.mode == "1" else image)
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return Cube(upright(without_transparency(np.atleast_3d(data)), orientation))


def upright(data: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF or TIFF orientation."""
    if orientation not in ORIENTATIONS:
        return data
    swap, row_step, column_step = ORIENTATIONS[orientation]
    return (data.swapaxes(0, 1) if swap else data)[::row_step, ::column_step].copy()  # torch needs steps > 0


def without_transparency(data: np.ndarray) -> np.ndarray:
    """Drop an alpha channel that is nearly all opaque or clear. One that holds a picture is a band."""
    if data.shape[2] not in (2, 4):
        return data
    alpha = data[..., -1]
    opaque = np.iinfo(data.dtype).max if data.dtype.kind in "ui" else 1
    return data[..., :-1] if np.mean((alpha == opaque) | (alpha == 0)) > 0.9 else data
