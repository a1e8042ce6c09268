"""The rows of a ranking: runs that differ only in their seed are one row.

Folds come here apart only where they were scored on the same images. They then count as seeds do.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hyperskin_lit.reports.collection import FOLD, REPEATS, Stored, by_job, identity, mean_seconds, without
from hyperskin_lit.reports.comparison import Entry
from hyperskin_lit.system.cache import digest


@dataclass(frozen=True)
class Contender(Entry):
    """An entry, with what it cost.

    Attributes:
        seconds: of training, as a mean over the seeds; None unless each has recorded them.
        family: is the same for contenders that differ only in their budget.
        folders: of its runs, by fold and seed.
    """

    seconds: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    family: str = ""
    folders: dict[str, Path] = field(default_factory=dict)

    @property
    def sam(self) -> float:
        """The mean over images and seeds."""
        return float(self.scores("sam").mean())


def contenders(runs: Sequence[Stored]) -> list[Contender]:
    """Return the models of runs on one data set, and the baselines beside them, the lowest SAM first."""
    groups = by_job(runs, _identity, _repeat)
    names = [" + ".join(stored.name for stored in seeds) for seeds in groups]
    found = _told_apart(list(map(_contender, groups)), names)
    return sorted([*found, *_baselines(runs, found)], key=lambda contender: contender.sam)


def _identity(stored: Stored, *ignored: str) -> str:
    """The training files count too, unless a fold explains why they differ."""
    files = stored.facts.get("data") if stored.facts["settings"].get(FOLD) is None else "a fold"
    return digest(identity(stored, *REPEATS, *ignored), files)


def _repeat(stored: Stored) -> str:
    return repr([stored.facts["settings"].get(key) for key in REPEATS])


def _contender(seeds: list[Stored]) -> Contender:
    seeds = sorted(seeds, key=_repeat)
    first = seeds[0]
    names = dict.fromkeys(without("seed", without(FOLD, x.name)) if seeds[1:] else x.name for x in seeds)
    label, model = " + ".join(filter(None, names)), first.run.model
    return Contender(
        label=label if model in label else f"{model} ({label})" if label else model,
        runs=[stored.run for stored in seeds],
        seconds=mean_seconds(seeds),
        settings={key: value for key, value in first.facts["settings"].items() if key not in REPEATS},
        family=_identity(first, "budget"),
        folders={name: folder for stored in seeds for name, folder in stored.folders.items()},
    )


def _baselines(runs: Sequence[Stored], others: Sequence[Contender]) -> list[Contender]:
    """Return each baseline once, unless it is one of `others`. It takes the notes that all runs share."""
    found: list[Contender] = []
    longer = []
    for stored in runs:
        for name, baseline in stored.baselines.items():
            run = replace(baseline, notes=_shared_notes(runs))
            namesakes = (other.runs[0] for other in (*others, *found) if other.runs[0].model == name)
            if not any(np.allclose(run.scores["sam"], twin.scores["sam"], atol=1e-6) for twin in namesakes):
                found.append(Contender(f"{name} (baseline)", [run]))
                longer.append(f"{name} (baseline of {stored.name})")
    return _told_apart(found, longer)


def _shared_notes(runs: Sequence[Stored]) -> list[str]:
    return [note for note in runs[0].run.notes if all(note in stored.run.notes for stored in runs)]


def _told_apart(found: Sequence[Contender], longer: Sequence[str]) -> list[Contender]:
    counts = Counter(contender.label for contender in found)
    return [x if counts[x.label] == 1 else replace(x, label=y) for x, y in zip(found, longer, strict=True)]
