"""Who is in a picture: everything that stays the same across a person's images."""

from typing import NamedTuple

import numpy as np

from hyperskin_lit.optics.skin import Skin

LIGHTEST_MELANIN, DARKEST_MELANIN = 0.004, 0.22


class Person(NamedTuple):
    """A synthetic person. Lengths are in half-frames; `geometry` gives the axes."""

    skin: Skin
    texture_seed: int
    width: float  # of half the head
    jaw: float  # higher is more pointed
    eye_spacing: float
    eye_opening: float
    brow_thickness: float
    brow_arch: float
    nose_length: float
    nose_width: float
    mouth_width: float
    lip_fullness: float
    hair_melanin: float
    hair_length: float  # the y at which it ends
    hair_volume: float
    hairline: float
    parting: float
    iris_melanin: float
    freckles: float
    oiliness: float
    moles: list[list[float]]  # u, y and radius
    dyes: list[list[float]]  # of the shirt: centre and width in nm, and density


def spread_tones(count: int, rng: np.random.Generator) -> np.ndarray:
    """Skin tones in random order, evenly spread from very light (0) to very dark (1). A lone one is mid."""
    centres = np.linspace(0.04, 0.96, count) if count > 1 else np.full(count, 0.5)
    return rng.permutation(centres + rng.uniform(-0.04, 0.04, count))


def draw_person(tone: float, rng: np.random.Generator) -> Person:
    """Draw a person. Only pigment depends on `tone`."""
    between = rng.uniform
    return Person(
        skin=Skin(
            melanin=LIGHTEST_MELANIN * (DARKEST_MELANIN / LIGHTEST_MELANIN) ** float(tone),
            melanin_slope=between(4.2, 5.0),
            blood=between(0.01, 0.028),
            deep_blood=between(0.005, 0.02),
            oxygenation=between(0.5, 0.85),
            water=between(0.6, 0.8),
            scattering=between(42, 62),
            scattering_slope=between(1.0, 1.5),
            surface=between(0.02, 0.03),
        ),
        texture_seed=int(rng.integers(2**31)),
        width=between(0.47, 0.52),
        jaw=between(0.46, 0.56),
        eye_spacing=between(0.205, 0.23),
        eye_opening=between(0.038, 0.05),
        brow_thickness=between(0.014, 0.026),
        brow_arch=between(0.015, 0.04),
        nose_length=between(0.17, 0.21),
        nose_width=between(0.065, 0.09),
        mouth_width=between(0.15, 0.185),
        lip_fullness=between(0.045, 0.066),
        hair_melanin=0.008 * 40 ** between(min(1.3 * tone, 0.85), 1),
        hair_length=between(-0.15, 0.0) if rng.random() < 0.5 else between(0.45, 0.85),
        hair_volume=between(0.065, 0.12),
        hairline=between(-0.58, -0.48),
        parting=between(-0.25, 0.25),
        iris_melanin=0.004 * 40 ** between(min(1.3 * tone, 0.75), 1),
        freckles=rng.random() ** 3,
        oiliness=between(0.3, 1),
        moles=between((-0.5, -0.4, 0.005), (0.5, 0.55, 0.014), (rng.integers(2, 7), 3)).tolist(),
        dyes=between((400, 40, 0.3), (670, 90, 2.0), (3, 3)).tolist(),
    )
