"""Spectra from the bands that were measured to a grid. Nothing is extrapolated."""

import numpy as np

from hyperskin_lit.cubes.cube import SAME_NM

WIDEST_GAP = 30.0  # nm between two measured bands, beyond which nothing is interpolated
POINTS = 41  # at which a band of the grid is averaged


def covered(measured: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Say of each wavelength of a grid whether it was measured, or lies between two close ones that were."""
    offsets = measured - grid[:, None]
    above, below = (side.min(axis=1, where=side >= 0, initial=np.inf) for side in (offsets, -offsets))
    return (np.minimum(above, below) <= SAME_NM) | (above + below <= WIDEST_GAP)


def interpolation(measured: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return (..., bands) weights that interpolate linearly. Bands of one wavelength are averaged."""
    distinct, index, copies = np.unique(measured, return_inverse=True, return_counts=True)
    positions = np.interp(points, distinct, np.arange(len(distinct)))
    return np.maximum(1 - abs(index - positions[..., None]), 0) / copies[index]


def resampling(measured: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Return the (grid, bands) matrix that resamples to a grid that is `covered`.

    Bands that are finer than the grid are averaged over its step, which keeps their noise down.
    Others are interpolated, so a cube that is on the grid already stays as it is.
    """
    step, measured_step = (np.median(np.diff(np.unique(nm))) for nm in (grid, measured))
    reach = np.minimum(grid - measured.min(), measured.max() - grid).clip(max=(step - measured_step) / 2)
    points = grid[:, None] + reach.clip(min=0)[:, None] * np.linspace(-1, 1, POINTS)
    return np.array([interpolation(measured, band).mean(axis=0) for band in points], dtype=np.float32)
