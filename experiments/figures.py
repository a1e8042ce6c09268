"""Draw the paper's figures from a trained model and the first test image of a data set."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from hydra import compose
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hyperskin_lit.cli.building import build_data
from hyperskin_lit.cli.config_dir import add_config_dir_argument, import_models
from hyperskin_lit.cli.configs import composing
from hyperskin_lit.cli.launch import quoted
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.networks import load_model
from hyperskin_lit.networks.scattering_model import ScatteringModel
from hyperskin_lit.networks.signature import recode
from hyperskin_lit.reports import Example
from hyperskin_lit.reports.figures import write_figures
from hyperskin_lit.scattering import Scattering
from hyperskin_lit.stages.evaluation import check_fit


def config_of(weights: Path, overrides: Sequence[str]) -> DictConfig:
    """Read overrides as `hyperskin evaluate` does. Where none is about the data, a run keeps its own."""
    with composing():
        config = compose("evaluate", [quoted(override) for override in overrides])
    saved = weights / "config.yaml"
    if saved.is_file() and not any(override.lstrip("+~").startswith("data") for override in overrides):
        config.data = OmegaConf.load(saved).data
    return config


@torch.inference_mode()
def draw(weights: Path, out: Path, overrides: Sequence[str]) -> list[Path]:
    """Write the figures, and return their files."""
    model = load_model(weights)
    data = build_data(config_of(weights, overrides), model.signature)
    data.setup("test")
    signature, coding = data.signature("test"), model.signature.coding
    check_fit(model.signature, signature)
    image = next(iter(data.images("test", coding)))
    [predicted] = model.to(data.device)(image.msi[None].to(data.device)).cpu()
    truth = image.cube[signature.output_bands]
    example = Example(image.info.name, recode(image.msi, coding, "linear"), predicted, truth, image.mask)

    caption = f"Test image {image.info.name} of {data.label}."
    if data.synthetic:
        caption = f"Synthetic data, not real skin. {caption}"
    elif model.signature.synthetic:
        caption += " The model was trained on synthetic faces."
    scattering = model.scattering if isinstance(model, ScatteringModel) else Scattering()
    wavelengths = signature.output_wavelengths or model.signature.output_wavelengths
    return write_figures(out, example, wavelengths, scattering, caption)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m experiments.figures", description=__doc__)
    parser.add_argument("weights", type=Path, metavar="WEIGHTS", help="a run's folder or a model file")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    parser.add_argument("overrides", nargs="*", default=[], help="such as data=hyperskin data.root=PATH")
    add_config_dir_argument(parser)
    args = parser.parse_intermixed_args(arguments)
    try:
        import_models(args.config_dir)
        print(*draw(args.weights.expanduser(), args.out.expanduser(), args.overrides), sep="\n")
    except (HyperskinError, OSError, HydraException, OmegaConfBaseException) as error:
        print(f"figures: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
