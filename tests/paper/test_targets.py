"""The make targets, on run folders whose scores are known."""

import csv
import json
import shutil
import subprocess
from functools import cache
from itertools import product
from pathlib import Path

import pytest
import torch

from experiments.bench.mstpp_layers import LiteralMstpp
from experiments.paper import study
from experiments.paper.__main__ import main
from hyperskin_lit.cli import main as cli
from hyperskin_lit.data.phantom import write_phantom
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.runs.folder import RunFolder

AWKWARD = "a (b, c) 'd' \"e\" $HOME ${x} $(y) `z` #;=\\${w}"
SAM = {"mstpp": 0.10, "model_1": 0.14, "model_2": 0.13, "model_3": 0.12, "bottleneck": 0.15, "joint": 0.11}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / AWKWARD
    write_phantom(root, people=8, test_people=5, size=32, seed=0)
    return root


class Trainer:
    """Stands in for a sweep. SAM is the variant's, plus 0.01 a person and 0.001 a seed."""

    def __init__(self):
        self.jobs, self.broken, self.black = [], set(), set()

    def __call__(self, owner, command, *arguments):
        values = {key: value.split(",") for key, _, value in (a.partition("=") for a in arguments)}
        for variant, seed in product(values["variant"], map(int, values["seed"])):
            self.jobs.append((variant, seed))
            if (variant, seed) not in self.broken:
                self.finish(owner, variant, seed)

    def finish(self, owner, variant, seed):
        folder = owner.out / f"seed={seed},variant={variant}"
        RunFolder(folder).begin(owner.job_of(f"variant={variant}", f"seed={seed}"), owner.fingerprint)
        (folder / "metrics.json").write_text(
            json.dumps({"test": {}, "notes": ["Shared.", variant], "scored": owner.scored["test"]})
        )
        for name, level in (("per_image", SAM.get(variant, 0.12) + seed / 1000), ("per_image_linear", 0.2)):
            lines = ["name,subject,camera,sam,sam_official,rmse,step"]
            for image in range(30):
                sam = level + (image // 6 - 2) / 100
                official = sam / 2 if variant in self.black else sam
                step = 0.03 if variant == "vis_nir" else 0.02
                lines.append(f"i{image},p{image // 6},,{sam},{official},0.05,{step}")
            (folder / f"{name}.csv").write_text("\n".join(lines))


@pytest.fixture
def trainer(monkeypatch, tmp_path, data):
    fake, train = Trainer(), study.Study.train

    def patched(self, *arguments):
        monkeypatch.setattr(study, "hyperskin", lambda *words: fake(self, *words))
        return train(self, *arguments)

    monkeypatch.setattr(study.Study, "train", patched)
    monkeypatch.setattr(
        study, "job_of", lambda command, x, optional: job_once(command, *x, optional=(*optional,))
    )
    monkeypatch.setenv("HYPERSKIN_CACHE", str(data.parent / "cache"))
    monkeypatch.chdir(tmp_path)
    return fake


@cache
def job_once(command, *overrides, optional):
    return job_of(command, overrides, optional=optional)


def records(name):
    [path] = Path().rglob(f"{name}.csv")
    with path.open(encoding="utf-8", newline="") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def test_table2_and_variants_share_their_runs(trainer, data, capsys):
    assert main(["table2", f"--data={data}"]) == 0
    text = capsys.readouterr().out
    assert "(synthetic); seeds: 0, 1, 2; recipe: tuned; budget: the recipe's epochs." in text
    assert "Split: test; images: 30; people or scenes: 5." in text
    assert (
        "| Model 3 | 0.1210 ± 0.0141 | 0.0010 | +0.02000 | +0.02000 to +0.02000 | 0.0500 | 0.1179 ± 0.0129 |"
    ) in text
    assert "| Linear | 0.2000 ± 0.0141 | n/a | +0.09900 | +0.09652 to +0.10148 | 0.0500 |  |" in text
    assert "- Shared.\n" in text
    assert "- Model 1: model" in text
    assert records("table2_claims")["MISR helps"]["verdict"] == "held"

    assert main(["variants", f"--data={data}"]) == main(["table2", f"--data={data}"]) == 0
    assert len(trainer.jobs) == len(set(trainer.jobs)) == 30
    assert {claim: row["verdict"] for claim, row in records("variants_claims").items()} == {
        "Even/odd beats VIS/NIR on SAM": "inconclusive",
        "Even/odd beats VIS/NIR on the step": "held",
        "The bottleneck helps": "failed",
        "Denoising helps the bottleneck": "held",
        "Denoising helps even/odd": "inconclusive",
        "Joint training helps (not the authors')": "held",
    }


def test_a_failed_seed_leaves_its_row_missing_until_it_is_run_again(trainer, data):
    trainer.broken = {("model_1", 1)}
    assert main(["table2", f"--data={data}", "--seeds=0 1"]) == 1
    row = records("table2")["Model 1"]
    assert (row["sam_official"], row["published_on_hyper_skin"]) == ("missing", "0.1201")
    assert records("table2_claims")["MISR helps"]["verdict"] == "missing"
    trainer.broken, trainer.jobs = set(), []
    assert main(["table2", f"--data={data}", "--seeds=0,1"]) == 0
    assert trainer.jobs == [("model_1", 1)]


def test_runs_of_other_settings_are_never_shown(trainer, data):
    arguments = ["table2", f"--data={data}", "--seeds=0", "--out=out"]
    assert main(arguments) == 0
    trainer.broken = set(trainer.jobs)
    assert main([*arguments, "--budget=5"]) == 1
    assert {row["sam_official"] for row in records("table2").values()} == {"missing"}


def test_black_predictions_are_shown_and_win_no_verdict(trainer, data, capsys):
    trainer.black = {"model_1"}
    assert main(["table2", f"--data={data}", "--seeds=0,1"]) == 0
    assert "Black predictions flatter Model 1:" in capsys.readouterr().out
    row = records("table2")["Model 1"]
    assert (float(row["sam_official"]), float(row["sam"])) == pytest.approx((0.07025, 0.1405))
    assert records("table2_claims")["MISR helps"]["verdict"] == "held"


def test_variants_that_cannot_run_are_left_out_with_the_reason(trainer, data, capsys):
    assert main(["variants", f"--data={data}", "--seeds=0", "--recipe=paper", "--args=data.task=rgb"]) == 0
    text = capsys.readouterr().out
    assert "VIS/NIR is left out: the data does not state bands on both sides of 700 nm." in text
    assert "Model 3 joint is left out: the recipe has no joint stage." in text
    assert "data.task=rgb." in text
    assert "inconclusive: one seed" in text
    assert not {"vis_nir", "joint"} & dict(trainer.jobs).keys()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--args=model=linear", "ARGS sets model"),
        ("--args=budget=1,2", "is a sweep"),
        ("--recipe=papr", "recipe/papr"),
        ("--budget=0", "above 0"),
        ("--data=nowhere", "nowhere"),
        ("--weights=.", "holds none of mstpp.pt"),
    ],
)
def test_mistakes_are_refused_before_any_job(trainer, option, message, capsys):
    assert main(["table2", option]) == 1
    assert message in capsys.readouterr().err
    assert not trainer.jobs


def test_released_weights_are_scored_once_and_a_damaged_file_is_missing(trainer, data, capfd, monkeypatch):
    monkeypatch.setattr(study, "hyperskin", lambda *arguments: cli.main(arguments))
    torch.save({"state_dict": LiteralMstpp().state_dict()}, "mstpp.pt")
    Path("Model_1.pth").write_text("not weights")
    arguments = ["table2", f"--data={data}", "--weights=.", f"--out={AWKWARD}"]
    assert main(arguments) == 1
    assert "Model_1.pth is damaged" in capfd.readouterr().err
    [metrics] = Path(AWKWARD).rglob("metrics.json")
    written, rows = metrics.stat().st_mtime_ns, records("table2")
    assert list(rows) == ["MST++", "Model 1"]
    assert rows["Model 1"]["sam_official"] == "missing"
    scored = json.loads(metrics.read_text())["test"]["sam_official"]
    assert float(rows["MST++"]["sam_official"]) == pytest.approx(scored["mean"])
    assert float(rows["MST++"]["sam_official_std"]) == pytest.approx(scored["std"])
    Path("Model_1.pth").unlink()
    assert main(arguments) == 0
    assert metrics.stat().st_mtime_ns == written


def test_table1_follows_the_config(tmp_path, capsys):
    assert main(["table1", f"--out={tmp_path}", "--recipe=paper", "--args=recipe.matching.epochs=7"]) == 0
    text = capsys.readouterr().out
    assert "| paper | matching | MSE | Adam | 0.001 |  | 7 | 7 | 7 |" in text
    assert "| paper | inverse | L1 | Adam | 0.001 |  | 150 | 150 | 150 |" in text
    assert "| paper | misr | MSE | Adam | 0.001 |  |  | 30 | 60 |" in text
    assert "| paper | direct | L1 | Adam | 0.0004 | 10 |  |  |  |" in text
    assert "joint" not in text


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_passes_its_variables_as_text(tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    python.chmod(0o755)
    text = f"{AWKWARD} $(error expanded)"
    command = ["make", "-s", "table2", f"BIN={tmp_path}", "INSTALLED=Makefile", "-o", "Makefile"]
    command += [f"DATA={text}", f"ARGS={text}"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "-m",
        "experiments.paper",
        "table2",
        f"--data={text}",
        f"--args={text}",
    ]
