"""Train a model for the steps that some CPU seconds buy, and score the scenes that it did not see.

A step is timed once, in CPU seconds on one thread, which a busy machine hardly changes. The steps can then
be taken on any device. Each timing and each score is kept in a file, so a stopped comparison resumes.
"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from experiments.robustness import angles_by_image
from hyperskin_lit import __version__, build_stages, train
from hyperskin_lit.runs.callbacks import Stopwatch
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.runs.recipes import schedule_of
from hyperskin_lit.runs.trainers import make_trainer, quietly
from hyperskin_lit.system.cache import digest
from hyperskin_lit.system.files import write_text
from hyperskin_lit.system.tuning import tune_process

TIMING_SECONDS = 6
NO_COST = ("learning_rate", "noise", "jpeg", "data.fold")
"""Settings that leave the time of a step as it is, or nearly."""


def use_one_thread() -> None:
    tune_process()
    torch.set_num_threads(1)


@dataclass(frozen=True)
class Trial:
    """One model on one fold.

    Attributes:
        out: the folder of this data set's timings, runs and scores.
        root: the data set, in Hyper-Skin's layout. It has no test split, so the fold is one.
        overrides: the model and its recipe.
        seconds: of training. None trains for the recipe's epochs.
    """

    out: Path
    root: Path
    overrides: tuple[str, ...]
    seconds: float | None
    fold: int
    folds: int

    @property
    def timing(self) -> Path:
        """The file of `costs`, which recipes share if their steps take equally long."""
        costly = [item for item in self._settings if not item[0].endswith(NO_COST)]
        return self.out / "steps" / f"{digest(__version__, costly)[:12]}.json"

    def costs(self) -> dict[str, float]:
        """Return the CPU seconds of a step of each stage."""
        return _kept(self.timing, self._time)

    def result(self) -> dict[str, Any]:
        """Return the `steps` of each stage, their CPU `seconds`, and the `angles` by input and image."""
        return _kept(self.out / "scores" / f"{self._name}.json", self._train)

    @property
    def _name(self) -> str:
        return digest(__version__, self._settings, self.seconds)[:12]

    @property
    def _settings(self) -> list[tuple[str, Any]]:
        return sorted(job_of("train", self._job).settings.deciding().items())

    @property
    def _job(self) -> list[str]:
        data = "data=hyperskin", f"data.root={json.dumps(str(self.root))}", "data.workers=0"
        return [*self.overrides, *data, f"data.fold={self.fold}", f"data.folds={self.folds}"]

    def _time(self) -> dict[str, float]:
        costs, job = {}, job_of("train", self._job)
        for stage, data in build_stages(*self._job):
            data.rehearsal, stopwatch = True, Stopwatch(TIMING_SECONDS, time.process_time)
            with job.classes(), quietly():
                trainer = make_trainer(
                    job.settings, torch.device("cpu"), [stopwatch], 10**6, limit_val_batches=0
                )
                trainer.fit(stage, datamodule=data)
            costs[stage.name] = stopwatch.step_seconds()
        return costs

    def _train(self) -> dict[str, Any]:
        costs, lengths = self.costs(), []
        if self.seconds is not None:
            settings = job_of("train", self._job).settings
            shares = {name: schedule_of(settings, name).share for name in costs}
            for stage, data in build_stages(*self._job):
                steps = self.seconds * shares[stage.name] / sum(shares.values()) / costs[stage.name]
                lengths.append(f"recipe.{stage.name}.epochs={steps / data.steps_in_epoch()}")
        folder = json.dumps(str(self.out / "runs" / self._name))
        run = train(*self._job, *lengths, "validation=0", "test=false", f"out={folder}")
        taken = run.metrics["steps"]
        return {
            "steps": taken,
            "seconds": sum(costs[name] * count for name, count in taken.items()),
            "angles": angles_by_image(run.path, [], "test"),
        }


def _kept(path: Path, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, json.dumps(make()))
    return dict(json.loads(path.read_bytes()))
