"""The second stage: recover bands from their own scattering coefficients."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from hyperskin_lit.data.batches import Batches
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.samples import CoefficientReader, Sample
from hyperskin_lit.networks.scattering_model import Branch, ScatteringModel, signed
from hyperskin_lit.stages.stage import Stage


def of_branch(branch: Branch, sample: Sample) -> tuple[Tensor, Tensor]:
    """Return a branch's coefficients, flattened band-major, and its bands in -1..1."""
    coefficients = sample.inputs.permute(0, 3, 4, 1, 2).index_select(3, branch.bands).flatten(3)
    bands = sample.targets.movedim(1, -1)[..., branch.bands]
    return coefficients.movedim(-1, 1), signed(bands).movedim(-1, 1)


class InverseStage(Stage[ScatteringModel]):
    """Trains each band group's inverse network on true coefficients."""

    name = "inverse"
    unaffected_by = ("misr_", "denoise")

    def networks(self) -> list[nn.Module]:
        return [branch.inverse for branch in self.model.branches]

    def prepare(self, scratch: Path, rehearsal: bool) -> None:
        self.data.prepare_coefficients(self.model.scattering)

    def batches(self) -> Batches[Pair]:
        reader = CoefficientReader(self.data.store, self.model.scattering, self.schedule.crop)
        return self.batches_of(self.data.pairs["train"], reader.for_inverse)

    def calibrate(self, samples: Iterator[Sample]) -> None:
        first = next(samples)
        alike = [first, *(sample for sample in samples if sample.inputs.shape[1:] == first.inputs.shape[1:])]
        for branch in self.model.branches:
            coefficients, bands = zip(*(of_branch(branch, sample) for sample in alike), strict=True)
            branch.inverse.calibrate(torch.cat(coefficients), torch.cat(bands))

    def losses(self, sample: Sample) -> Iterator[Tensor]:
        for branch in self.model.branches:
            coefficients, bands = of_branch(branch, sample)
            invert = branch.inverse.recomputed if self.schedule.recompute else branch.inverse
            yield self.loss(invert(coefficients), bands)
