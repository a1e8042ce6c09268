"""From an image file to the tensor that a model takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.cubes import UNIT_RANGE, check_options, filled, image_name, is_photo, open_cube
from hyperskin_lit.cubes.arrays import in_memory
from hyperskin_lit.cubes.folders import reader_of
from hyperskin_lit.cubes.msi import msi_of
from hyperskin_lit.cubes.stored import Stored
from hyperskin_lit.errors import ConfigError, FileError, HyperskinError
from hyperskin_lit.inference.memory import check_memory
from hyperskin_lit.inference.predict_inputs import Input, find_inputs
from hyperskin_lit.networks import Reconstructor, Signature
from hyperskin_lit.networks.signature import COLOURS, Coding, recode
from hyperskin_lit.networks.skin import SkinModel

STRIP_PIXELS = 2**16  # So many are converted at a time, which keeps the temporaries in the processor's cache.
INPUT_COPIES = 2  # A model that streams holds its input, and about as much again.
GREY_CARD = 0.18
CARD_LIGHT = (0.004, 0.98)  # Outside this, a card is lost in rounding or is clipped.
CARD_SPREAD = 0.3  # between the quartiles, as a share of the median
CARD_CAST = 1.5


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What the user says about the inputs. `docs/predict.md` describes each, as an option of the command.

    Attributes:
        grey: (x, y, size) or (x, y, size, reflectance).
    """

    coding: Coding | None = None
    exposure: float | None = None
    grey: Sequence[float] | None = None
    scale: float | None = None
    variable: str | None = None
    band_axis: int | None = None

    def __post_init__(self) -> None:
        if self.coding not in (None, *get_args(Coding)):
            raise ConfigError(f"The coding cannot be {self.coding!r}. Choose srgb, linear or gamma.")
        if self.exposure is not None and self.grey is not None:
            raise ConfigError("A grey card gives the exposure. Give one or the other.")
        if self.exposure is not None and not 0 < self.exposure < math.inf:
            raise ConfigError(
                f"The exposure cannot be {self.exposure:g}. It is a factor: 0.5 is one stop under."
            )
        if (card := self.grey) is not None and not (
            len(card) in (3, 4)
            and np.isfinite(card).all()
            and card[2] >= 1
            and all(0 < x <= 1 for x in card[3:])
        ):
            raise ConfigError(
                "Give the grey card as X,Y,SIZE in pixels, and perhaps its reflectance in 0..1."
            )


class Shot(NamedTuple):
    """An image that is ready for its model.

    Attributes:
        model: the model, adapted to the image where it can be.
        msi: (channels, H, W), as the model takes it.
        gaps: (H, W), true where the file has no data.
        doubts: what may have been misread.
        clear: (H, W), true where the photo is transparent, and so shows no skin.
    """

    path: Path
    model: Reconstructor
    msi: Tensor
    gaps: np.ndarray | None
    doubts: list[str]
    clear: np.ndarray | None = None


def inputs_for(
    model: Reconstructor, paths: Sequence[Path], infrared: Path | None, reading: Reading
) -> list[Input]:
    """List the images among files and folders, each with its infrared image if the model can use one."""
    inputs = find_inputs(paths, infrared, _adapted(model, COLOURS + 1, reading).signature.channels)
    check_options([source.path for source in inputs], variable=reading.variable, band_axis=reading.band_axis)
    return inputs


def read_shot(model: Reconstructor, source: Input, reading: Reading, whole: bool = False) -> Shot:
    """Read a file, correct its exposure, and convert it to the model's camera.

    Args:
        whole: whether the cube must fit in memory too.
    """
    path, doubts = source.path, list[str]()
    stored, clear = open_cube(path, variable=reading.variable, band_axis=reading.band_axis), None
    planes = INPUT_COPIES * model.signature.channels + whole * len(model.signature.output_bands)
    check_memory(path, math.prod(stored.shape[:2]) * planes)
    if isinstance(model, SkinModel) and is_photo(path):
        stored, clear = _less_transparency(stored, doubts)
    data, wavelengths = msi_of(
        stored, source.infrared, scale=reading.scale, usual_scale=model.signature.scale
    )
    del stored
    model = _adapted(model, data.shape[2], reading)
    signature = model.signature
    _check_shape(path, data.shape, model)
    if wavelengths is not None and len(wavelengths) in (3, 4) and wavelengths[0] < wavelengths[2]:
        doubts.append(
            f"It starts at {wavelengths[0]:g} nm, but is taken as it is stored: models expect red first."
        )
    coding = reading.coding or signature.coding_of(path, reading.variable, reading.band_axis)
    if reading.coding is None and is_photo(path):
        doubts += _camera_doubts(signature, coding)
    data, gaps = filled(data)
    msi = torch.from_numpy(data).permute(2, 0, 1)
    try:
        white = (
            _white_from_card(msi, coding, doubts, *reading.grey)
            if reading.grey is not None
            else reading.exposure
        )
        for strip in msi.split(math.ceil(STRIP_PIXELS / msi.shape[2]), dim=1):
            if white is not None:
                light = (recode(strip, coding, "linear") / white).clamp_(*UNIT_RANGE)
                strip.copy_(recode(light, "linear", coding))
            strip.copy_(signature.converted(strip, coding))
    except HyperskinError as error:
        raise FileError(f"{path}: {error}") from error
    return Shot(path, model, msi, gaps, doubts, clear)


def _less_transparency(photo: Stored, doubts: list[str]) -> tuple[Stored, np.ndarray | None]:
    """Keep a photo's alpha channel from passing for infrared, and mark the pixels that it hides."""
    alpha = photo.alpha
    if photo.shape[2] == COLOURS + 1 and reader_of(photo.path) == "photos":  # A TIFF can hold a further band.
        pixels = photo.read()
        photo, alpha = replace(photo, array=in_memory(pixels[..., :COLOURS])), pixels[..., COLOURS]
        doubts.append(
            "Its fourth channel is taken for transparency. "
            f"Save any infrared as {image_name(photo.path)}_ir.png."
        )
    return photo, None if alpha is None else alpha < alpha.max() / 2


def _adapted(model: Reconstructor, channels: int, reading: Reading) -> Reconstructor:
    known = reading.exposure is not None or reading.grey is not None
    return model.adapted(channels, known) if isinstance(model, SkinModel) else model


def _check_shape(path: Path, shape: tuple[int, ...], model: Reconstructor) -> None:
    channels = model.signature.channels
    if shape[2] != channels:
        remedy = "Give inputs like those it was trained on."
        if channels in shape[:2]:
            remedy = f"If they are its axis {shape.index(channels)}, say so with --band-axis."
        elif shape[2] == 1:
            remedy = "It is grey: give a colour image."
        elif shape[2] == COLOURS == channels - 1:
            remedy = (
                f"Put its infrared image beside it as {image_name(path)}_ir.png, or give --infrared. "
                "A model for photos alone is trained with data.infrared=false or data.task=rgb."
            )
        found = f"{shape[2]} channel{'s' * (shape[2] > 1)}"
        raise FileError(f"{path} has {found}, but the model takes {channels}. {remedy}")
    if min(shape[:2]) < model.stride:
        raise FileError(f"{path} is too small: the model needs {model.stride} pixels a side.")


def _camera_doubts(signature: Signature, coding: Coding) -> list[str]:
    if coding == "srgb" and signature.photo_matrix is None and not signature.photos:
        return [
            "The model's camera is unknown, so the photo's linear sRGB is taken for that camera's colours."
        ]
    return []


def _white_from_card(
    msi: Tensor,
    coding: Coding,
    doubts: list[str],
    x: float,
    y: float,
    size: float,
    reflectance: float = GREY_CARD,
) -> Tensor:
    """Return the (channels, 1, 1) that a white surface would have, from a square on a grey card."""
    height, width = msi.shape[1:]
    if not (0 <= x < width and 0 <= y < height):
        raise HyperskinError(f"The grey card at {x:g},{y:g} is outside its {width}x{height} pixels.")
    rows, columns = (slice(max(int(at) - int(size) // 2, 0), int(at) + (int(size) + 1) // 2) for at in (y, x))
    light = recode(msi[:, rows, columns], coding, "linear")
    low, card, high = torch.from_numpy(np.quantile(light, [0.25, 0.5, 0.75], axis=(1, 2))).float()
    if card.min() < CARD_LIGHT[0] or card.max() > CARD_LIGHT[1]:
        raise HyperskinError(
            f"The grey card at {x:g},{y:g} is black or clipped. Check its place and the exposure."
        )
    if ((high - low) / card).max() > CARD_SPREAD:
        raise HyperskinError(
            f"The square around {x:g},{y:g} is uneven. Give one that lies wholly on the card."
        )
    if card[:COLOURS].max() > CARD_CAST * card[:COLOURS].min():
        doubts.append(f"The square around {x:g},{y:g} is far from grey. Check that it lies on the card.")
    return card[:, None, None] / reflectance
