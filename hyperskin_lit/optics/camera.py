"""The camera: an operator from a cube to an MSI."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from hyperskin_lit.cubes.curves import Curves
from hyperskin_lit.cubes.resampling import WIDEST_GAP, covered, interpolation
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.optics.colour import COLOURS, Coding, recode

INFRARED = 960.0  # nm, the fourth channel of Hyper-Skin's MSI
COVERAGE = 0.9  # the share of each channel's response that the bands must span


@dataclass(frozen=True, eq=False)
class Camera:
    """Photographs cubes: y = code(round(clip(s + n))), where s = exposure * matrix @ x at each pixel.

    The noise n is Gaussian with variance read_noise^2 + shot_noise^2 * s (Foi, Trimeche, Katkovnik and
    Egiazarian, IEEE Trans. Image Processing 17(10), 2008). Use `dataclasses.replace` to change a setting.

    Attributes:
        matrix: (channels, bands), the linear part. See `response_matrix`.
        exposure: multiplies the light.
        read_noise: the standard deviation in the dark, where white is 1.
        shot_noise: the standard deviation that the light adds at white.
        clip: whether values saturate at 0 and 1.
        bits: the colour channels are rounded to this depth while gamma-coded, as in a photo.
        coding: of the colour channels that come out. Infrared is linear and is not rounded.
    """

    matrix: Tensor
    exposure: float = 1.0
    read_noise: float = 0.0
    shot_noise: float = 0.0
    clip: bool = True
    bits: int | None = None
    coding: Coding = "linear"

    def __call__(self, cube: Tensor, generator: torch.Generator | None = None) -> Tensor:
        """Map (..., bands, H, W) to (..., channels, H, W). The generator is on the cube's device."""
        return self.develop(self.project(cube), generator)

    def project(self, cube: Tensor) -> Tensor:
        """Apply the matrix alone."""
        return (self.matrix.to(cube) @ cube.flatten(-2)).unflatten(-1, cube.shape[-2:])

    def develop(self, light: Tensor, generator: torch.Generator | None = None) -> Tensor:
        """Apply all that follows the matrix to a linear (..., channels, H, W)."""
        signal = light * self.exposure
        if self.read_noise or self.shot_noise:
            deviation = (self.read_noise**2 + self.shot_noise**2 * signal.clamp(min=0)).sqrt()
            signal = signal + deviation * torch.empty_like(signal).normal_(generator=generator)
        if self.clip:
            signal = signal.clamp(0, 1)
        if self.bits is None:
            return recode(signal, "linear", self.coding)
        photo, top = recode(signal, "linear", "gamma"), 2**self.bits - 1
        photo[..., :COLOURS, :, :] = (photo[..., :COLOURS, :, :] * top).round() / top
        return recode(photo, "gamma", self.coding)


@cache
def cie_response() -> Curves:
    """The tabulated CIE 1931 observer, whose X, Y and Z stand for red, green and blue."""
    table = np.loadtxt(Path(__file__).with_name("cie1931.csv"), delimiter=",", unpack=True)
    return Curves(table[0], table[1:], "the CIE observer")


def response_matrix(
    wavelengths: ArrayLike,
    response: Curves | None = None,
    *,
    infrared: bool = False,
    illuminant: Curves | None = None,
) -> Tensor:
    """Return the white-balanced (channels, bands) matrix of a camera.

    Args:
        wavelengths: (bands,), in nm, in any order and spacing. Repeated ones share their weight.
        response: red, green, blue and perhaps infrared. The default is the CIE observer.
        infrared: whether there is a fourth channel: the response's own, or else the value at 960 nm.
        illuminant: the light's spectrum. The default is flat.
    """
    nm = np.asarray(wavelengths, dtype=float)
    response = response or cie_response()
    response = response._replace(values=response.values[: COLOURS + infrared])
    _check_coverage(response, nm, "The bands span")
    rows = response.at(nm)
    if illuminant:
        _check_coverage(response, illuminant.wavelengths, f"{illuminant.name} spans")
        rows = rows * illuminant.at(nm)
    if infrared and len(rows) == COLOURS:
        rows = np.vstack([rows, _infrared_row(nm)])
    if not (rows.sum(axis=1) > 0).all():
        raise ConfigError(f"A channel of {response.name} gets no light from any band. Use another camera.")
    return white_balanced(rows, nm)


def white_balanced(sensitivities: np.ndarray, nm: np.ndarray) -> Tensor:
    """Weigh (channels, bands) by the bands' widths, so that a flat spectrum of 1 gives 1 in each channel."""
    rows = sensitivities * _widths(nm)
    return torch.from_numpy(rows / rows.sum(axis=1, keepdims=True)).float()


def _widths(nm: np.ndarray) -> np.ndarray:
    distinct, index, copies = np.unique(nm, return_inverse=True, return_counts=True)
    return (np.gradient(distinct) / copies)[index]


def _infrared_row(nm: np.ndarray) -> np.ndarray:
    """The sensitivity that interpolates between the bands on either side of 960 nm."""
    if not nm.min() <= INFRARED <= nm.max():
        raise ConfigError(
            f"The bands span {nm.min():g}-{nm.max():g} nm, so they give no channel at {INFRARED:g} nm. "
            "Use a camera without infrared."
        )
    if not covered(nm, np.array([INFRARED]))[0]:
        raise ConfigError(
            f"There is no band between {nm[nm < INFRARED].max():g} and {nm[nm > INFRARED].min():g} nm, and "
            f"no gap over {WIDEST_GAP:g} nm is filled to make a channel at {INFRARED:g} nm. Use a camera "
            "without infrared (data.infrared=false), or a grid with that band if it was measured."
        )
    return interpolation(nm, np.array(INFRARED)) / _widths(nm)


def _check_coverage(response: Curves, nm: np.ndarray, subject: str) -> None:
    areas = abs(response.values) * _widths(response.wavelengths)
    inside = (nm.min() <= response.wavelengths) & (response.wavelengths <= nm.max())
    share = (areas[:, inside].sum(axis=1) / areas.sum(axis=1)).min()
    if share < COVERAGE:
        raise ConfigError(
            f"{subject} {nm.min():g}-{nm.max():g} nm, which holds only {share:.0%} of one channel of "
            f"{response.name}; {COVERAGE:.0%} is needed. Use a camera that sees within that range."
        )
