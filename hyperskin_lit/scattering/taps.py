"""The filters of J=2, L=4, in one dimension.

At four angles the envelope g of Kymatio's Morlet wavelets is round. So with (x) for an outer product, whose
first factor runs down the columns, the wavelets of a scale are

    angles 1 and 3:  (a + ib) (x) g  and its transpose,
    angles 0 and 2:  (c + is) (x) (c +- is) - k g (x) g.

The last low-pass is the envelope of the coarse scale.
"""

from typing import NamedTuple

import numpy as np

J, L = 2, 4
SIGMA, FREQUENCY = 0.8, 0.75 * np.pi
"""Of the fine scale. The coarse one is twice as wide."""

LEAST_POWER = 1e-20
"""Is added under each modulus's root, where zero would have no gradient and would breed subnormal numbers."""


class Factors(NamedTuple):
    """The centred filters of one scale. g, a and c are even, and b and s are odd."""

    g: list[float]
    a: list[float]
    b: list[float]
    c: list[float]
    s: list[float]
    k: float

    @property
    def radius(self) -> int:
        return len(self.g) // 2


def factors(scale: int, radius: int) -> Factors:
    """Return a scale's filters, cut to `radius`. The wavelets still sum to zero."""
    offsets, sigma = np.arange(-radius, radius + 1), SIGMA * 2**scale
    g = np.exp(-(offsets**2) / (2 * sigma**2)) / np.sqrt(2 * 3.1415 * sigma**2)  # Kymatio's pi.
    straight, diagonal = (g * np.exp(1j * FREQUENCY / 2**scale * offsets * cos) for cos in (1, 0.5**0.5))
    straight -= g * straight.sum() / g.sum()
    k = (diagonal.real.sum() / g.sum()) ** 2
    g, a, b, c, s = (x.tolist() for x in (g, straight.real, straight.imag, diagonal.real, diagonal.imag))
    return Factors(g, a, b, c, s, float(k))


FINE, COARSE = factors(0, 4), factors(1, 7)
HALO = FINE.radius + COARSE.radius
"""How far, in pixels, the two wavelets of a path reach."""


LOW_PASS_GAIN = (np.pi / 3.1415) ** 0.5
"""At half resolution, the low-pass responds to w radians a sample with this x exp(-(SIGMA w)^2 / 2)."""

RATES = np.array([0.4877, 0.7315, 0.8819, 0.9553, 0.9856, 0.9963, 0.9994])
NEAR = 4


def recursive_low_pass() -> tuple[np.ndarray, np.ndarray]:
    """Return `near` and `weights`, for which tap n of that low-pass is near[n] + weights @ (-RATES)**n.

    Kymatio crops the filter in frequency, which leaves a tail that alternates in sign and falls as 1/n^2:
    too slowly to cut off. A few decaying exponentials follow it, and each is a recursion of one step.
    `near` has `NEAR` taps. The errors of all taps add up to 2e-5.
    """
    taps = np.fft.irfft(LOW_PASS_GAIN * np.exp(-(np.linspace(0, SIGMA * np.pi, 2**16 + 1) ** 2) / 2))[: 2**14]
    offsets = np.arange(len(taps))
    decays, emphasis = (-RATES) ** offsets[:, None], np.sqrt(offsets) * (offsets >= NEAR)
    weights = np.linalg.lstsq(decays * emphasis[:, None], taps * emphasis)[0]
    return (taps - decays @ weights)[:NEAR], weights
