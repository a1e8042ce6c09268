"""Batches of single pixels, from many scenes at once.

Neighbouring pixels say nearly the same, so a step learns more from pixels of many crops than from all
those of a few. Crops are dear to describe, so each stays in a pool for a while.
"""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from hyperskin_lit.data.augmentation import AugmentedReader
from hyperskin_lit.data.batches import Batch, Batches, as_batch
from hyperskin_lit.data.crops import AugmentedData
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.sample_data import FEWEST_STEPS_AN_EPOCH, PASSES_A_STEP
from hyperskin_lit.data.samples import Sample
from hyperskin_lit.networks.guided import GuidedModel
from hyperskin_lit.system.arguments import NonNegative

STEPS_A_CROP = 8
FIRST_CROPS, MOST_CROPS = 16, 256
PIXELS_A_CROP = 2048

ZOOMS = (0.5, 0.75, 1)
"""A crop's side as a share of the longest."""


def row_widths(model: GuidedModel) -> list[int]:
    """Return the widths of the parts of a row of inputs: the two of `model.pixels`, and the context."""
    return [model.signature.channels + 1, model.first.in_features, model.context.features]


@dataclass(frozen=True)
class PixelReader:
    """Describes a crop as the model would a whole image, and keeps some of its pixels, a row each."""

    crops: AugmentedReader
    model: GuidedModel

    @torch.no_grad()
    def __call__(self, pair: Pair, rng: np.random.Generator) -> Sample:
        model, stride = self.model, self.model.stride
        longest = min(self.crops.crop or max(pair.size), max(pair.size))
        side = max(int(longest * rng.choice(ZOOMS)), stride)
        msi, parts, gain = replace(self.crops, crop=side).draw(pair, rng)
        light, scene, context = model.survey(msi[None])
        size = np.array(msi.shape[1:])[:, None]
        pixels = rng.integers(size, size=(2, PIXELS_A_CROP))
        # Each of the four cells around a pixel is taken as often as bilinear upsampling weighs it.
        cells = np.floor((pixels + 0.5) / stride - 0.5 + rng.random(pixels.shape)).clip(0, size // stride - 1)
        (rows, columns), (down, across) = torch.from_numpy(pixels), torch.from_numpy(cells).long()
        own = torch.cat([x[0, :, rows, columns] for x in model.pixels(light, scene)])
        targets = self.crops.targets([part[*pixels] for part in parts], gain)
        return Sample(torch.cat([own, context[0, :, down, across]]).T, torch.from_numpy(targets))


@dataclass
class PixelPool(Dataset[Batch]):
    """Step n draws from the latest crops up to n, and so is the same after a resume and in any process.

    Attributes:
        crops: gives one crop a step, as (pixels, inputs) and (pixels, targets), with equally many pixels.
        size: pixels in a batch.
        noise: the deviation of the Gaussian noise that is added to each input.
        part: a process's rank and the number of processes, between which each batch is dealt out.
    """

    crops: Batches[Pair]
    size: int
    noise: Tensor
    part: tuple[int, int] = (0, 1)
    _held: range = field(default=range(0), init=False)
    _tables: list[Tensor] = field(default_factory=list, init=False)

    def __getitem__(self, step: int) -> Batch:
        crops = FIRST_CROPS + step // STEPS_A_CROP
        self._hold(range(max(0, crops - MOST_CROPS), crops))
        seed = np.random.SeedSequence([*self.crops.seed, 2, step]).generate_state(1)[0]
        generator = torch.Generator().manual_seed(int(seed))
        rows = torch.randint(len(self._held) * self._tables[0].shape[1], (self.size,), generator=generator)
        inputs, targets = (table.flatten(0, 1).index_select(0, rows) for table in self._tables)
        inputs.addcmul_(torch.randn(inputs.shape, generator=generator), self.noise)
        own = Sample(*(x[self.part[0] :: self.part[1]] for x in (inputs, targets)))
        return as_batch([own], [len(own.inputs)], self.size / self.part[1])

    def crop(self, index: int) -> Sample:
        """Return the pixels that are kept of one crop."""
        crop = self.crops[index]
        assert isinstance(crop, Sample)
        return crop

    def _hold(self, wanted: range) -> None:
        for index in () if wanted == self._held else sorted(set(wanted) - set(self._held)):
            values = self.crop(index)
            self._tables = self._tables or [x.new_empty(MOST_CROPS, *x.shape) for x in values]
            for table, x in zip(self._tables, values, strict=True):
                table[index % MOST_CROPS] = x
        self._held = wanted


@dataclass(eq=False, kw_only=True)
class PixelData(AugmentedData):
    """Rows of single pixels for the guided model. `batch` counts pixels.

    Attributes:
        jitter: the deviation of the noise on the context.
    """

    model: GuidedModel
    jitter: NonNegative = 0

    def batches(self) -> PixelPool:
        reader = PixelReader(self.reader(), copy.deepcopy(self.model).cpu())
        crops = Batches(self.source.pairs["train"], reader, 1, 1, self.shuffle, self.seed)
        noise = torch.tensor([0, 0, self.jitter]).repeat_interleave(torch.tensor(row_widths(self.model)))
        return PixelPool(crops, self.batch, noise)

    def steps_in_epoch(self) -> int:
        """Count a crop of each image, or of a large one, as many as fit across it."""
        sides = [math.prod(pair.size) ** 0.5 for pair in self.source.pairs["train"]]
        crops = sum(max(1, side / (self.crop or side)) for side in sides)
        return max(FEWEST_STEPS_AN_EPOCH, round(crops * STEPS_A_CROP))

    def images_a_step(self) -> float:
        pixels = math.prod(self.source.pairs["train"][0].size)
        crop = pixels if self.crop is None else min(pixels, self.crop**2)
        return (PASSES_A_STEP * self.batch + crop / STEPS_A_CROP) / pixels

    def first_samples(self) -> Iterator[Sample]:
        """Yield the first crops one by one. A model that may fit a camera to them gets them without noise."""
        data = self if self.model.denoise else replace(self, noise=0, jpeg=0)
        return map(data.batches().crop, range(FIRST_CROPS))

    def workers(self) -> int:
        """Use one at most, because each would fill a pool of its own."""
        return int(
            self.source.device.type == "cuda" if self.source.workers is None else self.source.workers > 0
        )
