"""From a capture to a cube in 0..1 on a grid of wavelengths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hyperskin_lit.cubes import Cube, check_options, open_cube, same_wavelengths
from hyperskin_lit.cubes.arrays import in_memory
from hyperskin_lit.cubes.calibration import fitted, reflectance
from hyperskin_lit.cubes.cube import nanometres, sides
from hyperskin_lit.cubes.curves import read_wavelengths
from hyperskin_lit.cubes.read import doubts_band_axis
from hyperskin_lit.cubes.resampling import WIDEST_GAP, resampling
from hyperskin_lit.cubes.stored import Stored
from hyperskin_lit.cubes.units import COUNTS, UNIT_RANGE, finite_range, scaled
from hyperskin_lit.data.captures import Capture
from hyperskin_lit.data.images import content_digests
from hyperskin_lit.errors import ConfigError, FileError
from hyperskin_lit.system.cache import digest

VERSION = 3  # Raise it whenever the same files and settings come to give other values.
OUTLIERS = 0.01  # the share of calibrated values that may be clipped, as glints and hot pixels


@dataclass(frozen=True)
class Measurement:
    """A capture, and how to read it.

    Attributes:
        span: the range in nm that matters. Bands well outside it are neither checked nor kept.
        wavelengths: for a cube that states none: one a band, or the first and the last.
    """

    capture: Capture
    span: tuple[float, float]
    wavelengths: Sequence[float] | None
    scale: float | None
    variable: str | None
    band_axis: int | None

    def key(self) -> str:
        """Return a digest of everything that decides the result."""
        capture = self.capture
        files = [path and content_digests(path) for path in (capture.path, capture.dark, capture.white)]
        return digest(VERSION, files, self.span, self._listed(), self.scale, self.variable, self.band_axis)

    def on_grid(self, grid: np.ndarray) -> Cube:
        """Read the cube and resample it."""
        data, wavelengths = self.read()
        assert wavelengths is not None
        return Cube(data @ resampling(wavelengths, grid).T, grid)

    def read(self) -> Cube:
        """Read the bands that were measured, in 0..1, with NaN for no data. A band of zeros was not."""
        path = self.capture.path
        stored = open_cube(path, variable=self.variable, band_axis=self.band_axis)
        cube = Cube(stored.values(), stored.wavelengths)
        references = [self._reference(file) for file in (self.capture.dark, self.capture.white) if file]
        arrays = {reference.path: fitted(reference, stored) for reference in references}
        stated = next((x.wavelengths for x in (stored, *references) if x.wavelengths is not None), None)
        wavelengths = self._given_wavelengths(cube) if stated is None else stated
        if self.capture.white is not None:
            _check_settings(stored, references[-1])

        near = (self.span[0] - WIDEST_GAP <= wavelengths) & (wavelengths <= self.span[1] + WIDEST_GAP)
        near &= _alive(cube.data, stored.has_gaps)
        if near.any():
            data = self._calibrated(
                stored, cube.data[..., near], {file: a[..., near] for file, a in arrays.items()}
            )
            alive = _alive(data, gaps=True)
            if len(set(wavelengths[near][alive])) > 1:
                return Cube(data[..., alive], wavelengths[near][alive])
        raise FileError(
            f"{path} has no spectrum within {self.span[0]:g}-{self.span[1]:g} nm: its bands, at "
            f"{wavelengths.min():g}-{wavelengths.max():g} nm, lie outside, are all zero, or have a white "
            "reference that is no brighter than the dark. Check it, or see data.grid and data.white."
        )

    def _reference(self, path: Path) -> Stored:
        """A reference may have a variable name of its own, or be one spectrum or one line of them."""
        try:
            return open_cube(path, variable=self.variable, band_axis=self.band_axis, spectrum=True)
        except FileError:
            return open_cube(path, band_axis=self.band_axis, spectrum=True)

    def _calibrated(
        self, stored: Stored, counts: np.ndarray, references: dict[Path, np.ndarray]
    ) -> np.ndarray:
        path, dark, white = self.capture.path, self.capture.dark, self.capture.white
        no_data = np.nan if stored.has_gaps else None
        high = finite_range(Stored(path, in_memory(counts), no_data=no_data))[1]
        highs = [finite_range(Stored(file, in_memory(values)))[1] for file, values in references.items()]
        in_unit = counts.dtype.kind == "f" and high <= UNIT_RANGE[1]
        if in_unit and max(highs, default=0) > COUNTS:
            raise FileError(
                f"{path} is in 0..1 already, but its reference {white or dark} holds counts. "
                "If it is calibrated, set data.dark=false data.white=false."
            )
        black = 0.0 if dark is None else references[dark]
        if white is None:
            light = in_memory(counts if dark is None else counts - black)
            scale = None if in_unit and (self.scale or 0) > COUNTS else self.scale
            try:
                return scaled(Stored(path, light, scale=stored.scale, no_data=no_data), scale).read()
            except FileError as error:
                raise FileError(f"{error} If it has a white reference, give data.white=FILE.") from error
        data = reflectance(counts, black, references[white])
        outside = np.mean((data < UNIT_RANGE[0]) | (data > UNIT_RANGE[1]))
        if outside > OUTLIERS:
            raise FileError(
                f"{outside:.0%} of {path} is far outside 0..1 after calibration with {white}. Give "
                "references of the same exposure as data.dark and data.white, or set those to false."
            )
        return data.clip(*UNIT_RANGE, out=data)

    def _listed(self) -> list[float] | None:
        table = self.capture.wavelengths
        if self.wavelengths is not None:
            return list(self.wavelengths)
        return None if table is None else list(read_wavelengths(table).tolist())

    def _given_wavelengths(self, cube: Cube) -> np.ndarray:
        path, shape, listed = self.capture.path, cube.data.shape, self._listed()
        if listed is None:
            raise FileError(
                f"{path} states no wavelengths. List them in a wavelengths.csv beside it. In training, you "
                "can instead give data.wavelengths=[first,last] for evenly spaced bands, or a table's path."
            )
        source = "data.wavelengths" if self.wavelengths is not None else self.capture.wavelengths
        if len(listed) not in (2, shape[2]):
            raise ConfigError(
                f"{source} has {len(listed)} wavelengths, but {path} is {sides(shape)}, so has {shape[2]} "
                "bands. Give one for each, or name another axis with data.band_axis."
            )
        if self.band_axis is None and len(listed) in (2, *shape[:2]) and doubts_band_axis(path, cube):
            raise FileError(
                f"{path} reads as {sides(shape)}, but its bands may be another axis. "
                "State which axis of the stored array holds them with data.band_axis=0, 1 or 2."
            )
        wavelengths = nanometres(_spread(listed, shape[2]))
        if wavelengths is None:
            raise ConfigError(f"{source} runs from {listed[0]:g} to {listed[-1]:g}. Give nm or micrometres.")
        return wavelengths


def check_used(measurements: Sequence[Measurement]) -> None:
    """Refuse a setting that applies to none of the cubes. In a mixed folder, it is for those that need it."""
    first = measurements[0]
    check_options([x.capture.path for x in measurements], variable=first.variable, band_axis=first.band_axis)
    if first.wavelengths is None:
        return
    for measurement in measurements:
        cube = open_cube(measurement.capture.path, variable=first.variable, band_axis=first.band_axis)
        given = _spread(first.wavelengths, cube.shape[2])
        stated = cube.wavelengths
        if stated is None or (len(given) == len(stated) and same_wavelengths(given, stated)):
            return
    assert stated is not None
    raise ConfigError(
        f"data.wavelengths gives {given[0]:g}-{given[-1]:g} nm, but every cube states others: "
        f"{cube.path} has {stated[0]:g}-{stated[-1]:g} nm. Leave it out, or see data.grid."
    )


def _spread(listed: Sequence[float], bands: int) -> np.ndarray:
    return np.linspace(listed[0], listed[1], bands) if len(listed) == 2 else np.array(listed)


def _alive(values: np.ndarray, gaps: bool) -> np.ndarray:
    """Mark the bands that hold something other than zeros and gaps."""
    return np.asarray((abs(values) > 0 if gaps else values).any(axis=(0, 1)))


def _check_settings(cube: Stored, white: Stored) -> None:
    """Refuse a white reference that the headers show was taken with other settings."""
    for key, verb, amount in (("exposure", "exposed", "for {:g} ms"), ("gain", "taken", "at gain {:g}")):
        own, whites = cube.settings.get(key), white.settings.get(key)
        if own is not None and whites is not None and not math.isclose(own, whites, rel_tol=0.01):
            raise FileError(
                f"{cube.path} was {verb} {amount.format(own)}, but {white.path} {amount.format(whites)}. "
                "Use the reflectance that the camera's software saves, or give a "
                f"reference of the same {key} as data.white."
            )
