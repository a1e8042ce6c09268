"""Which output channel is which scattering path."""

from itertools import product
from typing import NamedTuple


class ScatteringPath(NamedTuple):
    """One output channel: the wavelets applied, in order, before the final low-pass.

    Attributes:
        order: how many wavelets; 0 is the local mean.
        scales: each wavelet's scale j; it spans about 2**j pixels.
        angles: each wavelet's Kymatio angle index, in 0..L-1.
        degrees: the direction in which each oscillates, from down the rows (0) to along them (90).
    """

    order: int
    scales: tuple[int, ...]
    angles: tuple[int, ...]
    degrees: tuple[float, ...]


def path_table(J: int, L: int) -> list[ScatteringPath]:
    """List the paths of orders 0 to 2 in Kymatio's order."""

    def path(*wavelets: tuple[int, int]) -> ScatteringPath:
        angles = tuple(angle for _, angle in wavelets)
        degrees = tuple((int(L / 2 - 1) - angle) * 180 / L % 180 for angle in angles)
        return ScatteringPath(len(wavelets), tuple(scale for scale, _ in wavelets), angles, degrees)

    wavelets = list(product(range(J), range(L)))
    second = [path(a, b) for a, b in product(wavelets, wavelets) if b[0] > a[0]]
    return [path(), *map(path, wavelets), *second]
