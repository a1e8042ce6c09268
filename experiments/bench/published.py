"""The published recipe, layer for layer: the benchmarks' peer and the tests' oracle.

It is written from the paper's description with no thought for speed: Kymatio in every step, the
default memory format, float32, and whole files read for every sample. Its parameters have the
names of the released checkpoints.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import torch
import torch.nn.functional as F
from kymatio.scattering2d.frontend.torch_frontend import ScatteringTorch2D
from torch import Tensor, nn

PATHS = 25
GROUPS = {"even": slice(0, None, 2), "odd": slice(1, None, 2)}


def read_whole(paths: Sequence[Path]) -> Tensor:
    """Read MATLAB v7.3 files as one (bands, H, W) image in 0..1."""
    parts = []
    for path in paths:
        with h5py.File(path) as file:
            parts.append(torch.from_numpy(file["cube"][()]).mT)
    return torch.cat(parts)


class Kymatio(nn.Module):
    """Kymatio's transform of (batch, bands, H, W), flattened band-major."""

    def __init__(self, size: Sequence[int], band_by_band: bool) -> None:
        super().__init__()
        self.transform = ScatteringTorch2D(2, tuple(size), L=4)
        self.band_by_band = band_by_band

    def forward(self, images: Tensor) -> Tensor:
        if not self.band_by_band:
            return self.transform(images.contiguous()).flatten(1, 2)
        return torch.stack(
            [torch.cat([self.transform(band.contiguous()) for band in image]) for image in images]
        )


class TwoLayers(nn.Module):
    """Matching, with 1x1 convolutions, and MISR, with linear layers."""

    def __init__(self, first: nn.Module, second: nn.Module) -> None:
        super().__init__()
        self.c1, self.c2 = first, second

    def forward(self, x: Tensor) -> Tensor:
        return torch.tanh(self.c2(F.relu(self.c1(x), inplace=True)))


class Inverse(nn.Module):
    """Two upsampling blocks, then a convolution to the bands."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        width = bands * PATHS

        def convolution(outputs: int) -> list[nn.Module]:
            norm = nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.9)
            return [nn.ReflectionPad2d(1), nn.Conv2d(width, outputs, 3, bias=False), norm]

        def block() -> list[nn.Module]:
            return [nn.Upsample(scale_factor=2, mode="bilinear"), *convolution(width), nn.ReLU(inplace=True)]

        self.main = nn.Sequential(*block(), *block(), *convolution(bands), nn.Tanh())

    def forward(self, x: Tensor) -> Tensor:
        return self.main(x)


class Published(nn.ModuleDict):
    """The five networks of the even/odd model, for `half` VIS and `half` NIR bands that share one."""

    def __init__(self, half: int = 31) -> None:
        super().__init__()
        self.bands = 2 * half
        for group in GROUPS:
            self[f"match_{group}"] = TwoLayers(
                nn.Conv2d(4 * PATHS, 1500, 1), nn.Conv2d(1500, half * PATHS, 1)
            )
            self[f"invert_{group}"] = Inverse(half)
        self["intensity_match"] = TwoLayers(nn.Linear(self.bands, 150), nn.Linear(150, self.bands))

    def checkpoint(self) -> dict[str, Any]:
        """Return the weights, laid out as the released files are."""
        return {
            f"model_{name}": {"model": network.state_dict(prefix="module.")} for name, network in self.items()
        }

    def matching_loss(self, msi: Tensor, cube: Tensor, scatter: Kymatio) -> Tensor:
        """Return the sum of both groups' losses on (batch, channels, H, W) images in 0..1."""
        source = scatter(msi * 2 - 1)
        losses = [
            F.mse_loss(self[f"match_{g}"](source), scatter(cube[:, b] * 2 - 1)) for g, b in GROUPS.items()
        ]
        return losses[0] + losses[1]

    def inverse_loss(self, group: str, cube: Tensor, scatter: Kymatio) -> Tensor:
        """Return one group's loss."""
        bands = cube[:, GROUPS[group]] * 2 - 1
        return F.l1_loss(self[f"invert_{group}"](scatter(bands)), bands)

    def misr_loss(self, msi: Tensor, cube: Tensor, scatter: Kymatio) -> Tensor:
        """Return the loss on one image, with the frozen pipeline run afresh."""
        spectra, skin = self.uncorrected(msi, scatter)
        return F.mse_loss(self["intensity_match"](spectra[skin]), cube[0].permute(1, 2, 0)[skin] * 2 - 1)

    @torch.no_grad()
    def uncorrected(self, msi: Tensor, scatter: Kymatio) -> tuple[Tensor, Tensor]:
        """Return one image's (H, W, bands) spectra before MISR, and its skin pixels."""
        source = scatter(msi * 2 - 1)
        spectra = msi.new_empty(self.bands, *msi.shape[2:])
        for group, bands in GROUPS.items():
            spectra[bands] = self[f"invert_{group}"](self[f"match_{group}"](source))[0]
        return spectra.permute(1, 2, 0), msi[0, 3] >= msi[0, 3].double().quantile(0.7)

    @torch.no_grad()
    def reconstruct(self, msi: Tensor, scatter: Kymatio) -> Tensor:
        """Map one (1, 4, H, W) MSI to its (1, bands - 1, H, W) cube."""
        spectra, skin = self.uncorrected(msi, scatter)
        spectra[skin] = self["intensity_match"](spectra[skin])
        vis, nir = ((spectra + 1) / 2).permute(2, 0, 1).chunk(2)
        return torch.cat([vis[:-1], (vis[-1:] + nir[:1]) / 2, nir[1:]])[None]
