"""Find the uninformative frames, duplicates and scenes of a video or a folder of captures."""

import argparse
from functools import partial
from pathlib import Path

from hyperskin_lit.cli.writing import add_overwrite_argument
from hyperskin_lit.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "frames", type=Path, metavar="FRAMES", help="a video, a folder of images or cubes, or an .npy stack"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets report.html and the tables"
    )
    parser.add_argument(
        "--similarity",
        choices=("ncc", "euclidean", "energy"),
        help="how frames are compared for scenes; by default ncc, normalised cross-correlation",
    )
    parser.add_argument("--clusters", type=int, metavar="N", help="how many scenes; by default it is chosen")
    parser.add_argument(
        "--temporal", type=int, metavar="N", help="also join each frame to the N before and the N after it"
    )
    parser.add_argument(
        "--method",
        choices=("laplacian", "diffusion", "pca", "isomap", "lle"),
        help="of the embedding; by default laplacian, Laplacian eigenmaps",
    )
    parser.add_argument(
        "--onto", type=Path, metavar="DIR", help="sort the frames into the scenes of an earlier --out"
    )
    add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> int:
    from hyperskin_lit.inference.survey import survey
    from hyperskin_lit.manifold import Atlas, VideoManifold, find_scenes, place_frames
    from hyperskin_lit.manifold.tables import summary

    options = ("clusters", "similarity", "method", "temporal")
    given = {name: value for name in options if (value := getattr(args, name)) is not None}
    if args.onto and given:
        raise ConfigError(f"--onto takes its scenes as they were saved. Leave out --{next(iter(given))}.")
    if args.onto:
        sort = partial(place_frames, atlas=Atlas.load(args.onto))
    else:
        sort = partial(find_scenes, clusters=given.pop("clusters", None), manifold=VideoManifold(**given))
    scenes = survey(args.frames, args.out, sort, args.overwrite)
    print(
        *summary(scenes),
        f"Wrote report.html, frames.csv, details.csv and scenes.atlas to {args.out}",
        sep="\n",
    )
    return 0
