"""The CPU kernel behind `PixelNetwork`.

A chunk of a row goes through every layer while it is in the first-level cache. In the scratch buffers, each
pixel has `pitch` floats, and a vector holds 16 of its units. Nothing checks the bounds of a buffer.
"""

import numpy as np
from llvmlite.binding import get_host_cpu_features
from numba import types

from hyperskin_lit.networks.fused import CHUNK, UNITS
from hyperskin_lit.system.lanes import (
    FLOATS,
    INT,
    Pointer,
    clamp,
    compiled,
    exp,
    load,
    registers,
    store,
    transpose,
    zeros,
)
from hyperskin_lit.system.native import LANES

PIXELS = 8 if get_host_cpu_features().get("avx512f") else 2
"""Whose sums fit the registers together."""

ZERO, ONE = np.float32(0), np.float32(1)


@compiled(FLOATS, INT, FLOATS, INT, FLOATS, INT, types.boolean)
def layer(
    x: Pointer, inputs: int, weights: Pointer, outputs: int, out: Pointer, pitch: int, add: bool
) -> None:
    """Write a linear map of each pixel's `x` to `out`, or add it to what is there."""
    sums = registers()
    for unit in range(0, outputs, UNITS):
        for first in range(0, CHUNK * pitch, PIXELS * pitch):
            for n in range(2 * PIXELS):
                at = first + n // 2 * pitch + unit + n % 2 * LANES
                store(sums, n * LANES, load(out, at) if add else zeros())
            for index in range(inputs):
                at = unit * inputs + index * UNITS
                low, high = load(weights, at), load(weights, at + LANES)
                for pixel in range(PIXELS):
                    value, at = x[first + pixel * pitch + index], pixel * UNITS
                    store(sums, at, load(sums, at) + value * low)
                    store(sums, at + LANES, load(sums, at + LANES) + value * high)
            for n in range(2 * PIXELS):
                store(out, first + n // 2 * pitch + unit + n % 2 * LANES, load(sums, n * LANES))


@compiled(FLOATS, INT, INT, types.float32, inline=True)
def activate(x: Pointer, first: int, width: int, scale: float) -> None:
    """Replace a pixel's units by `scale` times their SiLU."""
    for at in range(first, first + width, LANES):
        units = load(x, at)
        store(x, at, scale * units / (ONE + exp(ZERO - units)))


@compiled(INT, types.float32, INT, inline=True)
def between(pixel: int, scale: float, cells: int) -> tuple[int, int, np.float32]:
    """Return the cells on either side of a pixel, and the weight of the second."""
    place = max((np.float32(pixel) + np.float32(0.5)) * scale - np.float32(0.5), ZERO)
    cell = int(place)
    return cell, min(cell + 1, cells - 1), place - np.float32(cell)


@compiled(*10 * [FLOATS], *15 * [INT])
def spectra(
    out: Pointer,
    light: Pointer,
    features: Pointer,
    guidance: Pointer,
    first: Pointer,
    second: Pointer,
    last: Pointer,
    highest: Pointer,
    ping: Pointer,
    pong: Pointer,
    band_stride: int,
    row_stride: int,
    bands: int,
    columns: int,
    channels: int,
    height: int,
    across: int,
    inputs: int,
    h: int,
    w: int,
    width: int,
    pitch: int,
    top: int,
    start: int,
    stop: int,
) -> None:
    """Write rows `start` to `stop` of `out`. The light is `height` by `across`, the guidance `h` by `w`."""
    padded, plane, scale = (width + UNITS - 1) // UNITS * UNITS, height * across, np.float32(h / height)
    for y in range(start, stop):
        above, below, down = between(top + y, scale, h)
        row = (top + y) * across
        for left in range(0, columns, CHUNK):
            for index in range(inputs):
                source = index * plane + row + left
                for pixel in range(min(CHUNK, columns - left)):
                    ping[pixel * pitch + index] = features[source + pixel]
            for pixel in range(CHUNK):
                x, at = min(left + pixel, columns - 1), pixel * pitch
                ping[at + inputs] = ONE
                before, after, along = between(x, scale, w)
                for unit in range(0, padded, LANES):
                    a, b = (
                        load(guidance, (above * w + before) * padded + unit),
                        load(guidance, (above * w + after) * padded + unit),
                    )
                    c, d = (
                        load(guidance, (below * w + before) * padded + unit),
                        load(guidance, (below * w + after) * padded + unit),
                    )
                    a, c = a + along * (b - a), c + along * (d - c)
                    store(pong, at + unit, a + down * (c - a))
            layer(ping, inputs + 1, first, width, pong, pitch, True)
            for at in range(0, CHUNK * pitch, pitch):
                activate(pong, at, width, ONE)
                pong[at + width] = ONE
            layer(pong, width + 1, second, width, ping, pitch, False)
            for pixel in range(CHUNK):
                source, at = row + min(left + pixel, columns - 1), pixel * pitch
                activate(ping, at, width, light[(channels - 1) * plane + source])
                for channel in range(channels):
                    ping[at + width + channel] = light[channel * plane + source]
            layer(ping, width + channels, last, bands, pong, pitch, False)

            for band in range(0, bands, LANES):
                for x in range(left, min(left + CHUNK, columns), LANES):
                    transpose(pong, (x - left) * pitch + band, pitch, ping, 0)
                    for n in range(min(LANES, bands - band)):
                        values, at = (
                            clamp(load(ping, n * LANES), ZERO, highest[0]),
                            (band + n) * band_stride + y * row_stride + x,
                        )
                        if x + LANES <= columns:
                            store(out, at, values)
                        else:
                            store(ping, 0, values)
                            for lane in range(columns - x):
                                out[at + lane] = ping[lane]
