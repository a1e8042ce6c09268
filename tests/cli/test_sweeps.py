"""Jobs in processes of their own: DDP, launchers, shared stages and W&B."""

import json
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import torch
import yaml
from PIL import Image
from safetensors.torch import load_file
from wandb.proto.wandb_internal_pb2 import Record

from hyperskin_lit.cli.main import main
from hyperskin_lit.launch.running import run_here
from hyperskin_lit.runs.composing import job_of
from tests.examples import TINY, write_set

DDP = ["trainer=ddp", "trainer.accelerator=cpu", "trainer.devices=2"]
ADAM = ["recipe.optimizer._target_=torch.optim.Adam", "~recipe.optimizer.precondition_frequency"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(tmp_path / "set", people={"train": (1, 2, 3), "test": (8, 9)}, half=31)
    return ["data=hyperskin", "data.root=set"]


@pytest.fixture
def start(data):
    """Start `hyperskin train`, and end it with the test."""
    started = []

    def start(*overrides):
        command = [sys.executable, "-m", "hyperskin_lit", "train", *data, *TINY, *overrides]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def wait_for(path, process):
    while not Path(path).exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def descendant(process, argument, rank=None):
    [found] = [
        child
        for child in psutil.Process(process.pid).children(recursive=True)
        if argument in child.cmdline() and child.environ().get("RANK") == rank
    ]
    return found


def wandb_records(run):
    """Read a W&B log: LevelDB's blocks of 32 KiB, whose chunks have a checksum, a length and a type."""
    [content], at, parts = [path.read_bytes() for path in run.glob("*.wandb")], 7, b""
    records = {}
    while at + 7 <= len(content):
        length, last = int.from_bytes(content[at + 4 : at + 6], "little"), content[at + 6] in (1, 4)
        parts, at = parts + content[at + 7 : at + 7 + length], at + 7 + length
        at += -at % 32768 if -at % 32768 < 7 else 0
        if last:
            record, parts = Record.FromString(parts), b""
            kind = record.WhichOneof("record_type")
            records.setdefault(kind, []).append(getattr(record, kind))
    return records


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def wandb_table(run, name):
    [path] = run.glob(f"files/media/table/test/{name}_*.json")
    table = json.loads(path.read_text())
    return dict(zip(table["columns"], zip(*table["data"], strict=True), strict=True))


def test_a_ddp_sweep_leaves_one_folder_and_one_wandb_run_for_each_job(data, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # With other rounding, a principal component may change sign.
    models = ["bottleneck", "even_odd", "vis_nir"]
    settings = [*data, *TINY, *ADAM, "recipe.misr.batch=1", "recipe.joint.batch=3"]
    sweep = [*settings, f"model={','.join(models)}", *DDP, "logger=wandb", "logger.images=no"]
    assert main(["train", "-m", *(x for x in sweep if x != "model=even_odd"), "out=s"]) == 0
    assert sorted(path.parent.name for path in Path().rglob("run.json")) == [f"model={m}" for m in models]
    runs = sorted(Path().rglob("offline-run-*"))
    assert len({run.name.rpartition("-")[2] for run in runs}) == len(runs) == 3

    for model, run in zip(models, runs, strict=True):
        records, found = wandb_records(run), metrics(f"s/model={model}")["test"]
        opened = records["run"][0]
        assert (opened.run_group, opened.display_name) == ("s", f"model={model}")
        assert values(opened.config.update)["model"]["name"] == model
        assert [end.exit_code for end in records["exit"]] == [0]
        history = [values(row.item) for row in records["history"]]
        axes = {metric.glob_name: metric.step_metric for metric in records["metric"]}
        for stage in ("matching", "inverse", "joint", "misr"):
            assert any(f"{stage}/val_sam" in row for row in history)
            assert axes[f"{stage}/*"] == f"{stage}/step"
            assert [row[f"{stage}/step"] for row in history if f"{stage}/loss" in row] == [1, 2, 3, 4]
        summary = values(item for record in records["summary"] for item in record.update)
        assert summary["test/sam"] == found["sam"]["mean"]
        assert sum(wandb_table(run, "per_image")["sam"]) / 4 == pytest.approx(found["sam"]["mean"])
        assert list(wandb_table(run, "error_by_wavelength")["rmse"]) == found["by_band"]["rmse"]
        assert len(wandb_table(run, "spectra")["step"]) == 2 * 2 * 61
        assert not list(run.rglob("*.png"))

    assert main(["train", "-m", *settings, "logger=wandb", "logger.images=true", "out=alone"]) == 0
    with Image.open("alone/picture.png") as picture:
        assert picture.width > 100
    assert list(Path("alone/wandb").rglob("*.png"))
    weights = (load_file(f"{run}/model.safetensors") for run in ("alone", "s/model=even_odd"))
    torch.testing.assert_close(*weights, rtol=0, atol=1e-4)


def test_scores_are_the_same_on_one_two_and_three_processes(data):
    assert main(["train", *data, *TINY, "out=1"]) == 0
    for count in (2, 3):
        assert main(["evaluate", "weights=1", *data, *DDP, f"trainer.devices={count}", f"out={count}"]) == 0
        found, expected = metrics(str(count))["test"], metrics("1")["test"]
        assert found["images"] == 4
        for metric in ("sam", "rmse", "ssim", "step"):
            assert found[metric] == pytest.approx(expected[metric], rel=1e-5)
        pages = (Path(run, "report.html").read_text() for run in ("1", str(count)))
        alone, together = (re.findall(r'data-show="\d".*?<b>(.*?)</b>', page, re.S) for page in pages)
        assert together == alone != []


def test_killing_a_rank_fails_only_its_job(start):
    sweep = start("-m", "recipe.joint.epochs=1000,0", *DDP, "logger=wandb", "out=s")
    wait_for("s/recipe.joint.epochs=1000/logs/joint/version_0", sweep)
    descendant(sweep, "hyperskin_lit.launch.worker", rank="1").kill()
    printed = sweep.communicate()[1]
    assert sweep.returncode == 1
    assert "failed:\n  recipe.joint.epochs=1000: Rank 1 was killed by SIGKILL" in printed
    assert metrics("s/recipe.joint.epochs=0")["test"]["images"] == 4
    [run] = Path("s/recipe.joint.epochs=1000").rglob("offline-run-*")
    assert [end.exit_code for end in wandb_records(run)["exit"]] in ([1], [143])


def test_parallel_jobs_train_equal_stages_once(start):
    parallel = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    sweep = start("-m", "recipe.misr.epochs=0,30,60", *parallel, "budget=2", "out=s")
    printed = sweep.communicate()[1]
    assert sweep.returncode == 0, printed
    assert [printed.count(f"Trained {name}") for name in ("matching", "inverse", "joint", "misr")] == [
        1,
        1,
        1,
        2,
    ]
    folders = [f"s/recipe.misr.epochs={epochs}" for epochs in (0, 30, 60)]
    none, half, full = (metrics(folder)["steps"] for folder in folders)
    assert none.items() < full.items()
    assert abs(2 * half["misr"] - full["misr"]) <= 1
    plain, _, corrected = (load_file(f"{folder}/model.safetensors") for folder in folders)
    torch.testing.assert_close(plain, {key: corrected[key] for key in plain}, rtol=0, atol=0)


def test_sigterm_lets_parallel_jobs_save(start):
    sweep = start(
        "-m",
        "hydra/launcher=joblib",
        "hydra.launcher.n_jobs=2",
        "recipe.joint.epochs=1000",
        "+trainer.log_every_n_steps=1",
        "out=s",
    )
    wait_for("s/logs/joint/version_0/metrics.csv", sweep)
    sweep.terminate()
    assert sweep.wait() == 143
    assert torch.load("s/unfinished/checkpoint.pt")["global_step"] > 0


def test_an_override_applies_to_the_jobs_that_have_it(data, capsys):
    sweep = ["train", "-m", *data, "model=linear,guided", "out=s"]
    assert main([*sweep, "recipe.misr.epochs=1"]) == 1
    assert "With model=linear,guided, recipe.misr.epochs is not a setting" in capsys.readouterr().err
    assert not Path("s").exists()
    assert main([*sweep, "recipe.guided.epochs=0.25"]) == 0
    assert [metrics(f"s/model={name}")["steps"] for name in ("linear", "guided")] == [{}, {"guided": 8}]


def test_optuna_names_the_trial_with_the_lowest_validation_sam(data):
    sweeper = [
        "hydra/sweeper=optuna",
        "hydra.sweeper.n_trials=3",
        "recipe.guided.learning_rate=interval(0.001,0.01)",
    ]
    assert main(["train", "-m", *data, *sweeper, "recipe.guided.epochs=0.25", "test=false", "out=s"]) == 0
    scores = {run.name: metrics(run)["valid"]["sam"]["mean"] for run in Path("s").glob("recipe*")}
    best = yaml.safe_load(Path("s/optimization_results.yaml").read_text())
    assert len(scores) == 3
    assert best["best_value"] == min(scores.values())
    assert best["best_value"] == scores["{}={}".format(*best["best_params"].popitem())]


def test_a_sweep_fails_even_if_it_cannot_write_down_why(data, capsys):
    Path("s").mkdir()
    Path("s/.shared").touch()
    assert main(["train", "-m", *data, "+trainer.strategy=fsdp", "++seed=0,1", "out=s"]) == 1
    assert "++seed=1: trainer.strategy" in capsys.readouterr().err


def test_a_sweep_reuses_only_what_is_equal(data, capsys):
    def run(name, *overrides):
        job = job_of("train", [*data, *TINY, "out=s", "budget=0.2", *overrides])
        run_here(replace(job, sweep=Path("s"), name=name))
        return re.findall(r"Reused (\w+)", capsys.readouterr().err), metrics(f"s/{name}")["steps"]

    _, steps = run("first")
    assert run("denoised", "model.network.denoise=0.005") == (["matching", "inverse"], steps)
    assert run("faster", "recipe.inverse.learning_rate=0.01")[0] == ["matching"]
    assert run("split", "model=vis_nir") == run("seed", "seed=1") == ([], steps)


def test_a_requeued_job_keeps_its_folder_and_its_wandb_run(start, monkeypatch):
    monkeypatch.setenv("WANDB_SERVICE", "of the calling program")
    long = "recipe.joint.epochs=12"
    submitit = ["hydra/launcher=submitit_local", "hydra.launcher.timeout_min=600"]
    sweep = start("-m", *submitit, long, "logger=wandb", "out=s")
    wait_for("s/logs/joint/version_0/metrics.csv", sweep)
    for process in (
        descendant(sweep, "hyperskin_lit.launch.worker", rank="0"),
        descendant(sweep, "submitit.core._submit"),
    ):
        process.send_signal(signal.SIGTERM)  # A preemption sends both to every process.
        process.send_signal(signal.SIGUSR2)
    assert sweep.wait() == 0, sweep.stderr.read()
    runs = sorted(Path().rglob("offline-run-*"))
    assert len({run.name.rpartition("-")[2] for run in runs}) == 1
    first, second = map(wandb_records, runs)
    assert [records["exit"][0].exit_code for records in (first, second)] == [143, 0]
    before, after = (
        [row["joint/step"] for row in (values(r.item) for r in records["history"]) if "joint/step" in row]
        for records in (first, second)
    )
    assert max(before, default=1) < min(after) <= max(after) == 384
