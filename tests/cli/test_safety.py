"""Whole commands leave a user's data set and runs alone, and keep people in their splits."""

import json
from pathlib import Path

import numpy as np
import pytest

from hyperskin_lit.cli.main import main
from tests.examples import CHALLENGE, scene, write_image, write_set


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(*overrides):
    assert main(["train", "model=linear", "out=run", *overrides]) == 0
    return json.loads(Path("run/metrics.json").read_text())


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_predict_leaves_a_data_sets_cubes_alone(capsys):
    root = write_set(Path("set"))
    train("data=hyperskin", "data.root=set")
    inputs, truth = (str(root / CHALLENGE[role].format(split="test")) for role in ("msi", "vis"))
    before = contents(truth)
    assert main(["predict", "run", inputs, "--out", truth]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert contents(truth) == before


@pytest.mark.parametrize("command", [["report", "run"], ["manifold", "frames.npy"]], ids=lambda x: x[0])
def test_a_runs_own_report_is_left_alone(command):
    write_set(Path("set"))
    train("data=hyperskin", "data.root=set")
    np.save("frames.npy", np.random.default_rng(0).integers(0, 256, (4, 64, 64, 3), "uint8"))
    before = contents("run")
    assert main([*command, "--out", "run"]) == 1
    assert contents("run") == before


def write_manifest(header):
    """List five people, of whom the last is for testing."""
    rows = [f"input,cube,{header}"]
    for number, name in enumerate("abcde"):
        for role in ("msi", "vis"):
            write_image(Path(role, name), scene(number)[role])
        rows.append(f"msi/{name}.mat,vis/{name}.mat,{name.upper()}N,{'test' if name == 'e' else 'train'}")
    Path("pairs.csv").write_text("\n".join(rows))


@pytest.mark.parametrize("header", ["patient,set", "person,set"])
def test_only_the_people_whom_a_manifest_lists_for_testing_are_tested_on(header):
    write_manifest(header)
    assert list(train("data=manifest", "data.root=pairs.csv")["test"]["by_subject"]) == ["EN"]


def test_inspect_finds_a_column_of_people_that_would_be_ignored(capsys):
    write_manifest("donor,split")
    assert main(["inspect", "pairs.csv"]) == 1
    assert "'donor'" in "".join(capsys.readouterr())
