"""Fit the skin model to each subject of NIST's Reference Data Set of Human Skin Reflectance."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.errors import FileError, HyperskinError
from hyperskin_lit.metrics.angle import spectral_angle
from hyperskin_lit.optics.skin import HIGHEST, LOWEST, Skin, reflectance

TITLE_LINES = 8
SUBJECTS = 100
STEPS = 500


def read_nist(path: Path) -> tuple[Tensor, Tensor]:
    """Return the wavelengths from 400 to 1000 nm, and each subject's mean spectrum, (subjects, bands)."""
    columns = range(0, 4 * SUBJECTS + 1, 4)  # The wavelength; then three readings and their mean a subject.
    try:
        table = np.loadtxt(
            path,
            np.float32,
            delimiter=",",
            skiprows=TITLE_LINES,
            usecols=columns,
            encoding="latin-1",
            ndmin=2,
        )
    except (OSError, ValueError) as error:
        raise FileError(f"Cannot read {path}: {error} Give NIST's CSV file, unchanged.") from error
    kept = torch.from_numpy(table[(table[:, 0] >= 400) & (table[:, 0] <= 1000)])
    return kept[:, 0], kept[:, 1:].T


def fit(wavelengths: Tensor, spectra: Tensor) -> Skin:
    """Fit every spectrum by least squares, so that brightness counts as well as shape, within the bounds."""
    lowest, highest = torch.tensor(LOWEST)[:, None], torch.tensor(HIGHEST)[:, None]
    free = torch.zeros(len(LOWEST), len(spectra), requires_grad=True)

    def bounded() -> Skin:
        return Skin(*(lowest * (highest / lowest) ** free.sigmoid()))

    optimiser = torch.optim.Adam([free], lr=0.1, betas=(0.9, 0.95))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in range(STEPS):
        optimiser.zero_grad()
        (reflectance(bounded(), wavelengths) - spectra).square().sum().backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return bounded()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="the data set's CSV file")
    try:
        wavelengths, spectra = read_nist(parser.parse_args().csv)
    except HyperskinError as error:
        parser.error(str(error))
    skin = fit(wavelengths, spectra)
    fitted = reflectance(skin, wavelengths)
    sam = spectral_angle(fitted, spectra, dim=1)
    print(f"{len(spectra)} subjects, {len(wavelengths)} bands")
    print(f"SAM: mean {sam.mean():.4f}, worst {sam.max():.4f}")
    print(f"RMSE: {(fitted - spectra).square().mean().sqrt():.4f}")
    print(f"{'':17}{'lowest':>9}{'median':>9}{'highest':>9}")
    for name, values in skin._asdict().items():
        print(f"{name:17}{values.min():9.3f}{values.median():9.3f}{values.max():9.3f}")


if __name__ == "__main__":
    main()
