"""The four wavelets of one scale at L=4, as passes down the columns and along the rows.

A plane is a (rows, width) matrix. Viewing neighbouring pixels as channels costs nothing, and lets
the convolution libraries fill their vector lanes from a single plane.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

LANES = 16 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 8
GROUP = LANES // 2  # Pixels that count as one position in a pass along the rows.


def trimmed(taps: Tensor, radius: int) -> Tensor:
    """Cut centred filters to `radius`, folding their tails onto the edge to keep their sums."""
    offsets = torch.arange(taps.shape[-1]) - taps.shape[-1] // 2
    fold = F.one_hot(offsets.clamp(-radius, radius) + radius).to(taps.dtype)
    return fold.T @ taps @ fold


def root(square: Tensor) -> Tensor:
    """Return the v for which `square` is the outer product of v with itself."""
    values, vectors = torch.linalg.eigh(square)
    return vectors[:, -1] * values[-1].sqrt()


def _convolve(plane: Tensor, channels: int, weight: Tensor, **geometry: Any) -> Tensor:
    image = plane.view(1, len(plane), -1, channels).permute(0, 3, 1, 2)
    return F.conv2d(image, weight, **geometry).permute(0, 2, 3, 1).flatten(2)[0]


class Filter:
    """One centred 1D filter, with subsampling. Widths must be multiples of `LANES * stride`."""

    def __init__(self, taps: Tensor, stride: int, like: Tensor) -> None:
        radius = len(taps) // 2
        self.stride, self.padding = stride, -(-radius // GROUP)
        self.columns = taps.repeat(LANES, 1, 1)[..., None].to(like)
        slack = self.padding * GROUP - radius
        span = LANES * stride
        banded = torch.stack(
            [F.pad(taps, (slack + at, slack + span - 1 - at)) for at in range(0, span, stride)]
        )
        self.rows = banded.view(LANES, 1, -1, GROUP).permute(0, 3, 1, 2).to(like)

    def down(self, plane: Tensor) -> Tensor:
        """Filter down the columns. The plane loses the filter's radius at top and bottom."""
        return _convolve(plane, LANES, self.columns, stride=(self.stride, 1), groups=LANES)

    def along(self, plane: Tensor) -> Tensor:
        """Filter along the rows, with zeros beyond their ends."""
        step = LANES * self.stride // GROUP
        return _convolve(plane, GROUP, self.rows, stride=(1, step), padding=(0, self.padding))


def modulus(real: Tensor, imaginary: Tensor) -> Tensor:
    """Return |real + i imaginary|, overwriting `real`. The gradient at zero is zero, not NaN."""
    power = real.square_().addcmul_(imaginary, imaginary)
    return (power + 1e-30 if power.requires_grad else power).sqrt_()


class Wavelets:
    """The moduli of the four wavelets of one scale, and the plane filtered by their envelope.

    At L=4 their envelope g is round, so with (x) for an outer product they are

        angles 1 and 3:  (a + ib) (x) g  and its transpose,
        angles 0 and 2:  (c + is) (x) (c +- is) - k g (x) g.

    Args:
        taps: Kymatio's (4, size, size) complex filters, from which the factors are read.

    Attributes:
        gain: the sum of g (x) g.
    """

    def __init__(self, taps: Tensor, stride: int, like: Tensor) -> None:
        rising, upright, falling, _ = taps
        g = F.normalize(root(upright.imag.T @ upright.imag), dim=0)
        s = root((falling - rising).real / 2)
        c = s @ (rising + falling).imag / (2 * s @ s)
        self.k = float(g @ (c.outer(c) - (rising + falling).real / 2) @ g)
        self.gain = float(g.sum() ** 2)
        factors = (g, upright.real @ g, upright.imag @ g, c, s)
        self.g, self.a, self.b, self.c, self.s = (Filter(factor, stride, like) for factor in factors)

    def __call__(self, plane: Tensor) -> tuple[list[Tensor], Tensor]:
        g, a, b, c, s = self.g, self.a, self.b, self.c, self.s
        across = g.along(plane)
        upright = modulus(a.down(across), b.down(across))
        by_g = g.down(plane)
        level = modulus(a.along(by_g), b.along(by_g))
        by_c, by_s = c.down(plane), s.down(plane)
        gg = g.down(across)
        cc, cs = c.along(by_c).sub_(gg, alpha=self.k), s.along(by_c)
        sc, ss = c.along(by_s), s.along(by_s)
        rising = modulus(cc - ss, sc + cs)
        return [rising, upright, modulus(cc.add_(ss), sc.sub_(cs)), level], gg
