"""How one stage is trained."""

import math
from dataclasses import dataclass
from typing import Any

from hyperskin_lit.errors import ConfigError


@dataclass
class Schedule:
    """A stage's entry in a recipe.

    Attributes:
        epochs: passes over the training pixels, where there is no budget.
        share: the stage's part of a budget, against those of the model's other stages.
        capped: end at `epochs` even if the budget allows more.
        batch: samples in a step.
        stack: the most of them that go through the network at once; gradients add up over the stacks.
        crop: the side of a sample in pixels, or None for whole images.
        shuffle: take the images in a new order in each pass.
        optimizer: the `_target_` and arguments of a torch optimizer.
        learning_rate: at its highest.
        anneal: warm the learning rate up, let it fall along a cosine, and clip the gradient.
        loss: the weight of each of `losses.LOSSES`.
        calibrate: start from statistics of the data, and keep batch norm's fixed from then on.
        recompute: trade time for memory by checkpointing the inverse networks' activations.
        exposure: how far the light of augmented crops varies, as a factor either way.
        cameras: the share of augmented crops that are photographed anew by a random camera.
        noise: the most shot noise, at white, that they get.
        jitter: the deviation of the noise on the guided model's context.
        pixels: the most skin pixels that MISR keeps of an image, or None for all.
        decay: let the learning rate fall along a cosine, even without the rest of `anneal`.
    """

    epochs: float
    share: float
    batch: int
    stack: int
    crop: int | None
    shuffle: bool
    optimizer: dict[str, Any]
    learning_rate: float
    anneal: bool
    loss: dict[str, float]
    calibrate: bool = False
    recompute: bool = False
    exposure: float = 1
    cameras: float = 0
    noise: float = 0
    jitter: float = 0
    pixels: int | None = None
    decay: bool = False
    capped: bool = False

    def __post_init__(self) -> None:
        for name in ("batch", "stack", "crop", "learning_rate", "exposure", "pixels", "share"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise ConfigError(f"{name} must be above 0, not {value}.")
        for name in ("epochs", "noise", "jitter"):
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise ConfigError(f"{name} must be 0 or more, not {value}.")
        if not 0 <= self.cameras <= 1:
            raise ConfigError(f"cameras is a share from 0 to 1, not {self.cameras}.")

    def rate(self, step: int, steps: int) -> float:
        """Return the learning rate of one of `steps` steps."""
        if not (self.anneal or self.decay):
            return self.learning_rate
        warm = min(1, (step + 1) / (0.05 * steps)) if self.anneal else 1
        return self.learning_rate * warm * (1 + math.cos(math.pi * step / steps)) / 2
