"""The camera: an operator from a cube to an MSI."""

from collections.abc import Sequence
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
from hyperskin_lit.optics.colour import COLOURS, XYZ_TO_SRGB, Coding, recode

INFRARED = 960.0  # nm, the fourth channel of Hyper-Skin's MSI
COVERAGE = 0.9  # the share of each channel's response that the bands must span
SMOOTHNESS = 150.0  # nm, over which the reflectance of an ordinary surface stays alike


@dataclass(frozen=True, eq=False)
class Camera:
    """Photographs cubes: a spectrum x becomes code(round(clip(s + n))), where s = exposure * matrix @ x.

    The noise n is Gaussian with variance read_noise^2 + shot_noise^2 * s (Foi, Trimeche, Katkovnik and
    Egiazarian, IEEE Trans. Image Processing 17(10), 2008). Use `dataclasses.replace` to change a setting.

    Attributes:
        matrix: (channels, bands), the linear part. See `response_matrix`.
        exposure: multiplies the light.
        read_noise: the standard deviation in the dark, where white is 1.
        shot_noise: the standard deviation that the light adds at white.
        clip: whether values saturate at 0 and 1.
        bits: the colour channels are rounded to this depth while coded by `curve`, as in a photo.
        coding: of the colour channels that come out. Infrared is linear and is not rounded.
        curve: the coding in which the camera stores its photos.
    """

    matrix: Tensor
    exposure: float = 1.0
    read_noise: float = 0.0
    shot_noise: float = 0.0
    clip: bool = True
    bits: int | None = None
    coding: Coding = "linear"
    curve: Coding = "gamma"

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
        photo, top = recode(signal, "linear", self.curve), 2**self.bits - 1
        photo[..., :COLOURS, :, :] = (photo[..., :COLOURS, :, :] * top).round() / top
        return recode(photo, self.curve, self.coding)


@cache
def cie_response() -> Curves:
    """The tabulated CIE 1931 observer, whose X, Y and Z stand for red, green and blue."""
    return _table("cie1931.csv", "the CIE observer")


@cache
def d65() -> Curves:
    """The CIE's standard daylight, which is sRGB's white."""
    return _table("d65.csv", "D65")


@cache
def srgb_response() -> Curves:
    """An ideal camera that gives linear sRGB under D65. Its curves are negative in places."""
    observer = cie_response()
    return Curves(observer.wavelengths, np.array(XYZ_TO_SRGB) @ observer.values, "the sRGB camera")


def srgb_matrix(wavelengths: ArrayLike) -> Tensor:
    """Return the (3, bands) matrix from reflectance to linear sRGB under D65."""
    return response_matrix(wavelengths, srgb_response(), illuminant=d65())


def sees_colour(wavelengths: Sequence[float] | None) -> bool:
    """Say whether spectra at these wavelengths determine a colour."""
    nm = np.unique(np.asarray([] if wavelengths is None else wavelengths, dtype=float))
    return bool(covered(nm, np.arange(420, 681, 10)).all())


def smooth_inverse(matrix: Tensor, wavelengths: ArrayLike) -> Tensor:
    """Return the (bands, channels) map from a camera's values to the likeliest smooth spectrum with them.

    It is the Wiener estimate C M' (M C M')^-1 for the camera's matrix M, where the covariance C of two
    bands falls with their distance. Grey gives a flat spectrum. Another camera's matrix times this map
    converts colours to that camera.
    """
    nm, camera = torch.tensor(np.asarray(wavelengths, dtype=float)), matrix.double()
    covariance = 100 + torch.exp(-(nm[:, None] - nm).abs() / SMOOTHNESS)  # The constant is brightness.
    return (covariance @ camera.T @ torch.linalg.pinv(camera @ covariance @ camera.T)).float()


def _table(file: str, name: str) -> Curves:
    table = np.loadtxt(Path(__file__).with_name(file), delimiter=",", unpack=True)
    return Curves(table[0], table[1:], name)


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
        response: a curve for each channel. The default is the CIE observer.
        infrared: for three or four curves, whether there is a fourth channel: the response's own, or else
            the value at 960 nm.
        illuminant: the light's spectrum. The default is flat.
    """
    nm = np.asarray(wavelengths, dtype=float)
    response = response or cie_response()
    if len(response.values) == COLOURS + 1:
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
