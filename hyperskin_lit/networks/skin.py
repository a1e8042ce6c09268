"""The skin model: a pixel's spectrum from its sRGB colour, whether it is skin, and how wrong it may be."""

import copy
from dataclasses import replace
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hyperskin_lit.cubes import UNIT_RANGE
from hyperskin_lit.cubes.resampling import covered
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks.reconstructor import Reconstructor
from hyperskin_lit.networks.signature import COLOURS, UNCHANGED, Signature, recode
from hyperskin_lit.optics.camera import INFRARED, sees_colour, smooth_inverse, srgb_matrix
from hyperskin_lit.system.precision import outside_autocast

FEATURES = 7
DARK = 0.002
"""Is added to the light, to keep the noise of black pixels out of the logarithms."""
BLACK = 1e-7
"""The least light of a pixel, so that a black one has a spectrum with a direction."""
USUAL_ANGLE = 0.03
OFF_SKIN_ANGLE = 0.4
"""The least bound of a pixel that is not skin, since no such surface was measured for training."""
MASK_WINDOW = 5
"""The side, in pixels, of the square that votes on whether its centre is skin."""


def _perceptron(width: int, outputs: int) -> nn.Sequential:
    sizes = ((FEATURES, width), (width, width), (width, width))
    hidden = [layer for size in sizes for layer in (nn.Linear(*size), nn.SiLU())]
    return nn.Sequential(*hidden, nn.Linear(width, outputs))


def pixel_features(light: Tensor, known: Tensor) -> Tensor:
    """Return (..., FEATURES), near unit size on skin.

    Args:
        light: (..., 4), linear sRGB and then 960 nm, or 0 where there is no infrared.
        known: (..., 1), 1 where white is at 1, and 0 where the exposure is unknown.
    """
    red, green, blue, infrared = (light + DARK).log().split(1, dim=-1)
    present = (light[..., COLOURS:] > 0).to(light)
    brightness = 1.5 * (green + 1.6)
    colour = [4 * (red - green - 0.6), 6 * (green - blue - 0.35), present * 4 * (infrared - red - 0.1)]
    squeezed = 4 * torch.tanh(torch.cat(colour, dim=-1) / 4)
    return torch.cat([squeezed, brightness, known * brightness, known, present], dim=-1)


class SkinModel(Reconstructor, architecture="skin"):
    """spectrum = L x + mean(x) (I - L M) f(x), for a pixel x in linear sRGB.

    M is the sRGB camera's matrix, L is its smoothest inverse, I is the identity, and f is a small network.
    So the spectrum, rendered again, has the pixel's colour, and f chooses among the spectra that have it.
    A second network judges each pixel: whether it is skin, and the spectral angle that its error stays
    under nine times in ten.

    Args:
        width: the hidden units of f.
        judge_width: the hidden units of the second network.

    Attributes:
        exposure_known: whether a white surface is at 1 in the inputs. See `adapted`.
        widening: multiplies the bounds, so that they hold for people who were not trained on.
    """

    linear: Tensor
    unseen: Tensor
    widening: Tensor

    tile = 128
    gpu_tiles = 8
    exposure_known = False

    def __init__(self, signature: Signature, *, width: int, judge_width: int) -> None:
        signature = replace(signature, photos=False, from_srgb=UNCHANGED, conversion_error=0.0, usual=None)
        super().__init__(signature, {"width": width, "judge_width": judge_width})
        nm = signature.output_wavelengths
        if nm is None or not sees_colour(nm) or signature.channels not in (COLOURS, COLOURS + 1):
            raise ConfigError("The skin model maps sRGB, and perhaps 960 nm, to bands that span the visible.")
        if min(width, judge_width) < 1:
            raise ConfigError("In model.network, width and judge_width must be positive.")
        self.shape = _perceptron(width, len(nm))
        self.judge = _perceptron(judge_width, 2)
        camera = srgb_matrix(nm)
        self.register_buffer("linear", smooth_inverse(camera, nm))
        self.register_buffer("unseen", torch.eye(len(nm)) - self.linear @ camera)
        self.register_buffer("widening", torch.ones(()))

    def adapted(self, channels: int, exposure_known: bool) -> Self:
        """Return the model for inputs that have 960 nm as a fourth channel, or whose white is at 1.

        It shares these weights. If the bands do not reach 960 nm, the channels stay as they are.
        """
        model = copy.copy(self)
        model.exposure_known = exposure_known
        reaches = covered(np.array(self.signature.output_wavelengths), np.array([INFRARED]))[0]
        if reaches and channels == COLOURS + 1:
            model.signature = replace(self.signature, channels=channels)
        return model

    def spectra(self, light: Tensor, features: Tensor) -> Tensor:
        """Return the unclamped (..., bands) spectra of pixels; see `pixel_features`."""
        return outside_autocast(self._mixed, self.shape[:-1](features), light[..., :COLOURS])

    def _mixed(self, hidden: Tensor, colours: Tensor) -> Tensor:
        last, brightness = self.shape[-1], colours.mean(-1, keepdim=True)
        assert isinstance(last, nn.Linear)
        learnt = self.unseen.to(hidden) @ torch.cat([last.weight, last.bias[:, None]], dim=1).to(hidden)
        weight = torch.cat([learnt, self.linear.to(hidden)], dim=1)
        return F.linear(torch.cat([hidden * brightness, brightness, colours], dim=-1), weight)

    def judged(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return each pixel's log odds of being skin, and the logarithm of its bound before `widening`."""
        odds, bound = self.judge(features).float().unbind(-1)
        return odds, bound + np.log(USUAL_ANGLE)

    def reconstruct(self, *maps: Tensor) -> Tensor:
        return self.spectra(*self._pixels(maps[0])).clamp(0.0, UNIT_RANGE[1]).movedim(-1, 1)

    def skin_mask(self, msi: Tensor) -> Tensor:
        """Return (batch, H, W), true where the colour is that of skin."""
        chance = self.in_tiles(lambda x: self.judged(self._pixels(x)[1])[0].sigmoid()[:, None], msi, 1)
        return F.avg_pool2d(chance, MASK_WINDOW, 1, MASK_WINDOW // 2, count_include_pad=False)[:, 0] > 0.5

    def uncertainty(self, msi: Tensor) -> Tensor:
        """Return (batch, H, W): the spectral angle that a pixel's error stays under nine times in ten."""
        return self.in_tiles(self._bound, msi, 1)[:, 0]

    def _bound(self, msi: Tensor) -> Tensor:
        odds, bound = self.judged(self._pixels(msi)[1])
        bound = torch.maximum(bound.exp() * self.widening, OFF_SKIN_ANGLE * torch.sigmoid(-4 * odds))
        return bound.clamp(max=torch.pi / 2)[:, None]

    def _pixels(self, msi: Tensor) -> tuple[Tensor, Tensor]:
        light = recode(msi, self.signature.coding, "linear").clamp(min=BLACK).movedim(1, -1)
        light = F.pad(light, (0, COLOURS + 1 - msi.shape[1])).contiguous()
        return light, pixel_features(light, torch.full_like(light[..., :1], self.exposure_known))
