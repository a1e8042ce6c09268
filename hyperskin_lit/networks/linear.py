"""The floor of every table: a least-squares map from a pixel to its spectrum."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.networks.reconstructor import Reconstructor
from hyperskin_lit.networks.signature import Signature, recode

ROWS_AT_ONCE = 64


class LinearModel(Reconstructor, architecture="linear"):
    """spectrum = max(W x + b, 0), for a pixel x in linear light, a fitted matrix W and a fitted offset b."""

    def __init__(self, signature: Signature) -> None:
        super().__init__(signature, {})
        self.map = nn.Conv2d(signature.channels, len(signature.output_bands), 1)

    def reconstruct(self, *maps: Tensor) -> Tensor:
        return self.map(recode(maps[0], self.signature.coding, "linear")).relu_()

    @torch.no_grad()
    def fit(self, pairs: Iterable[tuple[Tensor, Tensor]], seed: int = 0) -> None:
        """Solve the normal equations over (channels, H, W) inputs and their cubes' stored bands.

        Nothing is random, so `seed` has no effect.
        """
        size = self.signature.channels + 1
        gram = torch.zeros(size, size, dtype=torch.float64)
        cross = torch.zeros(size, self.signature.bands, dtype=torch.float64)
        for msi, cube in pairs:
            msi = recode(msi, self.signature.coding, "linear")
            for inputs, spectra in zip(*(x.split(ROWS_AT_ONCE, dim=1) for x in (msi, cube)), strict=True):
                pixels = F.pad(inputs.flatten(1).double(), (0, 0, 0, 1), value=1)
                gram += pixels @ pixels.T
                cross += pixels @ spectra.flatten(1).double().T
        solution = (torch.linalg.pinv(gram, hermitian=True) @ cross).T[self.signature.output_bands]
        self.map.load_state_dict({"weight": solution[:, :-1, None, None], "bias": solution[:, -1]})
