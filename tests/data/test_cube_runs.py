"""Caching, training on and scoring a folder of cubes."""

import json
import pickle

import numpy as np
import pytest
import torch

from hyperskin_lit.cli.main import main
from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.networks import load_model
from tests.data.cube_sets import FINE, assert_cubes, images, opened, write
from tests.examples import TINY


def test_nothing_is_served_stale_and_the_cache_changes_nothing(root):
    def state(max_gb=1, **settings):
        data = opened(root, max_gb=max_gb, **{"camera": "camera.csv", "read_noise": 0.01} | settings)
        image = images(pickle.loads(pickle.dumps(data)))["a"]
        return data.fingerprint(), image.msi.numpy().tobytes(), image.cube.numpy().tobytes()

    write(root)
    write_cube(root / "white.npy", Cube(np.ones((1, 1, len(FINE)))))
    (root / "camera.csv").write_text("450,0,0,1\n550,0,1,0\n650,1,0,0\n")
    (root / "lamp.csv").write_text("400,1\n700,3\n")
    states = [state()]
    for change in (
        lambda: write(root, change=np.sqrt),
        lambda: write_cube(root / "white.npy", Cube(np.full((1, 1, len(FINE)), 2.0))),
        lambda: (root / "camera.csv").write_text("450,0,0,1\n550,0,1,0\n600,1,0,0\n"),
    ):
        change()
        states.append(state())
        assert states[-1] == state(max_gb=0)
    for key, value in {"exposure": 0.5, "bits": 4, "coding": "gamma", "illuminant": "lamp.csv"}.items():
        states.append(state(**{key: value}))
    states.append(state(grid=[400, 1000, 20]))
    assert len({found[0] for found in states}) == len({found[1] for found in states}) == len(states)


def test_a_scattering_model_trains_with_no_cache(root):
    write(root)
    settings = ["data=cubes", "data.root=.", "data.grid=[400,1000,40]", "cache.max_gb=0", "out=../a"]
    assert main(["train", "model=even_odd", *settings, *TINY]) == 0
    assert load_model("../a")(torch.rand(1, 4, 8, 8)).shape == (1, 16, 8, 8)


def test_train_then_evaluate_on_the_models_grid(root):
    write(root, "a.mat b.mat c.mat d.mat")
    camera = root.parent / "camera (1), new.csv"
    camera.write_text("nm;B;G;R\n450;1;0;0\n550;0;1;0\n650;0;0;0,5\n")
    common = ["data=cubes", "data.root=.", f"data.camera={camera}", "data.bits=null"]
    assert main(["train", "model=linear", *common, "data.grid=[400,700,20]", "out=../a"]) == 0
    assert load_model("../a").signature.output_wavelengths == list(range(400, 701, 20))
    assert main(["evaluate", "weights=../a", *common, "out=../b"]) == 0
    trained, scored = (json.loads((root.parent / run / "metrics.json").read_text())["test"] for run in "ab")
    assert scored["sam"]["mean"] == pytest.approx(trained["sam"]["mean"], abs=1e-6)
    assert scored["rmse"]["mean"] < 1e-3


def test_a_damaged_count_of_the_cache_is_made_again(root):
    (root.parent / "cache/arrays-v1").mkdir(parents=True)
    (root.parent / "cache/arrays-v1/bytes").write_bytes(b"\0\xff")
    write(root)
    assert_cubes(opened(root))


def test_scores_on_another_camera_carry_a_note(root):
    write(root, "a.mat b.mat c.mat d.mat")
    (root.parent / "nikon.csv").write_text("450,0,0,1\n550,0,1,0\n650,1,0,0\n")
    cubes, nikon = ["data=cubes", "data.root=."], "data.camera=../nikon.csv"
    assert main(["train", "model=linear", *cubes, nikon, "out=../a"]) == 0
    assert main(["evaluate", "weights=../a", *cubes, nikon, "out=../b"]) == 0
    assert main(["evaluate", "weights=../a", *cubes, "out=../c"]) == 0
    notes = [" ".join(json.loads((root.parent / run / "metrics.json").read_text())["notes"]) for run in "abc"]
    assert ["camera" in text for text in notes] == [False, False, True]
    assert "camera sRGB, but the model was trained with nikon" in notes[2]
