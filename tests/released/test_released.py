"""What release 0.2.0 stored, on Python 3.13, from the synthetic data in its `set`."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from hyperskin_lit import load_model, train
from hyperskin_lit.cli.main import main
from hyperskin_lit.reports.curves import read_curve
from tests.examples import TINY

STORED = Path(__file__).with_name("0.2.0")
OUTPUTS = {name: torch.from_numpy(array) for name, array in np.load(STORED / "outputs.npz").items()}
DATA = ["data=hyperskin", "data.root=set", "data.wavelengths=[500,680,700,700,720,900]"]
GUIDED = [
    "recipe.guided.epochs=0.5",
    "recipe.guided.batch=64",
    "model.network.width=6",
    "model.network.context_width=4",
]


@pytest.fixture
def copied(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def assert_gives(model, name, tolerance=1e-4):
    msi = OUTPUTS["msi"][:, : model.signature.channels]
    torch.testing.assert_close(model(msi), OUTPUTS[name], atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", sorted(OUTPUTS.keys() - {"msi"}))
def test_a_model_gives_its_outputs(name):
    assert_gives(load_model(STORED / f"models/{name}.safetensors"), name)


@pytest.mark.usefixtures("copied")
def test_a_finished_run_opens_is_ranked_and_is_not_trained_again(capsys):
    assert_gives(load_model("finished"), "even_odd")
    assert [step for step, _ in read_curve(Path("finished"), "joint")] == [1, 2, 3, 4]
    assert main(["report", "finished", "--out", "ranked"]) == 0
    before = Path("finished/model.safetensors").read_bytes()
    assert train(*DATA, *TINY, "out=finished").metrics["test"]["images"] == 2
    assert Path("finished/model.safetensors").read_bytes() == before
    assert "Trained" not in capsys.readouterr().err


@pytest.mark.usefixtures("copied")
@pytest.mark.parametrize(
    ("name", "overrides", "left"), [("even_odd", TINY, "joint: 2"), ("guided", GUIDED, "guided: 9")]
)
def test_an_unfinished_run_reaches_the_model_that_it_would_have(name, overrides, left, capsys):
    assert main(["train", *DATA, *overrides, "seed=1", f"out=unfinished_{name}"]) == 1
    assert_gives(train(*DATA, *overrides, f"out=unfinished_{name}").model, name, tolerance=1e-3)
    assert f"Trained {left} steps" in capsys.readouterr().err


@pytest.mark.usefixtures("copied", "blank_picture")
def test_its_command_still_opens_a_finished_run_whose_defaults_have_changed(capsys):
    for _ in range(2):
        run = train(*DATA, *GUIDED, "out=unfinished_guided")
    assert_gives(run.model, "guided", tolerance=1e-3)
    messages = capsys.readouterr().err
    assert (messages.count("Trained"), messages.count("recipe.guided.noise: 0.002 -> ")) == (1, 2)


@pytest.mark.usefixtures("copied")
def test_an_unfinished_run_can_start_another():
    run = train(
        *DATA,
        "init=unfinished_guided",
        "recipe.guided.epochs=0.1",
        "recipe.guided.learning_rate=1e-9",
        "out=a",
    )
    stored = torch.load("unfinished_guided/unfinished/checkpoint.pt")["model"]
    torch.testing.assert_close(run.model.first.weight, stored["first.weight"])
