"""Batches of single pixels, from many scenes at once.

Neighbouring pixels say nearly the same, so a step learns more from pixels of many crops than from all
those of a few. Crops are dear to describe, so each stays in a pool for a while.
"""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from hyperskin_lit.data.batches import Batches
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.samples import Sample

STEPS_A_CROP = 8
FIRST_CROPS, MOST_CROPS = 16, 256


@dataclass
class PixelPool(Dataset[list[Sample]]):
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
    _held: dict[int, tuple[int, str]] = field(default_factory=dict, init=False)
    _tables: list[Tensor] = field(default_factory=list, init=False)

    def __getitem__(self, step: int) -> list[Sample]:
        crops = FIRST_CROPS + step // STEPS_A_CROP
        slots = min(crops, MOST_CROPS)
        for index in range(crops - slots, crops):
            self._hold(index)
        seed = np.random.SeedSequence([*self.crops.seed, 2, step]).generate_state(1)[0]
        generator = torch.Generator().manual_seed(int(seed))
        rows = torch.randint(slots * self._tables[0].shape[1], (self.size,), generator=generator)
        inputs, targets = (table.flatten(0, 1).index_select(0, rows) for table in self._tables)
        inputs.addcmul_(torch.randn(inputs.shape, generator=generator), self.noise)
        own = slice(self.part[0], None, self.part[1])
        newest = self._held[(crops - 1) % MOST_CROPS][1]
        return [Sample((f"{newest} and other images",), inputs[own], targets[own])]

    def _hold(self, index: int) -> None:
        slot = index % MOST_CROPS
        if slot not in self._held or self._held[slot][0] != index:
            [(names, *values)] = self.crops[index]
            self._tables = self._tables or [x.new_empty(MOST_CROPS, *x.shape) for x in values]
            for table, x in zip(self._tables, values, strict=True):
                table[slot] = x
            self._held[slot] = index, names[0]
