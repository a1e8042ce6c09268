"""Arrays as pictures: (height, width, 1 or 3), either uint8 or float32 in which 1 stands for 255."""

import numpy as np
from PIL import Image

from hyperskin_lit.cubes.cube import LUMA

VISIBLE_THIRDS = ((600, 700), (500, 600), (400, 500))  # Red, green and blue, in nm.
READ_SIDE = 256


def as_picture(image: np.ndarray, wavelengths: np.ndarray | None = None) -> np.ndarray:
    """Reduce (height, width) or (height, width, bands) to grey, or to red, green and blue."""
    image = np.atleast_3d(image)
    bands = image.shape[2]
    if bands > 4:
        means = [image[..., third].mean(axis=2, dtype=np.float32) for third in _thirds(bands, wavelengths)]
        picture = np.stack(means, axis=2)
    else:
        picture = image[..., : 3 if bands >= 3 else 1]
    if picture.dtype == np.uint8:
        return picture
    if image.dtype in (np.uint8, np.uint16):
        return picture / np.float32(np.iinfo(image.dtype).max)
    return picture.astype(np.float32, copy=False)


def _thirds(bands: int, wavelengths: np.ndarray | None) -> list[np.ndarray]:
    """Return the bands that stand for red, green and blue."""
    if wavelengths is not None:
        visible = [
            np.flatnonzero((low <= wavelengths) & (wavelengths < high)) for low, high in VISIBLE_THIRDS
        ]
        if all(map(len, visible)):
            return visible
    return np.array_split(np.arange(bands)[::-1], 3)


def grey(pictures: np.ndarray) -> np.ndarray:
    """Return the luma of (..., 1 or 3), as float32 without that axis."""
    values = pictures.astype(np.float32)
    return (
        values[..., 0]
        if pictures.shape[-1] == 1
        else (values.reshape(-1, 3) @ LUMA).reshape(values.shape[:-1])
    )


def as_image(picture: np.ndarray) -> Image.Image:
    """Hand a picture to Pillow, which takes floats only as grey."""
    return Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)


def resized(picture: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Bring a picture to a height and width. Triangular weights keep aliasing low."""
    if picture.shape[:2] == shape:
        return picture
    if picture.dtype != np.uint8 and picture.shape[2] > 1:
        return np.dstack([resized(channel, shape) for channel in np.dsplit(picture, 3)])
    image = as_image(picture).resize(shape[::-1], Image.Resampling.BILINEAR, reducing_gap=2)
    return np.atleast_3d(np.asarray(image))


def reading_shape(height: float, width: float) -> tuple[int, int]:
    """Return the size at which a frame is read: the same proportions, and a short side of at most 256."""
    scale = min(1, READ_SIDE / min(height, width))
    return round(height * scale), round(width * scale)
