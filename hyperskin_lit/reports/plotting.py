"""What the figures have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DPI = 120


def new_figure(width: float, height: float) -> "Figure":
    """Return a figure of that size in inches. It needs no display and leaves pyplot's state alone."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=DPI, layout="constrained")


def spectral_axis(axes: "Axes", wavelengths: Sequence[float] | None, bands: int) -> Sequence[float]:
    """Style `axes` for plots against wavelength, or else band number, and return each band's position."""
    axes.set_xlabel("Band" if wavelengths is None else "Wavelength (nm)", fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.25)
    return range(bands) if wavelengths is None else wavelengths
