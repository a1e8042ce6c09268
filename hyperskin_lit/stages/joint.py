"""An optional stage: fine-tune matching and inverse together.

Trained apart, the inverse only ever sees true coefficients, and never the matched ones that it
gets at inference.
"""

from collections.abc import Iterator

from torch import Tensor, nn

from hyperskin_lit.data.batches import Batches
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.samples import Sample
from hyperskin_lit.networks.scattering_model import ScatteringModel, embed, signed
from hyperskin_lit.stages.stage import Stage

MARGIN = 2
"""Coefficients that are dropped around a crop, because its edge has disturbed them."""


class JointStage(Stage[ScatteringModel]):
    """Trains from augmented MSI crops, scattered live, to their cubes."""

    name = "joint"
    unaffected_by = ("misr_",)

    def networks(self) -> list[nn.Module]:
        return list(self.model.branches)

    def batches(self) -> Batches[Pair]:
        return self.batches_of(self.data.pairs["train"], self.augmented_reader(MARGIN * self.model.stride))

    def losses(self, sample: Sample) -> Iterator[Tensor]:
        coefficients = embed(self.model.scattering, sample.inputs)[..., MARGIN:-MARGIN, MARGIN:-MARGIN]
        targets = sample.targets.movedim(1, -1)[..., self.model.bands].movedim(-1, 1)
        yield self.loss(self.model.invert(coefficients.flatten(1, 2)), signed(targets))
