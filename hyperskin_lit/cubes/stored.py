"""An opened image, with all that its file says about its values."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from hyperskin_lit.cubes.arrays import Array, Index
from hyperskin_lit.errors import FileError, HyperskinError

STRIP_VALUES = 2**22
HUGE = 1e30  # The extreme float is a usual no-data value, and headers round it.


@dataclass(frozen=True)
class Stored:
    """What a reader of any format returns.

    Attributes:
        array: (height, width, bands).
        gain, offset: one number or one a band. A value is stored x gain + offset.
        scale: the value that stands for 1, as far as the file says.
        no_data: the stored value that marks a gap. Where there is one, NaN marks a gap too.
        bad_bands: those that the file says not to use.
        settings: the camera's `exposure` in ms and its `gain`, where they are given.
        photo: whether it is a picture, whose type's maximum is white.
        profile: the ICC profile of a photo's colours, if they are not yet sRGB.
        alpha: the transparency that was dropped from a picture.
        lossy: whether compression may have changed the values.
        predicted: whether the file says that a model made it.
        notes: what was assumed, for the user to check.
    """

    path: Path
    array: Array
    wavelengths: np.ndarray | None = None
    gain: np.ndarray | float = 1.0
    offset: np.ndarray | float = 0.0
    scale: float | None = None
    no_data: float | None = None
    bad_bands: tuple[int, ...] = ()
    settings: Mapping[str, float] = field(default_factory=dict)
    photo: bool = False
    profile: bytes | None = None
    alpha: np.ndarray | None = None
    lossy: bool = False
    predicted: bool = False
    notes: tuple[str, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @cached_property
    def dtype(self) -> np.dtype:
        return self.read((slice(1), slice(1))).dtype

    @property
    def has_gain(self) -> bool:
        return bool(np.any(self.gain != 1) or np.any(self.offset != 0))

    @property
    def has_gaps(self) -> bool:
        return self.no_data is not None or bool(self.bad_bands)

    def read(self, window: Index = ()) -> np.ndarray:
        """Read the stored values of some rows and columns, or of all."""
        with reading(self.path):
            return self.array.read(window)

    def values(self, window: Index = ()) -> np.ndarray:
        """Read with the gain and offset applied, and with NaN where there is no data."""
        stored = self.read(window)
        if not (self.has_gain or self.has_gaps):
            return stored
        with np.errstate(over="ignore", invalid="ignore"):
            values = stored.astype(np.float32)
            if self.has_gain:
                values *= np.float32(self.gain)
                values += np.float32(self.offset)
            if self.no_data is not None:
                values[abs(stored) > HUGE if abs(self.no_data) > HUGE else stored == self.no_data] = np.nan
        values[..., list(self.bad_bands)] = np.nan
        return values

    def windows(self) -> Iterator[Index]:
        """Cut the image into small strips, along whichever of rows and columns is quicker to read."""
        axis = int(self.by_columns)
        step = max(1, STRIP_VALUES * self.shape[axis] // math.prod(self.shape))
        for start in range(0, self.shape[axis], step):
            yield (slice(None),) * axis + (slice(start, start + step),)

    def strips(self) -> Iterator[np.ndarray]:
        """Yield the `values` of each of the `windows`."""
        return map(self.values, self.windows())

    @property
    def by_columns(self) -> bool:
        """Whether a column's values lie closer together than a row's, as in MATLAB."""
        return self.array.axes[1] < self.array.axes[0]

    def empty_bands(self) -> np.ndarray:
        """Mark the bands that have no data at all."""
        empty = np.full(self.shape[2], self.has_gaps)
        for strip in self.strips() if self.has_gaps else ():
            empty &= np.isnan(strip).all(axis=(0, 1))
            if empty.sum() == len(self.bad_bands):
                break
        return empty


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a format's library raises on a bad file into one message."""
    try:
        if not path.exists():
            raise FileError(f"{path} does not exist. Check the path.")
        yield
    except (HyperskinError, ImportError):
        raise
    except PermissionError as error:
        raise FileError(f"{path} cannot be read: permission denied. Check who may read it.") from error
    except MemoryError as error:
        raise FileError(f"{path} does not fit in memory. Split the image.") from error
    except Exception as error:
        cause = str(error).strip().rstrip(".") or type(error).__name__
        raise FileError(
            f"{path} cannot be read ({cause}). It may be truncated or damaged: copy or save it again."
        ) from error
