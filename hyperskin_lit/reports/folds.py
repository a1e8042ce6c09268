"""Join the folds of a cross-validation into one run over all their images."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from hyperskin_lit.reports.collection import FOLD, Stored, identity, without
from hyperskin_lit.reports.runs import MEASURES, Run, training_seconds
from hyperskin_lit.system.cache import digest


def with_folds_joined(runs: Sequence[Stored]) -> list[Stored]:
    """Join the runs that differ only in their fold, where each was scored on images of its own."""
    groups: dict[object, list[Stored]] = defaultdict(list)
    repeats: Counter[object] = Counter()
    for stored in runs:
        fold = stored.facts["settings"].get(FOLD)
        job = stored.name if fold is None else (identity(stored, FOLD), stored.run.split)
        repeats[job, fold] += 1
        groups[job, repeats[job, fold]].append(stored)
    found = []
    for folds in groups.values():
        images = [image for stored in folds for image in stored.run.images]
        found += [_joined(folds)] if folds[1:] and len(set(images)) == len(images) else folds
    return found


def _joined(folds: list[Stored]) -> Stored:
    folds = sorted(folds, key=lambda stored: stored.facts["settings"][FOLD])
    first = folds[0]
    settings = {key: value for key, value in first.facts["settings"].items() if key != FOLD}
    times = [seconds for stored in folds if (seconds := training_seconds(stored.facts)) is not None]
    note = (
        f"Cross-validated over {len(folds)} of {settings.get('data.folds')} folds: each image is scored by "
        "the model that held it out, and a time is that of one fold."
    )
    shared = [name for name in first.baselines if all(name in stored.baselines for stored in folds)]
    return Stored(
        name=" + ".join(filter(None, dict.fromkeys(without(FOLD, stored.name) for stored in folds))),
        run=_concatenated([stored.run for stored in folds], note),
        baselines={name: _concatenated([x.baselines[name] for x in folds], note) for name in shared},
        facts={
            "settings": settings,
            "seconds": {"fold": fmean(times)} if len(times) == len(folds) else None,
            "data": digest(*(stored.facts.get("data") for stored in folds)),
        },
        folders={name: folder for stored in folds for name, folder in stored.folders.items()},
    )


def _concatenated(runs: list[Run], note: str) -> Run:
    images = [image for run in runs for image in run.images]
    order = sorted(range(len(images)), key=images.__getitem__)
    by_band = runs[0].by_band
    if by_band is not None:
        errors = [run.by_band["rmse"] for run in runs if run.by_band for _ in run.images]
        by_band = by_band | {"rmse": np.mean(errors, 0).tolist()}
    return replace(
        runs[0],
        images=sorted(images),
        scores={key: np.concatenate([run.scores[key] for run in runs])[order] for key in MEASURES},
        notes=list(dict.fromkeys([note, *(text for run in runs for text in run.notes)])),
        scored=digest(*(run.scored for run in runs)),
        truth=digest(*(run.truth for run in runs)),
        by_band=by_band,
    )
