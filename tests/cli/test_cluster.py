"""What schedulers, cluster file systems and W&B do to a job."""

import errno
import os
import re
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
import wandb

from hyperskin_lit.cli.main import main
from hyperskin_lit.data.loaders import Mapped, loader
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.runs.tracking import tracking
from hyperskin_lit.stages.stage import Stage
from hyperskin_lit.system import locks
from tests.cli.test_faults import STAGES, assert_same_weights
from tests.cli.test_sweeps import values, wandb_records
from tests.examples import TINY, scene, write_image, write_set
from tests.forking import FORKSERVER

pytestmark = pytest.mark.filterwarnings("ignore:codecs.open:DeprecationWarning")  # In W&B's tables.

SIGTERMS = int(os.environ.get("HYPERSKIN_SIGTERMS", 2))
STEPS = max(4, SIGTERMS * 2)


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root = write_set(tmp_path / "set")
    length = [f"recipe.{stage}.epochs={STEPS / 32}" for stage in STAGES]
    data = ["data=hyperskin", f"data.root={root}", f"cache.dir={tmp_path}/cache"]
    return ["train", *data, *TINY, *length, "trainer.accelerator=cpu"]


def signalled(arguments, moment, number, whom):
    """Run a command, and signal its process `group`, or `all` that it has started, at one of its steps."""
    os.setsid()
    os.environ.pop("WANDB_SERVICE", None)

    def send(stage, *_):
        if STAGES.index(stage.name) * STEPS + stage.global_step == moment:
            for process in psutil.Process().children(recursive=True) if whom == "all" else ():
                with suppress(psutil.NoSuchProcess):  # It may end with one that got the signal before it.
                    process.send_signal(number)
            os.killpg(0, number)
            time.sleep(0.3)  # A long step, in which the others have time to die.

    Stage.on_train_batch_start = send
    raise SystemExit(main(arguments))


def exit_code(arguments, moment=None, number=signal.SIGTERM, whom="group"):
    process = FORKSERVER.Process(target=signalled, args=(arguments, moment, number, whom))
    process.start()
    process.join()
    return process.exitcode


def test_sigterm_to_the_process_group_loses_no_step(train):
    parts = np.array_split(range(len(STAGES) * STEPS), SIGTERMS)
    moments = [int(np.random.default_rng(index).choice(part[:-1])) for index, part in enumerate(parts)]
    stopped = [*train, "data.workers=2", f"out={Path.cwd()}/stopped"]
    for moment in moments:
        assert exit_code(stopped, moment) == 143
        saved = torch.load("stopped/unfinished/checkpoint.pt")
        assert moment < saved["stage"] * STEPS + saved.get("global_step", 0) <= moment + 2
    assert exit_code(stopped) == exit_code([*train, f"out={Path.cwd()}/whole"]) == 0
    assert_same_weights(Path("stopped"), Path("whole"))


def test_loader_workers_end_only_on_their_parents_sigterm():
    batches = iter(loader(Mapped(range(9), str), range(9), 1, torch.device("cpu"), whole_images=False))
    [worker] = batches._workers
    os.waitpid(os.posix_spawnp("sh", ["sh", "-c", f"kill {worker.pid}"], os.environ), 0)
    assert [next(batches) for _ in range(5)] == list("01234")
    worker.terminate()
    worker.join(10)
    assert worker.exitcode == 0


@pytest.mark.parametrize(
    ("number", "whom"), [(signal.SIGTERM, "group"), (signal.SIGTERM, "all"), (signal.SIGKILL, "all")]
)
def test_two_offline_attempts_hold_one_whole_curve(train, number, whom):
    command = [*train, "logger=wandb", "validation=0", f"out={Path.cwd()}/a"]
    assert exit_code(command, STEPS + 1, number, whom) == (143 if number == signal.SIGTERM else -number)
    assert main(command) == 0
    attempts = [wandb_records(run) for run in sorted(Path("a/wandb").glob("offline-run-*"))]
    assert len(attempts) == 2
    opened = {(run.run_id, run.resume) for records in attempts for run in records.get("run", ())}
    assert opened == {(Path("a/wandb/id.txt").read_text(), True)}
    rows = [values(row.item) for records in attempts for row in records.get("history", ())]
    for stage in STAGES:
        curve = [(row[f"{stage}/step"], row[f"{stage}/loss"]) for row in rows if f"{stage}/loss" in row]
        once = curve if whom == "group" else dict.fromkeys(curve)  # A point in doubt is sent again.
        assert [step for step, _ in once] == list(range(1, STEPS + 1))


def test_a_deleted_wandb_run_gives_way_to_a_new_one(train, monkeypatch, capsys):
    command, init, refused = [*train[:4], "model=linear", "logger=wandb", "out=a"], wandb.init, ["old"]

    def refusing(**arguments):
        if not refused or arguments["id"] in refused:
            raise wandb.errors.CommError("Run initialization has timed out.")
        return init(**arguments)

    monkeypatch.setattr(wandb, "init", refusing)
    Path("a/wandb").mkdir(parents=True)
    Path("a/wandb/id.txt").write_text("old")
    assert main(command) == 0
    assert "may have been deleted" in capsys.readouterr().err
    new = Path("a/wandb/id.txt").read_text()
    assert new != "old"
    refused.clear()  # With no network, the run keeps its ID.
    assert main(command) == 1
    assert Path("a/wandb/id.txt").read_text() == new


@pytest.mark.parametrize(
    ("override", "message"),
    [(f"logger.tags=[{'x' * 65}]", "at most 64 characters"), ("logger.project=a/b", "Invalid project name")],
)
def test_what_wandb_would_reject_is_refused(train, capsys, override, message):
    assert main([*train, "logger=wandb", override]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "kind"),
    [("model=a,seed=1,+b=2", "model=a,+b=2"), ("seed=1", "linear"), ("x" * 99, "x" * 50 + "_.{8}")],
)
def test_the_seeds_of_a_variant_share_a_wandb_job_type(train, name, kind):
    job = replace(job_of("train", [*train[1:3], "model=linear", "logger=wandb"]), name=name, group="s")
    with job.classes(), tracking(job, Path("a")) as tracker:
        assert tracker.points.run.group == "s"
        assert re.fullmatch(kind.replace("+", r"\+"), tracker.points.run.job_type)


def test_predict_takes_a_device_or_refuses_it(tmp_path, capsys):
    write_image(tmp_path / "a", scene(0)["rgb"])
    command = ["predict", "skin", f"{tmp_path}/a.png", "--out", f"{tmp_path}/out", "--device"]
    assert main([*command, "cuda:99"]) == 1
    assert "no device 'cuda:99'. Choose one of auto, cpu" in capsys.readouterr().err
    assert main([*command, "cpu"]) == 0


def test_a_wandb_agents_arguments_are_overrides(train):
    assert main([*train[:4], "--model=linear", "--seed=3", "--test=False", "--out=a (1)"]) == 0
    assert {"seed: 3", "test: false"} < set(Path("a (1)/config.yaml").read_text().splitlines())


def test_a_sweep_on_windows_is_refused(train, monkeypatch, capsys):
    monkeypatch.setattr("hyperskin_lit.launch.processes.sys", type("sys", (), {"platform": "win32"}))
    assert main([*train, "-m", "seed=0,1"]) == 1
    assert "need Linux or macOS" in capsys.readouterr().err


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_living_job_keeps_its_lock_and_a_dead_one_does_not(tmp_path, monkeypatch, code):
    def unsupported(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", unsupported)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.9)
    path, lease = tmp_path / "lock", tmp_path / "lock.lease"
    with locks.locked(path):
        left = lease.read_bytes()
        with pytest.raises(SystemExit), ThreadPoolExecutor() as other:
            other.submit(locks.locked(path, sys.exit).__enter__).result()
    assert socket.gethostname().encode() in left
    lease.write_bytes(left.replace(socket.gethostname().encode(), b"another-node"))
    with locks.locked(path, pytest.fail):
        assert b"another-node" not in lease.read_bytes()
