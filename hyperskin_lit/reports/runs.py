"""The scores of a finished run, read back from its folder."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hyperskin_lit.data.records import Split
from hyperskin_lit.errors import RunError
from hyperskin_lit.metrics import ImageInfo

MEASURES = ("sam", "sam_official", "rmse", "step")


@dataclass(frozen=True)
class Run:
    """One model's scores on one split.

    Attributes:
        scores: for each of `MEASURES`, a value an image, or NaN where it has none.
        scored: a digest of the files that were scored.
    """

    split: Split
    images: list[ImageInfo]
    scores: dict[str, np.ndarray]
    notes: list[str]
    scored: str | None = None


def read_run(folder: Path, baseline: str | None = None) -> Run:
    """Read the scores of a run's own model, or of a baseline that was scored beside it."""
    table = folder / ("per_image.csv" if baseline is None else f"per_image_{baseline}.csv")
    try:
        metrics = json.loads((folder / "metrics.json").read_text(encoding="utf-8"))
        with table.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        return Run(
            split="test" if "test" in metrics else "valid",
            images=[ImageInfo(*(row[field] for field in ImageInfo._fields)) for row in rows],
            scores={key: np.array([float(row.get(key) or "nan") for row in rows]) for key in MEASURES},
            notes=metrics["notes"],
            scored=metrics.get("scored"),
        )
    except (OSError, ValueError, KeyError) as error:
        raise RunError(f"{folder} holds no readable scores ({error}). Run its command again.") from error
