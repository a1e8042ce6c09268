import csv
import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
import torch
from lightning.pytorch import Trainer

from hyperskin_lit import build_stages, train
from hyperskin_lit.cli.main import main
from hyperskin_lit.metrics import spectral_angle
from hyperskin_lit.networks import load_model
from hyperskin_lit.networks.bound import USUAL_FACTOR, Bound
from hyperskin_lit.runs.trainers import quietly
from hyperskin_lit.stages.guided import GuidedStage
from tests.examples import scene, write_set

DATA = ["data=hyperskin", "data.root=set", "data.task=rgb", "recipe.guided.batch=128"]
SHORT = [*DATA, "+trainer.max_steps=12"]
RELEASED = Path(__file__).parents[1] / "released/0.2.0/models"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(Path("set"))


def pixels(count, seed):
    """Return light, a prediction and the truth, which strays from it by more the redder a pixel is."""
    generator = torch.Generator().manual_seed(seed)
    light = torch.rand(count, 3, generator=generator) + 0.1
    predicted = torch.ones(count, 8)
    stray = 0.2 * (light[:, :1] / light.sum(1, keepdim=True)) ** 2
    return light, predicted, predicted + stray * torch.randn(count, 8, generator=generator)


def test_the_bound_follows_what_colour_leaves_open_and_few_people_move_it_less():
    light, _, truth = pixels(4096, 0)
    bound, (light, predicted, truth) = Bound.of(light, truth), pixels(4000, 1)
    angles = spectral_angle(predicted, truth, dim=1)
    bound.calibrate(light[:2000], predicted[:2000], angles[:2000], people=1000)
    found, factor = bound(light[2000:], predicted[2000:]), float(bound.factor)
    assert float((angles[2000:] <= found).float().mean()) == pytest.approx(0.9, abs=0.025)
    assert np.corrcoef(found, angles[2000:])[0, 1] > 0.8
    bound.calibrate(light[:2000], predicted[:2000], 4 * angles[:2000], people=2)
    assert float(bound.factor) == pytest.approx((4 * factor * USUAL_FACTOR) ** 0.5, rel=0.01)


def test_a_run_reports_the_coverage_of_the_bound_that_predict_writes():
    run = train(*SHORT, "validation=1", "out=a")
    [photo] = Path("set").glob("*/test/RGB_CIE/*front.png")
    assert main(["predict", "a", str(photo), "--out", "out", "--uncertainty"]) == 0
    bound = tifffile.imread(f"out/uncertainty/{photo.stem}.tif")
    images = {role: torch.from_numpy(x).movedim(-1, 0) for role, x in scene(90).items()}
    angles = spectral_angle(run.model(images["rgb"][None] / 255)[0], images["vis"], dim=0).numpy()
    row = next(csv.DictReader(Path("a/per_image.csv").read_text().splitlines()))
    assert float(row["coverage"]) == pytest.approx((angles <= bound)[2:].mean(), abs=0.006)
    assert float(row["bound"]) == pytest.approx(bound[2:].mean(), rel=1e-3)
    assert "coverage" not in run.metrics["baselines"]["linear"]["test"]
    page = Path("a/report.html").read_text()
    assert f"{100 * run.metrics['test']['coverage']['mean']:.1f}%" in page
    assert re.search("Validation SAM in rad.*loss of the guided stage", page, re.DOTALL)

    model, msi = run.model, torch.rand(2, 3, 37, 22)
    whole, model.tile = model.uncertainty(msi), 8
    torch.testing.assert_close(model.uncertainty(msi), whole, atol=1e-3, rtol=0)


def test_the_bound_changes_no_weight_and_suits_the_weights_that_are_kept(monkeypatch):
    options = [*SHORT, "recipe.guided.keep=best", "validation=1"]
    bounded = train(*options, "out=a").model
    with monkeypatch.context() as patch:
        patch.setattr(GuidedStage, "conclude", lambda *_: None)
        plain = train(*options, "out=b").model
    assert (bounded.bounded, plain.bounded) == (True, False)
    weights = {name: x for name, x in bounded.state_dict().items() if not name.startswith("bound.")}
    torch.testing.assert_close(weights, plain.state_dict(), atol=0, rtol=0)

    [(stage, data)] = build_stages(*DATA, "init=b")
    stage.conclude(data)
    torch.testing.assert_close(stage.model.bound.state_dict(), bounded.bound.state_dict())


def test_your_own_trainer_calibrates_it_anew():
    [(stage, data)] = build_stages(*DATA)
    factors = []
    for _ in range(2):
        with quietly():
            trainer = Trainer(max_steps=4, logger=False, enable_checkpointing=False, accelerator="cpu")
            trainer.fit(stage, datamodule=data)
        factors.append(float(stage.model.bound.factor))
    assert factors[0] != factors[1]


def test_without_a_person_to_calibrate_on_there_is_no_bound():
    write_set(Path("one"), people={"train": (1,), "test": (9,)})
    run = train(*SHORT, "data.root=one", "out=a")
    assert not run.model.bounded
    assert "coverage" not in run.metrics["test"]


def test_a_released_model_says_that_it_has_none(capsys):
    [path] = RELEASED.glob("guided.*")
    assert not load_model(path).bounded
    assert main(["predict", str(path), "set", "--out", "out", "--uncertainty"]) == 1
    assert "no estimate of its uncertainty" in capsys.readouterr().err
