"""The charts of a ranking, whose rows come with the lowest SAM first. A row has one colour in all of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from hyperskin_lit.reports.charts import Chart, Point, Series
from hyperskin_lit.reports.collection import without
from hyperskin_lit.reports.contenders import Contender
from hyperskin_lit.reports.tables import LABELS, number
from hyperskin_lit.reports.verdicts import FEWEST_FOR_A_SPREAD


def time_chart(rows: Sequence[Contender]) -> Chart | None:
    """A line joins the budgets of one model, in the colour of its best row.

    The best row is also a level, as is each row with no time. A bar is the paired interval that decides a
    row's verdict, measured from the best row's level.
    """
    families: dict[str, dict[int, Point]] = defaultdict(dict)
    levels = [Series(name="Lowest SAM", level=rows[0].sam, pen=0)] if rows[0].seconds is not None else []
    for index, row in enumerate(rows):
        if row.seconds is None:
            levels.append(Series(name=f"{row.label}, no time", level=row.sam, pen=index))
            continue
        tip = f"{row.label}: {number(row.sam, 'sam')} after {row.seconds:.1f} s"
        point = families[row.family][index] = Point(x=row.seconds, y=row.sam, tip=tip, label=str(index + 1))
        if index and (found := row.less(rows[0], "sam", FEWEST_FOR_A_SPREAD)) and found.interval:
            point["interval"] = rows[0].sam + found.interval[0], rows[0].sam + found.interval[1]
    series = []
    for points in families.values():
        best = rows[min(points)]
        shared = without("seed", without("budget", best.label)) or best.runs[0].model
        name = best.label if len(points) == 1 else shared
        line = sorted((point["x"], point["y"]) for point in points.values())
        series.append(Series(name=name, points=list(points.values()), line=line, pen=min(points)))
    return Chart(x="Training (s)", y=LABELS["sam"], series=[*series, *levels], log="x") if series else None


def band_errors(rows: Sequence[Contender]) -> dict[str, dict[str, Any]]:
    """Return each row's `by_band`, as a mean over its seeds."""
    models = {}
    for row in rows:
        seeds = [run.by_band for run in row.runs if run.by_band]
        if len({len(by_band["rmse"]) for by_band in seeds}) == 1:
            models[row.label] = seeds[0] | {"rmse": np.mean([x["rmse"] for x in seeds], 0).tolist()}
    return models
