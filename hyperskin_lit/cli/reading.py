"""The arguments that settle how an ambiguous file is read."""

import argparse


def add_reading_arguments(parser: argparse.ArgumentParser, subject: str, prefix: str = "") -> None:
    """Declare `--variable` and `--band-axis`."""
    parser.add_argument(
        f"--{prefix}variable", metavar="NAME", help=f"the array to read, if {subject} holds several"
    )
    parser.add_argument(
        f"--{prefix}band-axis",
        type=int,
        choices=range(-3, 3),
        metavar="N",
        help=f"the axis of {subject} with the bands: 0, 1 or 2",
    )
