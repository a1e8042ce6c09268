"""Gather the runs in some folders, and sort them by what they were scored on."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from hyperskin_lit.errors import RunError
from hyperskin_lit.reports.runs import FACTS_FILE, METRICS_FILE, Run, read_facts, read_run, training_seconds
from hyperskin_lit.system.cache import digest

FOLD = "data.fold"
REPEATS = {FOLD: "fold", "seed": "seed"}
"""The settings in which repeats of one job differ, and what a page calls them."""


class Stored(NamedTuple):
    """A finished run.

    Attributes:
        name: as much of its folder's path as tells it from the others.
        baselines: the models that were scored beside its own.
        folders: where it is stored, by fold and seed. Joined folds have one each.
    """

    name: str
    run: Run
    baselines: dict[str, Run]
    facts: dict[str, Any]
    folders: Mapping[str, Path] = {}


def is_run(folder: Path) -> bool:
    """Say whether a run has at least begun in a folder."""
    return (folder / METRICS_FILE).exists() or (folder / FACTS_FILE).exists()


def collect(paths: Sequence[Path]) -> tuple[list[Stored], list[str]]:
    """Read runs, and the jobs of sweeps, once each. Also return the names of the jobs that are unfinished."""
    folders = {folder.resolve(): folder for path in paths for folder in _folders(path)}
    parent = os.path.commonpath([folder.parent for folder in folders])
    finished, unfinished = [], []
    for resolved, folder in folders.items():
        name = resolved.relative_to(parent).as_posix().encode(errors="replace").decode()
        if _is_finished(folder):
            run, facts = read_run(folder), read_facts(folder)
            baselines = {model: read_run(folder, model) for model in run.baselines}
            finished.append(Stored(name, run, baselines, facts, {_repeat_name(facts): folder}))
        else:
            unfinished.append(name)
    return _with_truths(finished), unfinished


def by_data(runs: Iterable[Stored]) -> list[list[Stored]]:
    """Group the runs that were scored against the same truth, the largest group first."""
    groups = defaultdict(list)
    for stored in runs:
        groups[stored.run.truth, stored.run.split, stored.run.scenes].append(stored)
    return sorted(groups.values(), key=len, reverse=True)


def by_job(
    runs: Iterable[Stored], job_of: Callable[[Stored], Hashable], repeat_of: Callable[[Stored], Hashable]
) -> list[list[Stored]]:
    """Group the runs of each job, so that no group has a repeat, such as a seed or a fold, twice.

    The same repeat again is no further evidence, so it goes into another group.
    """
    groups, seen = defaultdict(list), Counter[Hashable]()
    for stored in runs:
        job, repeat = job_of(stored), repeat_of(stored)
        seen[job, repeat] += 1
        groups[job, seen[job, repeat]].append(stored)
    return list(groups.values())


def mean_seconds(runs: Sequence[Stored]) -> float | None:
    """Return the mean time of training, or None unless every run has recorded its own."""
    times = [seconds for stored in runs if (seconds := training_seconds(stored.facts)) is not None]
    return fmean(times) if len(times) == len(runs) else None


def identity(stored: Stored, *ignored: str) -> str:
    """Return a digest of a run's model and its settings, less some."""
    settings = sorted(item for item in stored.facts["settings"].items() if item[0] not in ignored)
    return digest(stored.run.model, settings)


def without(setting: str, label: str) -> str:
    """Take one override out of a name such as `model=linear,seed=0`."""
    override = rf"{re.escape(setting)}=[\w.]+"
    return re.sub(rf",{override}|(?<![\w.]){override},?", "", label).replace(" ()", "").rstrip("/")


def _repeat_name(facts: Mapping[str, Any]) -> str:
    values = {noun: facts["settings"].get(key) for key, noun in REPEATS.items()}
    return ", ".join(f"{noun} {value}" for noun, value in values.items() if value is not None) or "report"


def _with_truths(runs: list[Stored]) -> list[Stored]:
    """A run that records no truth takes that of a run on the same files. Failing that, its own stands in."""
    known = {x.run.scored: x.run.truth for x in runs if x.run.truth}
    truths = (x.run.truth or known.get(x.run.scored) or x.run.scored or x.name for x in runs)
    return [x._replace(run=replace(x.run, truth=truth)) for x, truth in zip(runs, truths, strict=True)]


def _folders(path: Path) -> list[Path]:
    if not path.is_dir():
        cause = "is not a folder" if path.exists() else "does not exist"
        raise RunError(f"{path} {cause}. Give the folder of a run or of a sweep.")
    folders = [path] if is_run(path) else sorted(filter(is_run, path.iterdir()))
    if not folders:
        raise RunError(f"{path} holds no {METRICS_FILE}, nor does a folder in it. Give a run or a sweep.")
    if not any(map(_is_finished, folders)):
        raise RunError(f"{path} is unfinished: it holds no {METRICS_FILE}. Its command resumes it.")
    return folders


def _is_finished(folder: Path) -> bool:
    return (folder / METRICS_FILE).exists()
