"""A job of `train`: build, fit each stage, score, write."""

import time
from pathlib import Path

import torch

from hyperskin_lit.data.records import Split
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks import load_model, save_model
from hyperskin_lit.networks.linear import LinearModel
from hyperskin_lit.networks.storage import MODEL_FILE
from hyperskin_lit.reports.runs import BASELINE
from hyperskin_lit.runs.building import build_training
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.runs.config_dir import existing
from hyperskin_lit.runs.fitting import Fitting
from hyperskin_lit.runs.folder import Run, RunFolder
from hyperskin_lit.runs.job import Job
from hyperskin_lit.runs.notes import data_notes, departures
from hyperskin_lit.runs.recipes import Stages, fit_in_one_go, schedule_of
from hyperskin_lit.runs.results import report
from hyperskin_lit.runs.settings import TrainSettings, is_under
from hyperskin_lit.runs.tracking import Tracker, tracking
from hyperskin_lit.runs.trainers import lightning_arguments, precision_of
from hyperskin_lit.system import ranks
from hyperskin_lit.system.progress import note

OF_THE_RUN = ("out", "budget", "validation", "test", "checkpoint_seconds", "trainer", "logger", "callbacks")


def build_stages(*overrides: str, config_dir: str | Path | None = None) -> Stages:
    """Return the stages of a model, each with its data module, for a Trainer of your own.

        stages = build_stages("model=even_odd", "data=hyperskin", "data.root=PATH")
        for stage, data in stages:
            Trainer(max_steps=1000).fit(stage, datamodule=data)

    They train one model, `stages.model`, and must be fitted in order. A model with no stages comes fitted.

    Args:
        overrides: as `hyperskin train` takes them. Those of the run and its Trainer are refused.
        config_dir: your own configs and code.
    """
    job = job_of("train", overrides, existing(config_dir) if config_dir else None)
    if unused := [key for key in job.chosen if is_under(key, *OF_THE_RUN) or key.endswith(".keep")]:
        raise ConfigError(f"{unused[0]} has no effect on build_stages. Give your own Trainer its like.")
    with job.classes(), torch.random.fork_rng(devices=[]):
        stages = build_training(job)
    if not stages:
        fit_in_one_go(stages.model, stages.source, job.settings.seed)
    return stages


def run(job: Job[TrainSettings]) -> Run:
    """Do this process's part of a job."""
    folder = RunFolder.of(job)
    with (
        job.classes(),
        torch.random.fork_rng(devices=[]),
        folder.claimed(job) as job,
        tracking(job, folder.path) as tracker,
    ):
        settings = job.settings
        _check_used(job)
        stages = build_training(job)
        data, name = stages.source, settings.model.name
        notes = [*data_notes(data, stages.model.signature), *stages.model.remarks(), *departures(job, stages)]
        for text in notes:
            note(text)
        if precision_of(settings, data.device)[:2] != str(settings.trainer["precision"])[:2]:
            note("This processor has no bf16 arithmetic, so training runs in float32, which is faster here.")
        folder.begin(job, data.fingerprint())
        if not ranks.on_first((folder.path / MODEL_FILE).exists):
            _fit(job, stages, folder, tracker)
        folder.discard(folder.scratch)

        models = {name: load_model(folder.path)}
        if not isinstance(models[name], LinearModel):
            floor = models.setdefault(BASELINE, LinearModel(data.signature()))
            ranks.on_first(lambda: fit_in_one_go(floor, data, settings.seed))
            ranks.copy_first(floor)
        folder.record(tested=settings.test or folder.facts().get("tested", False))
        kept = (
            "best" if any(schedule_of(settings, stage.name).keep == "best" for stage, _ in stages) else "last"
        )
        facts = {"checkpoint": kept, "steps": folder.facts()["steps"]}
        splits: list[Split] = ["valid", "test"] if folder.facts()["tested"] else ["valid"]
        if results := report(models, data, splits, folder.path, notes, facts):
            tracker.results(results)
    return Run(folder.path)


def _check_used(job: Job[TrainSettings]) -> None:
    """Refuse what only another model, or a budget, has a use for. In a sweep, another job may be that one."""
    settings = job.settings
    unused = [f"trainer.{key}" for key in lightning_arguments(settings)]
    unused = [] if settings.model.stages else [*unused, *(f"callbacks.{key}" for key in settings.callbacks)]
    if unused and job.sweep is None:
        raise ConfigError(f"{unused[0]} has no effect on {settings.model.name}, which needs no Trainer.")
    shares = [key for key in job.chosen if key.startswith("recipe.") and key.endswith(".share")]
    if shares and settings.budget is None and job.sweep is None:
        raise ConfigError(f"{shares[0]} has no effect without a budget.")
    if settings.budget is not None and not settings.model.stages:
        note(f"{settings.model.name} is fitted in one go, so the budget does not apply to it.")


def _fit(job: Job[TrainSettings], stages: Stages, folder: RunFolder, tracker: Tracker) -> None:
    if stages:
        Fitting(job, stages, folder, tracker).run()
    else:
        started = time.monotonic()
        ranks.on_first(lambda: fit_in_one_go(stages.model, stages.source, job.settings.seed))
        folder.record(steps={}, seconds={"fit": time.monotonic() - started})
    ranks.on_first(lambda: save_model(stages.model, folder.path / MODEL_FILE))
