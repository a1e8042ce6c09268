"""Score trained models on inputs that are darker, noisy, compressed or from other cameras.

python -m experiments.robustness runs/guided runs/mstpp --cameras camera.csv
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from hyperskin_lit import load_model
from hyperskin_lit.cubes.curves import read_response
from hyperskin_lit.data.other_cameras import BITS, through_jpeg
from hyperskin_lit.data.records import Split
from hyperskin_lit.errors import USERS_ERRORS, ConfigError
from hyperskin_lit.metrics import spectral_angle
from hyperskin_lit.networks import Signature
from hyperskin_lit.optics.camera import Camera, response_matrix
from hyperskin_lit.optics.colour import COLOURS, recode
from hyperskin_lit.reports.sheets import Cell, Column, Sheet, as_markdown
from hyperskin_lit.runs.building import build_data
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.runs.config_dir import import_models
from hyperskin_lit.runs.folder import RunFolder

SHOT_NOISE, READ_NOISE = 0.02, 0.002
JPEG_QUALITY = 90

Change = Callable[[Tensor, Tensor], Tensor]
"""From a linear MSI and its cube to another linear MSI."""


def changes(signature: Signature, cameras: Sequence[Path]) -> dict[str, list[Change]]:
    """Return the ways to make each column's inputs. A column is the mean over its ways."""

    def developed(light: Tensor, _: Tensor, exposure: float = 1, noisy: bool = False) -> Tensor:
        camera = Camera(torch.eye(len(light)), exposure, noisy * READ_NOISE, noisy * SHOT_NOISE, bits=BITS)
        return camera.develop(light, torch.Generator().manual_seed(0))

    def photographed(path: Path) -> Change:
        if signature.output_wavelengths is None:
            raise ConfigError("Other cameras need the bands' wavelengths. Train with data.wavelengths.")
        infrared = signature.channels > COLOURS
        matrix = response_matrix(signature.output_wavelengths, read_response(path), infrared=infrared)
        return lambda _, cube: Camera(matrix, bits=BITS)(cube)

    columns: dict[str, list[Change]] = {
        "As it is": [lambda light, _: light],
        "Half exposure": [partial(developed, exposure=0.5)],
        "Quarter exposure": [partial(developed, exposure=0.25)],
        "Noise": [partial(developed, noisy=True)],
    }
    if signature.channels >= COLOURS:
        columns["JPEG"] = [lambda light, _: through_jpeg(light, JPEG_QUALITY)]
    return columns | ({f"{len(cameras)} cameras": list(map(photographed, cameras))} if cameras else {})


def angles_by_image(run: Path, cameras: Sequence[Path], split: Split) -> dict[str, dict[str, float]]:
    """Return each column's SAM for each image of a split of the run's own data."""
    model, stored, job = load_model(run), RunFolder(run).config(), job_of("evaluate", ["weights=given"])
    signature = model.signature
    with job.classes():
        data = build_data(job.settings.model_copy(update={"data": stored["data"]}), signature)
    data.setup("fit")
    model.to(data.device)
    columns = changes(signature, cameras)
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for image in data.images(split, "linear"):
        truth = image.cube[signature.output_bands]
        scored = truth.any(0) if image.mask is None else truth.any(0) & image.mask
        for name, ways in columns.items():
            inputs = (recode(change(image.msi, truth), "linear", signature.coding) for change in ways)
            cubes = (model(msi[None].to(data.device))[0].cpu() for msi in inputs)
            found[name][f"{image.info.name} {image.info.camera}"] = fmean(
                spectral_angle(x, truth, dim=0)[scored].mean() for x in cubes
            )
    if not found:
        raise ConfigError(f"The data of {run} has no {split} split.")
    return found


def angles(run: Path, cameras: Sequence[Path], split: Split) -> dict[str, float]:
    """Return each column's mean SAM."""
    return {name: fmean(images.values()) for name, images in angles_by_image(run, cameras, split).items()}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="+", type=Path, help="folders of `hyperskin train`")
    parser.add_argument("--cameras", nargs="+", type=Path, default=[], help="tables of spectral responses")
    parser.add_argument("--split", choices=("test", "valid"), default="test")
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="the folder that `train` was given")
    args = parser.parse_args(arguments)
    try:
        import_models(args.config_dir)
        results = [angles(run, args.cameras, args.split) for run in args.runs]
    except USERS_ERRORS as error:
        print(error, file=sys.stderr)
        return 1
    columns = [Column(name, (name,)) for name in ("Run", *results[0])]
    rows: list[list[Cell]] = [
        [str(run), *((value,) for value in result.values())]
        for run, result in zip(args.runs, results, strict=True)
    ]
    print(as_markdown(Sheet("robustness", f"SAM in radians, {args.split} split.", columns, rows)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
