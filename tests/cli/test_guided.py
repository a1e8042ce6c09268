"""The default model, through the commands."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from experiments import robustness
from experiments.paper.commands import composed
from hyperskin_lit import load_model
from hyperskin_lit.cli.main import main
from hyperskin_lit.data import pool
from hyperskin_lit.errors import Terminated
from hyperskin_lit.stages.guided import GuidedStage
from tests.examples import SMALL_PHANTOM, write_set

SHORT = [*SMALL_PHANTOM, "recipe.guided.epochs=0.5", "recipe.guided.batch=256", "model.network.width=16"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(out, *overrides):
    assert main(["train", *SHORT, *overrides, f"out={out}"]) == 0
    return load_model(out)


def test_it_is_the_default_unless_the_paper_is_asked_for():
    names = [composed("train", x).model.name for x in ([], ["recipe=paper"], ["variant=model_1"])]
    assert names == ["guided", "even_odd", "even_odd"]


def test_a_short_run_beats_least_squares_and_finds_the_camera():
    model = train("a", "recipe.guided.epochs=5")
    metrics = json.loads(Path("a/metrics.json").read_text())
    assert metrics["test"]["sam"]["mean"] < metrics["baselines"]["linear"]["test"]["sam"]["mean"]
    assert float(model.unseen.trace()) == pytest.approx(61 - 4, abs=0.01)


def test_a_run_resumes_to_the_same_weights_after_its_pool_has_turned_over(monkeypatch):
    for name, value in {"STEPS_A_CROP": 2, "FIRST_CROPS": 2, "MOST_CROPS": 3}.items():
        monkeypatch.setattr(pool, name, value)
    whole = train("a")

    def stop(stage, *_):
        if stage.step == 11:
            raise Terminated("Stopped.")

    with monkeypatch.context() as patch:
        patch.setattr(GuidedStage, "on_train_batch_start", stop)
        assert main(["train", *SHORT, "checkpoint_seconds=0", "out=b"]) != 0
    torch.testing.assert_close(train("b").state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_two_processes_train_what_one_does():
    plain = ["~recipe.guided.optimizer", "+recipe.guided.optimizer._target_=torch.optim.SGD"]
    alone = train("a", *plain)
    together = train("b", *plain, "trainer=ddp", "trainer.devices=2", "trainer.accelerator=cpu")
    msi = torch.rand(1, 4, 16, 16)
    torch.testing.assert_close(together(msi), alone(msi), atol=1e-3, rtol=0)


def test_random_cameras_help_with_an_unseen_one(capsys):
    nm = np.arange(400, 701, 10)[:, None]
    np.savetxt("camera.csv", np.c_[nm, np.exp(-(((nm - [605, 530, 465]) / 40) ** 2))], "%.4f", ",")
    train("own", "recipe.guided.epochs=5")
    model = train("any", "recipe.guided.epochs=5", "recipe.guided.cameras=1", "recipe.guided.noise=0.02")
    assert torch.equal(model.unseen, torch.eye(61))
    own, others = (robustness.angles(Path(run), [Path("camera.csv")], "test") for run in ("own", "any"))
    assert others["1 cameras"] < own["1 cameras"]
    assert own["As it is"] == pytest.approx(
        json.loads(Path("own/metrics.json").read_text())["test"]["sam"]["mean"], abs=1e-5
    )
    assert len(set(own.values())) == len(own)
    assert robustness.main(["own"]) == 0
    assert f"| own | {own['As it is']:.4f} |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("override", "message"),
    [("cameras=1", "data.wavelengths"), ("cameras=2", "0 to 1"), ("noise=-1", "noise")],
)
def test_augmentation_that_cannot_work_is_refused(override, message, capsys):
    write_set(Path("data"))
    assert main(["train", "data=hyperskin", "data.root=data", f"recipe.guided.{override}"]) == 1
    assert message in capsys.readouterr().err
