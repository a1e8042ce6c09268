"""A run's report: one HTML file that needs no network and no scripts."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hyperskin_lit.files import write_text
from hyperskin_lit.metrics import BAND_METRICS, ImageScore
from hyperskin_lit.reports.plotting import new_figure, spectral_axis
from hyperskin_lit.reports.tables import LABELS, STEP_LABEL, cells, number


def write_report(
    path: Path,
    *,
    title: str,
    notes: Sequence[str],
    rows: Mapping[str, dict[str, Any]],
    images: Sequence[ImageScore],
    picture: Path,
    config: str,
) -> None:
    """Write the report.

    Args:
        notes: what the reader must know before the scores.
        rows: results of `summarise` by model name. The first is the run's model, which `images` are of.
        picture: a PNG file, which is embedded.
    """
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters.update(cells=_cells, number=number, png_uri=_png_uri)
    page = templates.get_template("report.html.jinja").render(
        title=title,
        notes=notes,
        rows=rows,
        images=images,
        config=config,
        labels={**LABELS, "step": STEP_LABEL},
        picture=picture.read_bytes(),
        band_chart=_band_chart(rows),
    )
    write_text(path, page)


def _cells(summary: Mapping[str, Any]) -> list[str]:
    return [*cells(summary), number(summary.get("step", {}).get("mean"), "step")]


def _band_chart(rows: Mapping[str, dict[str, Any]]) -> bytes:
    """Plot each metric against wavelength, a line a model, as a PNG."""
    figure = new_figure(12, 3)
    for axes, metric in zip(figure.subplots(1, len(BAND_METRICS)), BAND_METRICS, strict=True):
        axes.set_title(LABELS[metric], fontsize=10)
        for summary in rows.values():
            values = summary["by_band"][metric]
            positions = spectral_axis(axes, summary["by_band"]["wavelengths"], len(values))
            axes.plot(positions, values, ".-", markersize=3)
    legend = figure.legend(figure.axes[0].lines, list(rows), loc="outside right upper", frameon=False)
    for name in legend.get_texts():
        name.set_parse_math(False)
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()


def _png_uri(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
