"""Reconstructions beside the truth, one row an image."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from torch import Tensor

from hyperskin_lit.reports.example import ANGLE_COLOURS, Example, angle_map, angle_scale, photos_of
from hyperskin_lit.reports.packing import UNSCORED_GREY
from hyperskin_lit.reports.plotting import hide_frame, new_figure, spectral_axis
from hyperskin_lit.system.files import atomic

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL_INCHES = 2.1
SPECTRA_PANELS = 1.7
# Spectra are drawn at these quantiles of true brightness, so that the choice is blind to the error.
PROBES = {"#56B4E9": 0.25, "#009E73": 0.6, "#D55E00": 0.95}


def write_picture(
    path: Path, examples: Sequence[Example], wavelengths: Sequence[float] | None, title: str
) -> None:
    """Draw input, truth, reconstruction, SAM map and a few spectra for each example, as `shrink` gives them.

    The SAM maps share one scale, which ends at their 99th percentile.
    """
    photos = [photos_of(example, wavelengths) for example in examples]
    angle_maps = [angle_map(example) for example in examples]
    worst = angle_scale(angle_maps)
    widths = [*[1.0] * len(photos[0]), 1.0, SPECTRA_PANELS]
    figure = new_figure(PANEL_INCHES * sum(widths) + 1.4, PANEL_INCHES * len(examples) + 1)
    figure.suptitle(title, parse_math=False, fontweight="bold")
    grid = figure.subplots(len(examples), len(widths), squeeze=False, width_ratios=widths)

    for row, example, shown, angles in zip(grid, examples, photos, angle_maps, strict=True):
        for axes, photo in zip(row, shown.values(), strict=False):
            axes.imshow(photo.numpy())
        heat = row[-2].imshow(angles.numpy(), cmap=ANGLE_COLOURS, vmin=0, vmax=worst)
        row[-2].set_facecolor(str(UNSCORED_GREY))
        for axes in row[:-1]:
            hide_frame(axes)
        row[0].set_ylabel(example.name, parse_math=False, fontsize=9)
        _draw_spectra(row[-1], row[-4], example, ~angles.isnan(), wavelengths)

    headings = [*photos[0], "SAM (rad)", "Spectra: true (solid), reconstructed (dashed)"]
    for axes, heading in zip(grid[0], headings, strict=True):
        axes.set_title(heading, fontsize=10)
    for axes in grid[:-1, -1]:
        axes.set_xlabel("")
    for axes in grid[:, -2]:
        figure.colorbar(heat, cax=axes.inset_axes((1.03, 0, 0.05, 1))).ax.tick_params(labelsize=8)
    with atomic(path) as partial:
        figure.savefig(partial)


def _draw_spectra(
    axes: "Axes", photo: "Axes", example: Example, scored: Tensor, wavelengths: Sequence[float] | None
) -> None:
    """Plot the spectra of a few scored pixels on `axes`, and ring those pixels on `photo`."""
    positions = spectral_axis(axes, wavelengths, len(example.truth))
    by_brightness = scored.nonzero()[example.truth.sum(0)[scored].argsort()]
    if not len(by_brightness):
        return
    for colour, quantile in PROBES.items():
        row, column = by_brightness[int(quantile * len(by_brightness))].tolist()
        axes.plot(positions, example.truth[:, row, column].numpy(), color=colour, linewidth=1.8, alpha=0.6)
        axes.plot(positions, example.predicted[:, row, column].numpy(), "--", color=colour, linewidth=1.3)
        photo.scatter(column, row, s=55, facecolors="none", edgecolors=colour, linewidths=1.8)
    axes.set_ylim(bottom=0)
