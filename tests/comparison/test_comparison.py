import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from experiments.comparison import __main__ as comparison
from experiments.comparison import trials
from experiments.comparison.contenders import ADAM, CONTENDERS, Contender, direct
from hyperskin_lit.runs.composing import job_of
from tests.examples import write_set

GUIDED = "model=guided", "model.network.width=8", "recipe.guided.batch=64"


@pytest.mark.parametrize("recipe", [recipe for contender in CONTENDERS for recipe in contender.recipes])
def test_every_recipe_composes(recipe):
    assert f"model={job_of('train', recipe).settings.model.name}" == recipe[0]


@pytest.mark.usefixtures("blank_picture")
def test_every_scene_is_scored_once_after_the_steps_that_the_seconds_buy(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_set(Path("set"))
    small = [(*direct("hscnn", 8, 2, ADAM, rate), "model.network.blocks=1") for rate in (1e-9, 0.01)]
    contenders = [
        Contender("guided", [GUIDED], 1 / 2),
        Contender("HSCNN+", small),
        Contender("linear", [("model=linear",)], None),
    ]
    monkeypatch.setattr(comparison, "CONTENDERS", contenders)
    monkeypatch.setattr(comparison, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    monkeypatch.setattr(trials, "TIMING_SECONDS", 0)
    monkeypatch.setattr(trials.Stopwatch, "step_seconds", lambda _: 0.5)
    command = ["set", "--budget=4", "--folds=2", "--out=out"]
    assert comparison.main(command) == 0

    table = capsys.readouterr().out
    scenes = len({path.stem for path in Path("set").rglob("*.mat")})
    assert f"over all {scenes} scenes" in table
    rows, tried = (
        list(csv.DictReader(Path(f"out/{x}.csv").read_text("utf-8-sig").splitlines()))
        for x in ("comparison", "recipes")
    )
    assert [row["model"] for row in rows] == ["guided", "HSCNN+", "linear"]
    assert [float(row["seconds"]) for row in rows[:2]] == [2, 4]
    assert rows[1]["clean"] == tried[1]["clean"] < tried[0]["clean"]
    assert Path("out/comparison.pdf").read_bytes().startswith(b"%PDF")

    monkeypatch.delattr(trials, "train")
    assert comparison.main(command) == 0
    assert capsys.readouterr().out == table
