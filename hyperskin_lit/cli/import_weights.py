"""Convert a released checkpoint of the scattering model or of MST++ into a model file."""

import argparse
from pathlib import Path

from hyperskin_lit.errors import FileError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, metavar="CHECKPOINT", help="Model_3.pth or mstpp.pt, say")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the file to write")


def run(args: argparse.Namespace) -> int:
    from hyperskin_lit.networks.released import read_released
    from hyperskin_lit.networks.storage import model_path, save_model

    out = model_path(args.out)
    if out.resolve() == args.checkpoint.resolve():
        raise FileError(f"{out} would overwrite the checkpoint. Choose another --out.")
    save_model(read_released(args.checkpoint), out)
    print(f"Wrote {out}")
    return 0
