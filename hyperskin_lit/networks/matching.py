"""The matching network: from an MSI's scattering coefficients to a cube's."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.networks.components import Components
from hyperskin_lit.networks.misr import before_tanh
from hyperskin_lit.system.precision import outside_autocast

UNIT_STEP = 64


class MatchingNetwork(nn.Module):
    """tanh(W2 relu(W1 s + b1) + b2), for the coefficients s at each position of (batch, inputs, h, w).

    W1 and b1 are the weights and bias of the layer `hidden`, and W2 and b2 those of `output`.

    Args:
        components: work on this many principal components of the inputs and of the outputs.
    """

    def __init__(self, inputs: int, width: int, outputs: int, components: int | None) -> None:
        super().__init__()
        self.inputs = Components(inputs, components and inputs)
        self.outputs = Components(outputs, components)
        self.hidden = nn.Conv2d(inputs, width, 1)
        self.output = nn.Conv2d(width, self.outputs.width, 1)

    def forward(self, coefficients: Tensor) -> Tensor:
        x = outside_autocast(self.inputs.encode, coefficients.contiguous(memory_format=torch.channels_last))
        sparse = self.inputs.identity and x.is_cpu and not torch.compiler.is_compiling()
        units = self._live_units(x) if sparse else slice(None)
        assert self.hidden.bias is not None
        hidden = F.conv2d(x, self.hidden.weight[units], self.hidden.bias[units]).relu_()
        output = F.conv2d(hidden, self.output.weight[:, units], self.output.bias)
        return outside_autocast(self.outputs.decode, output).tanh_()

    @torch.no_grad()
    def _live_units(self, x: Tensor) -> Tensor:
        """List the hidden units that fire somewhere in `x`, and a few more to round the count.

        Raw coefficients vary little from place to place, so many units stay at zero throughout. Those
        add nothing to the result or to any gradient, and the large second layer can leave them out.
        """
        peaks = self.hidden(x).movedim(1, -1).flatten(0, 2).amax(0)
        count = len(peaks) - int((peaks <= 0).sum())
        return peaks.argsort(descending=True)[: (count // UNIT_STEP + 1) * UNIT_STEP]

    def calibrate(self, inputs: Tensor, outputs: Tensor) -> None:
        """Fix the principal components from one large batch."""
        self.inputs.fit(inputs)
        self.outputs.fit(before_tanh(outputs))
