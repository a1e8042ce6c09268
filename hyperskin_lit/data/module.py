"""The `LightningDataModule` that every source of pairs shares."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints

import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from hyperskin_lit.cache import GIGABYTE, ArrayCache, digest
from hyperskin_lit.data.images import ImageStore
from hyperskin_lit.data.pairs import Pair, check_alike, open_pair
from hyperskin_lit.data.records import SPLITS, Record, Split
from hyperskin_lit.data.samples import WholeImage, read_whole
from hyperskin_lit.data.splits import assign_splits
from hyperskin_lit.errors import ConfigError, DatasetError
from hyperskin_lit.networks.signature import Coding, Signature
from hyperskin_lit.progress import note, track
from hyperskin_lit.scattering import Scattering

GPU_WORKERS = 8
NUMBERS = {int: int, int | None: int | None, float | None: float | int | None}


@dataclass(eq=False, kw_only=True)
class PairedData(LightningDataModule):
    """Streams pairs from disk. It holds a few facts about each file, and never the pixels.

    A subclass says where the files are, in `records`. The settings are described in `conf/data/`.
    """

    cache: ArrayCache
    name: str = "data"
    fold: int | None = None
    folds: int = 5
    scale: float | None = None
    input_scale: float | None = None
    coding: Coding | None = None
    wavelengths: Sequence[float] | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        super().__init__()
        for name, kind in get_type_hints(type(self)).items():
            value = getattr(self, name, None)
            if kind in NUMBERS and not isinstance(value, NUMBERS[kind]):
                raise ConfigError(
                    f"data.{name} must be a {'whole ' * (kind != float | None)}number, not {value!r}."
                )
        if self.coding not in (None, "linear", "gamma"):
            raise ConfigError(f"data.coding is {self.coding!r}. Choose linear or gamma.")
        self.store = ImageStore(self.cache)
        self.pairs: dict[Split, list[Pair]] = {}
        self.synthetic = False
        self._scattered: set[str] = set()

    def records(self) -> list[Record]:
        """List the data set's files, with the splits that it gives."""
        raise NotImplementedError

    def setup(self, stage: str) -> None:
        """Check every file that is needed, caching its pixels: all for `fit`, the test split for `test`."""
        splits = [split for split in (SPLITS if stage == "fit" else SPLITS[2:]) if split not in self.pairs]
        if not splits:
            return
        records = self.records()
        if stage == "fit" or self.fold is not None:
            records = assign_splits(records, self.fold, self.folds)
        elif not any(record.split == "test" for record in records):
            note("The data set has no test split, so every image is scored.")
            records = [record._replace(split="test") for record in records]
        for split in {"train", "test"}.intersection(splits) - {record.split for record in records}:
            raise DatasetError(f"The data set has no {split} images. It needs at least two people.")

        wanted = [record for split in splits for record in records if record.split == split]
        pairs: list[Pair] = []
        room = self.cache.room()
        for record in track(wanted, "Reading"):
            pairs.append(self._open(record))
            check_alike(next((pair for pair in pairs if pair.wavelengths), pairs[0]), pairs[-1])
            if len(pairs) == 1 and self.cache.room() < room:
                values = pairs[0].size[0] * pairs[0].size[1] * (pairs[0].bands + len(pairs[0].input.bands))
                _announce("Decoded images", 4 * values * len(wanted), room, self.cache)
        for split in splits:
            self.pairs[split] = [pair for pair, r in zip(pairs, wanted, strict=True) if r.split == split]

    def signature(self, split: Split = "train") -> Signature:
        """Describe the inputs and bands of a split."""
        pairs = self.pairs[split]
        if split == "train" and (other := next((p for p in pairs if p.coding != pairs[0].coding), None)):
            raise DatasetError(
                f"{pairs[0].input.path} is taken as {pairs[0].coding} and {other.input.path} as "
                f"{other.coding}. Train on one coding, or state it with data.coding."
            )
        return Signature(
            channels=len(pairs[0].input.bands),
            bands=pairs[0].bands,
            wavelengths=next((pair.wavelengths for pair in pairs if pair.wavelengths), None),
            coding=pairs[0].coding,
            scale=self.input_scale,
            cameras=tuple(sorted({pair.info.camera for pair in pairs} - {""})),
            synthetic=self.synthetic,
        )

    def fingerprint(self) -> str:
        """Return a digest of the content of the training pairs."""
        return digest(*(image.key for pair in self.pairs["train"] for image in (pair.input, *pair.cubes)))

    def prepare_coefficients(self, scattering: Scattering) -> None:
        """Scatter the training images that the cache lacks, as far as they fit."""
        if scattering.name in self._scattered:
            return
        self._scattered.add(scattering.name)
        images = [image for pair in self.pairs["train"] for image in (pair.input, *pair.cubes)]
        work = [x for x in track(images, "Checking the cache") if not self.store.is_scattered(x, scattering)]
        if not work:
            note("Scattering coefficients: all in the cache.")
            return
        pixels = sum(image.size[0] * image.size[1] * len(image.bands) for image in work)
        size = 4 * pixels * len(scattering.paths) // scattering.stride**2
        _announce("Scattering coefficients", size, self.cache.room(), self.cache)
        for image in track(work, "Scattering"):
            if not self.store.keep_scattered(image, scattering):
                break

    def loader(self, dataset: Dataset[Any], indices: Iterable[int]) -> DataLoader[Any]:
        """Stream some items of a data set. On a CPU, workers would only take cores from the model."""
        on_gpu = torch.cuda.is_available()
        workers = (
            min(GPU_WORKERS, (os.cpu_count() or 1) - 1) * on_gpu if self.workers is None else self.workers
        )
        return DataLoader(
            dataset,
            batch_size=None,
            sampler=indices,
            num_workers=workers,
            pin_memory=on_gpu,
            collate_fn=_same,
        )

    def images(self, split: Split, coding: Coding | None = None) -> DataLoader[WholeImage]:
        """Stream the whole images of a split, with their inputs in `coding`, or as first stored."""
        pairs = self.pairs[split]
        read = partial(read_whole, self.store, coding or pairs[0].coding)
        return self.loader(_Mapped(pairs, read), range(len(pairs)))

    def train_dataloader(self) -> DataLoader[WholeImage]:
        return self.images("train")

    def val_dataloader(self) -> DataLoader[WholeImage]:
        return self.images("valid")

    def test_dataloader(self) -> DataLoader[WholeImage]:
        return self.images("test")

    def _open(self, record: Record) -> Pair:
        pair = open_pair(record, self.store, self.scale, self.input_scale)
        pair = pair._replace(coding=self.coding or pair.coding)
        if self.wavelengths is None:
            return pair
        if len(self.wavelengths) not in (2, pair.bands):
            raise ConfigError(
                f"data.wavelengths needs [first,last] or one value for each of {pair.bands} bands."
            )
        first, last = self.wavelengths[0], self.wavelengths[-1]
        even = torch.linspace(first, last, pair.bands, dtype=torch.float64).tolist()
        return pair._replace(
            wavelengths=tuple(map(float, even if len(self.wavelengths) == 2 else self.wavelengths))
        )


@dataclass
class _Mapped(Dataset[WholeImage]):
    pairs: list[Pair]
    read: Callable[[Pair], WholeImage]

    def __getitem__(self, index: int) -> WholeImage:
        return self.read(self.pairs[index])


def _same(item: Any) -> Any:
    return item


def _announce(what: str, size: int, room: int, cache: ArrayCache) -> None:
    note(f"{what}: about {size / GIGABYTE:.2f} GB to cache in {cache.root}.")
    if size > room:
        note(
            f"Only {room / GIGABYTE:.2f} GB is free under cache.max_gb and on that disk. The rest is "
            "computed each time it is needed, which is much slower."
        )
