"""The CPU kernel of J=2, L=4. `fused.py` gives it memory and threads.

The first step takes a strip of an image's columns through both wavelets and the low-pass down the columns.
The second applies the low-pass along the rows, by turning them into columns.

Taps are constants, over which the compiler unrolls. Even and odd pixels lie apart, so that subsampling reads
contiguous memory. Buffers are bare pointers, and nothing checks their bounds.
"""

from collections.abc import Callable

import numpy as np
from numba import types

from hyperskin_lit.scattering import taps
from hyperskin_lit.scattering.fused import BLOCK, MARGIN, MODULI, PLANE, ROW, SMOOTH, STRIP
from hyperskin_lit.scattering.taps import HALO, Factors, L
from hyperskin_lit.system.lanes import (
    FLOATS,
    INT,
    VECTOR,
    Pointer,
    Vector,
    compiled,
    load,
    registers,
    root,
    store,
    transpose,
    unzip,
    zeros,
)
from hyperskin_lit.system.native import LANES

INDICES = types.CPointer(INT)

FINE_RADIUS = taps.FINE.radius
LEAST_POWER = np.float32(taps.LEAST_POWER)
RATES, POLES = taps.RATES.astype(np.float32), len(taps.RATES)
NEAR, WEIGHTS = (values.astype(np.float32) for values in taps.recursive_low_pass())
NEAR[0] = (NEAR[0] - WEIGHTS.sum()) / 2  # Both sweeps pass the centre.


@compiled(VECTOR, VECTOR, inline=True)
def modulus(real: Vector, imaginary: Vector) -> Vector:
    return root(LEAST_POWER + real * real + imaginary * imaginary)


def wavelets(factors: Factors) -> tuple[Callable[..., None], Callable[..., None]]:
    """Return a scale's two passes over a row."""
    radius, k = factors.radius, np.float32(factors.k)
    table = np.array(factors[:5], np.float32)[:, radius:].T.flatten()

    @compiled(FLOATS, INT, INT, INT, inline=True)
    def five(samples: Pointer, centre: int, after: int, pitch: int) -> tuple[Vector, ...]:
        """Apply g, a, b, c and s to samples that alternate between two series, each `pitch` apart."""
        x = load(samples, centre)
        g, a, b, c, s = table[0] * x, table[1] * x, zeros(), table[3] * x, zeros()
        for n in range(1, radius + 1):
            series = after if n & 1 else centre
            ahead, behind = (
                load(samples, series + (n >> 1) * pitch),
                load(samples, series + (-n >> 1) * pitch),
            )
            even, odd, at = ahead + behind, ahead - behind, 5 * n
            g, a, c = g + table[at] * even, a + table[at + 1] * even, c + table[at + 3] * even
            b, s = b + table[at + 2] * odd, s + table[at + 4] * odd
        return g, a, b, c, s

    @compiled(FLOATS, INT, INT, FLOATS)
    def down(planes: Pointer, row: int, width: int, filtered: Pointer) -> None:
        """Filter a row down the columns, by each of the five filters."""
        for x in range(0, 2 * width, LANES):
            results = five(planes, row + x, row + ROW + x, 2 * ROW)
            for index in range(5):
                store(filtered, index * ROW + x, results[index])

    @compiled(FLOATS, INT, INT, INT, FLOATS, INT, INT, INT, FLOATS)
    def along(
        filtered: Pointer,
        centre: int,
        after: int,
        width: int,
        out: Pointer,
        at: int,
        apart: int,
        step: int,
        smooth: Pointer,
    ) -> None:
        """Filter those five along the row, at every second pixel, into four moduli and the envelope's mean.

        `centre` is the first of those pixels, and `after` its neighbour. The moduli start at `out[at]`,
        `apart` from each other, and the vectors of each follow by `step`.
        """
        for x in range(0, width, LANES):
            gg, ga, gb, _, _ = five(filtered, centre + x, after + x, 1)
            ag = five(filtered, centre + x + ROW, after + x + ROW, 1)[0]
            bg = five(filtered, centre + x + 2 * ROW, after + x + 2 * ROW, 1)[0]
            _, _, _, cc, cs = five(filtered, centre + x + 3 * ROW, after + x + 3 * ROW, 1)
            _, _, _, sc, ss = five(filtered, centre + x + 4 * ROW, after + x + 4 * ROW, 1)
            cc = cc - k * gg
            store(out, at, modulus(cc - ss, sc + cs))
            store(out, at + apart, modulus(ag, bg))
            store(out, at + 2 * apart, modulus(cc + ss, sc - cs))
            store(out, at + 3 * apart, modulus(ga, gb))
            store(smooth, x, gg)
            at += step

    return down, along


fine_down, fine_along = wavelets(taps.FINE)
coarse_down, coarse_along = wavelets(taps.COARSE)


@compiled(FLOATS, VECTOR, VECTOR, inline=True)
def advance(states: Pointer, x0: Vector, x1: Vector) -> Vector:
    """Take each recursion on by two samples, of which `x0` is the later, and return their weighted sum."""
    total = zeros()
    for pole in range(POLES):
        rate = RATES[pole]
        state = x0 - rate * x1 + rate * rate * load(states, pole * LANES)
        store(states, pole * LANES, state)
        total = total + WEIGHTS[pole] * state
    return total


@compiled(FLOATS, INT, INT, FLOATS, FLOATS, INT)
def low_pass(signal: Pointer, first: int, samples: int, gains: Pointer, out: Pointer, at: int) -> None:
    """Low-pass a periodic signal of vectors, keep samples 2, 4, ... `samples` - 4, into `out[at]`.

    A sweep each way adds the taps on one side. It first goes round once from rest: `gains` then turn each
    state into what all earlier rounds would have left.
    """
    states, last = registers(), first + (samples - 1) * LANES
    for way in (1, -1):
        step, start = (LANES, first) if way > 0 else (-LANES, last - LANES)
        for pole in range(POLES):
            store(states, pole * LANES, zeros())
        before = load(signal, last)
        for turn in range(samples // 2 - 1):
            advance(states, load(signal, start + 2 * turn * step), before)
            before = load(signal, start + (2 * turn + 1) * step)
        advance(states, load(signal, start + (samples - 2) * step), before)
        for pole in range(POLES):
            store(states, pole * LANES, gains[pole] * load(states, pole * LANES))

        x0, x1 = load(signal, start), load(signal, last)
        advance(states, x0, x1)
        place = at if way > 0 else at + (samples // 2 - 3) * LANES
        for turn in range(1, samples // 2 - 1):
            x2, x3 = x0, x1
            x0, x1 = load(signal, start + 2 * turn * step), load(signal, start + (2 * turn - 1) * step)
            total = advance(states, x0, x1) + NEAR[0] * x0 + NEAR[1] * x1 + NEAR[2] * x2 + NEAR[3] * x3
            store(out, place, total if way > 0 else total + load(out, place))
            place += step


@compiled(FLOATS, INT, INT, INDICES, INT, INT, FLOATS, INT)
def gather(
    images: Pointer, row: int, stride: int, columns: Pointer, left: int, width: int, planes: Pointer, at: int
) -> None:
    """Copy `width` pairs of pixels of a padded row, the even pixels first."""
    for x in range(0, width, LANES):
        place = 2 * (left + x)
        start = columns[place]
        if stride == 1 and columns[place + 2 * LANES - 1] - start == 2 * LANES - 1:
            even, odd = unzip(load(images, row + start), load(images, row + start + LANES))
            store(planes, at + x, even)
            store(planes, at + width + x, odd)
        else:
            for n in range(2 * LANES):
                planes[at + (n & 1) * width + x + (n >> 1)] = images[row + columns[place + n] * stride]


@compiled(FLOATS, INT, INT, FLOATS, INT, INT)
def mix(signals: Pointer, first: int, length: int, weights: Pointer, row: int, at: int) -> None:
    """Sum the `MODULI` signals that start at `first` into the one at `at`, by a row of `weights`."""
    for x in range(0, length, LANES):
        store(signals, at + x, zeros())
    for path in range(MODULI):
        weight, start = weights[row * MODULI + path], first + path * length
        if weight != 0:
            for x in range(0, length, LANES):
                store(signals, at + x, load(signals, at + x) + weight * load(signals, start + x))


@compiled(FLOATS, INDICES, INDICES, *8 * [FLOATS], *10 * [INT])
def strips(
    images: Pointer,
    rows: Pointer,
    columns: Pointer,
    gains: Pointer,
    weights: Pointer,
    halfway: Pointer,
    out: Pointer,
    planes: Pointer,
    filtered: Pointer,
    smooth: Pointer,
    signals: Pointer,
    image_stride: int,
    row_stride: int,
    column_stride: int,
    mixed: int,
    moduli: int,
    count: int,
    h: int,
    w: int,
    share: int,
    shares: int,
) -> None:
    """Do one of `shares` equal parts of the first step. It finishes the paths without a coarse wavelet.

    Args:
        rows, columns: the pixel at each place of the padded image, from `HALO` and 2 `MARGIN` before it.
        weights: (moduli, `MODULI`). If `mixed`, these sums of the paths that end with a coarse wavelet take
            their place, before the low-pass, which is linear. Otherwise `moduli` is `MODULI`.
        halfway: what this step leaves for the second: (vectors across, count x moduli x h, `LANES`).
        out: (count, `SMOOTH` + moduli, h, w).
    """
    tall, vectors = 2 * h + 4, (2 * w + 4 + LANES - 1) // LANES
    signal = (tall + 1) * LANES  # An odd number of cache lines spreads the signals over the cache.
    at, end = count * vectors * share // shares, count * vectors * (share + 1) // shares
    while at < end:
        image, vector = at // vectors, at % vectors
        across = min(STRIP // LANES, min(vectors - vector, end - at))
        at += across
        left, width = vector * LANES, across * LANES
        whole = width + 2 * MARGIN
        for top in range(0, 2 * tall, BLOCK):
            height = min(BLOCK, 2 * tall - top)
            for y in range(height + 2 * HALO):
                row = image * image_stride + rows[top + y] * row_stride
                gather(images, row, column_stride, columns, left, whole, planes, y * ROW)
            for row in range(FINE_RADIUS * ROW, (height + 2 * HALO - FINE_RADIUS) * ROW, ROW):
                fine_down(planes, row, whole, filtered)
                fine_along(filtered, 0, whole, whole, planes, PLANE + row, PLANE, LANES, smooth)
                fine_along(filtered, whole, 1, whole, planes, PLANE + row + whole, PLANE, LANES, smooth)
            for plane in range(SMOOTH):
                for y in range(top, top + height, 2):
                    coarse_down(planes, plane * PLANE + (HALO + y - top) * ROW, whole, filtered)
                    place, step = plane * L * signal + y // 2 * LANES, MODULI * signal
                    coarse_along(
                        filtered, MARGIN, whole + MARGIN, width, signals, place, signal, step, smooth
                    )
                    if y % 4 == 0 and 0 < y <= 4 * h:
                        row = ((image * (SMOOTH + moduli) + plane) * h + y // 4 - 1) * w
                        for x in range(max(left // 2, 1), min((left + width) // 2, w + 1)):
                            out[row + x - 1] = smooth[2 * x - left]
        for index in range(across * moduli):
            column, path, first = index // moduli, index % moduli, index * signal
            if mixed:
                first = across * MODULI * signal
                mix(signals, column * MODULI * signal, signal, weights, path, first)
            place = (((vector + column) * count + image) * moduli + path) * h * LANES
            low_pass(signals, first, tall, gains, halfway, place)


@compiled(*4 * [FLOATS], *6 * [INT])
def lines(
    gains: Pointer,
    halfway: Pointer,
    out: Pointer,
    signals: Pointer,
    moduli: int,
    count: int,
    h: int,
    w: int,
    share: int,
    shares: int,
) -> None:
    """Do one of `shares` equal parts of the second step, `LANES` rows at a time."""
    wide, rows = 2 * w + 4, count * moduli * h
    vectors, squares = (wide + LANES - 1) // LANES, (rows + LANES - 1) // LANES
    results, rest = vectors * LANES * LANES, w - w % LANES
    for first in range(squares * share // shares * LANES, squares * (share + 1) // shares * LANES, LANES):
        for vector in range(vectors):
            transpose(halfway, (vector * rows + first) * LANES, LANES, signals, vector * LANES * LANES)
        low_pass(signals, 0, wide, gains, signals, results)
        for x in range(0, w, LANES):
            transpose(signals, results + x * LANES, LANES, signals, x * LANES)
        for y in range(first, min(first + LANES, rows)):
            row = (y + (y // (moduli * h) + 1) * SMOOTH * h) * w
            for x in range(0, rest, LANES):
                store(out, row + x, load(signals, (x + y - first) * LANES))
            for x in range(rest, w):
                out[row + x] = signals[(rest + y - first) * LANES + x - rest]
