"""Models side by side, each over its seeds and against a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hyperskin_lit.errors import RunError
from hyperskin_lit.reports.differences import CONFIDENCE, FEWEST_PEOPLE, Difference, difference
from hyperskin_lit.reports.runs import Run
from hyperskin_lit.reports.sheets import Cell, Column, Sheet
from hyperskin_lit.reports.tables import HEADINGS, LABELS

MISSING, UNDEFINED = "missing", "n/a"
DIFFERENCE = Column("Difference", ("difference",), "{:+.5f}")
INTERVAL = Column(
    f"{CONFIDENCE:.0%} interval", ("interval_low", "interval_high"), "{:+.5f} to {:+.5f}", "interval"
)


@dataclass(frozen=True)
class Entry:
    """A model, with one run a seed. With no runs it is shown as missing."""

    label: str
    runs: Sequence[Run]

    def scores(self, measure: str) -> np.ndarray:
        """Return (seeds, images)."""
        return np.stack([run.scores[measure] for run in self.runs])

    def less(self, other: "Entry", measure: str, fewest_people: int = FEWEST_PEOPLE) -> Difference | None:
        """Return the paired difference, or None where a run or a score is lacking."""
        if not (self.runs and other.runs):
            return None
        people = [image.subject for image in self.runs[0].images]
        found = difference(self.scores(measure), other.scores(measure), people, fewest_people)
        return None if np.isnan(found.mean) else found


def difference_cells(found: Difference | None) -> list[Cell]:
    """Fill the columns `DIFFERENCE` and `INTERVAL`."""
    return [UNDEFINED] * 2 if found is None else [(found.mean,), found.interval or UNDEFINED]


def comparison(
    name: str,
    caption: str,
    entries: Sequence[Entry],
    baseline: Entry,
    sam: str,
    others: Sequence[str],
    fewest_people: int = FEWEST_PEOPLE,
) -> Sheet:
    """Lay out one row an entry. The caption gains the images that were scored.

    Args:
        sam: `sam` or `sam_official`, which is given with its spreads and its difference from `baseline`.
        others: the measures of which only the mean is given.
        fewest_people: with fewer there are no intervals.
    """
    runs = [run for entry in entries for run in entry.runs]
    if any((run.split, run.scenes) != (runs[0].split, runs[0].scenes) for run in runs):
        raise RunError(f"The runs of {name} were scored on different images. Score them on one split.")
    notes = [
        f"± is the standard deviation over images, and Seed SD that of the mean between seeds. Differences "
        f"in SAM are from {baseline.label}; below zero is better."
    ]
    if sam == "sam_official" and (flattered := [entry.label for entry in entries if _predicts_black(entry)]):
        others = ["sam", *others]
        notes.append(
            f"Black predictions flatter {', '.join(flattered)}: {LABELS[sam]} leaves them out, and "
            f"{LABELS['sam']} counts each as a right angle."
        )
    if runs:
        people = len({image.subject for image in runs[0].images})
        caption += f" Split: {runs[0].split}; images: {len(runs[0].images)}; people or scenes: {people}."
        if people < fewest_people:
            notes.append(f"No intervals: resampling needs {fewest_people} people, and there are {people}.")
        for note in dict.fromkeys(note for run in runs for note in run.notes):
            labels = [entry.label for entry in entries if any(note in run.notes for run in entry.runs)]
            notes.append(note if all(note in run.notes for run in runs) else f"{', '.join(labels)}: {note}")
    columns = [
        Column("Model", ("model",)),
        Column(LABELS[sam], (sam, f"{sam}_std"), "{:.4f} ± {:.4f}"),
        Column("Seed SD", ("seed_std",)),
        DIFFERENCE,
        INTERVAL,
        *(
            Column(HEADINGS[measure], (measure,), "{:.2f}" if measure == "psnr" else "{:.4f}")
            for measure in others
        ),
    ]
    missing = [MISSING] * len(columns[1:])
    rows = [
        [entry.label, *(_cells(entry, baseline, sam, others, fewest_people) if entry.runs else missing)]
        for entry in entries
    ]
    return Sheet(name, caption, columns, rows, notes)


def _cells(entry: Entry, baseline: Entry, sam: str, others: Sequence[str], fewest_people: int) -> list[Cell]:
    angles = entry.scores(sam)
    return [
        _numbers(angles.mean(), angles.std(1).mean()),
        _numbers(angles.mean(1).std(ddof=1)) if len(angles) > 1 else UNDEFINED,
        *(["", ""] if entry is baseline else difference_cells(entry.less(baseline, sam, fewest_people))),
        *(_numbers(entry.scores(measure).mean()) for measure in others),
    ]


def _numbers(*values: float) -> Cell:
    """One image without a value leaves the row without one: dropping it would flatter the mean."""
    return UNDEFINED if np.isnan(values).any() else tuple(map(float, values))


def _predicts_black(entry: Entry) -> bool:
    return any((run.scores["sam"] != run.scores["sam_official"]).any() for run in entry.runs)
