"""The base of the `LightningDataModule`s that the stages train on."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from lightning.pytorch import LightningDataModule
from pydantic import PositiveInt
from torch.utils.data import DataLoader, DistributedSampler

from hyperskin_lit.data.batches import Batches, Stacks
from hyperskin_lit.data.loaders import Epochs, Mapped, loader
from hyperskin_lit.data.module import PairedData
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.records import Split
from hyperskin_lit.data.samples import HeldOut, Sample, scored_pixels

CALIBRATION_STEPS = 16
FEWEST_STEPS_AN_EPOCH = 32
PASSES_A_STEP = 3
"""A training step costs about as much as this many forward passes."""


@dataclass(eq=False, kw_only=True)
class SampleData(LightningDataModule):
    """Cuts one kind of sample from the pairs of `source`.

    Step n is always the same batch, and the processes of a job deal it out between them. So a run resumes
    exactly, and means the same on any number of processes. Validation and test batches are whole images.

    A subclass writes `batches` and `whole`.

    Attributes:
        source: the data set.
        seed: decides the samples and their order.
        batch: the samples in a step.
        crop: the side of a sample in pixels, or None for whole images.
        shuffle: whether each pass takes the images in a new order.
        validated: how many of the validation images are used. None uses them all.
        rehearsal: whether only a few steps will be taken, to time them.
        scratch: a folder for files that outlast an attempt. None is a temporary one, which does not.
    """

    source: PairedData
    seed: Sequence[int] = (0,)
    batch: PositiveInt
    crop: PositiveInt | None
    shuffle: bool = True

    def __post_init__(self) -> None:
        super().__init__()
        self.validated: int | None = None
        self.rehearsal = False
        self.scratch: Path | None = None

    def batches(self) -> Any:
        """Return a dataclass that gives the batch of a step by index, and has the field `part`."""
        raise NotImplementedError

    def whole(self, pair: Pair) -> Sample:
        """Return a whole image as a batch of one."""
        raise NotImplementedError

    def setup(self, stage: str) -> None:
        if self.trainer is not None:
            self.source.device = self.trainer.strategy.root_device
        self.source.setup("fit")

    def steps_in_epoch(self) -> int:
        """Return the steps that hold about as many pixels as the training split."""
        pairs = self.source.pairs["train"]
        if self.crop is None:
            return math.ceil(len(pairs) / self.batch)
        pixels = sum(math.prod(pair.size) for pair in pairs)
        return max(FEWEST_STEPS_AN_EPOCH, math.ceil(pixels / (self.batch * self.crop**2)))

    def images_a_step(self) -> float:
        """Return about how many validation images cost as much as one training step."""
        pixels = math.prod(self.source.pairs["train"][0].size)
        return PASSES_A_STEP * self.batch * (1 if self.crop is None else min(1, self.crop**2 / pixels))

    def first_samples(self) -> Iterator[Sample]:
        """Yield the samples from which a network takes its fixed statistics. Every process gets the same."""
        batches = self.batches()
        for step in range(CALIBRATION_STEPS):
            batch = batches[step]
            yield from batch.parts if isinstance(batch, Stacks) else [batch]

    def batches_of[Item](
        self, items: Sequence[Item], read: Callable[[Item, np.random.Generator], Sample], stack: int | None
    ) -> Batches[Item]:
        """Batch the samples that `read` cuts from `items`, with at most `stack` in one tensor."""
        return Batches(items, read, self.batch, stack or self.batch, self.shuffle, self.seed)

    def held_out(self, split: Split, number: int) -> HeldOut:
        """Read one image of a split."""
        pair = self.source.pairs[split][number]
        return HeldOut(*self.whole(pair), scored_pixels(self.source.store, pair), number)

    def numbers(self, split: Split) -> list[int]:
        """Return the images of a split that are used, spread evenly over it."""
        count = len(self.source.pairs[split])
        used = min(count, self.validated or count) if split == "valid" else count
        return [place * count // used for place in range(used)]

    def workers(self) -> int | None:
        """Return the number of loader processes for training, or None for the usual number."""
        return self.source.workers

    def train_dataloader(self) -> Epochs:
        part = (0, 1) if self.trainer is None else (self.trainer.global_rank, self.trainer.world_size)
        batches = replace(self.batches(), part=part)

        def start(steps: Iterable[int]) -> DataLoader[Any]:
            return loader(batches, steps, self.workers(), self.source.device, whole_images=self.crop is None)

        return Epochs(start, self.steps_in_epoch(), self._position)

    def val_dataloader(self) -> DataLoader[HeldOut]:
        return self._held_out_loader("valid")

    def test_dataloader(self) -> DataLoader[HeldOut]:
        return self._held_out_loader("test")

    def teardown(self, stage: str) -> None:
        if self.trainer is not None and isinstance(epochs := self.trainer.train_dataloader, Epochs):
            epochs.close()

    def _position(self) -> int | None:
        if self.trainer is None or not self.trainer.training:
            return None
        loop = self.trainer.fit_loop
        return 1 + (loop.batch_idx if vars(self.trainer)["overfit_batches"] else loop.total_batch_idx)

    def _held_out_loader(self, split: Split) -> DataLoader[HeldOut]:
        images = Mapped(self.numbers(split), partial(self.held_out, split))
        indices: Iterable[int] = range(len(images))
        if self.trainer is not None and self.trainer.world_size > 1:
            indices = DistributedSampler(images, self.trainer.world_size, self.trainer.global_rank, False)
        return loader(images, indices, self.source.workers, self.source.device, whole_images=True)
