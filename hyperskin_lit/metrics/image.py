"""Every score of one image, summed tile by tile so that working memory stays flat."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.metrics.angle import spectral_angle
from hyperskin_lit.metrics.ssim import RADIUS, ssim_map
from hyperskin_lit.metrics.step import step_weights

BAND_METRICS = ("rmse", "psnr", "ssim", "mrae")
METRICS = ("sam", "sam_official", *BAND_METRICS)
PSNR_CAP = 100.0
MRAE_FLOOR = 0.01
TILE = 64


class ImageInfo(NamedTuple):
    """What identifies an image. `camera` is "" where it is not known."""

    name: str
    subject: str
    camera: str


class ImageScore(NamedTuple):
    """One image's scores over its mask; docs/metrics.md defines them.

    Attributes:
        sam_official: None where every predicted pixel is black.
        pixels: how many pixels were scored.
        undefined_pixels: how many of those have no angle, the truth or the prediction being black.
        by_band: a value a band, for each of `BAND_METRICS`.
        step: None where the wavelengths are unknown, or lack a side of 700 nm.
    """

    info: ImageInfo
    sam: float
    sam_official: float | None
    rmse: float
    psnr: float
    ssim: float
    mrae: float
    pixels: int
    undefined_pixels: int
    by_band: dict[str, list[float]]
    step: float | None = None


@torch.no_grad()
def score_image(
    predicted: Tensor,
    truth: Tensor,
    mask: Tensor | None,
    info: ImageInfo,
    wavelengths: Sequence[float] | None = None,
) -> ImageScore:
    """Score `predicted` against `truth`, both (band, height, width) in 0..1, where `mask` is true.

    Args:
        wavelengths: of the bands, in nm. Only `step` needs them.
    """
    mask = torch.ones_like(truth[0], dtype=torch.bool) if mask is None else mask.to(truth.device, torch.bool)
    if predicted.shape != truth.shape or mask.shape != truth.shape[1:]:
        raise HyperskinError(
            f"{info.name}: the prediction is {tuple(predicted.shape)}, the truth {tuple(truth.shape)} "
            f"and the mask {tuple(mask.shape)}, as (bands, rows, columns). They must be of one size."
        )
    if wavelengths is not None and len(wavelengths) != len(truth):
        raise HyperskinError(
            f"{info.name} has {len(truth)} bands but {len(wavelengths)} wavelengths. Give one for each band."
        )
    pixels = int(mask.sum())
    if not pixels:
        raise HyperskinError(f"{info.name}: the mask is empty. Correct it or leave the image out.")

    weights = None if wavelengths is None else step_weights(wavelengths)
    with torch.autocast(truth.device.type, enabled=False):
        sums = [_sums(*tile, weights) for tile in _tiles(predicted, truth, mask)]
    pixel_sums, band_sums = zip(*sums, strict=True)
    angles, defined, lit, steps = _total(pixel_sums).tolist()
    squared, relative, ssim = _total(band_sums) / pixels
    if not squared.isfinite().all():
        raise HyperskinError(
            f"{info.name}: the prediction or the truth holds NaN or infinite values, so it has no score. "
            "Check the cube, and whether training diverged."
        )
    if not lit:
        raise HyperskinError(f"{info.name}: the truth is black in every scored pixel. Check it and its mask.")

    return ImageScore(
        info,
        sam=(angles + (lit - defined) * math.pi / 2) / lit,
        sam_official=angles / defined if defined else None,
        rmse=squared.mean().sqrt().item(),
        psnr=_psnr(squared.mean()).item(),
        ssim=ssim.mean().item(),
        mrae=relative.mean().item(),
        pixels=pixels,
        undefined_pixels=pixels - int(defined),
        by_band={
            "rmse": squared.sqrt().tolist(),
            "psnr": _psnr(squared).tolist(),
            "ssim": ssim.tolist(),
            "mrae": relative.tolist(),
        },
        step=None if weights is None else steps / pixels,
    )


def _tiles(predicted: Tensor, truth: Tensor, mask: Tensor) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Yield the tiles that hold masked pixels: (height, width, band), zero elsewhere, with SSIM's margin."""
    # CUDA may convolve float32 with 10 bits of mantissa, too few for a variance.
    dtype = torch.float64 if truth.is_cuda else torch.float32
    for rows, columns in product(*(_spans(size, mask.device) for size in mask.shape)):
        inside = mask[rows[:, None], columns, None]
        if _core(inside).any():
            predicted_tile, truth_tile = (
                cube.permute(1, 2, 0)[rows[:, None], columns].to(dtype).contiguous().masked_fill_(~inside, 0)
                for cube in (predicted, truth)
            )
            yield predicted_tile, truth_tile, inside


def _spans(size: int, device: torch.device) -> list[Tensor]:
    """Split an axis into overlapping runs of indices, reflected at its ends however short it is."""
    indices = torch.from_numpy(np.pad(np.arange(size), RADIUS, mode="reflect")).to(device)
    return [indices[start : start + TILE + 2 * RADIUS] for start in range(0, size, TILE)]


def _core(tile: Tensor) -> Tensor:
    return tile[RADIUS:-RADIUS, RADIUS:-RADIUS]


def _sums(predicted: Tensor, truth: Tensor, mask: Tensor, weights: Tensor | None) -> tuple[Tensor, Tensor]:
    """Sum a tile.

    Returns:
        (4,): the defined angles, their number, the number of pixels whose truth is not black, and the steps.
        (3, band): squared error, relative error and SSIM.
    """
    ssim = ssim_map(predicted, truth, mask).mul_(_core(mask))
    predicted, truth = _core(predicted), _core(truth)
    error, level = predicted - truth, truth.abs()
    steps = error.new_zeros(error.shape[:2]) if weights is None else (error * weights.to(error)).sum(-1).abs()
    lit = level.amax(-1) > 0
    defined = lit & (predicted.abs().amax(-1) > 0)
    angles = spectral_angle(predicted, truth, -1) * defined
    by_band = (error.square(), error.abs() / level.clamp_min_(MRAE_FLOOR), ssim)
    by_pixel = torch.stack([angles, defined, lit, steps])
    return by_pixel.sum((1, 2)), torch.stack([x.sum((0, 1)) for x in by_band])


def _total(sums: tuple[Tensor, ...]) -> Tensor:
    return torch.stack(sums).cpu().double().sum(0)


def _psnr(mean_squared_error: Tensor) -> Tensor:
    return (-10 * mean_squared_error.log10()).clamp_max(PSNR_CAP)
