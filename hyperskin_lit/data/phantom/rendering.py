"""A painted scene as the cameras record it: spectra, blur, noise and the four-channel image."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.data.phantom.geometry import Pose, draw_pose, view_head
from hyperskin_lit.data.phantom.materials import plain_spectra
from hyperskin_lit.data.phantom.painting import Painting, paint
from hyperskin_lit.data.phantom.person import Person, draw_person
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.optics.colour import cie_observer, decode_gamma, encode_gamma
from hyperskin_lit.optics.skin import Skin, reflectance

WAVELENGTHS = torch.arange(400.0, 1001.0, 10.0)
VIS_NM, NIR_NM = WAVELENGTHS[:31], WAVELENGTHS[30:]
RECORDED_NM = torch.cat([VIS_NM, NIR_NM])  # 700 nm is recorded twice.
INFRARED_BAND = NIR_NM.tolist().index(960)
SMALLEST_SIDE = 8
BLUR = 0.12  # the share of a pixel's light that falls on each neighbour
READ_NOISE, SHOT_NOISE = 0.0005, 0.003  # deviations on black and on white, at the best wavelength
CHUNK = 1024  # pixels whose spectra fit in the processor's cache


class Scene(NamedTuple):
    """One synthetic portrait. Images are (channels, height, width), linear, in 0..1."""

    msi: Tensor  # the CIE channels, through 8-bit gamma coding and back; then 960 nm
    vis: Tensor  # 400-700 nm
    nir: Tensor  # 700-1000 nm
    mask: Tensor  # (height, width), true on the face

    @property
    def cube(self) -> Tensor:
        """The 61 bands, with VIS's copy of 700 nm."""
        return torch.cat([self.vis, self.nir[1:]])


def render_scene(height: int, width: int, *, seed: int = 0) -> Scene:
    """Render a random person, from the front, in memory."""
    rng = np.random.default_rng(seed)
    return render(draw_person(rng.random(), rng), draw_pose("neutral", "front", rng), height, width, rng)


def render(person: Person, pose: Pose, height: int, width: int, rng: np.random.Generator) -> Scene:
    """Render a portrait. `rng` gives the sensor noise."""
    if min(height, width) < SMALLEST_SIDE:
        raise ConfigError(
            f"A phantom of {height}x{width} is too small. Use {SMALLEST_SIDE} pixels a side or more."
        )
    painting = paint(person, pose, view_head(person, pose, height, width))
    light = _spectra(painting, person).mul_(pose.exposure)
    noise = torch.Generator().manual_seed(int(rng.integers(2**31)))
    vis, nir = _record(light, noise).chunk(2)
    colour = decode_gamma(to_8_bits(torch.tensordot(cie_observer(VIS_NM), vis, dims=1)) / 255)
    return Scene(torch.cat([colour, nir[INFRARED_BAND, None]]), vis, nir, painting.face)


def to_8_bits(linear: Tensor) -> Tensor:
    """Gamma-code values in 0..1 as bytes."""
    return (255 * encode_gamma(linear)).round().byte()


def _spectra(painting: Painting, person: Person) -> Tensor:
    """The light from each pixel, (bands, height, width), where a white card facing the lamp gives 1."""
    plain = plain_spectra(person, RECORDED_NM)
    amounts = torch.stack([painting.amounts[material].flatten() for material in plain])
    light = torch.stack(list(plain.values()), dim=1) @ amounts
    on_skin = painting.amounts["skin"].flatten()
    for pixels in on_skin.nonzero()[:, 0].split(CHUNK):
        skin = Skin(*(field.take(pixels) if isinstance(field, Tensor) else field for field in painting.skin))
        light.index_add_(1, pixels, (reflectance(skin, RECORDED_NM) * on_skin[pixels, None]).T)
    return light.unflatten(1, painting.face.shape)


def _record(light: Tensor, generator: torch.Generator) -> Tensor:
    """Blur each band and add noise, in place. Noise grows towards both ends of a silicon sensor's range."""
    for band, nm in zip(light, RECORDED_NM.tolist(), strict=True):
        _blur_rows(band)
        _blur_rows(band.T)
        deviation = (1 + 2 * ((nm - 700) / 300) ** 4) * torch.sqrt(READ_NOISE**2 + SHOT_NOISE**2 * band)
        band.addcmul_(deviation, torch.randn(band.shape, generator=generator))
    return light.clamp_(0, 1)


def _blur_rows(image: Tensor) -> None:
    flow = BLUR * image.diff(dim=0)
    image[:-1].add_(flow)
    image[1:].sub_(flow)
