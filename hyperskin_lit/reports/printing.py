"""A page's chart as a PDF file, for a paper."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from hyperskin_lit.reports.charts import COLOURS, LOG_FROM_RATIO, Chart, Series
from hyperskin_lit.reports.plotting import for_print, new_figure
from hyperskin_lit.system.files import atomic

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

INCHES = 4.8, 3.2
LEGEND_ROW_INCHES = 0.17
DASHES = ("-", "--", "-.")


def write_pdf(path: Path, chart: Chart) -> None:
    """Draw a chart with its legend underneath. Names stay text."""
    from matplotlib import rc_context

    with for_print(), rc_context({"font.size": 8}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = new_figure(INCHES[0], INCHES[1] + LEGEND_ROW_INCHES * len(chart["series"]))
        axes = figure.subplots()
        lines = [_draw(axes, series, series.get("pen", n)) for n, series in enumerate(chart["series"])]
        axes.set(xlabel=chart["x"], ylabel=chart["y"])
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        if axis := chart.get("log"):
            low, high = getattr(axes.dataLim, f"interval{axis}")
            axes.set(**{f"{axis}scale": "log" if 0 < LOG_FROM_RATIO * low < high else "linear"})
        names = [series["name"] for series in chart["series"]]
        for text in figure.legend(lines, names, loc="outside lower center", frameon=False).get_texts():
            text.set_parse_math(False)
        with atomic(path) as partial:
            figure.savefig(partial, format="pdf", bbox_inches="tight", metadata={"CreationDate": None})


def _draw(axes: "Axes", series: Series, pen: int) -> "Line2D":
    colour, dashes = COLOURS[pen % len(COLOURS)], DASHES[pen // len(COLOURS) % len(DASHES)]
    if "level" in series:
        return axes.axhline(series["level"], color=colour, linestyle=":")
    points = series.get("points", ())
    for point in points:
        if interval := point.get("interval"):
            axes.vlines(point["x"], *interval, color=colour, linewidth=0.8)
        axes.annotate(point.get("label", ""), (point["x"], point["y"]), (4, 4), textcoords="offset points")
    xs, ys = zip(*series.get("line") or [(point["x"], point["y"]) for point in points], strict=True)
    dashes = dashes if "line" in series else "none"
    return axes.plot(xs, ys, color=colour, linestyle=dashes, marker="o" if points else "", markersize=4)[0]
