"""The matching network: from an MSI's scattering coefficients to a cube's."""

import torch
from torch import Tensor, nn

from hyperskin_lit.networks.components import Components
from hyperskin_lit.networks.misr import before_tanh
from hyperskin_lit.precision import outside_autocast


class MatchingNetwork(nn.Module):
    """tanh(W2 relu(W1 s + b1) + b2) at each position of (batch, inputs, h, w).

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
        return outside_autocast(self.outputs.decode, self.output(self.hidden(x).relu_())).tanh_()

    def calibrate(self, inputs: Tensor, outputs: Tensor) -> None:
        """Fix the principal components from one large batch."""
        self.inputs.fit(inputs)
        self.outputs.fit(before_tanh(outputs))
