"""Crops that are turned, mirrored, exposed and photographed anew."""

import sys
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.data.images import ImageStore, joined
from hyperskin_lit.data.other_cameras import OtherCameras
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.samples import Sample, measured_window
from hyperskin_lit.networks.signature import recode


class Crop(NamedTuple):
    """An augmented (channels, H, W) input, and its cube's files as (H, W, bands) views that await `gain`."""

    msi: Tensor
    parts: list[np.ndarray]
    gain: float


@dataclass(frozen=True)
class AugmentedReader:
    """Cuts an MSI with a margin, to be scattered live, and the cube inside that margin.

    Attributes:
        crop: the side of the cube's crop, or None for whole images.
        stride: crops are cut down to multiples of it.
        margin: pixels around the crop in the MSI. Past the image's edge they are reflected.
        exposure: the light is multiplied by up to this, or divided by it.
        bands: the stored bands that are the targets. None keeps them all.
    """

    store: ImageStore
    crop: int | None
    stride: int
    margin: int
    exposure: float
    cameras: OtherCameras | None = None
    bands: list[int] | None = None

    def __call__(self, pair: Pair, rng: np.random.Generator) -> Sample:
        msi, parts, gain = self.draw(pair, rng)
        return Sample(msi[None], torch.from_numpy(self.targets(parts, gain).transpose(2, 0, 1)[None]))

    def draw(self, pair: Pair, rng: np.random.Generator) -> Crop:
        """Choose a crop, and copy nothing of its cube, which is most of the work."""
        inner, outer, padding = [], [], []
        for span, side in zip(measured_window(self.store, pair, self.crop, rng), pair.size, strict=True):
            start, stop, _ = span.indices(side)
            stop -= (stop - start) % self.stride
            inner.append(slice(start, stop))
            outer.append(slice(max(start - self.margin, 0), min(stop + self.margin, side)))
            padding.append((max(self.margin - start, 0), max(stop + self.margin - side, 0)))
        views, cameras = self.store.views(pair.cubes), self.cameras
        parts = [view[*inner] for view in views]
        if cameras and cameras.share and rng.random() < cameras.share:
            scene = joined([view[*outer] for view in views])
            msi = cameras.photograph(torch.from_numpy(scene).permute(2, 0, 1), rng)
        else:
            msi = recode(self.store.pixels([pair.input], (outer[0], outer[1])), pair.coding, "linear")
        if padding != [(0, 0), (0, 0)]:
            msi = torch.from_numpy(np.pad(msi.numpy(), [(0, 0), *padding], mode="reflect"))
        msi = msi.contiguous()

        gain = self.exposure ** rng.uniform(-1, 1)
        if gain > 1:
            brightest = max(1e-6, *(float(x.max()) for x in (msi.numpy(), *parts)))
            gain = min(gain, max(1, 1 / brightest))
        msi = recode(cameras.develop(msi * gain, rng) if cameras else msi * gain, "linear", pair.coding)
        down, across = (-1 if rng.random() < 0.5 else 1 for _ in range(2))
        msi = msi.flip([axis for axis, step in ((1, down), (2, across)) if step < 0])
        parts = [part[::down, ::across] for part in parts]
        if rng.random() < 0.5:
            return Crop(msi.mT, [part.swapaxes(0, 1) for part in parts], gain)
        return Crop(msi, parts, gain)

    def targets(self, parts: list[np.ndarray], gain: float) -> np.ndarray:
        """Join the wanted bands of (..., bands) parts, and expose them."""
        firsts = list(accumulate((part.shape[-1] for part in parts[:-1]), initial=0))
        runs = [
            part[..., max(start - first, 0) : max(stop - first, 0)]
            for start, stop in self._runs
            for part, first in zip(parts, firsts, strict=True)
        ]
        values = joined(runs)
        return np.multiply(values, np.float32(gain), out=values)

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        """The start and the end of each run of neighbours in `bands`: slices are copied faster than lists."""
        if self.bands is None:
            return [(0, sys.maxsize)]
        runs = np.split(self.bands, np.flatnonzero(np.diff(self.bands) != 1) + 1)
        return [(int(run[0]), int(run[-1]) + 1) for run in runs]
