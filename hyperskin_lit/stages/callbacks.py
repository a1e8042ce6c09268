"""Progress, checkpoints and timing of a stage."""

import time
from collections.abc import Callable
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from hyperskin_lit.stages.stage import Stage


class AfterStep(Callback):
    """Calls a function after each training step."""

    def __init__(self, function: Callable[[], None]) -> None:
        self.function = function

    def on_train_batch_end(self, *_: Any) -> None:
        self.function()


class Checkpoints(Callback):
    """Saves the stage every `seconds`, and when the job is told to stop."""

    def __init__(self, save: Callable[[Stage[Any]], None], seconds: float) -> None:
        self.save, self.seconds = save, seconds
        self.saved = time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, stage: LightningModule, *_: Any) -> None:
        if trainer.received_sigterm or time.monotonic() - self.saved >= self.seconds:
            assert isinstance(stage, Stage)
            self.save(stage)
            self.saved = time.monotonic()


class Stopwatch(Callback):
    """Stops a stage after about `seconds`, and tells how long a step takes once warm."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.times: list[float] = []

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.times.append(time.perf_counter())
        trainer.should_stop = len(self.times) >= 2 and self.times[-1] - self.times[0] >= self.seconds

    def step_seconds(self) -> float:
        """Return the mean, which counts the optimiser's occasional slow steps, without the first two."""
        times = self.times[1:] if len(self.times) > 2 else self.times
        return (times[-1] - times[0]) / (len(times) - 1)
