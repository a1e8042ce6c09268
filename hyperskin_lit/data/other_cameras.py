"""What real cameras do to a training crop: other colours, a sensor's noise, and JPEG."""

import io
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks.signature import COLOURS, SRGB, Signature, recode
from hyperskin_lit.optics.camera import Camera
from hyperskin_lit.optics.colour import colours_of
from hyperskin_lit.optics.random_cameras import random_camera, suits_random_cameras

BITS = 8
READ_NOISE = 0.1
"""As a share of the shot noise at white."""

JPEG_QUALITIES = 75, 99


def through_jpeg(light: Tensor, quality: int) -> Tensor:
    """Put the `colours_of` a linear (channels, H, W) through JPEG. Other channels are only clipped."""
    photo, file = recode(light.clamp(0, 1), "linear", "gamma"), io.BytesIO()
    colours = colours_of(photo).movedim(0, -1).squeeze(-1)
    Image.fromarray((colours * 255).round().byte().numpy()).save(file, "JPEG", quality=quality)
    colours.copy_(torch.from_numpy(np.array(Image.open(file))) / 255)
    return recode(photo, "gamma", "linear")


@dataclass(frozen=True)
class OtherCameras:
    """Takes scenes anew with random cameras.

    Attributes:
        share: of the crops that get other colours. The rest keep the data's own.
        noise: the most shot noise at white. Half of the crops get some, and are rounded as a photo is.
        jpeg: the share of the crops that are saved as a JPEG.
    """

    signature: Signature
    share: float
    noise: float
    jpeg: float

    def __post_init__(self) -> None:
        if self.share and not suits_random_cameras(
            self.signature.output_wavelengths, self.signature.channels
        ):
            raise ConfigError(
                "The recipe's `cameras` needs RGB inputs and bands from 420 to 680 nm, or with a fourth "
                "channel up to 980 nm. If the files do not give their bands, set data.wavelengths."
            )

    def photograph(self, cube: Tensor, rng: np.random.Generator) -> Tensor:
        """Return a linear MSI of a cube's (stored bands, H, W)."""
        signature, matrix = self.signature, torch.zeros(self.signature.channels, len(cube))
        infrared, srgb = signature.channels > COLOURS, signature.cameras == (SRGB,)
        camera = random_camera(signature.output_wavelengths or (), rng, infrared, srgb)
        matrix[:, signature.output_bands] = camera.matrix
        return Camera(matrix).project(cube)

    def develop(self, light: Tensor, rng: np.random.Generator) -> Tensor:
        """Give a linear MSI, by chance, a sensor's noise and then the marks of JPEG."""
        if self.noise and rng.random() >= 0.5:
            shot = self.noise * rng.random()
            generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
            sensor = Camera(torch.eye(len(light)), read_noise=READ_NOISE * shot, shot_noise=shot, bits=BITS)
            light = sensor.develop(light, generator)
        if self.jpeg and rng.random() < self.jpeg:
            light = through_jpeg(light, int(rng.integers(*JPEG_QUALITIES)))
        return light
