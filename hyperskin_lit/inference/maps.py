"""Maps of the skin in one image: a measured cube, a predicted one, or a photo through a model."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from hyperskin_lit.cubes import Cube, open_cube, read_mask
from hyperskin_lit.cubes.cube import sides
from hyperskin_lit.errors import ConfigError, FileError, HyperskinError
from hyperskin_lit.inference.cube_reading import CubeReading
from hyperskin_lit.inference.predict import reconstruct
from hyperskin_lit.inference.predict_files import mask_file
from hyperskin_lit.inference.predict_inputs import Input
from hyperskin_lit.inference.predict_reading import Reading, inputs_for
from hyperskin_lit.metrics.skin_maps import SkinMaps, map_skin
from hyperskin_lit.networks import Reconstructor, load_model
from hyperskin_lit.optics.colour import COLOURS
from hyperskin_lit.system.outputs import Outputs

Kind = Literal["measured cube", "predicted cube", "photo", "photo of unknown exposure"]
Mask = np.ndarray | str | Path | None

UNKNOWN_EXPOSURE = (
    "Without --exposure or --grey, a darker photo reads as darker skin with more melanin. The typology angle "
    "and melanin then only compare places within one photo. Erythema hardly depends on the exposure."
)
MODELS_MASK = (
    "The model found the skin by its colour, which brown hair can have too. To leave that out, give --masks."
)
SYNTHETIC = "The model was trained on synthetic faces, so these maps say nothing about real skin."


class Mapped(NamedTuple):
    """An image's maps, with the cube that they are of."""

    kind: Kind
    cube: Cube
    maps: SkinMaps


def skin_maps(
    source: str | Path | Cube, *, mask: Mask = None, measured: bool | None = None, **options: Any
) -> SkinMaps:
    """Map a cube or a photo, as `hyperskin maps` does.

    Args:
        mask: (height, width), true on the skin, or its file.
        measured: for a `Cube`, whether an instrument measured its spectra. A model's estimates are not.
        options: for a file, the arguments of `Mapper`.
    """
    if isinstance(source, Cube):
        if measured is None or options:
            raise ConfigError(
                "Give a Cube with measured=True, or measured=False if a model predicted it, and with no "
                "options for reading files."
            )
        return _map(source, mask, measured, "The cube")
    if measured is not None:
        raise ConfigError("`measured` is for a Cube that is read already. Leave it out.")
    mapper = Mapper([Path(source).expanduser()], **options)
    if len(mapper.inputs) != 1:
        raise FileError(f"{source} holds {len(mapper.inputs)} images. Give one of them.")
    return mapper.map(mapper.inputs[0], mask).maps


class Mapper:
    """Maps the images among some files and folders, one at a time.

    Args:
        model: for photos, or its path. The default is the bundled one.
        exposure, grey: of the photos, as for `predict`.
        reading: the fields of `CubeReading`.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        *,
        model: Reconstructor | str | Path | None = None,
        exposure: float | None = None,
        grey: Sequence[float] | None = None,
        **reading: Any,
    ) -> None:
        self.model = model if isinstance(model, Reconstructor) else load_model(model or "skin")
        self.cubes = cubes = CubeReading(**reading)
        self.photos = Reading(
            exposure=exposure,
            grey=grey,
            scale=cubes.scale,
            variable=cubes.variable,
            band_axis=cubes.band_axis,
        )
        self.inputs = inputs_for(self.model, paths, None, self.photos)
        folders = {source.path.resolve().parent for source in self.inputs}
        predicted = {path for folder in folders for path in Outputs(folder, "predict").written()}
        self.kinds = {source: self._kind(source.path, predicted) for source in self.inputs}
        if "photo" not in self.kinds.values() and (model, exposure, grey) != (None, None, None):
            raise ConfigError(
                "--model, --exposure and --grey are for photos, and no input is one. Leave them out."
            )
        if cubes.wavelengths is not None and set(self.kinds.values()) == {"photo"}:
            raise ConfigError("--wavelengths is for cubes, and no input is one. Leave it out.")

    def map(self, source: Input, mask: Mask = None) -> Mapped:
        """Map one of `inputs`. With no `mask`, that of the model which made the spectra is used."""
        path, kind = source.path, self.kinds[source]
        if kind == "photo":
            return self._map_photo(source, mask)
        cube = self.cubes.read(path)
        if kind == "measured cube":
            return Mapped(kind, cube, _map(cube, mask, True, path))
        own = mask_file(path.resolve())
        maps = _map(cube, own if mask is None and own.is_file() else mask, False, path)
        maps.notes.append(UNKNOWN_EXPOSURE)
        return Mapped(kind, cube, maps)

    def _map_photo(self, source: Input, mask: Mask) -> Mapped:
        if self.model.signature.output_wavelengths is None:
            raise ConfigError(
                f"{source.path} needs a model that knows its wavelengths. Give another --model."
            )
        prediction = reconstruct(self.model, source, self.photos)
        maps = _map(prediction.cube, prediction.mask if mask is None else mask, False, source.path)
        maps.notes.extend(doubt.removeprefix(f"{source.path}: ") for doubt in prediction.doubts)
        if mask is None and prediction.mask is not None:
            maps.notes.append(MODELS_MASK)
        if self.model.signature.synthetic:
            maps.notes.insert(0, SYNTHETIC)
        if self.photos.exposure is None and self.photos.grey is None:
            maps.notes.append(UNKNOWN_EXPOSURE)
            return Mapped("photo of unknown exposure", prediction.cube, maps)
        return Mapped("photo", prediction.cube, maps)

    def _kind(self, path: Path, predicted: set[Path]) -> Kind:
        """Tell a file's kind. `predicted` lists cubes whose format may have no place to say that they are."""
        with suppress(HyperskinError):  # A bad input is reported when its turn comes.
            stored = open_cube(path, variable=self.cubes.variable, band_axis=self.cubes.band_axis)
            if stored.array.shape[2] <= max(COLOURS + 1, self.model.signature.channels):
                return "photo"
            if stored.predicted or path.resolve() in predicted:
                return "predicted cube"
        return "measured cube"


def _map(cube: Cube, mask: Mask, measured: bool, name: str | Path) -> SkinMaps:
    if cube.wavelengths is None:
        raise FileError(f"{name} does not state its wavelengths. Give them, as in --wavelengths 400-1000.")
    if mask is not None:
        mask = read_mask(mask) if isinstance(mask, str | Path) else np.asarray(mask, bool)
        if mask.shape != cube.data.shape[:2]:
            raise FileError(
                f"{name} is {sides(cube.data.shape[:2])}, but its mask is {sides(mask.shape)}. Give its own."
            )
    return map_skin(cube, mask, measured)
