"""The angle between two spectra."""

import torch
from torch import Tensor
from torch.linalg import vector_norm


def spectral_angle(predicted: Tensor, truth: Tensor, dim: int) -> Tensor:
    """Return the angle, in radians, between the spectra that lie along `dim`.

    For unit vectors u and v it is 2 atan2(|u - v|, |u + v|), Kahan's form. Unlike acos(u . v), that is
    exactly 0 for equal spectra, resolves tiny angles and has a finite gradient. A black spectrum is at
    a right angle to any other, and at 0 to a black one.
    """
    u, v = _direction(predicted, dim), _direction(truth, dim)
    return 2 * torch.atan2(vector_norm(u - v, dim=dim), vector_norm(u + v, dim=dim))


def _direction(spectra: Tensor, dim: int) -> Tensor:
    """Scale to unit length, dividing by the peak first so that dim values survive being squared."""
    spectra = spectra.to(torch.promote_types(spectra.dtype, torch.float32))
    peak = spectra.detach().abs().amax(dim, keepdim=True)
    spectra = spectra / peak.masked_fill(peak == 0, 1)
    return spectra / vector_norm(spectra, dim=dim, keepdim=True).masked_fill(peak == 0, 1)
