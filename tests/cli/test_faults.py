"""Runs that are killed, run out of room, or share a cold cache."""

import os
import resource
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hyperskin_lit.cli.main import main
from hyperskin_lit.runs import results
from hyperskin_lit.stages.stage import Stage
from hyperskin_lit.system.cache import ArrayCache
from tests.examples import TINY, write_set
from tests.forking import FORKSERVER

KILLS = int(os.environ.get("HYPERSKIN_KILLS", 5))
STAGES = ("matching", "inverse", "joint", "misr")
STEPS = 8


@pytest.fixture
def command(tmp_path):
    root = write_set(tmp_path / "set")
    length = [f"recipe.{stage}.epochs={STEPS / 32}" for stage in STAGES]
    return lambda name: [
        *("train", "data=hyperskin", f"data.root={root}", *TINY, *length, "trainer.accelerator=cpu"),
        *("checkpoint_seconds=0", f"cache.dir={tmp_path}/cache", f"out={tmp_path / name}"),
    ]


def attempt(arguments, moment=None, delay=0):
    """Run a command, and die `delay` seconds after a moment: a stage's step, `cache` or `score`."""

    def arm(owner, name, is_now):
        original = getattr(owner, name)

        def armed(*given):
            if is_now(*given):
                threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
            return original(*given)

        setattr(owner, name, armed)

    arm(ArrayCache, "put", lambda *_: moment == "cache")
    arm(results, "_scored", lambda *_: moment == "score")
    if isinstance(moment, int):
        arm(
            Stage,
            "on_train_batch_start",
            lambda s, *_: STAGES.index(s.name) * STEPS + s.global_step >= moment,
        )
    raise SystemExit(main(arguments))


def exit_codes(*attempts):
    """Run attempts at once, each in a process forked from one that has done the imports."""
    processes = [FORKSERVER.Process(target=attempt, args=arguments) for arguments in attempts]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def assert_same_weights(*folders):
    first, *others = (load_file(folder / "model.safetensors") for folder in folders)
    for other in others:
        torch.testing.assert_close(other, first, rtol=0, atol=0)


def test_a_run_killed_at_random_moments_reaches_the_same_weights(command, tmp_path):
    rng = np.random.default_rng(0)
    parts = np.array_split(range(len(STAGES) * STEPS), KILLS - 2)
    for moment in ("cache", *(int(rng.choice(part)) for part in parts), "score"):
        assert exit_codes((command("killed"), moment, rng.uniform(0, 0.02))) == [-signal.SIGKILL]
    assert exit_codes((command("killed"),), (command("whole"),)) == [0, 0]
    assert_same_weights(tmp_path / "killed", tmp_path / "whole")
    assert not list(tmp_path.rglob(".partial-*"))


def test_four_jobs_that_fill_one_cold_cache_agree_with_one_alone(command, tmp_path):
    assert exit_codes(*((command(name),) for name in "abcd")) == [0] * 4
    assert exit_codes(([*command("alone"), f"cache.dir={tmp_path}/own"],)) == [0]
    assert_same_weights(*(tmp_path / name for name in ("alone", *"abcd")))
    shared, own = ({path.name for path in tmp_path.glob(f"{name}/arrays-*/*")} for name in ("cache", "own"))
    assert shared == own


@pytest.mark.parametrize("stage", ["inverse", "misr"])
def test_a_run_that_cannot_write_says_so_and_resumes(command, tmp_path, monkeypatch, capsys, stage):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(running, *_):
        if (running.name, running.global_step) == (stage, 3):
            resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))

    try:
        with monkeypatch.context() as patch:
            patch.setattr(Stage, "on_train_batch_start", fill_the_disk)
            assert main(command("full")) == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"{Path('full/unfinished/checkpoint.pt')} cannot be written" in capsys.readouterr().err
    assert main(command("full")) == 0
    assert f"Trained {stage}: {STEPS - 3} steps" in capsys.readouterr().err
    assert main(command("whole")) == 0
    assert_same_weights(tmp_path / "full", tmp_path / "whole")
