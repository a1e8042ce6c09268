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


def _edge_correction(x: Tensor, taps: Tensor, mode: str) -> Tensor:
    """Return what reflect padding adds to replicate padding, in the first and last rows of the result.

    Above the first row, the two differ by a quarter of the step from it to the second.

    Args:
        x: (batch, h, w, in).
        taps: (3, 3, out, in).
        mode: how the rows are padded at their ends.

    Returns:
        (batch, 2, 2w, out).
    """
    count, height, width, _ = x.shape
    rows = x.index_select(
        1, torch.tensor([0, height - 1, min(1, height - 1), max(height - 2, 0)], device=x.device)
    )
    edges, inner = rows.transpose(0, 1).flatten(1, 2).chunk(2)
    mixed = ((inner - edges) @ taps[::2].flatten(1, 2).mT).view(2 * count, 3 * width, -1)
    line = F.interpolate(
        torch.eye(width, device=x.device, dtype=taps.dtype)[None], scale_factor=2, mode="linear"
    )
    shifts = F.pad(line / 4, (1, 1), mode=mode)[0].unfold(1, 2 * width, 1).flatten(0, 1)
    return (shifts.T @ mixed).unflatten(0, (2, count)).transpose(0, 1)


def upsample_convolve(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Return conv2d(reflect_pad(bilinear_x2(x)), weight, bias), in `channels_last`.

    Args:
        x: (batch, in, h, w).
        weight: (out, in, 3, 3).
    """
    height, width = x.shape[2:]
    x = x.contiguous(memory_format=torch.channels_last)
    taps = weight.permute(2, 3, 0, 1).contiguous()
    in_float32 = x.dtype != torch.bfloat16 and not torch.is_autocast_enabled("cpu")
    if x.is_cpu and in_float32 and min(weight.shape[:2]) >= WIDE:
        padded = F.pad(x, (1, 2 + -(width + 2) % 3, 1, 2 + -(height + 2) % 3), mode="replicate")
        spread = _spread(padded.movedim(1, -1), taps)[:, : 2 * height + 3, : 2 * width + 3].movedim(-1, 1)
    else:
        padded = F.pad(x, (1, 1, 1, 1), mode="replicate")
        spread = F.conv_transpose2d(padded, taps.flip(0, 1).permute(3, 2, 0, 1), stride=2, padding=1)
    blur = weight.new_tensor([0.25, 0.75, 0.75, 0.25])
    out = F.conv2d(spread, blur.outer(blur).expand(len(weight), 1, 4, 4), bias, groups=len(weight))

    pixels = x.movedim(1, -1)
    rows = _edge_correction(pixels, taps, "reflect").permute(0, 3, 1, 2)
    columns = _edge_correction(pixels.transpose(1, 2), taps.transpose(0, 1), "replicate").permute(0, 3, 2, 1)
    for axis, correction in ((2, rows), (3, columns)):
        out.index_add_(
            axis, torch.tensor([0, out.shape[axis] - 1], device=x.device), correction.to(out.dtype)
        )
    return out
