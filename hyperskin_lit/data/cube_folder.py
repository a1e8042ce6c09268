"""`data=cubes`: a folder of cubes, whose inputs come from a simulated camera."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from hyperskin_lit.cubes import Cube
from hyperskin_lit.cubes.curves import Curves, read_illuminant, read_response
from hyperskin_lit.cubes.resampling import covered
from hyperskin_lit.data.captures import Capture, find_captures
from hyperskin_lit.data.input_colours import CAMERA_FIELDS
from hyperskin_lit.data.layouts import is_layout
from hyperskin_lit.data.measuring import Measurement, check_used
from hyperskin_lit.data.module import PairedData
from hyperskin_lit.data.naming import person_in
from hyperskin_lit.data.pairs import Pair, checked_pair
from hyperskin_lit.data.problems import complaining
from hyperskin_lit.data.records import CubeFile, Record, Split
from hyperskin_lit.data.sources import expanded, is_phantom
from hyperskin_lit.data.split_table import apply_split_table
from hyperskin_lit.errors import ConfigError, DatasetError
from hyperskin_lit.networks.signature import SRGB, UNCHANGED, Signature, as_matrix
from hyperskin_lit.optics.camera import INFRARED, Camera, cie_response, d65, response_matrix, srgb_response
from hyperskin_lit.optics.colour import COLOURS
from hyperskin_lit.system.arguments import Positive, Share
from hyperskin_lit.system.cache import digest
from hyperskin_lit.system.progress import note, track

MOST_BANDS = 2000
SPLIT_TABLE = re.compile(r"splits?\.(csv|tsv|txt)", re.IGNORECASE)


@dataclass(eq=False, kw_only=True)
class CubesData(PairedData):
    """Calibrates and resamples each cube, and photographs it. `conf/data/cubes.yaml` describes the settings.

    Attributes:
        bands: the grid's wavelengths that every cube covers, once the records have been listed.
        operator: the camera on those bands.
        light: its illuminant, unless that is flat.
    """

    root: str | Path
    splits: str | None
    dark: Literal[False] | str | None
    white: Literal[False] | str | None
    grid: tuple[Positive, Positive, Positive]
    camera: str
    illuminant: str | None
    infrared: bool | None
    exposure: Positive
    read_noise: Share
    shot_noise: Share
    bits: Annotated[int, Field(ge=1, le=16)] | None

    @property
    def label(self) -> str:
        return expanded(self.root).resolve().name

    def records(self) -> list[Record]:
        camera, response, self.light = self._optics()
        captures = self._captures()
        self.bands = self._measure(captures)
        matrix = response_matrix(
            self.bands, response, infrared=self._has_fourth(response), illuminant=self.light
        )
        self.operator = Camera(
            matrix,
            self.exposure,
            self.read_noise,
            self.shot_noise,
            bits=self.bits,
            coding="srgb" if camera == SRGB and self.model is not None else self.coding or "linear",
            curve="srgb" if camera == SRGB else "gamma",
        )
        note(
            f"{len(captures)} cubes, {sum(c.white is not None for c in captures)} with a white reference and "
            f"{sum(c.dark is not None for c in captures)} with a dark one, give {len(self.bands)} bands at "
            f"{self.bands[0]:g}-{self.bands[-1]:g} nm. The input has {len(matrix)} channels, from {camera}."
        )
        if unknown := sum(c.info.subject == c.info.name and not person_in(c.info.name) for c in captures):
            note(
                f"{unknown} cubes name no person, so each counts as one. To keep a person's cubes in one "
                "split, list name,subject in splits.csv."
            )

        records = [
            Record(c.info._replace(camera=camera), c.split or "train", c.path, (CubeFile(c.path),), c.mask)
            for c in captures
            if c.path in self._measurements
        ]
        self.synthetic = is_phantom(records)
        return records

    def _described(self, split: Split) -> Signature:
        """Describe the camera too. Unless it is sRGB, its coded output stands for untagged photos."""
        camera, srgb = self.operator, self.operator.curve == "srgb"
        signature = replace(
            super()._described(split),
            scale=None,
            photos=camera.coding != "linear" and not srgb,
            responses=as_matrix(camera.matrix),
            illuminant=self.light and as_matrix(torch.from_numpy(self.light.at(self.bands)))[0],
            from_srgb=UNCHANGED if srgb else None,
        )
        if self.model is not None and camera.coding == "srgb":  # The photos have become the model's inputs.
            return replace(signature, **{name: getattr(self.model, name) for name in CAMERA_FIELDS})
        return signature

    def _optics(self) -> tuple[str, Curves, Curves | None]:
        """Return the camera's name, its response and its light."""
        light = None if self.illuminant is None else read_illuminant(expanded(self.illuminant))
        if self.camera.casefold() == SRGB.casefold():
            return SRGB, srgb_response(), light or d65()
        if self.coding == "srgb":
            raise ConfigError("data.coding=srgb is for data.camera=srgb. Choose linear or gamma.")
        if self.camera.casefold() == "cie":
            return "CIE", cie_response(), light
        return expanded(self.camera).stem, read_response(expanded(self.camera)), light

    def _has_fourth(self, response: Curves) -> bool:
        curves = len(response.values)
        if self.infrared is not None and curves not in (COLOURS, COLOURS + 1):
            raise ConfigError(
                f"{response.name} has {curves} channels, and all are used. Leave data.infrared out."
            )
        if self.infrared is not None:
            return self.infrared
        if self.model is not None:
            return self.model.channels > COLOURS
        return curves > COLOURS or bool(covered(self.bands, np.array([INFRARED]))[0])

    def _captures(self) -> list[Capture]:
        root, settings = expanded(self.root), {"dark": self.dark, "white": self.white}
        given = {
            kind: expanded(path) if path else None for kind, path in settings.items() if path is not None
        }
        if root.is_dir() and is_layout(root, tasks=["msi"]):
            raise DatasetError(
                f"{root} holds MSIs and halves of cubes, as Hyper-Skin does. Use data=hyperskin."
            )
        captures = find_captures(root, given, self.complain)
        beside = min((path for path in root.iterdir() if SPLIT_TABLE.fullmatch(path.name)), default=None)
        if table := expanded(self.splits) if self.splits else beside:
            captures = apply_split_table(table, captures, self.complain)
        masked = {capture.split for capture in captures if capture.mask}
        has_splits = any(capture.split for capture in captures)
        for capture in captures:
            if has_splits and capture.split is None:
                self.complain(
                    DatasetError(f"{capture.path} is in no split. Move it to train, valid or test.")
                )
            elif capture.split in masked and capture.mask is None:
                self.complain(
                    DatasetError(f"{capture.path} has no mask, though others in its split do. Add it.")
                )
        return captures

    def _measure(self, captures: list[Capture]) -> np.ndarray:
        """Check every cube, and return the wavelengths of the grid that all of them cover."""
        grid = wavelength_grid(self.grid, self.model)
        reading = (self.listed_wavelengths(), self.scale, self.variable, self.band_axis)
        self._measurements: dict[Path, tuple[Measurement, str]] = {}
        coverage: dict[Path, np.ndarray] = {}
        for capture in track(captures, "Checking"):
            with complaining(self.complain):
                measurement = Measurement(capture, (float(grid.min()), float(grid.max())), *reading)
                key = measurement.key()
                coverage[capture.path] = covered(self._measured_wavelengths(measurement, key), grid)
                if self.model is not None and not coverage[capture.path].all():
                    raise DatasetError(
                        f"{capture.path} has no measurement at {grid[~coverage[capture.path]][0]:g} nm, and "
                        f"the model gives {grid.min():g}-{grid.max():g} nm. Train one on a narrower grid."
                    )
                self._measurements[capture.path] = measurement, key
        if not coverage:
            raise DatasetError(f"{self.root} holds no cube that can be used.")
        check_used([measurement for measurement, _ in self._measurements.values()])
        common = np.all(list(coverage.values()), axis=0)
        narrowest = min(coverage, key=lambda path: coverage[path].sum())
        if common.sum() <= COLOURS:
            raise DatasetError(
                f"The cubes share only {common.sum()} bands of data.grid, and {narrowest} covers the fewest. "
                "Leave it out, or choose a grid at the measured wavelengths."
            )
        if any((own != common).any() for own in coverage.values()):
            note(f"Only the bands that all cubes cover are used. {narrowest} covers the fewest.")
        return np.asarray(grid[common])

    def _measured_wavelengths(self, measurement: Measurement, key: str) -> np.ndarray:
        facts = self.cache.check(key)
        if facts is None:
            facts = {"wavelengths": np.asarray(measurement.read().wavelengths).tolist()}
            self.cache.put(key, np.zeros((1, 1, 1), np.float32), facts)
        return np.array(facts["wavelengths"])

    def _open(self, record: Record) -> Pair:
        measurement, key = self._measurements[record.input]
        cube = self.store.keep(
            record.input, digest(key, self.bands), partial(measurement.on_grid, self.bands)
        )
        camera = self.operator
        key = digest(cube.key, camera.matrix.numpy(), {**vars(camera), "matrix": None})
        seed = int(digest(cube.bands)[:15], 16)
        msi = self.store.keep(
            record.input, key, partial(_photograph, camera, partial(self.store.pixels, [cube]), seed)
        )
        return checked_pair(record, msi, (cube,), camera.coding)


def wavelength_grid(grid: tuple[float, float, float], model: Signature | None) -> np.ndarray:
    """Return a trained model's wavelengths, or else those of `data.grid`."""
    if model is not None:
        if model.output_wavelengths is None:
            raise ConfigError("The model states no wavelengths to resample to. Use data=manifest.")
        return np.array(model.output_wavelengths)
    first, last, step = grid
    if not COLOURS <= (last - first) / step < MOST_BANDS:
        raise ConfigError(
            f"data.grid is {list(grid)}. Give [first,last,step] in nm, for 4 to {MOST_BANDS} bands."
        )
    return np.arange(first, last + step / 1000, step).round(4)


def _photograph(camera: Camera, cube: Callable[[], Tensor], seed: int) -> Cube:
    with torch.autocast("cpu", enabled=False):  # It may be called again in the midst of training.
        return Cube(camera(cube().contiguous(), torch.Generator().manual_seed(seed)).permute(1, 2, 0).numpy())
