"""Arrays and pictures as text that a page can hold. `templates/spectra.js` unpacks the arrays."""

import base64
import io
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from hyperskin_lit.reports.markup import embedded

JPEG_QUALITY = 88
UNSCORED_GREY = 0.85
SCALE_STOPS = 9


class Scale(NamedTuple):
    """One of matplotlib's colour maps, stretched from `low` to `high`."""

    colours: str
    low: float
    high: float

    def paint(self, values: np.ndarray) -> np.ndarray:
        """Return (..., 3) colours in 0..1. NaN is light grey."""
        from matplotlib import colormaps

        palette = colormaps[self.colours].with_extremes(bad=str(UNSCORED_GREY))
        return np.asarray(palette((values - self.low) / (self.high - self.low))[..., :3])

    def stops(self) -> list[str]:
        """Return the colours of a CSS gradient."""
        return list(map(css_colour, self.paint(np.linspace(self.low, self.high, SCALE_STOPS))))


def css_colour(colour: Sequence[float]) -> str:
    """Spell red, green and blue in 0..1."""
    return "#" + bytes(round(255 * value) for value in colour).hex()


def exact(values: np.ndarray) -> dict[str, Any]:
    """Pack float32 values whole. All their first bytes come first, and so on, to compress better."""
    planes = np.ascontiguousarray(values, "<f4").view(np.uint8).reshape(-1, 4).T
    return {"floats": _deflated(planes)}


def rounded(cube: np.ndarray) -> dict[str, Any]:
    """Round signed square roots, which spare dark pixels, to a byte. Store each band less the one before."""
    roots = np.copysign(np.sqrt(abs(cube)), cube)
    low, high = float(roots.min()), float(roots.max())
    unit = (high - low) / 255 or 1
    codes = ((roots - low) / unit).round().astype(np.uint8)
    return {"low": low, "unit": unit, "codes": _deflated(np.diff(codes, axis=0, prepend=np.uint8(0)))}


def jpeg_uri(picture: np.ndarray) -> str:
    """Pack (height, width, 3) colours in 0..1."""
    jpeg = io.BytesIO()
    Image.fromarray((255 * picture).round().astype("uint8")).save(
        jpeg, "JPEG", quality=JPEG_QUALITY, subsampling=0
    )
    return embedded(jpeg.getvalue())


def _deflated(array: np.ndarray) -> str:
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # Searching noise for repeats is slow, and finds few.
    return base64.b64encode(packer.compress(array.tobytes()) + packer.flush()).decode()
