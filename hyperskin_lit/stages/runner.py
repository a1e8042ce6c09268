"""Run a model's stages in order, from wherever the last attempt stopped."""

import copy
import math
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lightning.pytorch import Trainer
from lightning.pytorch.loggers import Logger

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks import Reconstructor
from hyperskin_lit.progress import note, progress
from hyperskin_lit.stages.callbacks import AfterStep, Checkpoints, Stopwatch
from hyperskin_lit.stages.fitting import fit
from hyperskin_lit.stages.run_folder import RunFolder
from hyperskin_lit.stages.stage import Stage

TIMING_SHARE = 0.007
"""The part of a budget spent on timing each stage, up to `LONGEST_TIMING` seconds."""

LONGEST_TIMING = 10


@dataclass
class Runner:
    """Trains `model` through `stages`.

    Attributes:
        trainer: makes a `Trainer` from the user's settings and ours.
        logger: makes the logger of a stage, from its name.
    """

    model: Reconstructor
    stages: Sequence[Stage[Any]]
    folder: RunFolder
    trainer: Callable[..., Trainer]
    logger: Callable[[str], Logger]
    checkpoint_seconds: float

    def run(self, budget: float | None) -> None:
        """Train for `budget` seconds, or for the recipe's epochs."""
        if "steps" not in self.folder.facts():
            self.folder.record(steps=self._from_epochs() if budget is None else self._from_budget(budget))
        steps = self.folder.facts()["steps"]
        state = self.folder.checkpoint() or {"stage": 0, "step": 0, "optimizer": None}
        if "model" in state:
            self.model.load_state_dict(state["model"])
            note(f"Resuming {self.folder.path}.")
        for index, stage in list(enumerate(self.stages))[state["stage"] :]:
            stage.steps = steps[stage.name]
            if index == state["stage"]:
                stage.first_step, stage.optimizer_state = state["step"], state["optimizer"]
            if stage.first_step < stage.steps:
                self._train(index, stage)
            self._save(index + 1, 0, None)
            shutil.rmtree(self.folder.scratch / stage.name, ignore_errors=True)
        self.model.eval()

    def _from_epochs(self) -> dict[str, int]:
        return {
            stage.name: math.ceil(stage.schedule.epochs * stage.steps_in_epoch()) for stage in self.stages
        }

    def _from_budget(self, budget: float) -> dict[str, int]:
        """Time a few steps of each stage on a copy of the model, and share out the seconds."""
        steps, shares = {}, sum(stage.schedule.share for stage in self.stages)
        for stage in self.stages:
            rehearsal = type(stage)(copy.deepcopy(self.model), stage.data, stage.schedule, stage.seed)
            rehearsal.steps = 10**6
            stopwatch = Stopwatch(min(budget * TIMING_SHARE, LONGEST_TIMING))
            rehearsal.prepare(self.folder.scratch / "rehearsal", rehearsal=True)
            fit(rehearsal, self.trainer, [stopwatch])
            seconds = budget * stage.schedule.share / shares * stage.budget_used()
            steps[stage.name] = max(1, round(seconds / stopwatch.step_seconds()))
        shutil.rmtree(self.folder.scratch / "rehearsal", ignore_errors=True)
        note(f"Steps for {budget:g} s: {', '.join(f'{name} {count}' for name, count in steps.items())}.")
        return steps

    def _train(self, index: int, stage: Stage[Any]) -> None:
        def save(stage: Stage[Any]) -> None:
            self._save(index, stage.step, stage.trainer.optimizers[0].state_dict())

        self.model.to(stage.data.device)
        stage.prepare(self.folder.scratch / stage.name, rehearsal=False)
        started, steps = time.monotonic(), stage.steps - stage.first_step
        with progress(f"Training {stage.name}", steps) as advance:
            callbacks = [AfterStep(advance), Checkpoints(save, self.checkpoint_seconds)]
            fit(stage, self.trainer, callbacks, self.logger(stage.name))
        if stage.step < stage.steps:
            raise ConfigError(
                f"A setting under `trainer` ended {stage.name} after {stage.step} of {stage.steps} steps. "
                "Set the length with budget or the recipe's epochs."
            )
        note(f"Trained {stage.name}: {steps} steps in {time.monotonic() - started:.0f} s.")

    def _save(self, stage: int, step: int, optimizer: dict[str, Any] | None) -> None:
        state = {"stage": stage, "step": step, "optimizer": optimizer, "model": self.model.state_dict()}
        self.folder.save_checkpoint(state)
