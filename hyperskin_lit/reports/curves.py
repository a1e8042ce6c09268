"""The loss curves that a run has logged."""

import csv
import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

LOGS = "logs"


def read_curve(folder: Path, stage: str) -> list[tuple[float, float]]:
    """Return a stage's (step, loss) pairs. Each attempt replaces the steps that it took again."""
    files = (folder / LOGS / stage).glob("*/metrics.csv")
    curve: list[tuple[float, float]] = []
    for file in sorted(files, key=lambda file: (len(file.parent.name), file.parent.name)):  # version_10 last
        if attempt := sorted(_logged(file, stage)):
            curve = [*(point for point in curve if point[0] < attempt[0][0]), *attempt]
    return curve


def _logged(file: Path, stage: str) -> Iterator[tuple[float, float]]:
    """Leave out what a killed process half wrote. A damaged log must not cost a run its report."""
    with suppress(OSError, csv.Error):
        whole_lines = file.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]
        for row in csv.DictReader(whole_lines):
            with suppress(KeyError, TypeError, ValueError):
                step, loss = (float(row[f"{stage}/{key}"]) for key in ("step", "loss"))
                if math.isfinite(step + loss):
                    yield step, loss
