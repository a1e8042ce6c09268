"""Maps of the skin as a table and as a page."""

import csv
import io
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from hyperskin_lit.cubes import Cube
from hyperskin_lit.metrics.skin_maps import UNITS, Quartiles, SkinMaps
from hyperskin_lit.reports.example import colour_picture
from hyperskin_lit.reports.markup import fill
from hyperskin_lit.reports.packing import Scale, jpeg_uri
from hyperskin_lit.reports.previews import least_step
from hyperskin_lit.reports.rows import Row
from hyperskin_lit.system.spreadsheets import as_text

MOST_PICTURED = 60
PAGE_PIXELS = 1_000_000
"""Of the pictured images together. A pixel of noise takes up to 18 bytes in an image's six pictures."""
IMAGE_PIXELS = 512**2


class Look(NamedTuple):
    """How a map is shown. Its colours span at least `least_span`, so that even skin looks even."""

    title: str
    colours: str
    least_span: float
    digits: str
    limits: tuple[float, float] = (-math.inf, math.inf)


LOOKS = {
    "ita": Look("Typology angle", "copper", 20, "%.0f"),
    "melanin": Look("Melanin", "magma_r", 10, "%.1f"),
    "erythema": Look("Erythema", "YlOrRd", 8, "%.1f"),
    "blood": Look("Blood", "plasma", 0.01, "%.3f", (0, 1)),
    "oxygenation": Look("Oxygenation", "viridis", 0.3, "%.2f", (0, 1)),
}


class Entry(NamedTuple):
    """What the table and the page keep of one image. A map with no value has no picture."""

    name: str
    source: str
    skin_pixels: int
    summary: dict[str, Quartiles]
    notes: Sequence[str]
    colour: str | None
    pictures: dict[str, tuple[str, Scale]]


def entry(name: str, source: str, cube: Cube, maps: SkinMaps, place: int, images: int) -> Entry:
    """Reduce the maps of the image at `place` among `images` to their share of the page."""
    colour, pictures = None, {}
    if place < MOST_PICTURED:
        step = least_step(maps.skin.shape, min(IMAGE_PIXELS, PAGE_PIXELS // min(images, MOST_PICTURED)))
        kept = np.s_[::step, ::step]
        skin = maps.skin[kept]
        bands = torch.from_numpy(cube.data[kept].astype(np.float32)).nan_to_num_().permute(2, 0, 1)
        photo = colour_picture(bands, cube.wavelengths)[0].numpy()
        colour = jpeg_uri(np.where(skin[..., None], photo, (photo + np.array([0.2, 0.45, 0.7])) / 2))
        for key, whole in maps.by_name().items():
            if not np.isnan(values := whole[kept]).all():
                scale = _scale(values, skin, LOOKS[key])
                pictures[key] = jpeg_uri(scale.paint(values)), scale
    return Entry(name, source, int(maps.skin.sum()), maps.summary(), maps.notes, colour, pictures)


def summary_table(entries: Sequence[Entry]) -> str:
    """Return CSV with a row an image. A value that is not determined is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text)
    fields = [f"{name}_{field}" for name in UNITS for field in Quartiles._fields]
    writer.writerow(["image", "source", "skin_pixels", *fields])
    for image in entries:
        cells = ["" if math.isnan(x) else f"{x:.5g}" for values in image.summary.values() for x in values]
        writer.writerow([as_text(image.name), image.source, image.skin_pixels, *cells])
    return text.getvalue()


def maps_page(entries: Sequence[Entry], failures: Sequence[str]) -> str:
    """Return a page that needs no network."""
    titles = {name: f"{look.title} ({UNITS[name]})" for name, look in LOOKS.items()}
    rows = []
    for place, image in enumerate(entries, 1):
        cells = {titles[name]: _cell(values, LOOKS[name].digits) for name, values in image.summary.items()}
        links = {"maps": f"#image-{place}"} if image.colour else {}
        rows.append(Row(image.name, {**cells, "Source": image.source}, links))
    common = [note for first in entries[:1] for note in first.notes if all(note in x.notes for x in entries)]
    return fill(
        "maps.html.jinja",
        entries=entries,
        rows=rows,
        failures=failures,
        common=common,
        looks=LOOKS,
        titles=titles,
    )


def _cell(values: Quartiles, digits: str) -> str:
    if not values.shown:
        return "not determined"
    share = f"\nfrom {100 * values.shown:.2g}% of the skin" if values.shown < 0.95 else ""
    return f"{digits % values.median}\n{digits % values.q1} to {digits % values.q3}{share}"


def _scale(values: np.ndarray, skin: np.ndarray, look: Look) -> Scale:
    known = ~np.isnan(values)
    low, high = np.quantile(values[known & skin if (known & skin).any() else known], [0.02, 0.98]).tolist()
    slack = max(0, look.least_span - (high - low)) / 2
    return Scale(look.colours, max(look.limits[0], low - slack), min(look.limits[1], high + slack))
