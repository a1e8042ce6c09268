"""Coefficient denoising, between matching and the inverse."""

from torch import Tensor


def zero_small_details(coefficients: Tensor, threshold: float) -> Tensor:
    """Zero first- and second-order coefficients of magnitude at most `threshold`.

    Args:
        coefficients: (batch, band, path, height, width); path 0 is the local mean and is kept.
    """
    kept = coefficients.abs() > threshold
    kept[:, :, 0] = True
    return coefficients * kept
