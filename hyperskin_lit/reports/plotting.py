"""What the figures have in common."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DPI = 120


def new_figure(width: float, height: float) -> "Figure":
    """Return a figure of that size in inches. It needs no display and leaves pyplot's state alone."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=DPI, layout="constrained")


def for_print() -> AbstractContextManager[None]:
    """Save PDFs with TrueType fonts inside the block. Publishers refuse matplotlib's default Type 3 fonts."""
    from matplotlib import rc_context

    return rc_context({"pdf.fonttype": 42})


def hide_frame(axes: "Axes") -> None:
    """Take the ticks and the border off a picture."""
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


def spectral_axis(axes: "Axes", wavelengths: Sequence[float] | None, bands: int) -> Sequence[float]:
    """Style `axes` for plots against wavelength, or else band number, and return each band's position."""
    axes.set_xlabel("Band" if wavelengths is None else "Wavelength (nm)", fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.25)
    return range(bands) if wavelengths is None else wavelengths
