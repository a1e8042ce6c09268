"""Bilinear x2, reflect padding and a 3x3 convolution, with the channels mixed at low resolution.

Bilinear upsampling is: put zeros between the pixels, then blur. The blur commutes with the
convolution, so it can come last, and the convolution then never multiplies the zeros. That
leaves a quarter of the arithmetic, with the same result and gradients.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

WIDE = 256
"""From this many channels in and out, a CPU gains by trading multiplications for additions."""


def _spread(x: Tensor, taps: Tensor, axis: int = 1) -> Tensor:
    """Convolve as if zeros lay between the pixels, in 7 products for 3 pixels instead of 9 an axis.

    Along an axis, z[2j] = w1 x[j] and z[2j + 1] = w0 x[j] + w2 x[j + 1]. The second is a filter of
    two taps, for which Winograd's F(3, 2) gives three outputs from four products.

    Args:
        x: (batch, 3m + 1, 3n + 1, in).
        taps: (3, 3, out, in).

    Returns:
        (batch, 6m, 6n, out).
    """
    if axis == 3:
        return F.conv2d(x.contiguous().permute(0, 3, 1, 2), taps[..., None, None]).permute(0, 2, 3, 1)
    w0, w1, w2 = taps
    body, last = x.split([x.shape[axis] - 1, 1], dim=axis)
    x0, x1, x2 = body.unflatten(axis, (-1, 3)).unbind(axis + 1)
    x3 = torch.cat([x0.narrow(axis, 1, x0.shape[axis] - 1), last], dim=axis)
    plus = _spread(x1 + x2, (w0 + w2) / 2, axis + 1)
    minus = _spread(x2 - x1, (w0 - w2) / 2, axis + 1)
    middle = plus - minus
    both = plus.add_(minus)
    odd = _spread(x0 - x2, w0, axis + 1).add_(both), middle, _spread(x3 - x1, w2, axis + 1).add_(both)
    even = _spread(body, w1, axis + 1).unflatten(axis, (-1, 3)).unbind(axis + 1)
    return torch.stack([z for pair in zip(even, odd, strict=True) for z in pair], axis + 1).flatten(
        axis, axis + 1
    )


def _line_correction(step: Tensor, taps: Tensor, mode: str) -> Tensor:
    """Upsample a (batch, in, n) line, pad it and convolve it with (out, in, 3) taps."""
    line = F.interpolate(step, scale_factor=2, mode="linear")
    return F.conv1d(F.pad(line, (1, 1), mode=mode), taps)


def upsample_convolve(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Return conv2d(reflect_pad(bilinear_x2(x)), weight, bias), in `channels_last`.

    Args:
        x: (batch, in, h, w).
        weight: (out, in, 3, 3).
    """
    height, width = x.shape[2:]
    x = x.contiguous(memory_format=torch.channels_last)
    in_float32 = x.dtype != torch.bfloat16 and not torch.is_autocast_enabled("cpu")
    if x.is_cpu and in_float32 and min(weight.shape[:2]) >= WIDE:
        padded = F.pad(x, (1, 2 + -(width + 2) % 3, 1, 2 + -(height + 2) % 3), mode="replicate")
        spread = _spread(padded.permute(0, 2, 3, 1), weight.permute(2, 3, 0, 1).contiguous())
        spread = spread.permute(0, 3, 1, 2)
    else:
        padded = F.pad(x, (1, 1, 1, 1), mode="replicate")
        spread = F.conv_transpose2d(padded, weight.flip(2, 3).transpose(0, 1), stride=2, padding=1)
    blur = weight.new_tensor([0.25, 0.75, 0.75, 0.25])
    out = F.conv2d(spread, blur.outer(blur).expand(len(weight), 1, 4, 4), bias, groups=len(weight))
    out = out[..., : 2 * height, : 2 * width]

    # That was replicate padding. Reflection differs by a quarter of the step to the next pixel.
    for edge, inner in ((0, 1), (-1, -2)):
        if height > 1:
            step = (x[:, :, inner] - x[:, :, edge]) / 4
            out[:, :, edge] += _line_correction(step, weight[:, :, edge], "reflect")
        if width > 1:
            step = (x[..., inner] - x[..., edge]) / 4
            out[..., edge] += _line_correction(step, weight[..., edge], "replicate")
    return out
