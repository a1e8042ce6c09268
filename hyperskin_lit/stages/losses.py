"""Losses between (..., channels) tensors in the model's -1..1."""

from collections.abc import Callable, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor


def angle_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """Return the mean chord between unit spectra, which is SAM for small angles and cheaper."""
    u, v = (x * (x.square().sum(-1, keepdim=True) + 1e-8).rsqrt() for x in (predicted + 1, target + 1))
    return ((u - v).square().sum(-1) + 1e-8).sqrt().mean()


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mse": F.mse_loss,
    "l1": F.l1_loss,
    "sam": angle_loss,
}


def weighted_loss(weights: Mapping[str, float], predicted: Tensor, target: Tensor) -> Tensor:
    """Add up the named losses between (batch, channels, ...) tensors."""
    # In this order the gradients come back in `channels_last`, like the activations.
    predicted, target = predicted.movedim(1, -1), target.movedim(1, -1)
    return torch.stack([weight * LOSSES[name](predicted, target) for name, weight in weights.items()]).sum()
