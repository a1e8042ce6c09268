"""Masked scores for each image, and their summaries by person, camera and band."""

from typing import TYPE_CHECKING

from hyperskin_lit.metrics.angle import spectral_angle
from hyperskin_lit.metrics.image import BAND_METRICS, METRICS, ImageInfo, ImageScore, score_image
from hyperskin_lit.metrics.summary import summarise

if TYPE_CHECKING:
    from hyperskin_lit.metrics.scores import Scores

__all__ = [
    "BAND_METRICS",
    "METRICS",
    "ImageInfo",
    "ImageScore",
    "Scores",
    "score_image",
    "spectral_angle",
    "summarise",
]


def __getattr__(name: str) -> "type[Scores]":
    """Import `Scores` on first use: torchmetrics is slow to load, and brings matplotlib with it."""
    if name != "Scores":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hyperskin_lit.metrics.scores import Scores

    return Scores
