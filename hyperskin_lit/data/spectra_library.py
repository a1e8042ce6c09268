"""Measured spectra from several tables, on one grid, with a weight for each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hyperskin_lit.cubes.resampling import covered, resampling
from hyperskin_lit.cubes.spectra import read_spectra
from hyperskin_lit.cubes.tables import TABLES
from hyperskin_lit.errors import DatasetError
from hyperskin_lit.optics.camera import sees_colour, srgb_matrix

DARKEST = 0.002  # Reflectance is kept above this, so that it has a logarithm.
RIDGE = 0.03
TONE_EDGES = (0.1, 0.16, 0.24, 0.32, 0.4)  # of mean linear sRGB, where white is 1
BALANCE = 0.7
"""0 weighs every spectrum alike, and 1 every collection and every tone."""


class Library(NamedTuple):
    """Spectra of skin. Every field but `wavelengths` has a row for each.

    Attributes:
        spectra: (spectra, bands) of reflectance.
        measured: (spectra, bands), false where a table does not reach the band.
        people: names that are unique across collections.
    """

    wavelengths: np.ndarray
    spectra: np.ndarray
    measured: np.ndarray
    people: np.ndarray
    collections: np.ndarray

    def rows(self, chosen: np.ndarray) -> Self:
        """Return some of the spectra."""
        return type(self)(self.wavelengths, *(field[chosen] for field in self[1:]))

    def weights(self) -> np.ndarray:
        """Return how often to draw each spectrum, so that small collections and rare tones are learnt too."""
        tones = np.digitize(self.spectra @ srgb_matrix(self.wavelengths).numpy().mean(0), TONE_EDGES)
        weights = np.ones(len(tones))
        for groups in (np.unique(self.collections, return_inverse=True)[1], tones):
            weights /= np.bincount(groups, weights)[groups] ** BALANCE
        return np.asarray(weights / weights.sum())

    def completed(self, teachers: np.ndarray) -> Self:
        """Estimate the bands that were not measured, by ridge regression on the spectra that have them all.

        Each estimate gets one of the regression's own errors, so that a network is not taught that the
        visible determines the infrared.

        Args:
            teachers: true for the spectra that the regression may learn from.
        """
        logs, complete, rng = np.log(self.spectra), self.measured.all(axis=1), np.random.default_rng(0)
        whole = complete & teachers
        if not whole.any():
            raise DatasetError("No spectrum for training has every band. Choose a narrower data.grid.")
        mean = logs[whole].mean(0)
        for known in np.unique(self.measured[~complete], axis=0):
            rows = (self.measured == known).all(axis=1)
            # Only the change from the nearest measured band is estimated, so that the parts join.
            nearest = abs(self.wavelengths[~known, None] - self.wavelengths[known]).argmin(axis=1)
            x, y = (logs[whole] - mean)[:, known], (logs[whole] - mean)[:, ~known]
            y = y - x[:, nearest]
            slopes = np.linalg.solve(x.T @ x + RIDGE * np.eye(known.sum()), x.T @ y)
            given = (logs[rows] - mean)[:, known]
            errors = rng.choice(y - x @ slopes, rows.sum())
            logs[np.ix_(rows, ~known)] = mean[~known] + given[:, nearest] + given @ slopes + errors
        return self._replace(spectra=np.exp(logs).clip(max=1))


def list_tables(root: Path) -> list[Path]:
    """Return `root`, or the tables in it if it is a folder."""
    if not root.is_dir():
        return [root]
    tables = sorted(x for x in root.iterdir() if x.suffix.lower() in TABLES and not x.name.startswith("."))
    if not tables:
        raise DatasetError(f"{root} holds no table of spectra ({', '.join(TABLES)}). Check the path.")
    return tables


def read_library(paths: Sequence[Path], grid: np.ndarray) -> Library:
    """Resample tables to the wavelengths of `grid` that any of them covers."""
    parts = []
    for path in paths:
        table = read_spectra(path)
        known = covered(table.wavelengths, grid)
        if not sees_colour(grid[known].tolist()):
            raise DatasetError(f"{path} and data.grid do not share bands from 420 to 680 nm, without gaps.")
        spectra = np.ones((len(table.values), len(grid)), np.float32)
        spectra[:, known] = (table.values @ resampling(table.wavelengths, grid[known]).T).clip(DARKEST)
        people = ["/".join(names).casefold() for names in zip(table.collections, table.people, strict=True)]
        parts.append((spectra, np.tile(known, (len(spectra), 1)), people, table.collections))
    spectra, measured, *names = map(np.concatenate, zip(*parts, strict=True))
    bands = measured.any(axis=0)
    return Library(grid[bands], spectra[:, bands], measured[:, bands], *names)
