"""The paper's figures: a region's coefficients, the MSI, and strips of reconstructed bands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor

from hyperskin_lit.networks.band_splits import past_seam
from hyperskin_lit.networks.scattering_model import embed
from hyperskin_lit.networks.signature import COLOURS
from hyperskin_lit.optics.colour import GAMMA, colours_of, encode_gamma
from hyperskin_lit.reports.disc import draw_disc
from hyperskin_lit.reports.example import Example
from hyperskin_lit.reports.plotting import for_print, hide_frame, new_figure
from hyperskin_lit.scattering import Scattering
from hyperskin_lit.system.files import atomic

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PAGE_INCHES = 7.2
PRINT_DPI = 300
STRIP_BANDS = 7
REGIONS_A_SIDE = 8
ORDERS = ("First order", "Second order")


def write_figures(
    out: Path, example: Example, wavelengths: Sequence[float] | None, scattering: Scattering, caption: str
) -> list[Path]:
    """Write each figure as PNG and PDF, with `caption` under it, and return the files."""
    figures = {"coefficients": _coefficients(example, scattering), "msi": _msi(example.msi)}
    figures |= {name: _strip(example, bands) for name, bands in strip_bands(example, wavelengths).items()}
    paths = []
    for name, figure in figures.items():
        figure.supxlabel(caption, parse_math=False, fontsize=7, color="0.3")
        for suffix in (".png", ".pdf"):
            paths.append(out / f"{name}{suffix}")
            with atomic(paths[-1]) as partial, for_print():
                figure.savefig(partial, dpi=PRINT_DPI, bbox_inches="tight")
    return paths


def strip_bands(example: Example, wavelengths: Sequence[float] | None) -> dict[str, dict[int, str]]:
    """Choose and label evenly spaced bands for `vis` and `nir`, or for `bands` without wavelengths."""
    if wavelengths is None:
        return {"bands": {band: f"Band {band}" for band in _spaced(range(len(example.truth)))}}
    ascending = sorted(range(len(wavelengths)), key=wavelengths.__getitem__)
    strips = {}
    for name, side in (("vis", -1), ("nir", 1)):
        if any(side * past_seam(nm) > 0 for nm in wavelengths):
            bands = _spaced([band for band in ascending if side * past_seam(wavelengths[band]) >= 0])
            strips[name] = {band: f"{wavelengths[band]:.0f} nm" for band in bands}
    return strips


def busiest_region(details: Tensor, mask: Tensor | None) -> tuple[slice, slice]:
    """Return the square of (paths, h, w) coefficients that has the most detail inside an (H, W) mask."""
    _, height, width = details.shape
    energy = details.sum(0, keepdim=True)
    if mask is not None:
        energy = energy * F.adaptive_avg_pool2d(mask[None].float(), (height, width)).floor()
    side = max(1, min(height, width) // REGIONS_A_SIDE)
    [means] = F.avg_pool2d(energy, side, stride=1)
    top, left = divmod(int(means.argmax()), means.shape[1])
    return slice(top, top + side), slice(left, left + side)


def _spaced(bands: Sequence[int]) -> list[int]:
    places = torch.linspace(0, len(bands) - 1, min(STRIP_BANDS, len(bands))).round()
    return [bands[int(place)] for place in places]


def _coefficients(example: Example, scattering: Scattering) -> "Figure":
    """Show a region of one channel, and a disc of its mean coefficients for each order."""
    from matplotlib.patches import Rectangle
    from matplotlib.ticker import MaxNLocator

    index, name = (1, "green") if len(example.msi) >= COLOURS else (0, "first")
    channel = example.msi[index : index + 1]
    [coefficients] = embed(scattering, channel)
    rows, columns = busiest_region(coefficients[1:], example.mask)
    values = coefficients[:, rows, columns].mean((1, 2))
    top, left, side = (scattering.stride * n for n in (rows.start, columns.start, rows.stop - rows.start))

    orders = ORDERS[: scattering.paths[-1].order]
    figure = new_figure(PAGE_INCHES, 2.35)
    whole, region, *discs = figure.subplots(1, 2 + len(orders), width_ratios=[1, 1, *[0.95] * len(orders)])
    _show(whole, colours_of(example.msi), "Input")
    whole.add_patch(Rectangle((left - 0.5, top - 0.5), side, side, fill=False, edgecolor="#F0E442"))
    _show(region, channel[:, top : top + side, left : left + side], f"Region, {name} channel")
    for order, (axes, title) in enumerate(zip(discs, orders, strict=True), 1):
        cells = draw_disc(axes, scattering, values, order)
        bar = figure.colorbar(cells, cax=axes.inset_axes((0.1, 0.11, 0.8, 0.035)), orientation="horizontal")
        bar.ax.tick_params(labelsize=6.5)
        bar.locator = MaxNLocator(3, steps=[1, 2, 5, 10])
        axes.set_title(title, fontsize=9)
    for axes in (whole, region, *discs):
        axes.set_anchor("N")
    return figure


def _msi(msi: Tensor) -> "Figure":
    panels = {"RGB" if len(msi) >= COLOURS else "Input": colours_of(msi)}
    if len(msi) > COLOURS:
        panels["Infrared"] = msi[COLOURS : COLOURS + 1]
    inches = PAGE_INCHES / 3
    figure = new_figure(inches * len(panels), inches * _aspect(msi) + 0.4)
    [row] = figure.subplots(1, len(panels), squeeze=False)
    for axes, (title, image) in zip(row, panels.items(), strict=True):
        _show(axes, image, title)
    return figure


def _strip(example: Example, bands: dict[int, str]) -> "Figure":
    """Show reconstructed bands above the true ones, all on one grey scale."""
    from matplotlib.colors import PowerNorm

    inches = (PAGE_INCHES - 0.8) / STRIP_BANDS
    figure = new_figure(inches * len(bands) + 0.8, 2 * inches * _aspect(example.truth) + 0.4)
    figure.set_layout_engine("compressed", w_pad=0.015, h_pad=0.015, wspace=0, hspace=0)
    grid = figure.subplots(2, len(bands), squeeze=False)
    norm = PowerNorm(1 / GAMMA, 0, max(float(example.truth.max()), 1e-6))
    cubes = {"Reconstructed": example.predicted, "True": example.truth}
    for row, (name, cube) in zip(grid, cubes.items(), strict=True):
        row[0].set_ylabel(name, fontsize=8)
        for axes, band in zip(row, bands, strict=True):
            image = axes.imshow(cube[band].numpy(), cmap="gray", norm=norm)
            hide_frame(axes)
    for axes, title in zip(grid[0], bands.values(), strict=True):
        axes.set_title(title, fontsize=8, pad=3)
    figure.colorbar(image, ax=grid, pad=0.01).ax.tick_params(labelsize=6.5)
    return figure


def _aspect(image: Tensor) -> float:
    """Return height over width, within what a page can hold."""
    return min(2, max(0.5, image.shape[1] / image.shape[2]))


def _show(axes: "Axes", image: Tensor, title: str) -> None:
    """Show one or three channels of linear light."""
    axes.imshow(encode_gamma(image).expand(3, -1, -1).permute(1, 2, 0).clamp(max=1).numpy())
    axes.set_title(title, fontsize=9)
    hide_frame(axes)
