import csv
import io
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from rich.console import Console

from hyperskin_lit.metrics import ImageInfo, score_image, summarise
from hyperskin_lit.reports import Example, score_table, shrink, write_per_image, write_picture

AWKWARD = r"<script>[/b] $\x_$ :smile:"


def scored(name, level=0.4):
    return score_image(torch.full((2, 4, 4), level), torch.full((2, 4, 4), 0.5), None, ImageInfo(*[name] * 3))


@pytest.mark.parametrize(
    ("name", "cell"),
    [("p001", "p001"), ('é, "x"', 'é, "x"'), *((name, f"'{name}") for name in ("=1+1", "@A", "-2", "\t+2"))],
)
def test_names_stay_text_in_the_csv(name, cell, tmp_path):
    write_per_image(tmp_path / "per_image.csv", [scored(name)])
    with (tmp_path / "per_image.csv").open(encoding="utf-8", newline="") as file:
        (row,) = csv.DictReader(file)
    assert [row["name"], row["subject"], row["camera"]] == [cell] * 3
    assert (float(row["psnr"]), row["pixels"]) == (pytest.approx(20), "16")


def test_table_keeps_names_and_numbers_whole_in_80_columns():
    rows = {
        "[/b] :smile:": summarise([scored("a", 0.5)], None),
        "x" * 70: summarise([scored("a", 0.0)], None),
    }
    console = Console(file=io.StringIO(), width=80)
    console.print(score_table(rows, AWKWARD))
    text = " ".join(console.file.getvalue().split())
    assert AWKWARD in text
    assert "[/b] :smile: 0.0000 ± 0.0000 0.0000 0.0000 100.00 1.0000 0.0000" in text
    assert "1.5708 ± 0.0000 n/a 0.5000 6.02" in text
    assert "…" not in text


def test_shrink_picks_pixels_and_lets_the_cube_go():
    cube = torch.rand(2, 600, 90)
    small = shrink(Example("a", cube, cube, cube, cube[0] > 0.5))
    assert torch.equal(small.truth, cube[:, ::3, ::3])
    assert torch.equal(small.mask, small.truth[0] > 0.5)
    assert small.truth.untyped_storage().nbytes() == 2 * 200 * 30 * 4


@pytest.mark.parametrize(
    ("channels", "bands", "wavelengths", "mask"),
    [
        (4, 61, list(range(400, 1001, 10)), torch.ones(12, 16, dtype=torch.bool).tril()),
        (3, 3, [1500, 1600, 1700], None),
        (1, 1, None, torch.zeros(12, 16, dtype=torch.bool)),
    ],
)
def test_picture_shows_truth_and_reconstruction(channels, bands, wavelengths, mask, tmp_path):
    levels = (0.1, 0.3, 0.5)
    msi, predicted, truth = map(torch.full, [(n, 12, 16) for n in (channels, bands, bands)], levels)
    write_picture(tmp_path / "a.png", [Example(AWKWARD, msi, predicted, truth, mask)], wavelengths, AWKWARD)
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"), dtype=float)
    for level in levels:
        assert (abs(pixels - 255 * level ** (1 / 2.2)) < 2).all(-1).mean() > 0.03


def test_importing_reports_does_not_load_matplotlib():
    code = "import sys, hyperskin_lit.reports; sys.exit('matplotlib.figure' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
