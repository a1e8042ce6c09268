"""Gamma coding, the CIE 1931 observer, and cubes as pictures."""

from typing import Literal

import torch
from torch import Tensor

Coding = Literal["linear", "gamma", "srgb"]
"""How stored colours relate to light: in proportion, by a power of 2.2, or by sRGB's own curve."""

GAMMA = 2.2
COLOURS = 3
"""A coding applies to this many channels, as a rule red, green and blue. Further ones are linear."""

# For each of X, Y and Z, lobes of (height, centre, width below the centre, width above it), in nm.
_LOBES = (
    ((1.056, 599.8, 37.9, 31.0), (0.362, 442.0, 16.0, 26.7), (-0.065, 501.1, 20.4, 26.2)),
    ((0.821, 568.8, 46.9, 40.5), (0.286, 530.9, 16.3, 31.1)),
    ((1.217, 437.0, 11.8, 36.0), (0.681, 459.0, 26.0, 13.8)),
)
XYZ_TO_SRGB = ((3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.2040, 1.0570))


def encode_gamma(x: Tensor) -> Tensor:
    """Linear values to gamma-coded ones, by a plain power law. Negatives become 0."""
    return x.clamp(min=0) ** (1 / GAMMA)


def decode_gamma(x: Tensor) -> Tensor:
    """Gamma-coded values to linear ones, by a plain power law. Negatives become 0."""
    return x.clamp(min=0) ** GAMMA


def encode_srgb(x: Tensor) -> Tensor:
    """Linear values to those of an sRGB photo (IEC 61966-2-1). Negatives become 0."""
    return torch.where(x > 0.0031308, 1.055 * x.clamp(min=0.003) ** (1 / 2.4) - 0.055, 12.92 * x.clamp(min=0))


def decode_srgb(x: Tensor) -> Tensor:
    """The values of an sRGB photo to linear ones. Negatives become 0."""
    x = x.clamp(min=0)
    return torch.where(x > 0.04045, ((x + 0.055) / 1.055) ** 2.4, x / 12.92)


_ENCODE = {"gamma": encode_gamma, "srgb": encode_srgb}
_DECODE = {"gamma": decode_gamma, "srgb": decode_srgb}


def colours_of(msi: Tensor) -> Tensor:
    """Return a view of the colours of (channels, H, W). With under three channels, the first is grey."""
    return msi[: COLOURS if len(msi) >= COLOURS else 1]


def recode(msi: Tensor, source: Coding, target: Coding) -> Tensor:
    """Convert the colour channels of (..., channels, H, W). Infrared is linear in every coding."""
    if source == target:
        return msi
    colours = msi[..., :COLOURS, :, :]
    light = colours if source == "linear" else _DECODE[source](colours)
    colours = light if target == "linear" else _ENCODE[target](light)
    return torch.cat([colours, msi[..., COLOURS:, :, :]], dim=-3)


def cie_observer(wavelengths: Tensor) -> Tensor:
    """The CIE 1931 2-degree colour-matching functions, each scaled to sum to one over the bands.

    This is the multi-lobe Gaussian fit of Wyman, Sloan and Shirley, "Simple Analytic Approximations
    to the CIE XYZ Color Matching Functions", Journal of Computer Graphics Techniques 2(2), 2013.

    Args:
        wavelengths: (bands,), in nm.

    Returns:
        (3, bands), float32: X, Y and Z.
    """
    nm = wavelengths.cpu().double()  # In float32, Z underflows to 0 / 0 on infrared bands.
    curves = torch.zeros(3, len(nm), dtype=nm.dtype)
    for curve, lobes in zip(curves, _LOBES, strict=True):
        for height, centre, below, above in lobes:
            curve += height * torch.exp(-0.5 * ((nm - centre) / torch.where(nm < centre, below, above)) ** 2)
    return (curves / curves.sum(dim=1, keepdim=True)).float().to(wavelengths.device)


def to_srgb(cube: Tensor, wavelengths: Tensor) -> Tensor:
    """A picture of a cube for display, white-balanced so that a flat spectrum is grey.

    Args:
        cube: (bands, height, width), linear, with white at 1.
        wavelengths: (bands,), in nm.

    Returns:
        (3, height, width), gamma-coded, in 0..1.
    """
    primaries = torch.tensor(XYZ_TO_SRGB, device=cube.device)
    white = torch.linalg.solve(primaries, torch.ones(3, device=cube.device))
    response = (primaries * white) @ cie_observer(wavelengths).to(cube.device)
    return encode_gamma(torch.tensordot(response, cube.float(), dims=1)).clamp(max=1)
