"""The guided model's one stage."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from hyperskin_lit.data.augmentation import AugmentedReader
from hyperskin_lit.data.batches import Batches
from hyperskin_lit.data.pairs import Pair
from hyperskin_lit.data.pool import FIRST_CROPS, STEPS_A_CROP, PixelPool
from hyperskin_lit.data.samples import Sample
from hyperskin_lit.networks.guide import pixel_features
from hyperskin_lit.networks.guided import GuidedModel
from hyperskin_lit.stages.losses import weighted_loss
from hyperskin_lit.stages.stage import FEWEST_STEPS_AN_EPOCH, Stage

ZOOMS = (0.5, 0.75, 1)
"""A crop's side as a share of the longest. Each size costs the scattering transform a plan."""

PIXELS_A_CROP = 2048

PLATEAU = 0.98
"""Above this share of the brightest value in its crop, a pixel may have been clipped."""


@dataclass(frozen=True)
class PixelReader:
    """Describes a crop as the model would a whole image, and keeps some of its pixels.

    A row of inputs is a pixel's light, its own features and its context.
    """

    crops: AugmentedReader
    model: GuidedModel

    @torch.no_grad()
    def __call__(self, pair: Pair, rng: np.random.Generator) -> Sample:
        model, stride = self.model, self.model.stride
        longest = min(self.crops.crop or max(pair.size), max(pair.size))
        names, msi, cube = replace(self.crops, crop=max(int(longest * rng.choice(ZOOMS)), stride))(pair, rng)
        light, relative, context = model.survey(msi)
        size = np.array(msi.shape[2:])[:, None]
        pixels = rng.integers(size, size=(2, PIXELS_A_CROP))
        # Each of the four cells around a pixel is taken as often as bilinear upsampling weighs it.
        cells = np.floor((pixels + 0.5) / stride - 0.5 + rng.random(pixels.shape)).clip(0, size // stride - 1)
        (rows, columns), (down, across) = torch.from_numpy(pixels), torch.from_numpy(cells).long()
        own = torch.cat([light, pixel_features(relative)], dim=1)[0, :, rows, columns]
        spectra = cube[0].movedim(0, -1)[rows, columns][:, model.signature.output_bands]
        return Sample(names, torch.cat([own, context[0, :, down, across]]).T, spectra)


class GuidedStage(Stage[GuidedModel]):
    """Trains on pixels of augmented crops. `batch` counts pixels."""

    name = "guided"

    @property
    def _widths(self) -> list[int]:
        model = self.model
        return [model.signature.channels, model.first.in_features, model.context.features]

    def networks(self) -> list[nn.Module]:
        return [self.model]

    def steps_in_epoch(self) -> int:
        """Count a crop of each image, or of a large one, as many as fit across it."""
        sides = [math.prod(pair.size) ** 0.5 for pair in self.data.pairs["train"]]
        crops = sum(max(1, side / (self.schedule.crop or side)) for side in sides)
        return max(FEWEST_STEPS_AN_EPOCH, round(crops * STEPS_A_CROP))

    def batches(self) -> PixelPool:
        reader = PixelReader(self.augmented_reader(margin=0), copy.deepcopy(self.model).cpu())
        crops: Batches[Pair] = replace(self.batches_of(self.data.pairs["train"], reader), size=1)
        noise = torch.tensor([0, 0, self.schedule.jitter]).repeat_interleave(torch.tensor(self._widths))
        return PixelPool(crops, self.schedule.batch, noise)

    def calibrate(self, samples: Iterator[Sample]) -> None:
        """Read whole crops. After a change of exposure, only its crop tells whether a pixel was clipped."""
        crops, channels = self.batches().crops, self.model.signature.channels
        _, inputs, spectra = zip(*(crops[index][0] for index in range(FIRST_CROPS)), strict=True)
        light = torch.stack(inputs)[..., :channels].to(self.device)
        unclipped = light.amax(2) < PLATEAU * light.amax((1, 2))[:, None]
        one_camera = not self.schedule.cameras and len(self.model.signature.cameras) <= 1
        self.model.calibrate(
            light.flatten(0, 1), torch.cat(spectra).to(light), unclipped.flatten() & one_camera
        )

    def losses(self, sample: Sample) -> Iterator[Tensor]:
        light, own, context = (x.contiguous() for x in sample.inputs[None, None].split(self._widths, dim=-1))
        predicted = self.model.spectra(light, own, self.model.guidance(context))[0, 0]
        yield weighted_loss(self.schedule.loss, predicted, sample.targets, black=0)
