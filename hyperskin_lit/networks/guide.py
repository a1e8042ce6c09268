"""What the guided model sees of an image: fixed features that no change of exposure alters."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.scattering import Scattering, ScatteringPath

REGION = 256
"""About the side, in pixels, of the regions whose means stand for the scene."""

LEVELS = 5
"""Of the pyramid of local colours, each twice as wide as the last."""

DARK = 0.003
"""Is added to the relative light, to keep the noise of black pixels out of the logarithms."""

SMOOTH = 1e-3
"""Is added to the scattering coefficients, for the same reason."""


def _blurred(x: Tensor) -> Tensor:
    x = F.pad(x, (1, 1, 1, 1), mode="replicate")
    x = torch.add(x[..., :-2, :] + x[..., 2:, :], x[..., 1:-1, :], alpha=2)
    return torch.add(x[..., :-2] + x[..., 2:], x[..., 1:-1], alpha=2) / 16


def _resized(x: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(x, like.shape[2:], mode="bilinear")


def _regional(x: Tensor, stride: int = 1) -> Tensor:
    """Return the mean of each region, interpolated back to every position."""
    rows, columns = (max(1, round(side * stride / REGION)) for side in x.shape[2:])
    return _resized(F.adaptive_avg_pool2d(x, (rows, columns)), x)


def _colour(light: Tensor) -> Tensor:
    """Return the log chromaticity and the log brightness, both near unit size."""
    logs = light.log()
    mean = logs.mean(1, keepdim=True)
    return torch.cat([2 * (logs - mean), mean / 2], dim=1)


def _without_angles(paths: list[ScatteringPath]) -> Tensor:
    """Return the (groups, paths) matrix that averages paths of equal scales, along or across each other."""
    keys = [(path.scales, len(set(path.angles))) for path in paths]
    groups = torch.tensor([[key == group for key in keys] for group in sorted(set(keys[1:]))]).float()
    return groups / groups.sum(1, keepdim=True)


def relative_light(light: Tensor) -> Tensor:
    """Divide linear (batch, channels, H, W) by the scene's brightness, and lift it off black."""
    scene = _regional(light.mean(1, keepdim=True))
    return (light / scene.clamp_(min=1e-8)).add_(DARK)


def pixel_features(relative: Tensor) -> Tensor:
    """Return each pixel's chromaticity, its logarithm, its contrast with its neighbours, and brightness."""
    brightness = relative.mean(1, keepdim=True)
    chromaticity = relative / brightness
    contrast = (_blurred(relative) / relative).log()
    return torch.cat([chromaticity - 1, chromaticity.log(), 3 * contrast, brightness.log() / 2], dim=1)


class Context(nn.Module):
    """Describes the surroundings of each cell of `stride` pixels a side.

    The features are a pyramid of mean colours and, for each channel, log S(log x) averaged over the angles:
    texture that is the same in any light and at any quarter turn. The scene's means of both follow.

    Args:
        scattering: None leaves the texture out.

    Attributes:
        features: how many there are.
    """

    groups: Tensor

    def __init__(self, channels: int, stride: int, scattering: Scattering | None) -> None:
        super().__init__()
        self.stride, self.scattering = stride, scattering
        groups = _without_angles(scattering.paths) if scattering else torch.empty(0, 0)
        self.register_buffer("groups", groups, persistent=False)
        self.features = (LEVELS + 1) * (channels + 1) + 2 * channels * len(groups)

    def forward(self, relative: Tensor) -> Tensor:
        """Map `relative_light`, whose sides are multiples of `stride`, to (batch, features, h, w)."""
        cells = F.avg_pool2d(relative, self.stride)
        features, level = [_colour(_regional(cells, self.stride))], cells
        for _ in range(LEVELS):
            level = _blurred(level)
            features.append(_resized(_colour(level), cells))
            level = F.avg_pool2d(level, 2, ceil_mode=True)
        if self.scattering is not None:
            moduli = self.groups.to(relative) @ self.scattering(relative.log()).flatten(3)
            texture = ((moduli.clamp(min=0) + SMOOTH).log() + 4) / 1.5
            texture = texture.view(len(cells), -1, *cells.shape[2:])
            features += [texture, _regional(texture, self.stride)]
        return torch.cat(features, dim=1)
