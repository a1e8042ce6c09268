"""Losses between (..., channels) tensors."""

from collections.abc import Callable, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor


def angle_loss(predicted: Tensor, target: Tensor, black: float) -> Tensor:
    """Return the mean chord between unit spectra, which is SAM for small angles and cheaper."""
    spectra = predicted - black, target - black
    u, v = (x * (x.square().sum(-1, keepdim=True) + 1e-8).rsqrt() for x in spectra)
    return ((u - v).square().sum(-1) + 1e-8).sqrt().mean()


LOSSES: dict[str, Callable[[Tensor, Tensor, float], Tensor]] = {
    "mse": lambda predicted, target, _: F.mse_loss(predicted, target),
    "l1": lambda predicted, target, _: F.l1_loss(predicted, target),
    "sam": angle_loss,
}


def weighted_loss(
    weights: Mapping[str, float], predicted: Tensor, target: Tensor, black: float = -1
) -> Tensor:
    """Add up the named losses between (batch, channels, ...) tensors.

    Args:
        black: the value that stands for no light: -1 in the scattering model's units, and 0 in 0..1.
    """
    # In this order the gradients come back in `channels_last`, like the activations.
    predicted, target = predicted.movedim(1, -1), target.movedim(1, -1)
    terms = [weight * LOSSES[name](predicted, target, black) for name, weight in weights.items()]
    return torch.stack(terms).sum()
