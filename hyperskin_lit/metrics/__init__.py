"""Masked scores for each image, and their summaries by person, camera and band."""

from hyperskin_lit.metrics.angle import spectral_angle
from hyperskin_lit.metrics.image import BAND_METRICS, METRICS, ImageInfo, ImageScore, score_image
from hyperskin_lit.metrics.scores import Scores
from hyperskin_lit.metrics.summary import summarise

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
