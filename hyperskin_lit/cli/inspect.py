"""Describe an image or a cube, or a whole data set with its problems."""

import argparse
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hyperskin_lit.cli.reading import add_reading_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `hyperskin inspect`."""
    parser.add_argument("file", type=Path, metavar="PATH", help="a cube, a photo, a folder or a manifest")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_reading_arguments(parser, "a file")
    parser.add_argument("--scale", type=float, help="the stored value that stands for 1, as data.scale")
    parser.add_argument("--wavelengths", type=Path, metavar="TABLE", help="a file with one for each band")


def run(args: argparse.Namespace) -> int:
    """Print the description. The exit code is 1 for a data set with problems."""
    from hyperskin_lit.cubes import is_band_folder
    from hyperskin_lit.cubes.tables import TABLES

    path = args.file
    if (path.is_dir() and not is_band_folder(path)) or (path.is_file() and path.suffix.lower() in TABLES):
        return _data_set(args)
    _image(args)
    return 0


def _image(args: argparse.Namespace) -> None:
    from hyperskin_lit.cubes import check_options
    from hyperskin_lit.cubes.summary import describe

    check_options([args.file], variable=args.variable, band_axis=args.band_axis)
    facts = describe(
        args.file, variable=args.variable, band_axis=args.band_axis, scale=args.scale, table=args.wavelengths
    )._asdict()
    if args.json:
        print(json.dumps(facts))
        return
    print(args.file)
    print(f"  size         {_size(facts)} (rows x columns x bands)")
    print(f"  wavelengths  {_span(facts)}")
    print(f"  values       {_values(facts)}")
    if facts["non_finite"]:
        print(f"  NaN or inf   {facts['non_finite']:,} values, counting those marked as no data")


def _data_set(args: argparse.Namespace) -> int:
    from hyperskin_lit.cli.inspection import survey

    found = survey(
        args.file, {key: vars(args)[key] for key in ("scale", "wavelengths", "variable", "band_axis")}
    )
    if args.json:
        print(json.dumps(found._asdict()))
    else:
        print(f"{args.file}, as {f'data={found.data}' if found.data else 'inputs'}")
        for name, facts in found.files.items():
            print(f"  {name}: {_size(facts)}, {_values(facts)}, wavelengths {_span(facts)}")
        for split, facts in found.splits.items():
            counts = ", ".join(
                f"{key} {facts[key]}" for key in ("images", "people", "masks", "channels", "bands")
            )
            print(
                f"  {split} split: {counts}, size {' and '.join(facts['sizes'])}, wavelengths {_span(facts)}"
            )
        print(f"Problems: {len(found.problems) or 'none'}", *found.problems, sep="\n  ")
    if found.problems:
        print(f"hyperskin: {args.file} has problems. The first: {found.problems[0]}", file=sys.stderr)
    return int(bool(found.problems))


def _size(facts: Mapping[str, Any]) -> str:
    return f"{facts['height']} x {facts['width']} x {facts['bands']}"


def _span(facts: Mapping[str, Any]) -> str:
    wavelengths = facts["wavelengths"]
    return f"{min(wavelengths):g} to {max(wavelengths):g} nm" if wavelengths else "not given"


def _values(facts: Mapping[str, Any]) -> str:
    values = "none finite" if facts["min"] is None else f"{facts['min']:g} to {facts['max']:g}"
    return f"{values} ({facts['dtype']})"
