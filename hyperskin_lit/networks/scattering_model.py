"""The scattering model: embed, match, invert, correct.

Czaja, Emidih, Kolstoe and Spencer, "Hyperspectral Reconstruction of Skin Through Fusion of
Scattering Transform Features", arXiv:2404.10030.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks.band_splits import SPLITS
from hyperskin_lit.networks.inverse import InverseNetwork
from hyperskin_lit.networks.matching import MatchingNetwork
from hyperskin_lit.networks.misr import MisrNetwork, skin_pixels
from hyperskin_lit.networks.reconstructor import Reconstructor, pad_to_multiple
from hyperskin_lit.networks.signature import Signature
from hyperskin_lit.scattering import BACKENDS, Scattering

TILE_VALUES = 52_000_000
"""The size of a tile's largest activation. It keeps the published model under 2 GB."""


def signed(values: Tensor) -> Tensor:
    """Map 0..1 to the -1..1 in which the model works."""
    return values * 2 - 1


def unsigned(values: Tensor) -> Tensor:
    """Map -1..1 to 0..1."""
    return (values + 1) / 2


def embed(scattering: Scattering, images: Tensor) -> Tensor:
    """Map (..., bands, H, W) in 0..1 to the model's coefficients, (..., bands, paths, h, w)."""
    return scattering(signed(pad_to_multiple(images, scattering.stride)))


class Branch(nn.Module):
    """The matching and inverse networks of one group of bands."""

    bands: Tensor

    def __init__(self, bands: list[int], matching: MatchingNetwork, inverse: InverseNetwork) -> None:
        super().__init__()
        self.register_buffer("bands", torch.tensor(bands), persistent=False)
        self.matching, self.inverse = matching, inverse


class ScatteringModel(Reconstructor, architecture="scattering"):
    """cube = MISR(inverse(matching(scattering(msi)))), with a matching and an inverse for each band group.

    Args:
        split: how the bands are grouped; a name in `SPLITS`.
        J, L: the scales and angles of the scattering transform.
        backend: who computes it; a name in `BACKENDS`.
        matching_width: the hidden channels of a matching network.
        inverse_widths: the channels after the last upsamplings; any before them take the first width.
            None, as published, keeps one channel for each band and path of the largest group.
        components: how many principal components of a group's coefficients the networks work on.
            None, as published, works on the coefficients themselves.
        misr_width: the hidden units of MISR. 0 leaves MISR out.
        misr_percentile: MISR corrects the pixels whose infrared is at or above this percentile.
        misr_residual: see `MisrNetwork`.
    """

    def __init__(
        self,
        signature: Signature,
        *,
        split: str,
        J: int,
        L: int,
        backend: str,
        matching_width: int,
        inverse_widths: Sequence[int] | None,
        components: int | None,
        misr_width: int,
        misr_percentile: float,
        misr_residual: bool,
    ) -> None:
        settings = {name: value for name, value in locals().items() if name not in _NOT_SETTINGS}
        super().__init__(signature, settings)
        if split not in SPLITS:
            raise ConfigError(f"model.network.split is {split!r}. Choose from {', '.join(SPLITS)}.")
        if backend not in BACKENDS:
            raise ConfigError(f"scattering.backend is {backend!r}. Choose from {', '.join(BACKENDS)}.")
        self.scattering = BACKENDS[backend](J, L)
        groups, paths = SPLITS[split](signature), len(self.scattering.paths)
        self.full_width = max(map(len, groups)) * paths
        given = list(inverse_widths or [self.full_width])
        widths = (given[:1] * J + given)[-J:]
        if (
            min(matching_width, *widths, 1 if components is None else components) < 1
            or misr_width < 0
            or not 0 <= misr_percentile <= 100
        ):
            raise ConfigError(
                "In model.network, widths and components must be positive, and misr_percentile in 0..100."
            )

        self.branches: list[Branch] = nn.ModuleList(  # type: ignore[assignment]
            Branch(
                bands,
                MatchingNetwork(signature.channels * paths, matching_width, len(bands) * paths, components),
                InverseNetwork(len(bands) * paths, widths, len(bands), components),
            )
            for bands in groups
        )
        self.misr = MisrNetwork(signature.bands, misr_width, misr_residual) if misr_width else None
        self.stride = self.scattering.stride
        self.margin = 2 * self.stride
        self.tile = min(256, math.isqrt(TILE_VALUES // max(widths)))

    def survey(self, msi: Tensor) -> list[Tensor]:
        skin = skin_pixels(msi, self.settings["misr_percentile"])
        return [embed(self.scattering, msi).flatten(1, 2), pad_to_multiple(skin.byte(), self.stride)]

    def invert(self, coefficients: Tensor) -> Tensor:
        """Map an MSI's (batch, channels x paths, h, w) coefficients to the stored bands in -1..1."""
        spectra = [branch.inverse(branch.matching(coefficients)).movedim(1, -1) for branch in self.branches]
        order = torch.cat([branch.bands for branch in self.branches]).argsort()
        return torch.cat(spectra, dim=-1).index_select(-1, order).movedim(-1, 1)

    def uncorrected(self, msi: Tensor) -> Tensor:
        """Return what MISR takes: the stored bands of whole images, in -1..1."""
        return self.in_tiles(lambda coefficients, _: self.invert(coefficients), msi, self.signature.bands)

    def reconstruct(self, *maps: Tensor) -> Tensor:
        coefficients, skin = maps
        spectra = self.invert(coefficients).movedim(1, -1)
        if self.misr is not None:
            spectra = torch.where(skin.movedim(1, -1).bool(), self.misr(spectra), spectra)
        bands = unsigned(spectra).movedim(-1, 1)
        merged = bands[:, self.signature.output_bands]
        for index, copies in enumerate(self.signature.copies):
            if len(copies) > 1:
                merged[:, index] = bands[:, copies].mean(1)
        return merged

    def remarks(self) -> list[str]:
        widths, remarks = self.settings["inverse_widths"], []
        if widths is not None and min(widths) < self.full_width:
            remarks.append(
                f"The networks are narrower than published: matching {self.settings['matching_width']}, "
                f"inverse {widths} in place of {self.full_width}. `recipe=paper` has the published widths."
            )
        return remarks


_NOT_SETTINGS = ("self", "signature", "__class__")
