"""From one image file to its cube."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.cubes import Cube
from hyperskin_lit.errors import ConfigError, FileError
from hyperskin_lit.inference.predict_doubts import count_impossible, input_doubts, output_doubts
from hyperskin_lit.inference.predict_inputs import Input
from hyperskin_lit.inference.predict_reading import Reading, Shot, inputs_for, read_shot
from hyperskin_lit.networks import Reconstructor
from hyperskin_lit.networks.skin import SkinModel
from hyperskin_lit.system.allocator import LARGE_VALUES, return_freed_memory
from hyperskin_lit.system.progress import note


class Prediction(NamedTuple):
    """What a model makes of one image.

    Attributes:
        cube: NaN where the file marks a pixel as no data.
        mask: (H, W), true where the pixel is taken for skin, if the model can tell.
        uncertainty: (H, W), as `Reconstructor.uncertainty` gives it, if it was asked for.
        doubts: reasons not to trust the result. Each starts with the file's path.
    """

    cube: Cube
    mask: np.ndarray | None
    uncertainty: np.ndarray | None
    doubts: list[str]


def predict(model: Reconstructor, path: str | Path, **options: Any) -> Cube:
    """Return the cube of `predict_image`, and print any doubts about it."""
    prediction = predict_image(model, path, **options)
    for doubt in prediction.doubts:
        note(doubt)
    return prediction.cube


def predict_image(
    model: Reconstructor,
    path: str | Path,
    *,
    infrared: str | Path | None = None,
    uncertainty: bool = False,
    **options: Any,
) -> Prediction:
    """Reconstruct one image file, which is read and converted as `hyperskin predict` does.

    Args:
        infrared: a photo's infrared image. The default is NAME_ir beside NAME.
        options: the fields of `Reading`, such as `exposure=1`.
    """
    reading, beside = Reading(**options), None if infrared is None else Path(infrared).expanduser()
    sources = inputs_for(model, [Path(path).expanduser()], beside, reading)
    if len(sources) != 1:
        raise FileError(f"{path} holds {len(sources)} images. Give one of them.")
    return reconstruct(model, sources[0], reading, uncertainty)


def reconstruct(
    model: Reconstructor, source: Input, reading: Reading, uncertainty: bool = False
) -> Prediction:
    """Read and predict one of `inputs_for`, and hold its whole cube in memory."""
    work = Reconstruction(read_shot(model, source, reading, whole=True), uncertainty, whole=True)
    [bands] = work.strips
    return Prediction(Cube(bands, work.wavelengths), work.mask, work.uncertainty, work.doubts())


def check_bounded(model: Reconstructor) -> Reconstructor:
    """Refuse a model that has no estimate of its error."""
    if not model.bounded:
        raise ConfigError(f"This {model.architecture} model has no estimate of its uncertainty.")
    return model


class Reconstruction:
    """Runs a shot's model, on its own device. It holds the shot only until the last strip is made.

    Attributes:
        strips: the cube from top to bottom, as (rows, W, bands) arrays, or as one if `whole` is true.
        shape: the cube's (H, W, bands).
        gaps: (H, W), true where the file has no data.
        mask, uncertainty: as in `Prediction`.
    """

    @torch.inference_mode()
    def __init__(self, shot: Shot, uncertainty: bool, whole: bool = False) -> None:
        model, self.gaps = shot.model, shot.gaps
        self._path, self._doubts = shot.path, [*shot.doubts, *input_doubts(shot)]
        self._impossible = np.zeros(2, int)
        if shot.msi.numel() > LARGE_VALUES:  # This thread cannot reuse the blocks that decoding has freed.
            return_freed_memory()
        msi = shot.msi[None].to(next(model.parameters()).device)
        nm = model.signature.output_wavelengths
        self.wavelengths = None if nm is None else np.array(nm)
        self.shape = (*msi.shape[2:], len(model.signature.output_bands))
        self.mask = self.uncertainty = None
        if isinstance(model, SkinModel):
            self.mask = self._array(model.skin_mask(msi), missing=False)
            if shot.clear is not None:
                self.mask[shot.clear] = False
        if uncertainty:
            self.uncertainty = self._array(check_bounded(model).uncertainty(msi).float())
        self.strips = self._strips(model, msi, whole)

    @torch.inference_mode()
    def _strips(self, model: Reconstructor, msi: Tensor, whole: bool) -> Iterator[np.ndarray]:
        top = 0
        for bands in [model(msi)] if whole else model.strips(msi):
            strip = self._array(bands.movedim(1, -1), top)
            self._impossible += count_impossible(strip)
            top += len(strip)
            yield strip

    def doubts(self) -> list[str]:
        """Return the reasons not to trust the result, once `strips` has given it."""
        doubts = [*self._doubts, *output_doubts(self._impossible, self.mask)]
        return [f"{self._path}: {doubt}" for doubt in doubts]

    def _array(self, batch: Tensor, top: int = 0, missing: float = np.nan) -> np.ndarray:
        image = batch[0].cpu().numpy()
        if self.gaps is not None:
            image[self.gaps[top : top + len(image)]] = missing
        return image
