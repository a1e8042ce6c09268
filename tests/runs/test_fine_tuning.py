from pathlib import Path

import pytest
import torch

from hyperskin_lit import build_stages, evaluate, train
from hyperskin_lit.cli.main import main
from hyperskin_lit.data.pairs import people_seen
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.stages.inverse import InverseStage
from tests.examples import TINY, write_set

DATA = ["data=hyperskin", "data.root=set", "data.wavelengths=[500,680,700,700,720,900]"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(Path("set"))


def test_init_chooses_its_model_and_starts_from_all_of_its_weights():
    first = train(*DATA, *TINY, "model=vis_nir", "out=a")
    still = [
        f"recipe.{x}.{y}"
        for x in ("matching", "inverse", "joint", "misr")
        for y in ("epochs=0.1", "batch=2", "crop=8", "learning_rate=1e-12")
    ]
    second = train(*DATA, "init=a/model.safetensors", *still, "out=b")
    assert second.metrics["model"] == "vis_nir"
    torch.testing.assert_close(second.model.state_dict(), first.model.state_dict())
    assert build_stages(*DATA, "init=a", "model.network.denoise=0.1").model.settings["denoise"] == 0.1
    for override, message in (("model=guided", "not guided"), ("recipe.network.misr_width=9", "do not fit")):
        with pytest.raises(HyperskinError, match=message):
            train(*DATA, "init=a", override)


def test_a_model_is_fine_tuned_on_inputs_in_its_own_coding_and_remembers_both_sets():
    short = ["data.task=rgb", "recipe.guided.epochs=1", "recipe.guided.batch=256"]
    first = train(*DATA[:2], *short, "out=a")
    write_set(Path("other"), people={"train": (4, 5, 6), "test": (8,)})
    other = ["data=hyperskin", "data.root=other", "data.task=rgb", "data.coding=linear"]
    second = train(*other, *short[1:], "init=a", "out=b")
    assert second.model.signature.coding == first.model.signature.coding == "gamma"
    assert set(first.model.signature.seen) < set(second.model.signature.seen)
    before, after = (evaluate(*other, f"weights={run}").metrics["test"] for run in "ab")
    assert after == second.metrics["test"]
    assert after["rmse"]["mean"] < before["rmse"]["mean"]


def test_an_unfinished_run_passes_on_its_people_and_leaves_later_stages_to_be_calibrated(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(InverseStage, "on_train_batch_start", lambda *_: 1 / 0)
        train(*DATA, *TINY, "recipe.misr.epochs=0", "out=a")
    write_set(Path("other"), people={"train": (4, 5), "test": (1,)}, height=14)
    stages = build_stages(*DATA, "data.root=other", "init=a")
    assert [(stage.name, bool(stage.calibrated)) for stage, _ in stages][:2] == [
        ("matching", True),
        ("inverse", False),
    ]
    assert len(stages) == 3
    assert people_seen(stages.model.signature, stages.source.pairs["test"]) == ["p001"]
    assert job_of("train", ["init=a"]).settings.recipe["joint"]["learning_rate"] == pytest.approx(0.0003)


def test_a_model_without_stages_cannot_be_fine_tuned():
    train(*DATA, "model=linear", "out=a")
    with pytest.raises(HyperskinError, match="fitted in one go"):
        train(*DATA, "init=a")


def test_the_config_that_is_shown_has_the_model_that_init_chooses(capsys):
    train(*DATA, *TINY, "model=vis_nir", "out=a")
    capsys.readouterr()
    assert main(["train", "init=a", "--cfg", "job"]) == 0
    assert "name: vis_nir" in capsys.readouterr().out
