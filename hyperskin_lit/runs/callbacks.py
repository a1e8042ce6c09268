"""What a run adds to a stage's Trainer: progress, a clock, checkpoints and a guard against NaN."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from hyperskin_lit.errors import RunError, Terminated
from hyperskin_lit.system import ranks
from hyperskin_lit.system.cache import digest
from hyperskin_lit.system.progress import progress
from hyperskin_lit.system.termination import handle_sigterm

TIMED_STEPS, TIMED_SECONDS = 22, 2
"""Two steps to warm up, then whole cycles of SOAP, in each of which one step is much slower."""

CHECKED_STEPS = 50
"""How often the weights are checked for NaN. Each check waits for the device."""


def diverged(stage: LightningModule) -> RunError:
    """Return the error of a stage whose weights are NaN or infinite."""
    return RunError(
        f"The {stage.name} stage's weights became NaN or infinite by step {stage.global_step}. The last good "
        f"checkpoint is kept. Try a new run with a lower recipe.{stage.name}.learning_rate."
    )


class Seeding(Callback):
    """Makes what a network draws, as dropout does, depend on the step and not on the attempt."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_batch_start(self, trainer: Trainer, stage: LightningModule, *_: Any) -> None:
        seed = int(
            digest(self.seed, stage.name, trainer.fit_loop.total_batch_idx, trainer.global_rank)[:15], 16
        )
        on_gpu = stage.device.type == "cuda"
        (
            torch.cuda.default_generators[stage.device.index] if on_gpu else torch.default_generator
        ).manual_seed(seed)


class Clock(Callback):
    """Shows progress, and counts the steps and seconds of training. Validation is not counted."""

    def __init__(self) -> None:
        self.steps, self.seconds = 0, 0.0
        self._bar = ExitStack()

    def on_train_start(self, trainer: Trainer, stage: LightningModule) -> None:
        left = trainer.max_steps - trainer.global_step
        self._advance = self._bar.enter_context(progress(f"Training {stage.name}", left))
        self._since, self._step = time.monotonic(), trainer.global_step

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        now = time.monotonic()
        self.seconds, self._since = self.seconds + now - self._since, now
        if trainer.global_step > self._step:
            self.steps, self._step = self.steps + 1, trainer.global_step
            self._advance()

    def on_validation_end(self, *_: Any) -> None:
        self._since = time.monotonic()

    def on_train_end(self, *_: Any) -> None:
        self._bar.close()

    def on_exception(self, *_: Any) -> None:
        self._bar.close()


class Resumable(Callback):
    """Saves sound weights every `seconds`. After SIGTERM it saves, and stops every process at one step.

    Args:
        save: writes the checkpoint. Every process calls it.
    """

    def __init__(self, save: Callable[[], None], seconds: float) -> None:
        self.save, self.seconds = save, seconds
        self.told_to_stop = False

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        self._step = trainer.global_step
        # Lightning's handler would exit with 0, and starts a broadcast that other processes do not expect.
        handle_sigterm(lambda: setattr(self, "told_to_stop", True))
        self._saved = time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, stage: LightningModule, *_: Any) -> None:
        batches, every = trainer.fit_loop.total_batch_idx + 1, trainer.val_check_batch or 0
        # Lightning resumes neither half-accumulated gradients nor a validation that was about to start.
        stepped, self._step = trainer.global_step > self._step, trainer.global_step
        if not stepped or (every > 1 and batches % every == 0):
            return
        stop, due = ranks.any_of(self.told_to_stop, time.monotonic() - self._saved >= self.seconds)
        if stop or due or trainer.global_step % CHECKED_STEPS == 0:
            _check_weights(stage)
        if stop or due:
            self.save()
            self._saved = time.monotonic()
        if stop:
            trainer._logger_connector.update_train_step_metrics()  # Lightning would, after this hook.
            raise Terminated(f"Stopped by SIGTERM in {stage.name}. The same command resumes.")

    def on_validation_start(self, _: Trainer, stage: LightningModule) -> None:
        _check_weights(stage)

    def on_train_end(self, _: Trainer, stage: LightningModule) -> None:
        _check_weights(stage)


class Stopwatch(Callback):
    """Stops a stage once it can tell how long a warm step takes, or after about `seconds` of `clock`."""

    def __init__(self, seconds: float, clock: Callable[[], float] = time.perf_counter) -> None:
        self.seconds, self.clock = seconds, clock
        self.times: list[float] = []

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.times.append(self.clock())
        steps, elapsed = len(self.times), self.times[-1] - self.times[0]
        settled = steps >= TIMED_STEPS and elapsed >= max(TIMED_SECONDS, self.seconds * 2 / 3)
        [trainer.should_stop] = ranks.any_of(settled or (steps >= 2 and elapsed >= self.seconds))

    def step_seconds(self) -> float:
        """Return the mean, which counts the optimiser's occasional slow steps, once the stage is warm."""
        steps = len(self.times)
        times = self.times[steps // 4 if steps > TIMED_STEPS else int(steps > 2) :]
        return (times[-1] - times[0]) / (len(times) - 1)


def _check_weights(stage: LightningModule) -> None:
    if not torch.stack([weights.detach().sum() for weights in stage.parameters()]).isfinite().all():
        raise diverged(stage)
