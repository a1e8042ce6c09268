import runpy

import numpy as np
import pytest
import torch

from experiments.bench.mstpp_layers import LiteralMstpp
from hyperskin_lit import load_model, read_cube
from hyperskin_lit.cli.main import main


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def stand_ins(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    runpy.run_path(str(shared / "reference/make_checkpoints.py"))["main"](folder, "")
    return folder


def imported(checkpoint):
    torch.save(checkpoint, "checkpoint.pt")
    return main(["import-weights", "checkpoint.pt", "--out", "model.safetensors"])


def test_mstpp_gives_the_challenges_output(shared, stand_ins):
    reference = np.load(shared / "reference/mstpp.npz")
    np.save("msi.npy", reference["msi"])
    assert main(["import-weights", f"{stand_ins}/mstpp.pt", "--out", "model.safetensors"]) == 0
    assert main(["predict", "model.safetensors", "msi.npy", "--out", "out"]) == 0
    cube = read_cube("out/msi.mat")
    np.testing.assert_allclose(cube.data, reference["cube"], rtol=0, atol=1e-5)
    assert cube.wavelengths.tolist() == list(range(400, 1001, 10))


def test_model_1_with_full_adam_states_is_model_3_off_the_skin(shared, stand_ins):
    checkpoint = torch.load(stand_ins / "Model_3.pth")
    del checkpoint["model_intensity_match"]
    for network in checkpoint.values():
        parameters = [x.clone() for x in network["model"].values() if x.ndim == 1]
        for parameter in parameters:
            parameter.grad = torch.ones_like(parameter)
        adam = torch.optim.Adam(parameters)
        adam.step()
        network["optimiser"] = adam.state_dict()
    assert imported(checkpoint) == 0

    reference = np.load(shared / "reference/even_odd.npz")
    np.save("msi.npy", reference["msi"])
    assert main(["predict", "model.safetensors", "msi.npy", "--out", "out"]) == 0
    errors = np.abs(read_cube("out/msi.mat").data - reference["cube"]).max(-1)
    infrared = reference["msi"][..., 3]
    np.testing.assert_array_equal(errors > 1e-4, infrared >= np.percentile(infrared, 70))


@pytest.mark.parametrize(("prefix", "wrapped"), [("module.", False), ("", True), ("module.", True)])
def test_mstpp_is_recognised_however_it_was_saved(prefix, wrapped):
    layers, msi = LiteralMstpp().requires_grad_(False), torch.rand(1, 4, 8, 8)
    tensors = layers.state_dict(prefix=prefix)
    assert imported({"epoch": 10, "state_dict": tensors, "optimizer": {}} if wrapped else tensors) == 0
    torch.testing.assert_close(load_model("model.safetensors")(msi), layers(msi), rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    "make",
    [dict, list, lambda: torch.ones(3), lambda: LiteralMstpp(3, 2), lambda: LiteralMstpp(3, 2).state_dict()],
)
def test_anything_else_is_refused(tmp_path, capsys, make):
    assert imported(make()) == 1
    assert "checkpoint.pt is damaged, or is not a released checkpoint" in capsys.readouterr().err
    assert not (tmp_path / "model.safetensors").exists()
