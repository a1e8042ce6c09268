"""Find the uninformative frames, duplicates and scenes of a video or a folder of captures."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "frames", type=Path, metavar="FRAMES", help="a video, a folder of images or cubes, or an .npy stack"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets frames.csv, details.csv and report.html"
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


def run(args: argparse.Namespace) -> int:
    from hyperskin_lit.manifold import VideoManifold, find_scenes, open_frames
    from hyperskin_lit.manifold.page import write_page
    from hyperskin_lit.manifold.tables import summary, write_tables

    given = {name: getattr(args, name) for name in ("similarity", "method", "temporal")}
    manifold = VideoManifold(**{name: value for name, value in given.items() if value is not None})
    frames = open_frames(args.frames)
    args.out.mkdir(parents=True, exist_ok=True)
    scenes = find_scenes(frames, args.clusters, manifold)
    names = [frames.name(index) for index in range(len(scenes.clusters))]
    write_tables(args.out, scenes, names)
    write_page(args.out / "report.html", args.frames.resolve().name, scenes, names, manifold)
    print(*summary(scenes), f"Wrote report.html, frames.csv and details.csv to {args.out}", sep="\n")
    return 0
