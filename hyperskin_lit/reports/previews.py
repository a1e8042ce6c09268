"""Examples packed for a browser, each within a fixed number of bytes. `templates/viewer.js` unpacks them."""

import base64
import io
import math
import zlib
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from hyperskin_lit.reports.example import (
    ANGLE_COLOURS,
    UNSCORED_GREY,
    Example,
    angle_map,
    angle_scale,
    photos_of,
)

MOST_BYTES = 2_070_000
"""Of one example's spectra and angles before compression: 128x128 pixels of 61 bands."""

JPEG_QUALITY = 88
SCALE_STOPS = 9


def previews(examples: Sequence[Example], wavelengths: Sequence[float] | None) -> dict[str, Any]:
    """Return the viewer's data for some examples, as `shrink` gives them. Their SAM maps share one scale."""
    from matplotlib import colormaps, colors

    palette = colormaps[ANGLE_COLOURS].with_extremes(bad=str(UNSCORED_GREY))
    maps = [angle_map(example) for example in examples]
    scale, images = angle_scale(maps), []
    for example, angles in zip(examples, maps, strict=True):
        pictures = {heading: photo.numpy() for heading, photo in photos_of(example, wavelengths).items()}
        pictures["SAM (rad)"] = palette(angles.numpy() / scale)[..., :3]
        packed = _spectra(example, angles)
        images.append({"name": example.name, "pictures": list(map(_jpeg_uri, pictures.values())), **packed})
    return {
        "images": images,
        "headings": list(pictures),
        "wavelengths": wavelengths and list(wavelengths),
        "scale": scale,
        "palette": list(map(colors.to_hex, palette(np.linspace(0, 1, SCALE_STOPS)))),
    }


def _spectra(example: Example, angles: Tensor) -> dict[str, Any]:
    """Pack as many evenly spaced pixels as fit.

    The error is stored in place of the prediction, so that rounding cannot hide a small one or invent one.
    """
    bands, height, width = example.truth.shape
    most = max(1, MOST_BYTES // (2 * bands + 4))
    step = next(n for n in count(1) if math.ceil(height / n) * math.ceil(width / n) <= most)
    truth, predicted = (x[:, ::step, ::step].nan_to_num(0, 0, 0) for x in (example.truth, example.predicted))
    angles = angles[::step, ::step]
    return {
        "shape": list(truth.shape),
        "step": step * example.step,
        "angles": _deflated(angles.numpy().astype("<f4")),
        "truth": _coded(truth),
        "error": _coded(predicted - truth),
    }


def _coded(cube: Tensor) -> dict[str, Any]:
    """Round signed square roots, which spare dark pixels, to a byte. Store each band less the one before."""
    roots = cube.abs().sqrt().copysign(cube)
    low, high = map(float, roots.aminmax())
    unit = (high - low) / 255 or 1
    codes = ((roots - low) / unit).round().to(torch.uint8).numpy()
    return {"low": low, "unit": unit, "codes": _deflated(np.diff(codes, axis=0, prepend=np.uint8(0)))}


def _deflated(array: np.ndarray) -> str:
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # Searching noise for repeats is slow, and finds few.
    return base64.b64encode(packer.compress(array.tobytes()) + packer.flush()).decode()


def _jpeg_uri(picture: np.ndarray) -> str:
    jpeg = io.BytesIO()
    Image.fromarray((255 * picture).round().astype("uint8")).save(
        jpeg, "JPEG", quality=JPEG_QUALITY, subsampling=0
    )
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
