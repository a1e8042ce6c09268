"""`predict` and `score` on large images, against the least that any program would have to do.

It needs 12 GB of disk.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from experiments.bench.commands import HYPERSKIN, timed
from experiments.bench.contest import ROUNDS
from experiments.bench.guided import default_model
from hyperskin_lit.cubes import write_strips
from hyperskin_lit.networks import Signature, save_model

COLUMNS = ("Large images, 61 bands", "Ours", "Floor", "Ratio", "Must", "Aim")
WAVELENGTHS = tuple(float(nm) for nm in range(400, 1001, 10))
MUST, AIM = 1.5, 1.1
MUST_GB, AIM_GB = 1.5, 1

WRITING = """
import os, torch
block, size = bytes(2**24), os.path.getsize("cubes/photo.mat")
with open("floor", "wb") as file:
    for start in range(0, size, len(block)):
        file.write(block[: size - start])
"""
READING = "import torch, hyperskin_lit as h; cubes = h.read_cube('cubes/photo.mat'), h.read_cube('truth.mat')"
FLOORS = {"predict": ("writing as many bytes", WRITING), "score": ("reading both cubes", READING)}


def large_rows(folder: Path, scale: float) -> Iterator[tuple[str, ...]]:
    """Yield the table's rows. `scale` multiplies the sides of the photos, which have 12 and 24 megapixels."""
    signature = Signature(3, len(WAVELENGTHS), WAVELENGTHS, coding="gamma", photos=True)
    save_model(default_model(signature), folder / "guided")
    commands = {
        "predict": [*HYPERSKIN, "predict", "guided", "photo.jpg", "--out", "cubes"],
        "score": [*HYPERSKIN, "score", "cubes/photo.mat", "truth.mat"],
    }

    def write_inputs(height: int, width: int) -> str:
        size = round(height * scale), round(width * scale)
        pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), dtype="uint8")
        Image.fromarray(pixels).save(folder / "photo.jpg")
        strip = (
            np.random.default_rng(1).random((len(WAVELENGTHS), 100, size[1]), np.float32).transpose(1, 2, 0)
        )
        strips = (strip[: size[0] - top] for top in range(0, size[0], len(strip)))
        write_strips(folder / "truth.mat", (*size, len(WAVELENGTHS)), strips, np.array(WAVELENGTHS))
        (folder / "cubes/photo.mat").unlink(missing_ok=True)
        return f"{pixels.size / 3e6:.2g} megapixels"

    size = write_inputs(3000, 4000)
    for name, (work, code) in FLOORS.items():
        rounds = []
        for _ in range(ROUNDS):
            if name == "predict":  # Neither side should pay for freeing the last round's file.
                (folder / "cubes/photo.mat").unlink(missing_ok=True)
            rounds.append(
                [timed(command, folder)[0] for command in (commands[name], [sys.executable, "-c", code])]
            )
            (folder / "floor").unlink(missing_ok=True)
        ours, floor = map(median, zip(*rounds, strict=True))
        ratio = f"{ours / floor:.1f}x" + (" (short)" if ours > MUST * floor else "")
        title = f"`{name}`, {size}, against importing torch and {work}"
        yield title, f"{ours:.2f} s", f"{floor:.2f} s", ratio, f"{MUST}x", f"{AIM}x"

    size = write_inputs(4000, 6000)
    floor = timed([sys.executable, "-c", "import torch"], folder)[1]
    for name, command in commands.items():
        peak = timed(command, folder)[1]
        ours_gb = f"{peak:.2f} GB" + (" (short)" if peak > MUST_GB else "")
        title = f"Peak memory of `{name}`, {size}, against importing torch"
        yield title, ours_gb, f"{floor:.2f} GB", "", f"{MUST_GB} GB", f"{AIM_GB} GB"
    for name in ("cubes/photo.mat", "truth.mat"):
        (folder / name).unlink()
