"""Scattering coefficients on a polar disc, after Bruna and Mallat, 2013.

A ring is a scale, with the finest outermost. A sector points the way in which its wavelet oscillates
in the image, so each appears twice, half a turn apart. At second order, a sector is cut into
sub-sectors by the second angle and into sub-rings by the second scale.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from torch import Tensor

from hyperskin_lit.scattering import Scattering
from hyperskin_lit.scattering.paths import ScatteringPath, path_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PatchCollection

HOLE = 0.22
"""The radius at which the rings begin. They end at 1."""


class Cell(NamedTuple):
    """A part of a ring. Its angles are in degrees, anticlockwise from the right."""

    inner: float
    outer: float
    start: float
    stop: float


def cell_of(path: ScatteringPath, J: int, L: int) -> Cell:
    """Place a path of order 1 or 2."""
    depth, span = (1 - HOLE) / J, 180 / L
    outer, start = 1 - path.scales[0] * depth, _on_screen(path.degrees[0]) - span / 2
    if path.order == 2:
        depth, span = depth / (J - 1 - path.scales[0]), span / L
        outer -= (path.scales[1] - path.scales[0] - 1) * depth
        start += sorted(_directions(L)).index(_on_screen(path.degrees[1])) * span
    return Cell(outer - depth, outer, start, start + span)


def draw_disc(axes: "Axes", scattering: Scattering, values: Tensor, order: int) -> "PatchCollection":
    """Draw the paths of one order, given a value for every path. Room is left below for a colour bar."""
    J, L = scattering.J, scattering.L
    shown = [index for index, path in enumerate(scattering.paths) if path.order == order]
    cells = _wedges([cell_of(scattering.paths[index], J, L) for index in shown])
    cells.set(
        array=values[shown].repeat_interleave(2).numpy(), cmap="viridis", edgecolor="white", linewidth=0.25
    )
    cells.set_clim(0, max(float(values[shown].max()), 1e-6))
    sectors = _wedges([cell_of(path, J, L) for path in scattering.paths if path.order == 1])
    sectors.set(facecolor="none", edgecolor="white", linewidth=1)
    axes.add_collection(cells)
    axes.add_collection(sectors)

    for degrees in _directions(L):
        x, y = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        axes.text(1.22 * x, 1.13 * y, f"{degrees:.0f}°", ha="center", va="center", fontsize=7)
    for scale in range(J + 1 - order):
        radius = 1 - (scale + 0.5) * (1 - HOLE) / J
        label = {"boxstyle": "round,pad=0.15", "facecolor": "white", "linewidth": 0, "alpha": 0.85}
        axes.text(0, -radius, f"$j_1$={scale}", ha="center", va="center", fontsize=6, bbox=label)
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.6, 1.25), aspect="equal")
    axes.set_axis_off()
    return cells


def _on_screen(degrees: float) -> float:
    """Turn a path's direction, where 0 is down the rows, into one anticlockwise from the right."""
    return (degrees - 90) % 180


def _directions(L: int) -> list[float]:
    return [_on_screen(path.degrees[0]) for path in path_table(1, L)[1:]]


def _wedges(cells: list[Cell]) -> "PatchCollection":
    from matplotlib.collections import PatchCollection
    from matplotlib.patches import Wedge

    return PatchCollection(
        [
            Wedge((0, 0), outer, start + turn, stop + turn, width=outer - inner)
            for inner, outer, start, stop in cells
            for turn in (0, 180)
        ]
    )
