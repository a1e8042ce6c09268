"""A cube with its wavelengths, for `view` and `maps`."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hyperskin_lit.cubes import Cube, is_photo, read_calibrated, read_unit, same_wavelengths
from hyperskin_lit.cubes.cube import nanometres
from hyperskin_lit.cubes.curves import read_wavelengths
from hyperskin_lit.data.layouts import HALF_BANDS, SPANS
from hyperskin_lit.errors import ConfigError, FileError

SPAN = re.compile(r"(\d+(?:\.\d*)?) ?[-:,] ?(\d+(?:\.\d*)?) ?(?:nm)?")


@dataclass(frozen=True, kw_only=True)
class CubeReading:
    """What the user says about a cube's file.

    Attributes:
        wavelengths: evenly spaced ones as "400-700", in nm or micrometres, or a table with one a band.
    """

    wavelengths: str | Path | None = None
    scale: float | None = None
    variable: str | None = None
    band_axis: int | None = None

    def read(self, path: Path, any_range: bool = False) -> Cube:
        """Read calibrated values, which must be in 0..1 unless `any_range`."""
        if any_range and self.scale is None and not is_photo(path):
            cube = read_calibrated(path, variable=self.variable, band_axis=self.band_axis)
        else:
            cube = read_unit(path, scale=self.scale, variable=self.variable, band_axis=self.band_axis)
        return Cube(cube.data, self._wavelengths(path, cube))

    def _wavelengths(self, path: Path, cube: Cube) -> np.ndarray | None:
        bands, folder = cube.data.shape[2], path.absolute().parent.name.lower()
        if self.wavelengths is None:
            if cube.wavelengths is None and folder in SPANS and bands == HALF_BANDS:
                return np.linspace(*SPANS[folder], bands)
            return cube.wavelengths
        if span := SPAN.fullmatch(str(self.wavelengths)):
            ends = nanometres(list(map(float, span.groups())))
            if ends is None or (ends[0] == ends[1] and bands > 1):
                raise ConfigError(f"{self.wavelengths} is no span of wavelengths. Give one such as 400-700.")
            given = np.linspace(ends[0], ends[1], bands)
        else:
            given = read_wavelengths(Path(self.wavelengths).expanduser())
        if len(given) != bands:
            raise FileError(
                f"{path} has {bands} bands, but {self.wavelengths} lists {len(given)}. Give its own."
            )
        if not same_wavelengths(given, cube.wavelengths):
            raise FileError(
                f"{path} states wavelengths other than {self.wavelengths}. Leave out --wavelengths."
            )
        return given
