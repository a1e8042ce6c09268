"""What the guided model sees of an image: fixed features of each pixel, and of its surroundings."""

from collections.abc import Iterable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.scattering import Scattering, ScatteringPath
from hyperskin_lit.system.allocator import LARGE_VALUES, return_freed_memory
from hyperskin_lit.system.precision import outside_autocast

REGION = 256
"""About the side, in pixels, of the regions whose means stand for the scene."""

LEVELS = 5
"""Of the pyramid of local colours, each twice as wide as the last."""

DARK = 0.003
"""Is added to the relative light, to keep the noise of black pixels out of the logarithms."""

SMOOTH = 1e-3
"""Is added to the scattering coefficients, for the same reason."""

LEAST_SCALE = 0.6
"""The share of its neighbours' brightness that a pixel is taken to have, even if noise has made it black."""


def _blurred(x: Tensor, spacing: int = 1) -> Tensor:
    """Filter both axes by (1, 2, 1) / 4, with taps that are `spacing` apart."""
    x, far = F.pad(x, 4 * [spacing], mode="replicate"), 2 * spacing
    x = (x[..., :-far, :] + x[..., far:, :]).add_(x[..., spacing:-spacing, :], alpha=2)
    return (x[..., :-far] + x[..., far:]).add_(x[..., spacing:-spacing], alpha=2).div_(16)


def _heightened(x: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(x, (like.shape[2], x.shape[3]), mode="bilinear")


def widened(maps: Iterable[Tensor], width: int) -> Tensor:
    """Interpolate maps to `width`, and stack them. Smooth maps stay narrow until their rows are needed."""
    return torch.cat([F.interpolate(x, (x.shape[2], width), mode="bilinear") for x in maps], dim=1)


def _region_means(size: int, stride: int, like: Tensor) -> Tensor:
    """Return the (regions, size) matrix of adaptive average pooling, which cannot itself be exported.

    A single region is listed twice, because a graph that is traced with a side of one holds for no other.
    """
    pixels = size * stride
    rounded = (pixels + REGION // 2 - 1 + pixels // REGION % 2) // REGION  # Ties go to even.
    place = torch.arange(size, device=like.device)
    regions: Any = torch.sym_max(1, rounded)
    region = torch.arange(torch.sym_max(2, rounded), device=like.device)[:, None] * (
        place.new_full((), regions) > 1
    )
    inside = (((place + 1) * regions > region * size) & (place * regions < (region + 1) * size)).to(like)
    return inside / inside.sum(1, keepdim=True)


def _regional(x: Tensor, stride: int = 1) -> Tensor:
    """Return the mean of each region, interpolated back to every row."""
    down, across = (_region_means(size, stride, x) for size in x.shape[2:])
    return _heightened(down @ (x @ across.T), x)


def _colour(light: Tensor) -> Tensor:
    """Return the log chromaticity and the log brightness, both near unit size."""
    logs = light.log()
    mean = logs.mean(1, keepdim=True)
    return torch.cat([(logs - mean).mul_(2), mean / 2], dim=1)


def _without_angles(paths: list[ScatteringPath]) -> Tensor:
    """Return the (groups, paths) matrix that averages paths of equal scales, along or across each other."""
    keys = [(path.scales, len(set(path.angles))) for path in paths]
    groups = torch.tensor([[key == group for key in keys] for group in sorted(set(keys[1:]))]).float()
    return groups / groups.sum(1, keepdim=True)


def scene_light(brightness: Tensor) -> Tensor:
    """Map the mean of the channels' light, (batch, 1, H, W), to that of the scene, still to be `widened`."""
    return outside_autocast(_regional, brightness).clamp_(min=1e-8)


def relative_light(light: Tensor, scene: Tensor) -> Tensor:
    """Divide linear (batch, channels, H, W) by the `widened` light of the scene, and lift it off black."""
    return (light / scene).add_(DARK)


def level(light: Tensor) -> Tensor:
    """Return the logarithm of a brightness, near unit size. It tells how much noise to expect."""
    return ((light + 1e-4).log() + 3) / 1.5


def pixel_features(light: Tensor, scene: Tensor, denoise: bool) -> tuple[Tensor, Tensor]:
    """Describe each pixel of linear (batch, channels, H, W), given the `widened` light of the scene.

    Returns:
        The brightness by which its spectrum is scaled, and its features. Those are its chromaticity, the
        logarithm of that, its contrast with its neighbours, and its brightness against the scene. `denoise`
        adds the `level` of those neighbours, and their contrast with all that lie within three pixels.
    """
    relative, scale = relative_light(light, scene), light.mean(1, keepdim=True)
    brightness, near = relative.mean(1, keepdim=True), _blurred(relative)
    chromaticity = relative / brightness
    features = [chromaticity - 1, chromaticity.log(), 3 * (near / relative).log(), brightness.log() / 2]
    if denoise:
        around = _blurred(scale)
        scale = scale.maximum(LEAST_SCALE * around)
        features += [level(around), 6 * (_blurred(near, 2) / near).log()]
    return scale, torch.cat(features, dim=1)


class Context(nn.Module):
    """Describes the surroundings of each cell of `stride` pixels a side.

    The features are a pyramid of mean colours and, for each channel, log S(log x) averaged over the angles:
    texture that is the same in any light and at any quarter turn. The scene's means of both follow.

    Args:
        scattering: None leaves the texture out.
        levelled: whether the `level` of the scene's light comes last. Exposure changes no other feature.

    Attributes:
        features: how many there are.
    """

    groups: Tensor

    def __init__(self, channels: int, stride: int, scattering: Scattering | None, levelled: bool) -> None:
        super().__init__()
        self.stride, self.scattering, self.levelled = stride, scattering, levelled
        groups = _without_angles(scattering.paths) if scattering else torch.empty(0, 0)
        self.register_buffer("groups", groups, persistent=False)
        self.features = (LEVELS + 1) * (channels + 1) + 2 * channels * len(groups) + levelled

    def forward(self, relative: Tensor, scene: Tensor) -> Tensor:
        """Map `relative_light`, whose sides are multiples of `stride`, to (batch, features, h, w)."""
        return widened(self.parts([relative], scene), relative.shape[3] // self.stride)

    def parts(self, channels: Iterable[Tensor], scene: Tensor) -> list[Tensor]:
        """Return `forward`'s features, not yet `widened`, from `relative_light` in groups of channels.

        Without gradients, the channels are overwritten.
        """
        means, textures = [], []
        for relative in channels:
            means.append(F.avg_pool2d(relative, self.stride))
            if self.scattering is not None:
                textures.append(self._texture(relative, self.scattering))
            large = not torch.compiler.is_compiling() and 4 * relative.numel() > LARGE_VALUES
            del relative
            if large:  # A process that keeps freed blocks would hold each channel's beside the last one's.
                return_freed_memory()
        cells = colours = torch.cat(means, dim=1)
        del means
        features = [_colour(widened([_regional(cells, self.stride)], cells.shape[3]))]
        for index in range(LEVELS):
            if index:
                colours = F.avg_pool2d(F.pad(colours, (0, 1, 0, 1), mode="replicate"), 2)
            colours = _blurred(colours)
            features.append(_heightened(_colour(colours), cells))
        features += [*textures, *(_regional(texture, self.stride) for texture in textures)]
        return [*features, 2 * level(_heightened(scene, cells))] if self.levelled else features

    def _texture(self, relative: Tensor, scattering: Scattering) -> Tensor:
        logs = relative.log() if relative.requires_grad else relative.log_()
        moduli = scattering.mixed(logs, self.groups).flatten(1, 2)
        return (moduli.clamp(min=0).add_(SMOOTH).log() + 4).div_(1.5)
