"""Charts as data. `templates/charts.js` draws them, to fit the reader's window."""

from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from hyperskin_lit.reports.tables import LABELS


class Point(TypedDict):
    """A dot, with any interval in y, any text beside it, and the text that hovering shows."""

    x: float
    y: float
    tip: str
    interval: NotRequired[tuple[float, float] | None]
    label: NotRequired[str]
    colour: NotRequired[str | None]


class Series(TypedDict):
    """What shares a colour and a name in the legend: a line through (x, y) pairs, dots, or a level in y.

    `pen` numbers its colour, which otherwise follows its place in the chart.
    """

    name: str
    line: NotRequired[Sequence[tuple[float, float]]]
    points: NotRequired[Sequence[Point]]
    level: NotRequired[float]
    pen: NotRequired[int]


class Chart(TypedDict):
    """Axes by their titles. The one that `log` names, "x" or "y", is logarithmic if its range is wide."""

    x: str
    y: str
    series: Sequence[Series]
    log: NotRequired[str]


def band_chart(models: Mapping[str, Mapping[str, Any]], metric: str) -> Chart:
    """Plot a metric against wavelength, or else band number, from each model's `by_band`."""
    series = [
        Series(name=name, line=sorted(zip(band_places(by_band), by_band[metric], strict=True)))
        for name, by_band in models.items()
    ]
    known = all(by_band["wavelengths"] for by_band in models.values())
    return Chart(x="Wavelength (nm)" if known else "Band", y=LABELS[metric], series=series)


def band_places(by_band: Mapping[str, Any]) -> list[float]:
    """Return the wavelengths, or else the bands' numbers."""
    return list(by_band["wavelengths"] or range(len(by_band["rmse"])))
