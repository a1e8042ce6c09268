"""The guided model's one stage."""

from collections.abc import Iterator

import torch
from torch import Tensor

from hyperskin_lit.data.pool import PixelData, row_widths
from hyperskin_lit.data.sample_data import SampleData
from hyperskin_lit.data.samples import Sample
from hyperskin_lit.networks.guided import CAMERA_TOLERANCE, GuidedModel
from hyperskin_lit.stages.bounding import fit_bound
from hyperskin_lit.stages.part import CalibratedStage

PLATEAU = 0.98
"""Above this share of the brightest value in its crop, a pixel may have been clipped."""


class GuidedStage(CalibratedStage[GuidedModel]):
    """Trains on single pixels of augmented crops, and is scored on whole images."""

    name = "guided"
    samples = PixelData

    def setup(self, stage: str) -> None:
        if stage == "fit":
            self.model.bound = None  # It was calibrated for the weights that are about to change.
        super().setup(stage)

    def conclude(self, data: SampleData) -> None:
        self.model.bound = fit_bound(self.model, data)

    def forward(self, msi: Tensor) -> Tensor:
        return self.model(msi)

    def calibrate(self, samples: Iterator[Sample]) -> None:
        """Fit the linear map and the camera. A trained model keeps its own while they explain the data.

        A model with `denoise` gets no camera, which would put the input's noise back into the spectra.
        """
        model, data = self.model, getattr(self.trainer, "datamodule", None)
        inputs, targets = zip(*samples, strict=True)
        crops, spectra = torch.stack(inputs)[..., : model.signature.channels], torch.cat(targets)
        # After a change of exposure, only its crop tells whether a pixel was clipped.
        unclipped = (crops.amax(2) < PLATEAU * crops.amax((1, 2))[:, None]).flatten()
        one_camera = isinstance(data, PixelData) and not data.cameras and not model.denoise
        one_camera = one_camera and len(data.source.signature().cameras) <= 1  # type: ignore[union-attr]
        light, trusted = crops.flatten(0, 1), unclipped & one_camera
        if self.calibrated:
            seen = (spectra - spectra @ model.unseen.T)[unclipped]
            error = (seen - light[unclipped] @ model.linear.T).norm()
            if not seen.any() or (one_camera and error < CAMERA_TOLERANCE * seen.norm()):
                return
        model.calibrate(light, spectra, trusted)

    def losses(self, inputs: Tensor, targets: Tensor) -> Iterator[Tensor]:
        light, own, context = (
            x.contiguous() for x in inputs[None, None].split(row_widths(self.model), dim=-1)
        )
        yield self.loss(self.model.spectra(light, own, self.model.guidance(context))[0, 0], targets)
