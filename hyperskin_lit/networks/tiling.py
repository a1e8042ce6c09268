"""Apply a local function to a large image, a tile at a time, without seams."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product

from torch import Tensor


def _spans(size: int, tile: int, stride: int) -> list[tuple[int, int]]:
    """Cut 0..size into near-equal spans of at most about `tile`, at multiples of `stride`."""
    count = -(-size // max(tile, stride))
    return list(pairwise([*(index * size // count // stride * stride for index in range(count)), size]))


def tiled(
    function: Callable[..., Tensor],
    maps: Sequence[Tensor],
    out: Tensor,
    *,
    tile: int,
    margin: int,
    stride: int,
) -> Tensor:
    """Fill `out` with `function(*maps)`, cropped at the bottom and right.

    Args:
        maps: (batch, channels, h, w) each. They cover `out`, padded to a multiple of `stride`,
            at full size or subsampled by a factor of `stride`.
        out: (batch, bands, H, W).
        tile: the longest side of a tile, in output pixels.
        margin: how far, in output pixels, a border affects `function`. A multiple of `stride`.
    """
    count, _, height, width = out.shape
    padded_height = -(-height // stride) * stride
    together = max(1, tile**2 // (height * width))
    tiles = product(range(0, count, together), _spans(height, tile, stride), _spans(width, tile, stride))
    for first, (top, bottom), (left, right) in tiles:
        images = slice(first, first + together)
        y, x = max(top - margin, 0), max(left - margin, 0)
        windows = []
        for feature in maps:
            step = padded_height // feature.shape[2]
            rows, columns = (
                slice(start // step, (-(-stop // stride) * stride + margin) // step)
                for start, stop in ((y, bottom), (x, right))
            )
            windows.append(feature[images, :, rows, columns])
        result = function(*windows)
        out[images, :, top:bottom, left:right] = result[..., top - y : bottom - y, left - x : right - x]
    return out
