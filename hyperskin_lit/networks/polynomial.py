"""Polynomial regression, the classical baseline: least squares on the products of a pixel's channels."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations_with_replacement
from math import comb

import torch
from torch import Tensor

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks.linear import ROWS_AT_ONCE, LinearModel
from hyperskin_lit.networks.reconstructor import Reconstructor
from hyperskin_lit.networks.signature import Signature, recode

MOST_TERMS = 500


class PolynomialModel(Reconstructor, architecture="polynomial"):
    """spectrum = max(W t + b, 0), where t holds each product of up to `degree` of a pixel's channels.

    The matrix W and the offset b are fitted by least squares.
    The colours are gamma-coded, which fits dark pixels better than linear light does.
    """

    def __init__(self, signature: Signature, *, degree: int) -> None:
        super().__init__(signature, {"degree": degree})
        channels = signature.channels
        if degree < 1 or comb(channels + degree, degree) > MOST_TERMS:
            raise ConfigError(f"model.network.degree must be positive, and give at most {MOST_TERMS} terms.")
        self.factors = [
            list(factors)
            for count in range(1, degree + 1)
            for factors in combinations_with_replacement(range(channels), count)
        ]
        self.regression = LinearModel(replace(signature, channels=len(self.factors), coding="linear"))

    def terms(self, msi: Tensor) -> Tensor:
        """Map (..., channels, H, W) to (..., terms, H, W). Centring keeps the terms from cancelling."""
        centred = 2 * recode(msi, self.signature.coding, "gamma") - 1
        return torch.stack([centred[..., factors, :, :].prod(-3) for factors in self.factors], dim=-3)

    def reconstruct(self, *maps: Tensor) -> Tensor:
        return self.regression.reconstruct(self.terms(maps[0]))

    def fit(self, pairs: Iterable[tuple[Tensor, Tensor]], seed: int = 0) -> None:
        """Fit to (channels, H, W) inputs and their cubes' stored bands. Nothing is random."""
        strips = (zip(*(x.split(ROWS_AT_ONCE, dim=1) for x in pair), strict=True) for pair in pairs)
        self.regression.fit((self.terms(msi), cube) for image in strips for msi, cube in image)
