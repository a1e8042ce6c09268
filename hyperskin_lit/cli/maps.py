"""Map the tone, melanin, erythema, blood and oxygenation of skin, from cubes or photos."""

import argparse
from dataclasses import fields
from pathlib import Path

from hyperskin_lit.cli.config_dir import add_config_dir_argument, import_models
from hyperskin_lit.cli.exposure import add_exposure_arguments
from hyperskin_lit.cli.view import add_cube_arguments
from hyperskin_lit.cli.writing import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="cubes of reflectance, photos, or folders of them",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets the maps, summary.csv and report.html"
    )
    parser.add_argument("--model", type=Path, metavar="MODEL", help="for photos; by default skin")
    parser.add_argument("--masks", type=Path, metavar="DIR", help="masks of the skin, named as the inputs")
    add_exposure_arguments(parser)
    add_cube_arguments(parser)
    add_overwrite_argument(parser)
    add_config_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    from hyperskin_lit.cubes.read import listed
    from hyperskin_lit.inference.cube_reading import CubeReading
    from hyperskin_lit.inference.maps import Mapper
    from hyperskin_lit.inference.maps_files import write_maps
    from hyperskin_lit.system.progress import note
    from hyperskin_lit.system.tuning import tune_process

    tune_process()
    import_models(args.config_dir)
    names = ["model", "exposure", "grey", *(field.name for field in fields(CubeReading))]
    mapper = Mapper(args.inputs, **{name: getattr(args, name) for name in names})
    entries, failures = write_maps(mapper, args.out, args.masks, args.overwrite)
    for text in dict.fromkeys(text for entry in entries for text in entry.notes):
        names = [entry.name for entry in entries if text in entry.notes]
        note(f"{listed(names, 1)}: {text}")
    print(f"Mapped {len(entries)} of {len(mapper.inputs)} images into {args.out}")
    if failures:
        note("\n  ".join(["These inputs failed:", *failures]))
    return int(bool(failures))
