"""The part of the frames that is not black border, in 8 bits and at a small size."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy import ndimage

from hyperskin_lit.manifold.pictures import grey, resized

SIDE = 128
"""Frames are measured at about this many pixels a side, which hides sensor noise and compression."""
THUMBNAIL = (32, 32)
BATCH = 64

STRAY = 0.001  # This share of a frame's values may be hot or dead pixels.
BLACK = 24  # of 255, which leaves room for video's black at 16 and for noise
LIT_SHARE = 0.25  # of the frames, so that a flash across the border changes nothing
SMALLEST_FIELD = 0.15  # of the frame; less is an object in the dark


class View:
    """What a sample of pictures says about all of them. Pictures of other sizes are stretched to fit.

    Attributes:
        black, white: the values that become 0 and 255 in pictures that are not 8-bit. White is the power
            of two at or above the brightest, strays aside, so that 12 bits stored in 16 fill the range.
        crop: the field's top, bottom, left and right, as shares of the frame.
        field: (height, width) at the working size, true inside the border.
        mask: the same at a thumbnail's size.
    """

    def __init__(self, sample: Sequence[np.ndarray]) -> None:
        self.channels = max(picture.shape[2] for picture in sample)
        ends = np.array([_ends(picture) for picture in sample])
        self.black, brightest = min(0, float(ends.min())), ends.max()
        self.white = 2.0 ** math.ceil(math.log2(brightest)) if brightest > 0 else 1.0

        height, width = np.median([picture.shape[:2] for picture in sample], axis=0)
        shape = _working_shape(height, width)
        field = _field(np.stack([grey(resized(self._in_bytes(picture), shape)) for picture in sample]))
        rows, columns = ndimage.find_objects(field.astype(int))[0]
        self.crop = np.array([[rows.start, rows.stop], [columns.start, columns.stop]]) / np.vstack(shape)
        cropped = _working_shape(*np.diff(self.crop)[:, 0] * (height, width))
        self.field = _resized_mask(field[rows, columns], cropped)
        self.mask = _resized_mask(self.field, THUMBNAIL)

    def batches(self, pictures: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield the pictures as (batch, height, width, channels) of uint8, cropped to the field."""
        fitted = map(self._fitted, pictures)
        while batch := list(islice(fitted, BATCH)):
            yield np.stack(batch)

    def inside(self, thumbnails: np.ndarray) -> np.ndarray:
        """Return the pixels of thumbnails that lie in the field, as (frames, pixels, channels)."""
        pixels = thumbnails.reshape(len(thumbnails), -1, thumbnails.shape[3])
        return pixels if self.mask.all() else pixels.compress(self.mask.ravel(), axis=1)

    def _fitted(self, picture: np.ndarray) -> np.ndarray:
        (top, bottom), (left, right) = self.crop.tolist()
        height, width, channels = picture.shape
        rows = slice(int(top * height), math.ceil(bottom * height))
        columns = slice(int(left * width), math.ceil(right * width))
        picture = resized(self._in_bytes(picture[rows, columns]), self.field.shape)
        if channels == self.channels:
            return picture
        return grey(picture).round().astype(np.uint8)[..., None].repeat(self.channels, axis=2)

    def _in_bytes(self, picture: np.ndarray) -> np.ndarray:
        if picture.dtype == np.uint8:
            return picture
        levels = (picture - self.black) * (255 / (self.white - self.black))
        return levels.round().clip(0, 255).astype(np.uint8)


def thumbnails_of(batch: np.ndarray) -> np.ndarray:
    """Shrink a batch to the size at which frames are compared."""
    return batch if batch.shape[1:3] == THUMBNAIL else np.stack([resized(x, THUMBNAIL) for x in batch])


def _ends(picture: np.ndarray) -> np.ndarray:
    """Return the least and the greatest value, strays aside."""
    if picture.dtype == np.uint8:
        return np.array([0, 1])
    return np.quantile(picture, (STRAY, 1 - STRAY), method="nearest")


def _working_shape(height: float, width: float) -> tuple[int, int]:
    """Keep the proportions, in multiples of 8 for the FFT, and enlarge only to a thumbnail's size."""
    scale = min(1, SIDE / math.sqrt(height * width)) / 8
    return max(THUMBNAIL[0], 8 * round(height * scale)), max(THUMBNAIL[1], 8 * round(width * scale))


def _field(greys: np.ndarray) -> np.ndarray:
    """Find the largest region that is often lit, less lettering, with its dents and holes filled."""
    lit = ndimage.grey_opening((greys > BLACK).mean(axis=0), size=3) >= LIT_SHARE
    regions, _ = ndimage.label(lit)
    field = lit & (regions == np.bincount(regions[lit], minlength=1).argmax())
    if field.mean() < SMALLEST_FIELD:
        return np.ones_like(field)
    for axis in (0, 1):
        before, after = field.cumsum(axis), np.flip(np.flip(field, axis).cumsum(axis), axis)
        field = (before > 0) & (after > 0)
    return field


def _resized_mask(mask: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return resized(mask[..., None].astype(np.float32), shape)[..., 0] > 0.99
