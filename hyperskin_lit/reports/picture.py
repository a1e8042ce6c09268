"""Reconstructions beside the truth, one row an image."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from hyperskin_lit.files import atomic
from hyperskin_lit.metrics import spectral_angle
from hyperskin_lit.optics.colour import encode_gamma, to_srgb
from hyperskin_lit.reports.example import Example
from hyperskin_lit.reports.plotting import new_figure, spectral_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL_INCHES = 2.1
SPECTRA_PANELS = 1.7
BLUE_NM, RED_NM = 470, 620
# Spectra are drawn at these quantiles of true brightness, so that the choice is blind to the error.
PROBES = {"#56B4E9": 0.25, "#009E73": 0.6, "#D55E00": 0.95}


def write_picture(
    path: Path, examples: Sequence[Example], wavelengths: Sequence[float] | None, title: str
) -> None:
    """Draw input, truth, reconstruction, SAM map and a few spectra for each example, as `shrink` gives them.

    The SAM maps share one scale, which ends at their 99th percentile.
    """
    photos = [_photos(example, wavelengths) for example in examples]
    angle_maps = [_angle_map(example) for example in examples]
    worst = torch.cat([angles.flatten() for angles in angle_maps]).nanquantile(0.99).nan_to_num().item()
    widths = [*[1.0] * len(photos[0]), 1.0, SPECTRA_PANELS]
    figure = new_figure(PANEL_INCHES * sum(widths) + 1.4, PANEL_INCHES * len(examples) + 1)
    figure.suptitle(title, parse_math=False, fontweight="bold")
    grid = figure.subplots(len(examples), len(widths), squeeze=False, width_ratios=widths)

    for row, example, shown, angles in zip(grid, examples, photos, angle_maps, strict=True):
        for axes, photo in zip(row, shown.values(), strict=False):
            axes.imshow(photo.expand(3, -1, -1).permute(1, 2, 0).clamp(0, 1).numpy())
        heat = row[-2].imshow(angles.numpy(), cmap="magma", vmin=0, vmax=max(worst, 0.01))
        row[-2].set_facecolor("0.85")
        for axes in row[:-1]:
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set_visible(False)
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


def _photos(example: Example, wavelengths: Sequence[float] | None) -> dict[str, Tensor]:
    """Return gamma-coded images of one or three channels by heading, the truth and its estimate last."""
    channels = len(example.msi)
    photos = {"Input": encode_gamma(example.msi[: 3 if channels >= 3 else 1])}
    if channels > 3:
        photos["Input, infrared"] = encode_gamma(example.msi[3:4])
    for heading, cube in (("Truth", example.truth), ("Reconstruction", example.predicted)):
        if wavelengths is not None and min(wavelengths) <= BLUE_NM and max(wavelengths) >= RED_NM:
            photos[heading] = to_srgb(cube, torch.as_tensor(wavelengths))
        else:
            photos[f"{heading}, false colour"] = encode_gamma(cube[[-1, len(cube) // 2, 0]])
    return photos


def _angle_map(example: Example) -> Tensor:
    """Return the angles that count towards `sam`, and NaN elsewhere."""
    scored = example.truth.any(0)
    if example.mask is not None:
        scored &= example.mask
    return spectral_angle(example.predicted, example.truth, 0).where(scored, torch.nan)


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
