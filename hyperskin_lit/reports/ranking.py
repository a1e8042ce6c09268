"""Runs on one data set, ranked by SAM: a table, verdicts in words, and charts."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from hyperskin_lit.reports.charts import Chart, band_chart, exact_note
from hyperskin_lit.reports.collection import FOLD, Stored
from hyperskin_lit.reports.comparison import UNDEFINED, comparison
from hyperskin_lit.reports.contenders import Contender, contenders
from hyperskin_lit.reports.differences import CONFIDENCE, FEWEST_PEOPLE, difference
from hyperskin_lit.reports.ranking_charts import band_errors, time_chart
from hyperskin_lit.reports.runs import MEASURES
from hyperskin_lit.reports.sheets import Cell, Column, Sheet
from hyperskin_lit.reports.verdicts import FEWEST_FOR_A_SPREAD, Side, Verdict, judge

RANK = Column("Rank", ("rank",), "{:d}")
SAM_INTERVAL = Column(
    f"{CONFIDENCE:.0%} interval of SAM", ("sam_low", "sam_high"), "{:.4f} to {:.4f}", "sam_interval"
)
VERDICT = Column("Verdict", ("verdict",))
RUNS = Column("Runs", ("runs",), "{:d}")
SECONDS = Column("Training (s)", ("training_seconds",), "{:.1f}")

USUAL, ARAD = ("rmse", "ssim"), ("mrae", "mrae_arad")
"""The measures that a table has beside SAM, and those that it gains on ARAD_1K."""


class Ranking(NamedTuple):
    """A table with its verdicts and charts.

    Attributes:
        sheet: the usual columns. Its notes are the first verdict, and then `notes`.
        printed: those that were chosen for LaTeX.
        verdicts: on the best row against each of the others.
        charts: `time` and `bands`, as far as the runs have what they need.
        exact_note: explains the bands that have next to no error.
    """

    rows: list[Contender]
    sheet: Sheet
    printed: Sheet
    verdicts: list[Verdict]
    notes: Sequence[str]
    charts: dict[str, Chart]
    exact_note: str


def ranking(name: str, runs: Sequence[Stored], notes: Sequence[str], printed: Sequence[str]) -> Ranking:
    """Rank one of the groups of `by_data`.

    Args:
        name: the stem of the table's files.
        printed: the names of the LaTeX's columns.
    """
    rows = contenders(runs)
    people = [image.subject for image in rows[0].runs[0].images]
    best, *others = (Side(row.label, row.scores("sam")) for row in rows)
    verdicts = [judge(best, other, people) for other in others]
    outcomes = ["lowest SAM", *("worse" if x.outcome == "better" else x.outcome for x in verdicts)]

    caption = f"Ranked by SAM. Data: {', '.join(sorted(set(map(_data_name, runs))))}."
    measures = [measure for measure in MEASURES if measure != "sam"]
    sheet = comparison(name, caption, rows, rows[0], "sam", measures, FEWEST_FOR_A_SPREAD)
    cells: list[list[Cell]] = [
        [(rank,), label, sam, outcome, *rest, _interval(row, people), (len(row.runs),), _seconds(row)]
        for rank, (row, outcome, (label, sam, *rest)) in enumerate(
            zip(rows, outcomes, sheet.rows, strict=True), 1
        )
    ]
    columns = [RANK, *sheet.columns[:2], VERDICT, *sheet.columns[2:], SAM_INTERVAL, RUNS, SECONDS]
    sheet = sheet._replace(columns=columns, rows=cells, notes=[*notes, *sheet.notes, *_caveats(runs)])
    shown = USUAL + ARAD * any(np.isfinite(row.scores("mrae_arad")).any() for row in rows)
    usual = sheet.only(
        [column.name for column in columns if column.name in shown or column.name not in measures]
    )
    usual = usual._replace(notes=[*(f"{x.claim} {x.evidence}" for x in verdicts[:1]), *usual.notes])

    bands = band_errors(rows)
    charts = {"time": time_chart(rows), "bands": band_chart(bands, "rmse") if bands else None}
    drawn = {key: chart for key, chart in charts.items() if chart}
    return Ranking(rows, usual, sheet.only(printed), verdicts, sheet.notes, drawn, exact_note(bands))


def _data_name(stored: Stored) -> str:
    """Prefer the folder's name to the config's: other data comes in Hyper-Skin's layout too."""
    settings = stored.facts["settings"]
    root = settings.get("data.root") or settings.get("data.msi") or settings.get("data.rgb")
    return stored.run.data or PurePath(str(root or settings.get("data.name", "unknown"))).name


def _interval(row: Contender, people: Sequence[str]) -> Cell:
    angles = row.scores("sam")
    interval = difference(angles, np.zeros_like(angles[:1]), people, FEWEST_FOR_A_SPREAD).interval
    return (max(0.0, interval[0]), interval[1]) if interval else UNDEFINED


def _seconds(row: Contender) -> Cell:
    return UNDEFINED if row.seconds is None else (row.seconds,)


def _caveats(runs: Sequence[Stored]) -> list[str]:
    people, notes = len({image.subject for image in runs[0].run.images}), []
    if people >= FEWEST_FOR_A_SPREAD:
        notes.append(
            "Intervals are over people, and over seeds where a row has several runs. The interval of a "
            "difference pairs the images, and it alone decides the verdict."
        )
    if FEWEST_FOR_A_SPREAD <= people < FEWEST_PEOPLE:
        notes.append(f"With only {people} people, the intervals are rough.")
    if len({stored.run.scored for stored in runs}) > 1:
        notes.append("The runs have the same true cubes and masks, but their inputs differ.")
    if len({fold for stored in runs if (fold := stored.facts["settings"].get(FOLD)) is not None}) > 1:
        notes.append(
            "Folds that were all scored on these images count as seeds do. To cross-validate over the "
            "training people, train with test=false."
        )
    return notes
