"""Scores as text: in the terminal and in a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from hyperskin_lit.metrics import METRICS, ImageInfo, ImageScore
from hyperskin_lit.system.files import write_text
from hyperskin_lit.system.spreadsheets import as_text

LABELS = {
    "sam": "SAM (rad)",
    "sam_official": "SAM (official)",
    "rmse": "RMSE",
    "psnr": "PSNR (dB)",
    "ssim": "SSIM",
    "mrae": "MRAE",
}
STEP_LABEL = "Step at 700 nm"
FURTHER_LABELS = {
    "mrae_arad": "MRAE (ARAD_1K)",
    "coverage": "Coverage of the 90% bound",
    "bound": "Mean bound (rad)",
    "bound_correlation": "Bound to error, rank correlation",
}
"""The scores that only some data sets or models have."""
HEADINGS = {**LABELS, "step": STEP_LABEL, **FURTHER_LABELS}


def number(value: float | None, metric: str) -> str:
    """Format one value of a metric."""
    return "n/a" if value is None else f"{value:.{2 if metric == 'psnr' else 4}f}"


def _cells(summary: Mapping[str, Any]) -> list[str]:
    """Format a summary's means in the order of `LABELS`, with the deviation of SAM."""
    texts = {metric: number(summary[metric]["mean"], metric) for metric in LABELS}
    texts["sam"] += f" ± {number(summary['sam']['std'], 'sam')}"
    return list(texts.values())


def score_table(rows: Mapping[str, dict[str, Any]], title: str) -> Table:
    """Lay out results of `summarise`, one row a name, within 80 columns. Further scores go underneath."""
    table = Table(title=Text(title, style="bold"), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column(overflow="fold", max_width=15)
    for label in LABELS.values():
        table.add_column(label.replace(" ", "\n"), justify="right", no_wrap=True)
    for name, summary in rows.items():
        table.add_row(Text(name), *_cells(summary))
    lines = []
    for key, label in {"step": STEP_LABEL, **FURTHER_LABELS}.items():
        means = {name: summary.get(key, {}).get("mean") for name, summary in rows.items()}
        if known := [f"{name} {number(mean, key)}" for name, mean in means.items() if mean is not None]:
            lines.append(f"{label}: {', '.join(known)}")
    if lines:
        table.caption, table.caption_justify = Text("\n".join(lines)), "left"
    return table


def per_image_rows(images: Sequence[ImageScore]) -> list[list[Any]]:
    """Return a header, and one row an image."""
    columns = (*METRICS, "pixels", "undefined_pixels", "step")
    rows = [
        [*map(as_text, x.info), *(getattr(x, key) for key in columns), *x.further.values()] for x in images
    ]
    return [[*ImageInfo._fields, *columns, *(images[0].further if images else ())], *rows]


def write_per_image(path: Path, images: Sequence[ImageScore]) -> None:
    """Write a CSV file with one row an image."""
    text = io.StringIO()
    csv.writer(text).writerows(per_image_rows(images))
    write_text(path, text.getvalue())
