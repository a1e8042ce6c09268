"""The mistakes that a new model's two files tend to have, reported before training."""

import torch
from omegaconf import DictConfig

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks import Reconstructor

TRIAL_SIDE = 32


def check_config(config: DictConfig) -> None:
    """Refuse a model's config that lacks a part, or whose stages would all be skipped for want of one."""
    start = "Start its file with `# @package _global_`, and list /shared/direct under `defaults`."
    if missing := [key for key in ("name", "network", "stages") if key not in config.model]:
        raise ConfigError(f"The model's config gives no model.{missing[0]}. {start}")
    if config.model.stages and not any(name in config.recipe for name in config.model.stages):
        raise ConfigError(f"The recipe has no schedule for {', '.join(config.model.stages)}. {start}")


@torch.no_grad()
def check_output(model: Reconstructor) -> None:
    """Refuse a model that does not map a grey image to its output bands, as the direct stage needs."""
    name, signature = type(model).__name__, model.signature
    if type(model).reconstruct is Reconstructor.reconstruct:
        raise ConfigError(f"{name} has no `reconstruct`. Write that method, in place of `forward`.")
    side, training = max(TRIAL_SIDE, model.stride), model.training
    model.eval()
    shape = tuple(
        model.reconstruct(*model.survey(torch.full((1, signature.channels, side, side), 0.5))).shape
    )
    model.train(training)
    bands = len(signature.output_bands)
    if shape[:2] != (1, bands) or len(shape) != 4 or min(shape[2:]) < side:
        raise ConfigError(
            f"{name}.reconstruct gives {shape}, not {(1, bands, side, side)}. Keep the height and width, "
            "and give len(signature.output_bands) bands."
        )
