"""An input and its cube, opened and checked against each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from hyperskin_lit.cubes import read_mask, same_wavelengths
from hyperskin_lit.data.images import Image
from hyperskin_lit.data.layouts import HALF_BANDS
from hyperskin_lit.data.naming import person_in, plain
from hyperskin_lit.data.records import CubeFile, Record
from hyperskin_lit.errors import ConfigError, DatasetError
from hyperskin_lit.metrics import ImageInfo
from hyperskin_lit.networks.signature import Coding, Signature
from hyperskin_lit.system.cache import digest


class Pair(NamedTuple):
    """An input and its cube. `gaps`, if there are any, is 1 at the pixels that had no data."""

    info: ImageInfo
    input: Image
    cubes: tuple[Image, ...]
    mask: Path | None
    coding: Coding
    wavelengths: tuple[float, ...] | None
    gaps: Image | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.input.size

    @property
    def identity(self) -> str:
        """A short digest of the cube's values."""
        return digest(*(band for cube in self.cubes for band in cube.bands))[:12]

    @property
    def person(self) -> str:
        """A short digest of the person's name or, where the image names nobody, of its cube."""
        return f"person:{digest(plain(self.info.subject))[:12]}" if self.is_named else self.identity

    @property
    def is_named(self) -> bool:
        """Whether a table or the image's name says who it is of."""
        return self.info.subject != self.info.name or person_in(self.info.name) is not None

    @property
    def bands(self) -> int:
        return sum(len(cube.bands) for cube in self.cubes)


def checked_pair(record: Record, msi: Image, cubes: tuple[Image, ...], coding: Coding) -> Pair:
    """Pair a record's opened files, and refuse them if sizes differ or the mask is empty."""
    sizes = {cube.path: cube.size for cube in cubes}
    if record.mask is not None:
        mask = read_mask(record.mask)
        if not mask.any():
            raise DatasetError(f"{record.mask} is all zero. Mark the skin with values above zero.")
        sizes[record.mask] = mask.shape
    for path, size in sizes.items():
        if size != msi.size:
            raise DatasetError(
                f"{path} is {size[0]}x{size[1]} pixels, but {msi.path} is {msi.size[0]}x{msi.size[1]}. "
                "The files of a pair must have one size."
            )
    parts = [_wavelengths(*cube) for cube in zip(cubes, record.cubes, strict=True)]
    wavelengths = tuple(nm for part in parts for nm in part) if all(parts) else None
    return Pair(record.info, msi, cubes, record.mask, coding, wavelengths)


def people_seen(model: Signature, pairs: Sequence[Pair]) -> list[str]:
    """Return the people of `pairs` whom a model was trained or validated on, by their name or by a cube."""
    seen = set(model.seen)
    return sorted({pair.info.subject for pair in pairs if seen & {pair.identity, pair.person}})


def check_alike(first: Pair, other: Pair) -> None:
    """Refuse two pairs that one model could not take."""
    counts = [f"{len(pair.input.bands)} channels and {pair.bands} bands" for pair in (first, other)]
    if counts[0] != counts[1]:
        raise DatasetError(
            f"The pair of {other.input.path} has {counts[1]}, but that of {first.input.path} has "
            f"{counts[0]}. Give every pair the same."
        )
    if not same_wavelengths(first.wavelengths, other.wavelengths):
        raise DatasetError(
            f"The cubes of {first.input.path} and {other.input.path} have different wavelengths. "
            "Resample them to one grid."
        )


def _wavelengths(image: Image, file: CubeFile) -> Sequence[float]:
    if image.wavelengths is None and file.span is not None and len(image.bands) == HALF_BANDS:
        return list(np.linspace(*file.span, HALF_BANDS).tolist())
    return image.wavelengths or ()


def with_wavelengths(pair: Pair, listed: Sequence[float]) -> Pair:
    """Label a pair's bands with `data.wavelengths`, or refuse wavelengths that its files contradict."""
    if len(listed) != pair.bands and (len(listed) != 2 or len(pair.cubes) > 1):
        raise ConfigError(
            f"data.wavelengths needs one value for each of the {pair.bands} stored bands, or "
            "[first,last] for evenly spaced bands in one file."
        )
    even = torch.linspace(listed[0], listed[-1], pair.bands, dtype=torch.float64).tolist()
    given = tuple(map(float, even if len(listed) == 2 else listed))
    first = 0
    for cube in pair.cubes:
        if cube.wavelengths and not same_wavelengths(cube.wavelengths, given[first:][: len(cube.bands)]):
            raise ConfigError(
                f"{cube.path} states its own wavelengths, {cube.wavelengths[0]:g} to "
                f"{cube.wavelengths[-1]:g} nm, and data.wavelengths gives others. Leave the setting out."
            )
        first += len(cube.bands)
    return pair._replace(wavelengths=given)
