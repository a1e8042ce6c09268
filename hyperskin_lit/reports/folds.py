"""Join the folds of a cross-validation into one run over all their images."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hyperskin_lit.reports.collection import FOLD, Stored, by_job, identity, mean_seconds, without
from hyperskin_lit.reports.runs import MEASURES, Run
from hyperskin_lit.system.cache import digest


def with_folds_joined(runs: Sequence[Stored]) -> list[Stored]:
    """Join the runs that differ only in their fold, where each was scored on images of its own."""
    found = []
    for folds in by_job(runs, _job, _fold):
        images = [image for stored in folds for image in stored.run.images]
        found += [_joined(folds)] if folds[1:] and len(set(images)) == len(images) else folds
    return found


def _fold(stored: Stored) -> int | None:
    fold: int | None = stored.facts["settings"].get(FOLD)
    return fold


def _job(stored: Stored) -> tuple[str, ...]:
    """Return what the folds of one cross-validation share. A run with no fold stays alone."""
    return (stored.name,) if _fold(stored) is None else (identity(stored, FOLD), stored.run.split)


def _joined(folds: list[Stored]) -> Stored:
    folds = sorted(folds, key=lambda stored: stored.facts["settings"][FOLD])
    first = folds[0]
    settings = {key: value for key, value in first.facts["settings"].items() if key != FOLD}
    seconds = mean_seconds(folds)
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
            "seconds": None if seconds is None else {"fold": seconds},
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
