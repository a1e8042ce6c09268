"""The `LightningDataModule` of whole images, which every source of pairs shares."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Annotated

import torch
from lightning.pytorch import LightningDataModule
from pydantic import Field, NonNegativeInt
from torch.utils.data import DataLoader

from hyperskin_lit.cubes import Cube, check_options, coding_of, is_photo
from hyperskin_lit.cubes.cube import nanometres
from hyperskin_lit.cubes.curves import read_wavelengths
from hyperskin_lit.data.gaps import without_gaps
from hyperskin_lit.data.images import Image, ImageStore
from hyperskin_lit.data.input_colours import with_input_colours
from hyperskin_lit.data.loaders import Mapped, loader
from hyperskin_lit.data.pairs import Pair, check_alike, checked_pair, people_seen, with_wavelengths
from hyperskin_lit.data.problems import Complain, complaining, refuse
from hyperskin_lit.data.records import SPLITS, Record, Split
from hyperskin_lit.data.samples import WholeImage, read_whole
from hyperskin_lit.data.skipping import without_skipped
from hyperskin_lit.data.splits import assign_splits
from hyperskin_lit.errors import DatasetError
from hyperskin_lit.networks.signature import Coding, Signature
from hyperskin_lit.scattering import Scattering
from hyperskin_lit.system.arguments import checked, parameters
from hyperskin_lit.system.cache import GIGABYTE, ArrayCache, digest
from hyperskin_lit.system.progress import note, track

CPU = torch.device("cpu")

BandAxis = Annotated[int, Field(ge=-3, le=2)]


@dataclass(eq=False, kw_only=True)
class PairedData(LightningDataModule):
    """Streams pairs from disk. It holds a few facts about each file, and never the pixels.

    A subclass says where the files are, in `records`. The settings are described in `conf/data/`.

    Attributes:
        device: where the data is going.
        model: of a trained model that is to be scored or fine-tuned. Inputs come as it takes them.
        drawn: whether the data set gave no test split, so that one was drawn from its people.
        unsplit: whether there was no test split to score, so that every image stands in for one.
        complain: is handed each problem. Unless it raises, the files at fault are left out.
    """

    cache: ArrayCache
    device: torch.device = CPU
    model: Signature | None = None
    name: str = "data"
    fold: int | None = None
    folds: int = 5
    scale: float | None = None
    input_scale: float | None = None
    coding: Coding | None = None
    wavelengths: Sequence[float] | Path | None = None
    variable: str | None = None
    band_axis: BandAxis | None = None
    input_variable: str | None = None
    input_band_axis: BandAxis | None = None
    skip: Path | None = None
    workers: NonNegativeInt | None = None

    def __post_init__(self) -> None:
        super().__init__()
        names = {field.name for field in fields(self)} - {"cache", "device", "model"}
        vars(self).update(
            checked({name: vars(self)[name] for name in names}, parameters(type(self)), "data.")
        )
        self.store = ImageStore(self.cache)
        self.pairs: dict[Split, list[Pair]] = {}
        self.synthetic = self.drawn = self.unsplit = False
        self.complain: Complain = refuse
        self._signature: Signature | None = None
        self._scattered: set[str] = set()

    @property
    def label(self) -> str:
        """What results call the data."""
        return self.name

    def records(self) -> list[Record]:
        """List the data set's files, with the splits that it gives."""
        raise NotImplementedError

    def further_scores(self, predicted: torch.Tensor, truth: torch.Tensor) -> dict[str, float | None]:
        """Return the scores that are customary on this data set alone, of a (bands, H, W) cube."""
        return {}

    def setup(self, stage: str) -> None:
        """Check the files that are needed and cache their pixels: the test split for `test`, or else all.

        The splits do not depend on the order of the calls. A trained model that is only tested, on a data
        set with no test split, is tested on every image that is new to it.
        """
        if self.unsplit and stage != "test":
            self.pairs, self.unsplit = {}, False
        splits = [split for split in (SPLITS[2:] if stage == "test" else SPLITS) if split not in self.pairs]
        if not splits:
            return
        records = without_skipped(self.records(), self.skip)
        if records:
            cubes = [cube.path for record in records for cube in record.cubes]
            check_options(cubes, variable=self.variable, band_axis=self.band_axis)
            inputs = [record.input for record in records]
            check_options(inputs, variable=self.input_variable, band_axis=self.input_band_axis)
        self.drawn = not any(record.split == "test" for record in records)
        if self.drawn and stage == "test" and self.model is not None and self.fold is None:
            self.unsplit = True
            records = [record._replace(split="test") for record in records]
        else:
            with complaining(self.complain):
                records = assign_splits(records, self.fold, self.folds)
        for split in {"train", "test"}.intersection(splits) - {record.split for record in records}:
            self.complain(DatasetError(f"The data set has no {split} images. It needs at least two people."))

        wanted = [record for split in splits for record in records if record.split == split]
        pairs: list[Pair] = []
        found: dict[Split, list[Pair]] = {split: [] for split in splits}
        room, decoded = self.cache.room(), self.store.decoded
        for record in track(wanted, "Reading"):
            with complaining(self.complain):
                pairs.append(without_gaps(self.store, self._as_the_model_takes(self._open(record))))
                check_alike(next((pair for pair in pairs if pair.wavelengths), pairs[0]), pairs[-1])
                found[record.split].append(pairs[-1])
            if len(pairs) == 1 and room and self.store.decoded > decoded:
                values = pairs[0].size[0] * pairs[0].size[1] * (pairs[0].bands + len(pairs[0].input.bands))
                _announce("Decoded images", 4 * values * len(wanted), room, self.cache)
        self.pairs |= found
        self._signature = None
        self._keep_apart()

    def _keep_apart(self) -> None:
        """Refuse a validation cube that is trained on, and score a model only on people who are new to it."""
        trained = {pair.identity: pair for pair in self.pairs.get("train", [])}
        for pair in self.pairs.get("valid", []):
            if twin := trained.get(pair.identity):
                roles = f"{pair.input.path} is for validation and {twin.input.path} for training"
                self.complain(DatasetError(f"{roles}, but they have the same cube. Give them one subject."))
        if self.unsplit and self.model is not None:
            known = people_seen(self.model, self.pairs["test"])
            unseen = [pair for pair in self.pairs["test"] if pair.info.subject not in known]
            self.pairs["test"] = unseen or self.pairs["test"]

    def signature(self, split: Split = "train") -> Signature:
        """Describe the inputs and bands of a split, and for training also the inputs' colours."""
        if split != "train":
            return self._described(split)
        if self._signature is None:
            self._signature = with_input_colours(self._described(split), self.store, self.pairs[split])
        return self._signature

    def remarks(self) -> list[str]:
        """Return what a reader of results on this data should be told."""
        return []

    def _described(self, split: Split) -> Signature:
        pairs = self.pairs[split]
        if split == "train" and (other := next((p for p in pairs if p.coding != pairs[0].coding), None)):
            raise DatasetError(
                f"{pairs[0].input.path} is taken as {pairs[0].coding} and {other.input.path} as "
                f"{other.coding}. Train on one coding, or state it with data.coding."
            )
        used = [pair for part in SPLITS[:2] for pair in self.pairs.get(part, [])]
        return Signature(
            channels=len(pairs[0].input.bands),
            bands=pairs[0].bands,
            wavelengths=next((pair.wavelengths for pair in pairs if pair.wavelengths), None),
            coding=pairs[0].coding,
            scale=self.input_scale,
            cameras=tuple(sorted({pair.info.camera for pair in pairs} - {""})),
            photos=is_photo(pairs[0].input.path),
            synthetic=self.synthetic,
            seen=tuple(sorted({mark for pair in used for mark in (pair.identity, pair.person)})),
        )

    def fingerprint(self) -> str:
        """Return a digest of the content of the training pairs."""
        return digest(*(image.key for pair in self.pairs["train"] for image in (pair.input, *pair.cubes)))

    def prepare_coefficients(self, scattering: Scattering, part: tuple[int, int] = (0, 1)) -> None:
        """Scatter the training and validation images that the cache lacks, as far as they fit.

        Args:
            part: this process's number on its machine, and how many processes share the work there.
        """
        if scattering.name in self._scattered:
            return
        self._scattered.add(scattering.name)
        pairs = [*self.pairs["train"], *self.pairs["valid"]][part[0] :: part[1]]
        images = [files for pair in pairs for files in ([pair.input], pair.cubes)]
        work = [x for x in track(images, "Checking the cache") if not self.store.is_scattered(x, scattering)]
        if not work:
            note("Scattering coefficients: all in the cache.")
            return
        pixels = sum(image.size[0] * image.size[1] * len(image.bands) for files in work for image in files)
        size = 4 * part[1] * pixels * len(scattering.paths) // scattering.stride**2
        _announce("Scattering coefficients", size, self.cache.room(), self.cache)
        for files in track(work, "Scattering"):
            if not self.store.keep_scattered(files, scattering, self.device):
                break

    def images(
        self, split: Split, coding: Coding | None = None, indices: Sequence[int] | None = None
    ) -> DataLoader[WholeImage]:
        """Stream the whole images of a split, or some, with their inputs in `coding`, or as first stored."""
        pairs = self.pairs[split]
        read = partial(read_whole, self.store, coding or pairs[0].coding)
        indices = range(len(pairs)) if indices is None else indices
        return loader(Mapped(pairs, read), indices, self.workers, self.device, whole_images=True)

    def train_dataloader(self) -> DataLoader[WholeImage]:
        return self.images("train")

    def val_dataloader(self) -> DataLoader[WholeImage]:
        return self.images("valid")

    def test_dataloader(self) -> DataLoader[WholeImage]:
        return self.images("test")

    def listed_wavelengths(self) -> list[float] | None:
        """Return `wavelengths` in nm, from its table if it names one."""
        if isinstance(self.wavelengths, Path):
            return list(read_wavelengths(self.wavelengths.expanduser()).tolist())
        if not self.wavelengths:
            return None
        converted = nanometres(self.wavelengths)
        return list(self.wavelengths if converted is None else converted.tolist())

    def _open(self, record: Record) -> Pair:
        msi = self.store.open(
            record.input,
            self.input_scale,
            None if self.model is None else self.model.scale,
            variable=self.input_variable,
            band_axis=self.input_band_axis,
            infrared=record.infrared,
            shared_scale=self.input_scale == self.scale,
        )
        cubes = tuple(
            self.store.open(cube.path, self.scale, variable=self.variable, band_axis=self.band_axis)
            for cube in record.cubes
        )
        usual = coding_of if self.model is None else self.model.coding_of
        coding = self.coding or usual(
            record.input, variable=self.input_variable, band_axis=self.input_band_axis
        )
        pair, listed = checked_pair(record, msi, cubes, coding), self.listed_wavelengths()
        return pair if listed is None else with_wavelengths(pair, listed)

    def _as_the_model_takes(self, pair: Pair) -> Pair:
        model = self.model
        if model is None or pair.coding == model.coding != "srgb":
            return pair
        convert = partial(_converted, self.store, pair.input, pair.coding, model)
        key = digest(pair.input.key, pair.coding, model.coding, model.photos, model.cameras, model.from_srgb)
        return pair._replace(input=self.store.keep(pair.input.path, key, convert), coding=model.coding)


def _converted(store: ImageStore, image: Image, coding: Coding, model: Signature) -> Cube:
    return Cube(model.converted(store.pixels([image]), coding).permute(1, 2, 0).numpy())


def _announce(what: str, size: int, room: int, cache: ArrayCache) -> None:
    note(f"{what}: about {size / GIGABYTE:.2f} GB to cache in {cache.root}.")
    if size > room:
        note(
            f"Only {room / GIGABYTE:.2f} GB is free under cache.max_gb and on that disk. The rest is "
            "computed each time it is needed, which is much slower. Raise cache.max_gb, or move cache.dir."
        )
