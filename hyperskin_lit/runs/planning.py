"""How many steps each stage takes. They are worked out once, and then drive schedules, resuming and reuse."""

import copy
import math
from functools import partial
from typing import Any

from hyperskin_lit.data.sample_data import SampleData
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.runs.callbacks import Stopwatch
from hyperskin_lit.runs.job import Job
from hyperskin_lit.runs.recipes import Stages, schedule_of
from hyperskin_lit.runs.settings import TrainSettings
from hyperskin_lit.runs.sharing import SharedWork
from hyperskin_lit.runs.trainers import PLACED, make_trainer, quietly
from hyperskin_lit.stages.stage import Stage
from hyperskin_lit.system import ranks
from hyperskin_lit.system.arguments import Positive, checked
from hyperskin_lit.system.progress import note

TIMING_SHARE, LONGEST_TIMING = 0.12, 15
"""Timing a stage takes at most this part of its seconds, and at most so many."""


def planned_steps(job: Job[TrainSettings], stages: Stages, shared: SharedWork | None) -> dict[str, int]:
    """Return each stage's steps: the fewest that the budget and the lengths that the command sets allow."""
    settings, steps = job.settings, {}
    lengths = {
        key: settings.trainer[key]
        for key in ("max_epochs", "max_steps")
        if settings.trainer.get(key) not in (None, -1)
    }
    lengths = checked(lengths, dict.fromkeys(lengths, Positive), "trainer.")
    for stage, data in stages:
        schedule, key = schedule_of(settings, stage.name), f"recipe.{stage.name}.epochs"
        if "max_epochs" in lengths and key in job.chosen:
            raise ConfigError(f"trainer.max_epochs and {key} both set the length. Give one.")
        epoch = data.steps_in_epoch() / settings.trainer.get("accumulate_grad_batches", 1)
        in_recipe = math.ceil(schedule.epochs * epoch)
        limits = [math.ceil(n * (epoch if name == "max_epochs" else 1)) for name, n in lengths.items()]
        if settings.budget is None:
            limits += [in_recipe] * (key in job.chosen or not limits)
        else:
            is_capped = (schedule.capped and not limits) or (key in job.chosen and not schedule.share_epochs)
            limits += [in_recipe] * is_capped
            in_budget = _in_budget(settings, stage, data, shared)
            if limits and min(limits) < in_budget:
                note(f"{stage.name} ends after {min(limits)} steps, before the budget does. See {key}.")
            limits.append(in_budget)
        steps[stage.name] = min(limits)
    if settings.budget is not None and steps:
        note(f"Steps for the budget: {', '.join(f'{name} {count}' for name, count in steps.items())}.")
    return steps


def _in_budget(
    settings: TrainSettings, stage: Stage[Any], data: SampleData, shared: SharedWork | None
) -> int:
    """A stage with `share_epochs` has its share set aside, so that its epochs change no other stage."""
    schedules = {name: schedule_of(settings, name) for name in settings.model.stages}
    schedule = schedules[stage.name]
    if not schedule.share:
        raise ConfigError(f"recipe.{stage.name}.share is 0. To leave the stage out, set its epochs to 0.")
    shares = sum(other.share for other in schedules.values() if other.epochs or other.share_epochs)
    seconds = (settings.budget or 0) * schedule.share / shares
    limit = min(seconds * TIMING_SHARE, LONGEST_TIMING)
    measure = partial(_rehearse, settings, stage, data, limit)
    batch_seconds = shared.step_seconds(stage, limit, measure) if shared else measure()
    used = schedule.epochs / schedule.share_epochs if schedule.share_epochs else 1
    return max(1, round(seconds * used / batch_seconds / settings.trainer.get("accumulate_grad_batches", 1)))


def _rehearse(settings: TrainSettings, stage: Stage[Any], data: SampleData, seconds: float) -> float:
    """Time a few batches of a stage, on a copy of the model."""
    stage, data = copy.deepcopy((stage, data), {id(data.source): data.source})
    data.rehearsal, stopwatch = True, Stopwatch(seconds)
    plain = settings.model_copy(
        update={"trainer": {k: v for k, v in settings.trainer.items() if k in PLACED}}
    )
    with quietly():
        trainer = make_trainer(plain, data.source.device, [stopwatch], 10**6, limit_val_batches=0)
        trainer.fit(stage, datamodule=data)
    return ranks.on_first(stopwatch.step_seconds)
