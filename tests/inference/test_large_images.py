"""Large images are read, converted and written in strips, and one that does not fit fails alone."""

import subprocess
import sys
import tracemalloc
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch
from imagecodecs import cms_profile
from PIL import Image

from hyperskin_lit import load_model, predict, read_cube
from hyperskin_lit.cli.main import main
from hyperskin_lit.cubes import hdf5, stored, write_strips
from hyperskin_lit.cubes.msi import read_msi
from hyperskin_lit.inference import memory, predict_files, predict_reading
from hyperskin_lit.networks import Signature
from hyperskin_lit.networks.eigenmap import EigenmapModel
from hyperskin_lit.networks.skin import SkinModel


@pytest.fixture(autouse=True)
def _photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name, height in {"a": 20, "b": 300, "c": 20}.items():
        pixels = np.random.default_rng(height).integers(105, 115, (height, 200, 3), "uint8")
        Image.fromarray(pixels).save(f"in/{name}.png", icc_profile=cms_profile("adobergb"))


@pytest.mark.parametrize("options", [{}, {"exposure": 0.5}, {"grey": (9, 9, 15)}])
def test_strips_change_no_value(monkeypatch, options):
    Image.open("in/b.png").getchannel(0).save("in/b_ir.png")
    whole = predict(load_model("skin"), "in/b.png", **options).data
    monkeypatch.setattr(stored, "STRIP_VALUES", 20_000)
    monkeypatch.setattr(predict_reading, "STRIP_PIXELS", 1500)
    np.testing.assert_allclose(predict(load_model("skin"), "in/b.png", **options).data, whole, atol=1e-6)


def test_a_photo_and_its_infrared_are_held_once_as_floats(monkeypatch):
    Image.open("in/b.png").getchannel(0).save("in/b_ir.png")
    monkeypatch.setattr(stored, "STRIP_VALUES", 10_000)
    paths = Path("in/b.png"), Path("in/b_ir.png")
    size = read_msi(*paths).data.nbytes
    tracemalloc.start()
    read_msi(*paths)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * size


def test_a_wide_cube_is_written_in_chunks_of_fewer_rows(monkeypatch):
    monkeypatch.setattr(hdf5, "BLOCK_VALUES", 7 * 30 * 5)
    cube = np.random.default_rng(0).random((100, 30, 5), np.float32)
    write_strips(Path("a.mat"), cube.shape, np.split(cube, 5))
    with hdf5.h5py.File("a.mat") as file:
        assert file["cube"].chunks == (1, 30, 7)
    np.testing.assert_array_equal(read_cube("a.mat").data, cube)


def test_no_image_is_read_beside_a_large_one(monkeypatch):
    inputs, held = [], []

    def read_shot(*arguments):
        held.append(sum(earlier() is not None for earlier in inputs))
        shot = predict_reading.read_shot(*arguments)
        inputs.append(weakref.ref(shot.msi.untyped_storage()))
        return shot

    monkeypatch.setattr(predict_files, "read_shot", read_shot)
    monkeypatch.setattr(predict_files, "LARGE_VALUES", 0)
    assert main(["predict", "skin", "in", "--out", "out"]) == 0
    assert held == [0, 0, 0]


def assert_fails_alone(command, capsys, message):
    assert main([*command, "in", "--out", "out"]) == 1
    assert f"b.png{message}" in capsys.readouterr().err
    written = {path.stem for path in Path("out").iterdir()}
    assert written - {"masks", "summary", "report", ".hyperskin-outputs"} == {"a", "c"}


@pytest.mark.parametrize("command", [["predict", "skin"], ["maps"]])
@pytest.mark.parametrize("allocate", [torch.empty, np.empty])
def test_memory_that_runs_out_halfway_fails_one_image(monkeypatch, capsys, command, allocate):
    reconstruct, rows = SkinModel.reconstruct, []

    def hungry(self, tile):
        rows.append(tile.shape[2])
        if rows.count(100) == 3 and rows[-1] == 100:  # The tall photo's second strip.
            allocate(2**55)
        return reconstruct(self, tile)

    monkeypatch.setattr(SkinModel, "reconstruct", hungry)
    assert_fails_alone(command, capsys, ": It does not fit in memory")


@pytest.mark.parametrize(("command", "free"), [(["predict", "skin"], 10**6), (["maps"], 10**7)])
def test_an_image_that_cannot_fit_is_refused_before_the_system_kills_it(monkeypatch, capsys, command, free):
    monkeypatch.setattr(memory, "free_memory", lambda _: free)
    assert_fails_alone(command, capsys, " needs about")


def test_what_a_killed_command_left_is_removed_when_it_is_run_again():
    killed = """
import os, pathlib
from hyperskin_lit.system.files import atomic
with atomic(pathlib.Path("out/a.mat")) as own, atomic(pathlib.Path("out/other.mat")) as other:
    own.write_text("own"), other.write_text("another command's")
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", killed], check=True)
    assert main(["predict", "skin", "in", "--out", "out"]) == 0
    assert [path.read_text() for path in Path("out").glob(".partial-*")] == ["another command's"]


def test_eigenmap_makes_a_strip_only_when_it_is_asked_for(monkeypatch):
    model, rows = EigenmapModel(Signature(3, 5), samples=9, dimensions=2, neighbours=3, dark=0.01), []
    monkeypatch.setattr(model, "reconstruct", lambda tile: rows.append(tile.shape[2]) or tile[:, :1])
    next(model.strips(torch.zeros(1, 3, 1024, 4)))
    assert rows == [model.tile]
