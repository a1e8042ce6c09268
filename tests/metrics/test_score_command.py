import argparse
import json

import numpy as np
import pytest
from PIL import Image
from spectral import envi

from hyperskin_lit.cli import score
from hyperskin_lit.errors import DatasetError, FileError

LEVELS = {"p001_a": 0.2, "p001_b": 0.4, "p002_a": 0.6}


def cube(level, shape=(6, 8, 5)):
    return np.full(shape, level, np.float32)


def run(command):
    parser = argparse.ArgumentParser()
    score.add_arguments(parser)
    assert score.run(parser.parse_args(command.split())) == 0


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """Predictions are 0.1 too bright in the left half, which the masks keep, and black in the right."""
    monkeypatch.chdir(tmp_path)
    for folder in ("predicted", "truth", "masks"):
        (tmp_path / folder).mkdir()
    left = np.tile(np.arange(8) < 4, (6, 1))
    for name, level in LEVELS.items():
        np.save(f"truth/{name}.npy", cube(level))
        np.save(f"predicted/{name}.npy", cube(level + 0.1) * left[..., None])
        Image.fromarray(left.astype(np.uint8) * 255).convert("RGB").save(f"masks/{name}.png")


def test_folders_with_masks(capsys):
    run("predicted truth --masks masks --json")
    summary = json.loads(capsys.readouterr().out)
    assert summary["rmse"] == pytest.approx({"mean": 0.1, "std": 0}, abs=1e-6)
    assert {name: group["images"] for name, group in summary["by_subject"].items()} == {"p001": 2, "p002": 1}


def test_black_pixels_are_reported_beside_the_json(capsys):
    run("predicted truth --json")
    out, err = capsys.readouterr()
    assert json.loads(out)["sam"]["mean"] == pytest.approx(np.pi / 4)
    assert "black: 72" in err


@pytest.mark.parametrize(
    ("paths", "rmse"),
    [
        ("predicted/p002_a.npy truth/p001_a.npy", "0.5000"),
        ("predicted/p002_a.npy truth", "0.1000"),
        ("predicted truth/p002_a.npy", "0.1000"),
    ],
)
def test_single_files_print_a_table(paths, rmse, capsys):
    run(f"{paths} --masks masks")
    assert rmse in capsys.readouterr().out


def test_scale_applies_to_the_truth_only(capsys):
    np.save("counts.npy", cube(2500).astype(np.int16))
    run("truth/p001_a.npy counts.npy --scale 10000 --json")
    assert json.loads(capsys.readouterr().out)["rmse"]["mean"] == pytest.approx(0.05)
    with pytest.raises(FileError, match=r"2500.*only the truth"):
        run("counts.npy counts.npy --scale 10000")


def test_everything_missing_is_named_before_any_cube_is_read(tmp_path):
    for path in ("predicted/p001_b.npy", "truth/p002_a.npy", "masks/p001_a.png"):
        (tmp_path / path).unlink()
    (tmp_path / "truth/p001_a.npy").write_text("not a cube")
    with pytest.raises(
        DatasetError, match=r"no prediction for p001_b.*no truth for p002_a.*no mask for p001_a"
    ):
        run("predicted truth --masks masks")


def test_two_files_of_one_name_are_refused():
    Image.new("L", (8, 6)).save("masks/p001_a.jpg")
    with pytest.raises(DatasetError, match="same name"):
        run("predicted truth --masks masks")


def test_wrong_path_is_named():
    with pytest.raises(DatasetError, match="absent does not exist"):
        run("absent truth")


@pytest.mark.parametrize(
    ("folders_changed", "shape", "message"),
    [
        (["predicted"], (8, 6, 5), r"p002_a.npy is 8x6 pixels but .* is 6x8"),
        (["predicted", "truth"], (8, 6, 5), r"p002_a.png is 6x8 pixels"),
        (["predicted"], (6, 8, 4), r"5 bands but predicted.p002_a.npy has 4"),
        (["predicted", "truth"], (6, 8, 4), r"p001_a.npy has 5 bands but truth.p002_a.npy has 4"),
    ],
)
def test_mismatched_sizes_name_the_files(folders_changed, shape, message):
    for folder in folders_changed:
        np.save(f"{folder}/p002_a.npy", cube(0.5, shape))
    with pytest.raises(DatasetError, match=message):
        run("predicted truth --masks masks")


def test_wavelengths_are_reported_and_must_agree(capsys):
    for name, last in (("a", 800), ("b", 810)):
        envi.save_image(f"{name}.hdr", cube(0.5), metadata={"wavelength": [400, 500, 600, 700, last]})
    run("a.hdr truth/p001_a.npy --json")
    assert json.loads(capsys.readouterr().out)["by_band"]["wavelengths"] == [400, 500, 600, 700, 800]
    with pytest.raises(DatasetError, match=r"810 nm where a\.hdr has 800 nm"):
        run("a.hdr b.hdr")
