"""Charts as data. `templates/charts.js` draws them on every page, and `printing.py` saves them as PDF."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, NotRequired, TypedDict

from hyperskin_lit.reports.tables import LABELS

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6fc4")
"""Okabe and Ito's, which readers with a colour deficiency can tell apart, and a purple."""

LOG_FROM_RATIO = 8
"""The ratio of an axis's ends from which it may be logarithmic."""

EXACT_SHARE = 0.05
"""A band is all but exact where its RMSE is under this share of the median band's."""


class Point(TypedDict):
    """A dot, with any interval in y, any text beside it, and the text that hovering shows."""

    x: float
    y: float
    tip: str
    interval: NotRequired[tuple[float, float] | None]
    label: NotRequired[str]
    colour: NotRequired[str]


class Series(TypedDict):
    """What shares a colour and a name in the legend: a line through (x, y) pairs, dots, or a level in y.

    A line breaks where y is None. `pen` numbers its colour, which otherwise follows its place.
    On a page, one series of a chart may have an axis of its own on the `right`.
    """

    name: str
    line: NotRequired[Sequence[tuple[float, float | None]]]
    points: NotRequired[Sequence[Point]]
    level: NotRequired[float]
    pen: NotRequired[int]
    right: NotRequired[bool]


class Chart(TypedDict):
    """Axes by their titles. The one that `log` names, "x" or "y", is logarithmic if its range is wide."""

    x: str
    y: str
    series: Sequence[Series]
    log: NotRequired[str]


def band_chart(models: Mapping[str, Mapping[str, Any]], metric: str) -> Chart:
    """Plot a metric against wavelength, or else band number, from each model's `by_band`.

    PSNR has a gap at a band that is all but exact, which would flatten the rest.
    """
    series = []
    for name, by_band in models.items():
        gaps = _exact(by_band) if metric == "psnr" else []
        pairs = sorted(zip(band_places(by_band), by_band[metric], strict=True))
        series.append(Series(name=name, line=[(x, None if x in gaps else y) for x, y in pairs]))
    return Chart(x="Wavelength (nm)" if _in_nm(models) else "Band", y=LABELS[metric], series=series)


def exact_note(models: Mapping[str, Mapping[str, Any]]) -> str:
    """Explain the bands that some model gets all but exactly, or return "" if there are none."""
    places = sorted({place for by_band in models.values() for place in _exact(by_band)})
    named = ", ".join(f"{place:g} nm" if _in_nm(models) else f"band {place:g}" for place in places)
    return named and (
        f"At least one model has next to no error at {named}. That happens at a band which is also an "
        "input, because a model has only to copy it."
    )


def band_places(by_band: Mapping[str, Any]) -> list[float]:
    """Return the wavelengths, or else the bands' numbers."""
    return list(by_band["wavelengths"] or range(len(by_band["rmse"])))


def _exact(by_band: Mapping[str, Any]) -> list[float]:
    least = EXACT_SHARE * median(by_band["rmse"])
    return [x for x, error in zip(band_places(by_band), by_band["rmse"], strict=True) if error < least]


def _in_nm(models: Mapping[str, Mapping[str, Any]]) -> bool:
    return all(by_band["wavelengths"] for by_band in models.values())
