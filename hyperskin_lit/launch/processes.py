"""Run a job in processes of its own, so that whatever happens to it happens to no other job.

Lightning's own launcher would run the whole command line again in each process, sweep and all.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil

from hyperskin_lit.errors import TERMINATED, RunError
from hyperskin_lit.launch.placement import placed
from hyperskin_lit.runs.job import Job
from hyperskin_lit.system.locks import Blocked, locked
from hyperskin_lit.system.termination import on_sigterm, stop_now

GRACE_SECONDS = 60
"""How long a process that is told to stop has to finish its step and save a checkpoint."""

REQUEUE_SECONDS = 600
"""How long after SIGTERM a job under submitit waits to be requeued or killed, before it counts as failed."""

WORKER = f"{__package__}.worker"


def run_in_processes(job: Job[Any]) -> Path:
    """Start the job's processes, wait, and return its folder. If one fails, stop the others and raise."""
    if sys.platform not in ("linux", "darwin"):
        raise RunError("Sweeps and several devices need Linux or macOS. On Windows, run them in WSL.")
    # submitit lets SIGTERM pass, since its call to requeue follows.
    with nullcontext() if _in_submitit() else on_sigterm(stop_now):
        while True:
            try:
                return _attempt(job)
            except Blocked as blocked:
                with locked(Path(str(blocked))):
                    continue


def _in_submitit() -> bool:
    return "SUBMITIT_FOLDER" in os.environ


def _attempt(job: Job[Any]) -> Path:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hyperskin-job-")))
        placement = stack.enter_context(placed(job.settings.trainer, job.number, folder))
        (folder / "job").write_bytes(pickle.dumps((job, placement.rendezvous)))
        processes: list[subprocess.Popen[bytes]] = []
        stack.callback(_stop, processes)
        for environment in placement.environments:
            processes.append(start_worker(folder, environment))
        while None in (codes := [process.poll() for process in processes]) and not any(codes):
            time.sleep(0.05)
        if (folder / "blocked").exists():
            raise Blocked(os.fsdecode((folder / "blocked").read_bytes()))
        if _in_submitit() and {TERMINATED, -signal.SIGTERM} & set(codes):
            time.sleep(REQUEUE_SECONDS)
        if any(codes):
            raise RunError(_cause(codes, placement.environments, folder / "failure"))
        return Path(os.fsdecode((folder / "result").read_bytes()))


def start_worker(folder: Path, environment: dict[str, str]) -> subprocess.Popen[bytes]:
    """Start one process of the job in `folder`. It ends when its stdin closes."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", WORKER, folder],
        # In the caller's W&B service, a run that was interrupted would still count as in use.
        env=os.environ | environment | {"PYTHONPATH": os.pathsep.join(sys.path), "WANDB_SERVICE": ""},
        stdin=subprocess.PIPE,
    )


def stop_workers() -> None:
    """End the command, once its jobs have saved. joblib would kill them outright."""
    workers = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if WORKER in process.cmdline() and WORKER not in psutil.Process(process.ppid()).cmdline():
                process.terminate()
                workers.append(process)
    psutil.wait_procs(workers, GRACE_SECONDS)
    stop_now()


def _cause(codes: Sequence[int | None], environments: Sequence[dict[str, str]], failure: Path) -> str:
    """Name a killed process, for the others' errors follow from that. Otherwise give the first error."""
    for code, environment in zip(codes, environments, strict=True):
        if code is not None and code < 0:
            hint = ", perhaps for lack of memory" if -code == signal.SIGKILL else ""
            name = signal.Signals(-code).name
            return f"Rank {environment['RANK']} was killed by {name}{hint}. The same command resumes."
    return os.fsdecode(failure.read_bytes()) if failure.exists() else f"A process exited with {codes}."


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    with on_sigterm(lambda: None):
        deadline = time.monotonic() + GRACE_SECONDS
        for process in processes:
            process.terminate()
        for process in processes:
            with process:
                try:
                    process.wait(deadline - time.monotonic())
                except subprocess.TimeoutExpired:
                    process.kill()
