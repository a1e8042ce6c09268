"""The first stage: match an MSI's scattering coefficients to its cube's."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from hyperskin_lit.data.batches import Batches
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.samples import CoefficientReader, Sample
from hyperskin_lit.networks.scattering_model import Branch, ScatteringModel
from hyperskin_lit.stages.stage import Stage

CPU_POSITIONS = 4096
"""Positions for each pass, so that activations stay in the processor's cache."""

ACCELERATOR_POSITIONS = 2**18


def as_column(coefficients: Tensor) -> Tensor:
    """Lay the positions of (batch, bands, paths, h, w) in a line: (positions, bands, paths)."""
    return coefficients.permute(0, 3, 4, 1, 2).flatten(0, 2)


def as_image(positions: Tensor) -> Tensor:
    """View (positions, bands, paths) as one (1, bands x paths, 1, positions) image."""
    return positions.flatten(1)[None, None].permute(0, 3, 1, 2)


class MatchingStage(Stage[ScatteringModel]):
    """Trains each band group's matching network on cached coefficients."""

    name = "matching"
    unaffected_by = ("misr_", "denoise")

    def networks(self) -> list[nn.Module]:
        return [branch.matching for branch in self.model.branches]

    def prepare(self, scratch: Path, rehearsal: bool) -> None:
        self.data.prepare_coefficients(self.model.scattering)

    def batches(self) -> Batches[Pair]:
        reader = CoefficientReader(self.data.store, self.model.scattering, self.schedule.crop)
        return self.batches_of(self.data.pairs["train"], reader.for_matching)

    def calibrate(self, samples: Iterator[Sample]) -> None:
        columns = [(as_column(sample.inputs), as_column(sample.targets)) for sample in samples]
        inputs, targets = map(torch.cat, zip(*columns, strict=True))
        for branch in self.model.branches:
            branch.matching.calibrate(as_image(inputs), self._of(branch, targets))

    def losses(self, sample: Sample) -> Iterator[Tensor]:
        inputs, targets = as_column(sample.inputs), as_column(sample.targets)
        size = CPU_POSITIONS if inputs.is_cpu else ACCELERATOR_POSITIONS
        for msi, cube in zip(inputs.split(size), targets.split(size), strict=True):
            for branch in self.model.branches:
                yield self.loss(branch.matching(as_image(msi)), self._of(branch, cube)) * (
                    len(msi) / len(inputs)
                )

    @staticmethod
    def _of(branch: Branch, positions: Tensor) -> Tensor:
        return as_image(positions.index_select(1, branch.bands))
