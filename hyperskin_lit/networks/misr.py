"""MISR, the last step: a correction of each skin pixel's spectrum."""

from fractions import Fraction

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.networks.signature import COLOURS
from hyperskin_lit.system.precision import outside_autocast


def before_tanh(values: Tensor) -> Tensor:
    """Invert tanh, staying finite at -1 and 1."""
    return values.clamp(-1 + 1e-5, 1 - 1e-5).atanh()


def skin_pixels(msi: Tensor, percentile: float) -> Tensor:
    """Mark where infrared is at or above its percentile in each image; without infrared, everywhere.

    Args:
        msi: (batch, channels, H, W).

    Returns:
        (batch, 1, H, W), boolean.
    """
    if msi.shape[1] <= COLOURS or percentile == 0:
        return torch.ones_like(msi[:, :1], dtype=torch.bool)
    infrared = msi[:, COLOURS : COLOURS + 1]
    # An interpolated percentile lies between two sorted values, so the upper one selects the same pixels.
    values, share = infrared.flatten(1), Fraction(percentile / 100).limit_denominator(10**6)
    rank = ((values.shape[1] - 1) * share.numerator + share.denominator - 1) // share.denominator
    # Selecting is faster than sorting, but ONNX lacks it.
    least = (
        values.sort().values[:, rank] if torch.compiler.is_compiling() else values.kthvalue(rank + 1).values
    )
    return infrared >= least[:, None, None, None]


class MisrNetwork(nn.Module):
    """tanh(W2 relu(W1 s + b1) + b2) for spectra s of shape (..., bands), in -1..1.

    W1 and b1 are the weights and bias of the layer `hidden`, and W2 and b2 those of `output`.

    Args:
        residual: work on atanh(s) and add it before the tanh, starting as the identity. The
            published network must first learn to copy its input, which a short run cannot afford.
    """

    def __init__(self, bands: int, width: int, residual: bool) -> None:
        super().__init__()
        self.hidden = nn.Linear(bands, width)
        self.output = nn.Linear(width, bands)
        self.residual = residual
        if residual:
            nn.init.zeros_(self.output.weight)
            nn.init.zeros_(self.output.bias)

    def forward(self, spectra: Tensor) -> Tensor:
        return outside_autocast(self._corrected, spectra)

    def _corrected(self, spectra: Tensor) -> Tensor:
        if not self.residual:
            return self._layers(spectra).tanh()
        spectra = before_tanh(spectra)
        return (spectra + self._layers(spectra)).tanh()

    def _layers(self, x: Tensor) -> Tensor:
        """Work in the type of `x`, whatever the weights have been cast to."""
        x = F.linear(x, self.hidden.weight.to(x), self.hidden.bias.to(x)).relu_()
        return F.linear(x, self.output.weight.to(x), self.output.bias.to(x))
