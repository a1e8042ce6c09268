"""The matching network: from an MSI's scattering coefficients to a cube's."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.networks.standardise import Standardise


class MatchingNetwork(nn.Module):
    """tanh(W2 relu(W1 s + b1) + b2) at each position of (batch, inputs, h, w)."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.inputs = Standardise(inputs)
        self.hidden = nn.Conv2d(inputs, width, 1)
        self.output = nn.Conv2d(width, outputs, 1)
        self.outputs = Standardise(outputs)

    def forward(self, coefficients: Tensor) -> Tensor:
        coefficients = coefficients.contiguous(memory_format=torch.channels_last)
        hidden = self.hidden(self.inputs(coefficients)).relu_()
        weight = self.output.weight * self.outputs.deviation[:, None, None, None]
        assert self.output.bias is not None
        return F.conv2d(hidden, weight, self.output.bias * self.outputs.deviation + self.outputs.mean).tanh_()
