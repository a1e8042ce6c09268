"""`data=spectra`: tables of measured spectra, which stand as close-ups wherever images are needed."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from PIL import Image
from pydantic import Field

from hyperskin_lit.cubes import Cube
from hyperskin_lit.data.close_ups import PATCH, SCORED, close_up, scored_pixels, tiles
from hyperskin_lit.data.cube_folder import wavelength_grid
from hyperskin_lit.data.module import PairedData
from hyperskin_lit.data.pairs import Pair, checked_pair
from hyperskin_lit.data.records import SPLITS, CubeFile, Record, Split
from hyperskin_lit.data.sources import expanded
from hyperskin_lit.data.spectra_library import Library, list_tables, read_library
from hyperskin_lit.errors import ConfigError, DatasetError
from hyperskin_lit.metrics import ImageInfo
from hyperskin_lit.networks.signature import SRGB, UNCHANGED, Coding, Signature, as_matrix, recode
from hyperskin_lit.optics.camera import d65, srgb_matrix
from hyperskin_lit.system.arguments import Positive
from hyperskin_lit.system.cache import digest

MOST_PATCHES = 1024
USED_OF_PAIRS = ("cache", "device", "model", "name", "workers")

HeldOutShare = Annotated[float, Field(gt=0, lt=0.5)]


def split_people(
    library: Library, holdout: Sequence[str], valid_share: float, test_share: float
) -> np.ndarray:
    """Return each spectrum's split. The test split is the `holdout` collections, or else some people."""
    names = np.unique(library.collections).tolist()
    if unknown := sorted(set(holdout) - set(names)):
        raise ConfigError(f"data.holdout has {unknown[0]!r}, but the collections are {', '.join(names)}.")
    splits = np.where(np.isin(library.collections, holdout), "test", "train")
    for name in set(names) - set(holdout):
        people = sorted(set(library.people[library.collections == name]), key=digest)
        valid = round(valid_share * len(people)) or int(len(people) > 2)
        test = 0 if holdout else round(test_share * len(people)) or int(len(people) > 1)
        splits[np.isin(library.people, people[:valid])] = "valid"
        splits[np.isin(library.people, people[valid : valid + test])] = "test"
    if not {"train", "test"} <= set(splits):
        raise DatasetError("Nobody is left for training or for testing. Give a collection of two people.")
    return splits


@dataclass(eq=False, kw_only=True)
class SpectraData(PairedData):
    """Each collection gives each split one image. `conf/data/spectra.yaml` describes the settings.

    Attributes:
        libraries: each split's spectra, with every band, once the records have been listed.
    """

    root: str | Path
    grid: tuple[Positive, Positive, Positive]
    holdout: list[str]
    valid_share: HeldOutShare
    test_share: HeldOutShare | None

    @property
    def label(self) -> str:
        return expanded(self.root).resolve().stem

    def records(self) -> list[Record]:
        for field in fields(PairedData):
            if field.name not in USED_OF_PAIRS and getattr(self, field.name) != field.default:
                raise ConfigError(f"data.{field.name} has no effect on data=spectra. Leave it out.")
        if self.holdout and self.test_share is not None:
            raise ConfigError("data.holdout and data.test_share both choose the test split. Give one.")
        root = expanded(self.root)
        library = read_library(list_tables(root), wavelength_grid(self.grid, self.model))
        splits = split_people(library, self.holdout, self.valid_share, self.test_share or self.valid_share)
        library = library.completed(splits == "train")
        self.libraries: dict[Split, Library] = {split: library.rows(splits == split) for split in SPLITS}
        self._shown = {
            ImageInfo(f"{name} ({split})", f"{name} ({split})", SRGB): (
                split,
                part.rows(part.collections == name),
            )
            for split, part in self.libraries.items()
            for name in np.unique(part.collections)
        }
        return [
            Record(info, split, root, (CubeFile(root),), None) for info, (split, _) in self._shown.items()
        ]

    def _described(self, split: Split) -> Signature:
        nm = self.libraries[split].wavelengths
        return replace(
            super()._described(split),
            photos=False,
            responses=as_matrix(srgb_matrix(nm)),
            illuminant=as_matrix(torch.from_numpy(d65().at(nm)))[0],
            from_srgb=UNCHANGED,
        )

    def fingerprint(self) -> str:
        return digest(*self.libraries["train"][:3], self.libraries["train"].collections.tolist())

    def remarks(self) -> list[str]:
        """Say what the images are, and which of their bands are no measurement."""
        remarks = ["The images are made-up JPEG close-ups of measured spectra, one for each collection."]
        if not all(library.measured.all() for library in self.libraries.values()):
            remarks.append("Bands that a table lacks are estimated from the others, and scored as if true.")
        return remarks

    def _open(self, record: Record) -> Pair:
        library = self._shown[record.info][1]
        spectra, nm = library.spectra[:: -(-len(library.spectra) // MOST_PATCHES)], library.wavelengths
        key = digest(spectra, nm)
        coding: Coding = "linear" if self.model is None else "srgb"  # A trained model converts photos itself.
        photo = self.store.keep(record.input, digest(key, coding), partial(_photo, spectra, nm, coding))
        cube = self.store.keep(record.input, key, partial(_truth, spectra, nm))
        return checked_pair(record, photo, (cube,), coding)


def _photo(spectra: np.ndarray, nm: np.ndarray, coding: Coding) -> Cube:
    file = close_up(spectra, nm, 1, np.random.default_rng(zlib.crc32(spectra.tobytes())))
    pixels = scored_pixels(np.array(Image.open(io.BytesIO(file))))
    photo = torch.from_numpy(pixels).flatten(2, 3).flatten(0, 1).permute(2, 0, 1) / 255
    return Cube(recode(photo, "srgb", coding).permute(1, 2, 0).numpy())


def _truth(spectra: np.ndarray, nm: np.ndarray) -> Cube:
    return Cube(tiles(spectra, len(range(PATCH)[SCORED])), nm)
