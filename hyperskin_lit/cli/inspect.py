"""Describe an image or a cube: its size, wavelengths and range of values."""

import argparse
import json
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `hyperskin inspect`."""
    parser.add_argument("file", type=Path, metavar="FILE", help="a cube or a photo")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--variable", metavar="NAME", help="the array to read, if the file holds several")
    parser.add_argument("--band-axis", type=int, metavar="N", help="the axis with the bands: 0, 1 or 2")


def run(args: argparse.Namespace) -> int:
    """Print the description. The range leaves out NaN and infinity, which are counted."""
    from hyperskin_lit.cubes import read_cube
    from hyperskin_lit.cubes.summary import summarise

    summary = summarise(read_cube(args.file, variable=args.variable, band_axis=args.band_axis))
    if args.json:
        print(json.dumps(summary._asdict()))
        return 0
    wavelengths = summary.wavelengths
    span = f"{min(wavelengths):g} to {max(wavelengths):g} nm" if wavelengths else "not given"
    values = "none finite" if summary.min is None else f"{summary.min:g} to {summary.max:g}"
    print(args.file)
    print(f"  size         {summary.height} x {summary.width} x {summary.bands} (rows x columns x bands)")
    print(f"  wavelengths  {span}")
    print(f"  values       {values} ({summary.dtype})")
    if summary.non_finite:
        print(f"  NaN or inf   {summary.non_finite:,}")
    return 0
