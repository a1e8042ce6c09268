"""How a stage learned: its training and validation curves in one chart, and whether it overfitted."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyperskin_lit.reports.charts import Chart, Point, Series
from hyperskin_lit.reports.curves import read_curve
from hyperskin_lit.reports.tables import number

Curve = list[tuple[float, float]]

LOSS_POINTS = 60
"""The most that a chart has. Each is a mean over many steps, since one batch's loss is mostly noise."""

OVERFIT_RISE = 0.05
"""The share by which validation SAM must end above its lowest to count as having risen."""


class Learning(NamedTuple):
    """A stage's chart, and what it shows in words."""

    chart: Chart
    finding: str
    overfitted: bool = False


def learning(folder: Path, stage: str, keeps_best: bool) -> Learning | None:
    """Describe a stage from a run's logs, or return None if they have no curve of it.

    Args:
        keeps_best: whether the run kept the stage's best weights, and not its last.
    """
    losses, angles = _smoothed(read_curve(folder, stage)), read_curve(folder, stage, "val/sam")
    if not losses:
        return None
    series = [Series(name="Training loss (left)", line=losses)]
    chart = Chart(x="Step", y=f"Training loss of the {stage} stage", series=series, log="y")
    if not angles:
        return Learning(chart, "This stage was not validated, so overfitting would not show.")

    points = [Point(x=step, y=sam, tip=f"Step {step:.0f}: {number(sam, 'sam')}") for step, sam in angles]
    lowest = min(points, key=lambda point: point["y"])
    chart["y"] += ", and validation SAM"
    series.append(Series(name="Validation SAM in rad (right)", line=angles, points=points, right=True))
    if len(angles) == 1:
        return Learning(chart, "This stage was validated once, so overfitting would not show.")
    last = angles[-1][1]
    finding = f"Validation SAM was lowest at step {lowest['x']:.0f}, at {number(lowest['y'], 'sam')}"
    if last <= (1 + OVERFIT_RISE) * lowest["y"]:
        finding += f", and ended within {OVERFIT_RISE:.0%} of that"
        return Learning(chart, f"{finding}. There is no sign of overfitting.")
    finding += f", and rose to {number(last, 'sam')}"
    if losses[-1][1] >= np.interp(lowest["x"], *np.transpose(losses)):
        return Learning(chart, f"{finding}. The training loss did not fall either, so training was unstable.")
    kept = "the best weights" if keeps_best else f"the last weights; recipe.{stage}.keep=best keeps the best"
    finding = f"The {stage} stage overfitted. {finding} while the training loss fell. The run kept {kept}."
    return Learning(chart, finding, overfitted=True)


def _smoothed(curve: Curve) -> Curve:
    parts = np.array_split(curve, min(len(curve), LOSS_POINTS)) if curve else []
    return [tuple(part.mean(0).tolist()) for part in parts]
