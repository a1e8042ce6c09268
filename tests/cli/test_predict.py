import subprocess
import sys
from dataclasses import replace

import hdf5storage
import numpy as np
import pytest
import torch

from hyperskin_lit import read_cube
from hyperskin_lit.cli.main import main
from hyperskin_lit.cubes import FORMATS
from hyperskin_lit.networks import Signature, save_model
from tests.examples import scene, small_model, write_image


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(model, tmp_path, *arguments):
    save_model(model, tmp_path / "model.safetensors")
    return main(["predict", "model.safetensors", *arguments])


def cube_of(model, msi):
    return model(torch.from_numpy(msi).permute(2, 0, 1)[None])[0].permute(1, 2, 0).numpy()


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_holds_the_models_cube(tmp_path, kind):
    model, msi = small_model(), scene(1, 13, 21)["msi"]
    write_image(tmp_path / "in/face", msi)
    assert predict(model, tmp_path, "in", "--out", "out", "--format", kind) == 0
    cube = read_cube(f"out/face{FORMATS[kind]}")
    np.testing.assert_allclose(cube.data, cube_of(model, msi), atol=1e-6)
    assert kind == "npy" or cube.wavelengths.tolist() == [400, 550, 700, 850, 1000]
    assert kind != "mat" or np.array_equal(hdf5storage.loadmat("out/face.mat")["cube"], cube.data)


@pytest.mark.parametrize("coding", ["linear", "gamma"])
def test_photos_and_cubes_are_converted_to_the_models_coding(tmp_path, coding):
    model, photo = small_model(Signature(3, 5, coding=coding, photos=coding == "gamma")), scene(1)["rgb"]
    coded = {"gamma": photo / np.float32(255), "linear": (photo / np.float32(255)) ** 2.2}
    write_image(tmp_path / "in/photo", photo)
    write_image(tmp_path / "in/cube", coded["linear"])
    assert predict(model, tmp_path, "in", "--out", "out") == 0
    for name in ("photo", "cube"):
        np.testing.assert_allclose(
            read_cube(f"out/{name}.mat").data, cube_of(model, coded[coding]), atol=1e-5
        )


def test_counts_are_divided_by_the_scale_of_the_training_data(tmp_path):
    model, msi = small_model(replace(small_model().signature, scale=4000)), scene(1)["msi"]
    write_image(tmp_path / "in/counts", msi * 4000)
    write_image(tmp_path / "in/unit", msi)
    assert predict(model, tmp_path, "in", "--out", "out") == 0
    np.testing.assert_allclose(read_cube("out/counts.mat").data, read_cube("out/unit.mat").data, atol=1e-5)


def test_bad_files_are_listed_and_the_rest_are_written(tmp_path, capsys):
    images = scene(1)
    for name, image in {"a": images["rgb"], "b": images["msi"] * 255, "d": images["msi"]}.items():
        write_image(tmp_path / "in" / name, image)
    (tmp_path / "in/c.mat").write_bytes((tmp_path / "in/d.mat").read_bytes()[:900])
    assert predict(small_model(), tmp_path, "in", "--out", "out") == 1
    errors = capsys.readouterr().err
    for message in (
        "a.png has 3 channels, but the model takes 4",
        "b.mat has values from 25",
        "c.mat cannot",
    ):
        assert message in errors
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["d.mat"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["a", "--out", "a"], "overwrite an input"), (["a", "b", "--out", "c"], "would both be written")],
)
def test_nothing_is_overwritten(tmp_path, capsys, arguments, message):
    for folder in "ab":
        write_image(tmp_path / folder / "x", scene(1)["msi"])
    assert predict(small_model(), tmp_path, *arguments) == 1
    assert message in capsys.readouterr().err
    assert read_cube("a/x.mat").data.shape[2] == 4


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "hyperskin_lit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "predict" in result.stdout
    assert "numpy" not in result.stderr
