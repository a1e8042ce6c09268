"""Time the commands and public functions from a cold start, on small and large inputs."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from experiments.bench.contest import gigabytes
from hyperskin_lit.cubes import Cube, write_cube

HYPERSKIN = [sys.executable, "-m", "hyperskin_lit"]
PHANTOM = ["data.people=4", "data.test_people=1", "data.size=64", "cache.dir=cache"]
PHOTOS = {
    "64x64": (64, 64),
    "333x517": (333, 517),
    "1.2 megapixels": (949, 1265),
    "12 megapixels": (3000, 4000),
}


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """Return the seconds and peak gigabytes of a new process."""
    with (folder / "log").open("w") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{(folder / 'log').read_text()}")
    return time.perf_counter() - started, gigabytes(usage)


def python(code: str) -> list[str]:
    return [sys.executable, "-c", f"import hyperskin_lit as h; {code}"]


def cases(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield each command once its inputs exist. Later ones use what earlier ones wrote."""
    rng = np.random.default_rng(0)

    def photo(path: Path, size: tuple[int, int]) -> None:
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (*size, 3), dtype="uint8")).save(path)

    yield "`--help`", [*HYPERSKIN, "--help"]
    yield "`train --help`", [*HYPERSKIN, "train", "--help"]
    write_cube(folder / "cube.mat", Cube(rng.random((333, 517, 61), dtype="float32"), None))
    yield "`inspect`, 333x517x61", [*HYPERSKIN, "inspect", "cube.mat"]
    yield "`read_cube`, 333x517x61", python("h.read_cube('cube.mat')")
    yield "`import torch`, for comparison", python("import torch")
    for J, L in ((2, 4), (3, 8)):
        yield (
            f"`Scattering({J}, {L})`, 4x333x517",
            python(f"import torch; h.Scattering({J}, {L})(torch.rand(4, 333, 517))"),
        )
    rgb = [*PHANTOM, "data.task=rgb"]
    yield "`train budget=5`, 24 images of 64x64, cache cold", [*HYPERSKIN, "train", *rgb, "budget=5", "out=a"]
    yield "`evaluate`, 6 images of 64x64", [*HYPERSKIN, "evaluate", *rgb, "weights=a", "out=b"]
    yield "`load_model`", python("h.load_model('a')")
    for name, size in PHOTOS.items():
        photo(folder / "photo.jpg", size)
        yield f"`predict`, {name}", [*HYPERSKIN, "predict", "a", "photo.jpg", "--out", "one"]
    yield "`score`, 12 megapixels", [*HYPERSKIN, "score", "one", "one"]
    for count in (10, 30, 300):
        for index in range(count):
            photo(folder / f"in{count}/{index}.png", (64, 64))
        yield (
            f"`predict`, {count} files of 64x64",
            [*HYPERSKIN, "predict", "a", f"in{count}", "--out", f"out{count}"],
        )
        yield f"`score`, {count} files of 64x64", [*HYPERSKIN, "score", f"out{count}", f"out{count}"]
