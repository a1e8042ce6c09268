"""Skin tone, as the individual typology angle (ITA) of a true cube."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.metrics.image import ImageInfo
from hyperskin_lit.optics.colour import cie_observer, to_srgb

TONES = {"very light": 55, "light": 41, "intermediate": 28, "tan": 10, "brown": -30, "dark": -math.inf}
"""Each class holds the angles above this many degrees, up to the class before it."""

UNDEFINED = "undefined"

VISIBLE_NM, WIDEST_GAP_NM = (420, 680), 25
SKIN_HUES, LEAST_CHROMA = (10, 100), 1
MOST_PIXELS = 4096


class SkinTone(NamedTuple):
    """An angle in degrees, with the gamma-coded colour that has it. Or else the reason why there is none."""

    angle: float | None
    colour: tuple[float, ...] = ()
    reason: str = ""

    @property
    def name(self) -> str:
        """One of `TONES`, or `UNDEFINED`."""
        if self.angle is None:
            return UNDEFINED
        return next(name for name, lowest in TONES.items() if self.angle > lowest)


def skin_tone(truth: Tensor, mask: Tensor | None, wavelengths: Sequence[float] | None) -> SkinTone:
    """Return atan((L* - 50) / b*) of the median spectrum inside `mask`, in CIELAB under equal-energy light.

    Args:
        truth: (band, height, width), reflectance in 0..1.
    """
    if wavelengths is None:
        return SkinTone(None, reason="the wavelengths are unknown")
    if not _covers_the_visible(wavelengths):
        return SkinTone(None, reason="the bands do not cover {} to {} nm".format(*VISIBLE_NM))
    if mask is None or not mask.any():
        return SkinTone(None, reason="no mask says which pixels are skin")
    pixels = mask.to(truth.device).nonzero()
    rows, columns = pixels[:: math.ceil(len(pixels) / MOST_PIXELS)].T
    spectrum = truth[:, rows, columns].float().cpu().median(1).values

    even = torch.arange(380.0, 781, 5)  # The observer weighs every band alike.
    order = np.argsort(wavelengths)
    spectrum = torch.tensor(np.interp(even.numpy(), np.take(wavelengths, order), spectrum.numpy()[order]))
    lightness, a, b = _cielab(cie_observer(even) @ spectrum.float())
    if math.hypot(a, b) < LEAST_CHROMA or not SKIN_HUES[0] <= math.degrees(math.atan2(b, a)) <= SKIN_HUES[1]:
        return SkinTone(None, reason="what is inside the mask does not have the hue of skin")
    colour = to_srgb(spectrum[:, None, None], even).flatten()
    return SkinTone(math.degrees(math.atan2(lightness - 50, b)), tuple(colour.tolist()))


def tones_of_people(images: Mapping[ImageInfo, SkinTone]) -> dict[str, SkinTone]:
    """Give each person the median tone of their images, so that a pose cannot move them to another class."""
    people = defaultdict(list)
    for info in sorted(images):
        people[info.subject].append(images[info])
    medians = {}
    for person, tones in people.items():
        defined = sorted(tone for tone in tones if tone.angle is not None)
        medians[person] = defined[len(defined) // 2] if defined else tones[0]
    return medians


def _covers_the_visible(wavelengths: Sequence[float]) -> bool:
    low, high = VISIBLE_NM
    nm = np.sort(np.clip(np.round(wavelengths), low, high))
    return bool(nm[0] == low and nm[-1] == high and np.diff(nm).max() <= WIDEST_GAP_NM)


def _cielab(xyz: Tensor) -> tuple[float, float, float]:
    """Convert tristimulus values that are 1 for white."""
    knee = 6 / 29
    x, y, z = (t ** (1 / 3) if t > knee**3 else t / (3 * knee**2) + 4 / 29 for t in xyz.tolist())
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)
