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
from hyperskin_lit.networks.denoising import zero_small_details
from hyperskin_lit.networks.inverse import InverseNetwork
from hyperskin_lit.networks.matching import MatchingNetwork
from hyperskin_lit.networks.misr import MisrNetwork, skin_pixels
from hyperskin_lit.networks.reconstructor import Reconstructor, pad_to_multiple
from hyperskin_lit.networks.signature import Signature
from hyperskin_lit.scattering import Scattering, scattering_by

TILE_VALUES = 44_000_000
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
        halving: where `inverse_widths` is None, halve the channels at each upsampling.
        denoise: the threshold of `zero_small_details` on matched coefficients. None leaves them alone.

    Attributes:
        bands: the stored bands that the model works on, in the order in which MISR takes them.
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
        halving: bool = False,
        denoise: float | None = None,
    ) -> None:
        settings = {name: value for name, value in locals().items() if name not in _NOT_SETTINGS}
        super().__init__(signature, settings)
        if split not in SPLITS:
            raise ConfigError(f"model.network.split is {split!r}. Choose from {', '.join(SPLITS)}.")
        self.scattering = scattering_by(backend, J, L)
        if denoise is not None and (isinstance(denoise, bool | str) or not 0 <= denoise < math.inf):
            raise ConfigError(
                f"model.network.denoise is {denoise!r}. Give a threshold from 0 up, such as 0.005, or null."
            )
        groups, paths = SPLITS[split](signature), len(self.scattering.paths)
        self.bands = sorted(band for group in groups for band in group)
        channels = max(map(len, groups)) * paths
        self.full_widths = [channels // 2 ** (block + 1) if halving else channels for block in range(J)]
        given = list(inverse_widths or self.full_widths)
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
        self.misr = MisrNetwork(len(self.bands), misr_width, misr_residual) if misr_width else None
        self.widths = widths
        self.stride = self.scattering.stride
        self.margin = 2 * self.stride
        self.tile = min(256, math.isqrt(TILE_VALUES // max(widths)))

    def survey(self, msi: Tensor) -> list[Tensor]:
        skin = skin_pixels(msi, self.settings["misr_percentile"])
        return [embed(self.scattering, msi).flatten(1, 2), pad_to_multiple(skin.byte(), self.stride)]

    def match(self, branch: Branch, coefficients: Tensor) -> Tensor:
        """Map an MSI's coefficients to those that a branch's inverse takes."""
        matched, threshold = branch.matching(coefficients), self.settings["denoise"]
        if threshold is None:
            return matched
        return zero_small_details(matched.unflatten(1, (len(branch.bands), -1)), threshold).flatten(1, 2)

    def invert(self, coefficients: Tensor) -> Tensor:
        """Map an MSI's (batch, channels x paths, h, w) coefficients to `bands`, in -1..1."""
        spectra = [
            branch.inverse(self.match(branch, coefficients)).movedim(1, -1) for branch in self.branches
        ]
        order = torch.cat([branch.bands for branch in self.branches]).argsort()
        return torch.cat(spectra, dim=-1).index_select(-1, order).movedim(-1, 1)

    def uncorrected(self, msi: Tensor) -> Tensor:
        """Return what MISR takes: the `bands` of whole images, in -1..1."""
        return self.in_tiles(lambda coefficients, _: self.invert(coefficients), msi, len(self.bands))

    def reconstruct(self, *maps: Tensor) -> Tensor:
        coefficients, skin = maps
        spectra = self.invert(coefficients).movedim(1, -1)
        if self.misr is not None:
            spectra = torch.where(skin.movedim(1, -1).bool(), self.misr(spectra), spectra)
        bands = unsigned(spectra).movedim(-1, 1)
        places = {band: place for place, band in enumerate(self.bands)}
        outputs = [[places[band] for band in copies if band in places] for copies in self.signature.copies]
        merged = bands[:, [copies[0] for copies in outputs]]
        for index, copies in enumerate(outputs):
            if len(copies) > 1:
                merged[:, index] = bands[:, copies].mean(1)
        return merged

    def remarks(self) -> list[str]:
        remarks = []
        if self.settings["halving"]:
            remarks.append(
                f"The bottleneck's widths were not published: {self.full_widths} is a reading of the paper."
            )
        if any(width < full for width, full in zip(self.widths, self.full_widths, strict=True)):
            remarks.append(
                f"The networks are narrower than published: matching {self.settings['matching_width']}, "
                f"inverse {self.widths} in place of {self.full_widths}. `recipe=paper` has the full widths."
            )
        return remarks


_NOT_SETTINGS = ("self", "signature", "__class__")
