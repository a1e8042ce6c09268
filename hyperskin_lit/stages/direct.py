"""The one stage of a model that is trained end to end."""

from collections.abc import Iterator

from torch import Tensor, nn

from hyperskin_lit.data.batches import Batches
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.samples import Sample
from hyperskin_lit.networks import Reconstructor
from hyperskin_lit.stages.losses import weighted_loss
from hyperskin_lit.stages.stage import Stage


class DirectStage(Stage[Reconstructor]):
    """Trains any model from augmented MSI crops to their cubes' output bands, with the loss in 0..1.

    The model takes each crop as a whole image.
    """

    name = "direct"

    def networks(self) -> list[nn.Module]:
        return [self.model]

    def batches(self) -> Batches[Pair]:
        return self.batches_of(self.data.pairs["train"], self.augmented_reader(margin=0))

    def losses(self, sample: Sample) -> Iterator[Tensor]:
        predicted = self.model.reconstruct(*self.model.survey(sample.inputs))
        truth = sample.targets.movedim(1, -1)[..., self.model.signature.output_bands].movedim(-1, 1)
        yield self.loss(predicted, truth)

    def loss(self, predicted: Tensor, target: Tensor) -> Tensor:
        return weighted_loss(self.schedule.loss, predicted, target, black=0)
