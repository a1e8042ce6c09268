"""The comparison's table, and its chart of accuracy against training time."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from experiments.comparison.contenders import Contender, Recipe
from hyperskin_lit.data.naming import subject_of
from hyperskin_lit.reports.charts import Chart, Point, Series
from hyperskin_lit.reports.differences import difference
from hyperskin_lit.reports.sheets import Cell, Column, Sheet

INPUTS = {"As it is": "Clean", "Noise": "Noise", "JPEG": "JPEG"}
CLEAN = next(iter(INPUTS))


class Entry(NamedTuple):
    """One recipe over all the folds.

    Attributes:
        seconds: the mean CPU time of a fold's steps.
        angles: by input, the SAM of each image, from the model that held it out.
    """

    contender: Contender
    recipe: Recipe
    seconds: float
    angles: dict[str, dict[str, float]]

    @classmethod
    def of(cls, contender: Contender, recipe: Recipe, folds: Sequence[dict[str, Any]]) -> "Entry":
        angles = {
            name: dict(sorted(item for fold in folds for item in fold["angles"][name].items()))
            for name in INPUTS
        }
        return cls(contender, recipe, fmean(fold["seconds"] for fold in folds), angles)

    def mean(self, name: str) -> float:
        return fmean(self.angles[name].values())

    def less(self, other: "Entry", name: str) -> Cell:
        """Return the paired interval of this entry's SAM less another's."""
        own, theirs = (np.array([list(entry.angles[name].values())]) for entry in (self, other))
        people = list(map(subject_of, self.angles[name]))
        return (self is not other and difference(own, theirs, people).interval) or ""


def sheet_of(name: str, entries: Sequence[Entry]) -> Sheet:
    """Tabulate each contender's best entry against the first."""
    first = entries[0]
    columns = [Column("Model", ("model",)), Column("CPU seconds", ("seconds",), "{:.0f}")]
    for heading in INPUTS.values():
        ends = tuple(f"{heading.lower()}_{end}" for end in ("low", "high"))
        columns += [
            Column(heading, (heading.lower(),), "{:.3f}"),
            Column("Interval", ends, "{:+.3f} to {:+.3f}"),
        ]
    rows: list[list[Cell]] = [
        [
            entry.contender.name,
            (entry.seconds,) if entry.seconds else "",
            *(cell for x in INPUTS for cell in ((entry.mean(x),), entry.less(first, x))),
        ]
        for entry in entries
    ]
    caption = (
        f"SAM in radians over all {len(first.angles[CLEAN])} scenes. An interval is the 95% interval of a "
        "row's SAM less the first row's, paired by scene. CPU seconds are the steps times one timed step. A "
        "peer's row is the best of its recipes on these same scenes."
    )
    return Sheet(name, caption, columns, rows)


def recipes_sheet(name: str, entries: Sequence[Entry]) -> Sheet:
    """Tabulate every recipe that was tried, where a contender has several."""
    columns = [Column("Overrides", ("overrides",)), *(Column(x, (x.lower(),)) for x in INPUTS.values())]
    rows: list[list[Cell]] = [
        [" ".join(entry.recipe), *((entry.mean(x),) for x in INPUTS)]
        for entry in entries
        if entry.contender.recipes[1:]
    ]
    return Sheet(name, "SAM of each recipe that was tried.", columns, rows)


def chart_of(entries: Sequence[Entry]) -> Chart:
    """Plot clean SAM against CPU time. A model that is fitted in one pass is a level."""
    series = []
    for name in dict.fromkeys(entry.contender.name for entry in entries):
        line = sorted((x.seconds, x.mean(CLEAN)) for x in entries if x.contender.name == name)
        points = [Point(x=x, y=y, tip=name) for x, y in line]
        series.append(
            Series(name=name, line=line, points=points) if line[0][0] else Series(name=name, level=line[0][1])
        )
    return Chart(x="Training (CPU seconds)", y="SAM (radians)", series=series, log="x")
