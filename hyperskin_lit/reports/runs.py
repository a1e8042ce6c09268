"""The scores and facts of a finished run, read back from its folder."""

import csv
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hyperskin_lit.data.records import Split
from hyperskin_lit.errors import RunError
from hyperskin_lit.metrics import ImageInfo
from hyperskin_lit.reports.charts import band_places
from hyperskin_lit.reports.tables import HEADINGS

FORMAT_VERSION = 2
"""Of a run's folder. Earlier versions are read too."""

MEASURES = tuple(HEADINGS)
METRICS_FILE, FACTS_FILE, PICTURE_FILE = "metrics.json", "run.json", "picture.png"
BASELINE = "linear"
"""The model that `train` scores beside every other."""


@dataclass(frozen=True)
class Run:
    """One model's scores on one split.

    Attributes:
        scores: for each of `MEASURES`, a value an image, or NaN where it has none.
        scored: a digest of the files that were scored.
        truth: one of their cubes and masks alone, where the run has recorded it.
        data: what the results call the data set, where they say.
        baselines: the models whose scores are stored beside this one's.
        by_band: the `wavelengths`, and the `rmse` at each.
    """

    split: Split
    images: list[ImageInfo]
    scores: dict[str, np.ndarray]
    notes: list[str]
    scored: str | None = None
    truth: str | None = None
    data: str | None = None
    model: str = ""
    baselines: list[str] = field(default_factory=list)
    by_band: dict[str, Any] | None = None

    @property
    def scenes(self) -> tuple[tuple[str, str], ...]:
        """Each image's name and person, whichever camera took it."""
        return tuple((image.name, image.subject) for image in self.images)


def per_image_file(folder: Path, baseline: str | None = None) -> Path:
    """Return the table of a run's own model, or of a baseline that was scored beside it."""
    return folder / ("per_image.csv" if baseline is None else f"per_image_{baseline}.csv")


def read_run(folder: Path, baseline: str | None = None) -> Run:
    """Read the scores of a run's own model, or of a baseline that was scored beside it."""
    table = per_image_file(folder, baseline)
    with _reading(folder / METRICS_FILE) as path:
        metrics = dict(json.loads(path.read_text(encoding="utf-8")))
        split: Split = "test" if "test" in metrics else "valid"
        if split not in metrics:
            raise ValueError("it holds no scores of a test or validation split")
        beside = dict(metrics.get("baselines", {}))
        summary = dict(metrics[split] if baseline is None else beside.get(baseline, {}).get(split, {}))
        notes, by_band = list(map(str, metrics["notes"])), _by_band(summary)
    with _reading(table), table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
        if not rows or len(rows) != summary.get("images", len(rows)):
            raise ValueError(f"it has {len(rows)} rows, and not one for each image")
        images = [ImageInfo(*(str(row[name]) for name in ImageInfo._fields)) for row in rows]
        scores = {key: np.array([float(row.get(key) or "nan") for row in rows]) for key in MEASURES}
        if not np.isfinite(scores["sam"]).all():
            raise ValueError("an image has no sam")
    return Run(
        split,
        images,
        scores,
        notes,
        scored=str(metrics["scored"]) if metrics.get("scored") else None,
        truth=str(metrics["truth"]) if metrics.get("truth") else None,
        data=metrics.get("data"),
        model=baseline or str(metrics.get("model", "")),
        baselines=[name for name in beside if per_image_file(folder, name).is_file()],
        by_band=by_band,
    )


def read_facts(folder: Path) -> dict[str, Any]:
    """Return what a run has recorded about itself, with its `settings`, which may be none."""
    if not (folder / FACTS_FILE).exists():
        return {"settings": {}}
    with _reading(folder / FACTS_FILE) as path:
        facts = dict(json.loads(path.read_text(encoding="utf-8")))
        facts["settings"] = dict(facts.get("settings", {}))
        if not 0 <= (training_seconds(facts) or 0) < math.inf:
            raise ValueError("its seconds are not a time")
    check_version(path, facts)
    return facts


def check_version(path: Path, facts: Mapping[str, Any]) -> None:
    """Refuse the `run.json` of a later release."""
    if (version := facts.get("format_version", FORMAT_VERSION)) not in range(1, FORMAT_VERSION + 1):
        raise RunError(f"{path} has format version {version}. Upgrade hyperskin_lit.")


def title_of(metrics: Mapping[str, Any], split: str) -> str:
    """Say which images of a run's `metrics.json` a split is."""
    label = f"{metrics['data']} (synthetic)" if metrics["synthetic"] else metrics["data"]
    return f"{label}, {split} split, {metrics[split]['images']} images"


def training_seconds(facts: Mapping[str, Any]) -> float | None:
    """Return the time of all stages together, or None where a run has recorded none."""
    return math.fsum(facts["seconds"].values()) if facts.get("seconds") else None


def _by_band(summary: Mapping[str, Any]) -> dict[str, Any] | None:
    if not (found := summary.get("by_band")):
        return None
    places, errors = np.asarray_chkfinite([band_places(found), found["rmse"]], float).tolist()
    return {"wavelengths": found["wavelengths"] and places, "rmse": errors}


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    """Blame `path` for whatever goes wrong."""
    try:
        yield path
    except (OSError, csv.Error, AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else getattr(error, "strerror", error)
        raise RunError(f"{path} cannot be read ({cause}). Repeat the run's command.") from error
