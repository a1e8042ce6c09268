"""The comparisons of two frames, each as rows whose Euclidean distance ranks pairs as it does."""

import numpy as np
from scipy import fft, ndimage, sparse

from hyperskin_lit.manifold.pictures import grey

SIMILARITIES = ("ncc", "euclidean", "energy")

RING_EDGES = 2 ** np.arange(-6, -0.9, 0.5)
"""Ten half-octaves from 1/64 to 1/2 cycles a pixel. Natural images have about the same power in each."""
DIRECTIONS = 12
TAPER = 0.2  # of the field's shorter side
BLOCK_VALUES = 2**17


def unit_rows(rows: np.ndarray, centred: bool) -> np.ndarray:
    """Scale rows to length one, as float32, so that |a - b|^2 = 2 (1 - cosine), or 2 (1 - NCC) if centred.

    A row with no length becomes the constant one, whose NCC with any centred row is zero.
    """
    unit = np.empty(rows.shape, np.float32)
    step = max(1, BLOCK_VALUES // rows.shape[1])
    for start in range(0, len(rows), step):
        given, block = rows[start : start + step], unit[start : start + step]
        block[:] = given
        if centred:
            block -= block[:, :1].copy()  # This makes a constant row exactly zero, which its mean may not.
            block -= block.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.vecdot(block, block))
        block[lengths == 0], lengths[lengths == 0] = 1, np.sqrt(rows.shape[1])
        block /= lengths[:, None]
    return unit


def comparable(rows: np.ndarray, similarity: str) -> np.ndarray:
    """Prepare rows of pixels, or for `energy` rows of histograms."""
    if similarity == "euclidean":
        return np.ascontiguousarray(rows, np.float32)
    return unit_rows(rows, centred=similarity == "ncc")


class EnergyHistograms:
    """The power spectrum of a frame's luma, summed in bins of frequency and direction.

    A window fades out towards the edge of `field`, which would otherwise look like sharp detail.
    """

    def __init__(self, field: np.ndarray) -> None:
        depth = ndimage.distance_transform_edt(np.pad(field, 1))[1:-1, 1:-1] - 1
        window = np.sin(np.pi / 2 * np.clip(depth / (TAPER * min(field.shape)), 0, 1)) ** 2
        self.window = window.astype(np.float32)

        down, across = np.meshgrid(fft.fftfreq(field.shape[0]), fft.rfftfreq(field.shape[1]), indexing="ij")
        ring = np.digitize(np.hypot(down, across), RING_EDGES).ravel() - 1
        direction = np.round(np.arctan2(down, across) / np.pi * DIRECTIONS).astype(int).ravel() % DIRECTIONS
        copies = np.where(across > 0, 2, 1).ravel()  # The real FFT leaves out the mirror half.
        kept = np.flatnonzero((ring >= 0) & (ring < len(RING_EDGES) - 1))
        self.bins = sparse.csr_array(
            (copies[kept] / (field.size * (window**2).sum()), ((ring * DIRECTIONS + direction)[kept], kept)),
            shape=((len(RING_EDGES) - 1) * DIRECTIONS, len(ring)),
            dtype=np.float32,
        )

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        """Map (batch, height, width, channels) to (batch, ring, direction), as variances of grey levels."""
        luma = grey(batch)
        luma -= np.einsum("nyx,yx->n", luma, self.window)[:, None, None] / self.window.sum()
        power = np.abs(fft.rfft2(luma * self.window)).reshape(len(batch), -1) ** 2
        return (power @ self.bins.T).reshape(len(batch), -1, DIRECTIONS)
