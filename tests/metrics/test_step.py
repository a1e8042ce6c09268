import csv
import json

import numpy as np
import pytest
import torch

from hyperskin_lit.cli.main import main
from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.metrics import ImageInfo, Scores, score_image, summarise
from hyperskin_lit.reports import write_per_image

INFO = ImageInfo("a", "p1", "")
GRID = list(range(400, 1001, 10))


@pytest.mark.parametrize("wavelengths", [GRID, np.float32(np.array(GRID) / 1000).astype(float) * 1000])
def test_step_follows_its_definition_over_the_mask(wavelengths):
    predicted, truth = torch.rand(2, 61, 70, 9)
    mask = torch.rand(70, 9) > 0.5
    predicted[:, ~mask] = torch.nan
    error = (predicted - truth)[:, mask]
    expected = (error[31:36].mean(0) - error[25:30].mean(0)).abs().mean().item()
    assert score_image(predicted, truth, mask, INFO, wavelengths).step == pytest.approx(expected, rel=1e-5)


def test_an_offset_is_no_step_and_opposite_steps_do_not_cancel():
    truth, scores = torch.rand(4, 2, 2), Scores([660, 690, 700, 720])
    predicted = truth + 0.1
    assert scores(predicted, truth, None, INFO).step == pytest.approx(0, abs=1e-6)
    predicted[3] += torch.tensor([0.04, -0.04])
    scores.update(predicted, truth, None, INFO._replace(name="b"))
    assert summarise(scores.images(), None)["step"] == pytest.approx({"mean": 0.02, "std": 0.02}, abs=1e-6)


@pytest.mark.parametrize("wavelengths", [None, [690, 700], [700, 710], [640, 710], [690, 760]])
def test_no_step_without_both_sides(wavelengths):
    score = score_image(*torch.rand(2, 2, 4, 4), None, INFO, wavelengths)
    assert summarise([score], wavelengths)["step"] == {"mean": None, "std": None}


def test_wavelengths_must_match_the_bands():
    with pytest.raises(HyperskinError, match="2 bands but 61 wavelengths"):
        score_image(*torch.rand(2, 2, 4, 4), None, INFO, GRID)


def test_step_is_the_last_column(tmp_path):
    images = [score_image(*torch.rand(2, 2, 4, 4), None, INFO, nm) for nm in ([690, 710], None)]
    write_per_image(tmp_path / "a.csv", images)
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert [row[-2:] for row in rows] == [["undefined_pixels", "step"], ["0", str(images[0].step)], ["0", ""]]


def test_the_score_command_takes_wavelengths_from_either_file(tmp_path, capsys):
    truth = np.full((4, 5, 2), 0.5, "float32")
    np.save(tmp_path / "truth.npy", truth)
    write_cube(tmp_path / "a.mat", Cube(truth + np.float32([0, 0.125]), np.array([690.0, 710.0])))
    command = ["score", f"{tmp_path}/a.mat", f"{tmp_path}/truth.npy"]
    assert main(command) == 0
    assert "Step at 700 nm: a.mat 0.1250" in capsys.readouterr().out
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["step"] == {"mean": 0.125, "std": 0}
