"""Crops that are turned, mirrored and exposed anew."""

from dataclasses import dataclass

import numpy as np
import torch

from hyperskin_lit.data.images import ImageStore
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.samples import Sample, random_window
from hyperskin_lit.networks.signature import recode


@dataclass(frozen=True)
class AugmentedReader:
    """Cuts an MSI with a margin, to be scattered live, and the cube inside that margin.

    Attributes:
        crop: the side of the cube's crop, or None for whole images.
        stride: crops are cut down to multiples of it.
        margin: pixels around the crop in the MSI. Past the image's edge they are reflected.
        exposure: the light is multiplied by up to this, or divided by it.
    """

    store: ImageStore
    crop: int | None
    stride: int
    margin: int
    exposure: float

    def __call__(self, pair: Pair, rng: np.random.Generator) -> Sample:
        inner, outer, padding = [], [], []
        for span, side in zip(random_window(pair.size, self.crop, rng), pair.size, strict=True):
            start, stop, _ = span.indices(side)
            stop -= (stop - start) % self.stride
            inner.append(slice(start, stop))
            outer.append(slice(max(start - self.margin, 0), min(stop + self.margin, side)))
            padding.append((max(self.margin - start, 0), max(stop + self.margin - side, 0)))
        msi = self.store.pixels([pair.input], (outer[0], outer[1]))
        msi = torch.from_numpy(np.pad(msi.numpy(), [(0, 0), *padding], mode="reflect"))
        cube = self.store.pixels(pair.cubes, (inner[0], inner[1]))

        msi = recode(msi, pair.coding, "linear")
        brightest = max(float(msi.max()), float(cube.max()), 1e-6)
        gain = min(self.exposure ** rng.uniform(-1, 1), max(1, 1 / brightest))
        images = [recode(msi * gain, "linear", pair.coding), cube * gain]
        mirrored = [axis for axis in (1, 2) if rng.random() < 0.5]
        images = [image.flip(mirrored) for image in images]
        if rng.random() < 0.5:
            images = [image.mT for image in images]
        return Sample((pair.info.name,), images[0][None], images[1][None])
