"""The data module for a user's own Trainer."""

import os
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from hyperskin_lit.data.batches import Batches
from hyperskin_lit.data.crops import CropData
from hyperskin_lit.data.cube_folder import CubesData
from hyperskin_lit.data.layouts import is_layout
from hyperskin_lit.data.module import PairedData
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.sources import HyperSkinData, ManifestData, expanded
from hyperskin_lit.errors import DatasetError
from hyperskin_lit.networks import Signature
from hyperskin_lit.system.arguments import checked, parameters
from hyperskin_lit.system.cache import ArrayCache, cache_root

SOURCES: dict[str, type[PairedData]] = {
    "manifest": ManifestData,
    "hyperskin": HyperSkinData,
    "cubes": CubesData,
}


def kind_of(root: Path) -> str:
    """Return which of `SOURCES` reads the data set at `root`."""
    if not root.exists():
        raise DatasetError(f"{root} does not exist. Check the path.")
    return "manifest" if root.is_file() else "hyperskin" if is_layout(root) else "cubes"


def open_source(root: Path, cache: ArrayCache | None, **settings: Any) -> PairedData:
    """Return the data set at `root`. `settings` are those under `data`, with the defaults of its config."""
    kind, configs = kind_of(root), files("hyperskin_lit.conf")
    defaults = yaml.safe_load(configs.joinpath(f"data/{kind}.yaml").read_bytes())
    del defaults["defaults"], defaults["_target_"]
    cache = cache or ArrayCache(cache_root(None), None)
    checked(settings, parameters(SOURCES[kind]), "")
    settings = {**defaults, "input_scale": settings.get("scale"), **settings, "root": root}
    return SOURCES[kind](cache=cache, **settings)


class PairDataModule(CropData):
    """Streams MSIs and their cubes from a layout of Hyper-Skin, a folder of cubes or a manifest.

    A training batch is `(inputs, targets)`: (batch, channels, crop, crop) and (batch, bands, crop, crop), in
    0..1, mirrored and turned at random. A validation or test batch is one whole image, as a `HeldOut`.

        data = PairDataModule("scans", crop=32, batch_size=8, scale=10000)

    Args:
        root: the folder, or the manifest's file.
        crop: the side of a training sample in pixels, or None for whole images.
        batch_size: the samples in a step, for each process.
        seed: decides the samples and their order. None takes that of `seed_everything`, or else 0.
        exposure_range: how far the light of a crop varies, as a factor either way.
        random_cameras: the share of the crops that a random camera photographs anew.
        noise: the most shot noise, at white. Half of all the crops get some.
        cache: where decoded images are kept. None is the cache that the commands use.
        settings: those under `data` in the configs, such as `scale`, `fold` and `workers`.
    """

    def __init__(
        self,
        root: str | Path,
        crop: int | None = 32,
        batch_size: int = 8,
        *,
        seed: int | None = None,
        exposure_range: float = 1,
        random_cameras: float = 0,
        noise: float = 0,
        cache: ArrayCache | None = None,
        **settings: Any,
    ) -> None:
        own = {"crop": crop, "batch": batch_size, "exposure": exposure_range, "cameras": random_cameras}
        super().__init__(
            source=open_source(expanded(root), cache, **settings),
            seed=(int(os.environ.get("PL_GLOBAL_SEED", 0)) if seed is None else seed,),
            **checked(own | {"noise": noise}, parameters(CropData), ""),
        )
        self.batch_size = self.batch

    @property
    def signature(self) -> Signature:
        """The channels, bands and wavelengths of the data, from which a network takes its sizes."""
        self.source.setup("fit")
        return self.source.signature()

    def setup(self, stage: str) -> None:
        super().setup(stage)
        self.batch = self.batch_size * (1 if self.trainer is None else self.trainer.world_size)

    def batches(self) -> Batches[Pair]:
        """Cut every crop to one square, so that a batch is one tensor even if some images are small."""
        pairs, reader = self.source.pairs["train"], self.reader()
        if self.crop is not None:
            reader = replace(reader, crop=min(self.crop, *(min(pair.size) for pair in pairs)))
        return self.batches_of(pairs, reader, None)
