import json

import pytest
import torch

from hyperskin_lit import load_model
from hyperskin_lit.cli.main import main
from hyperskin_lit.launch import jobs
from tests.examples import TINY, write_set

NO_JOINT = [setting for setting in TINY if not setting.startswith("recipe.joint")]


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = ["data=hyperskin", f"data.root={write_set(tmp_path / 'data')}"]
    return lambda *overrides: main(["train", *data, "data.wavelengths=[500,680,700,700,720,900]", *overrides])


@pytest.mark.parametrize("recipe", [TINY, ["recipe=paper", *NO_JOINT]], ids=["tuned", "paper"])
@pytest.mark.parametrize(
    ("name", "groups"), [("vis_nir", [[0, 1, 2], [3, 4, 5]]), ("bottleneck", [[0, 1, 2, 4, 5]])]
)
def test_a_variant_trains_through_every_stage(train, tmp_path, name, groups, recipe):
    assert train(*recipe, f"model={name}", "model.network.denoise=0.005", "out=a") == 0
    metrics, model = json.loads((tmp_path / "a/metrics.json").read_text()), load_model("a")
    assert metrics["model"] == name
    assert metrics["steps"].keys() >= {"matching", "inverse", "misr"}
    assert [branch.bands.tolist() for branch in model.branches] == groups
    assert model(torch.rand(1, 4, 8, 8)).shape == (1, 5, 8, 8)


def test_denoising_reaches_the_joint_stage_and_none_before_it(train):
    def weights(out, *overrides):
        assert train(f"out={out}", *TINY, "recipe.misr.epochs=0", *overrides) == 0
        return torch.cat([parameter.flatten() for parameter in load_model(out).parameters()])

    denoise, apart = "model.network.denoise=0.005", "recipe.joint.epochs=0"
    assert torch.equal(weights("a", apart), weights("b", apart, denoise))
    assert not torch.equal(weights("c"), weights("d", denoise))


def test_vis_nir_refuses_visible_bands_alone(train, capsys):
    assert train(*TINY, "model=vis_nir", "data.task=rgb", "data.wavelengths=[400,700]") == 1
    assert "both sides of 700 nm" in capsys.readouterr().err


def test_a_preset_sweeps_by_itself_and_a_given_value_replaces_its_own(tmp_path, monkeypatch):
    names = []
    (tmp_path / "metrics.json").write_text("{}")
    monkeypatch.setattr(jobs, "run_job", lambda job: names.append(job.name) or tmp_path)
    assert main(["train", "experiment=variants", "seed=0", "recipe.misr.batch=2", f"out={tmp_path}"]) == 0
    assert names == [f"seed=0,variant={name}" for name in ("model_3", "vis_nir", "bottleneck")]
