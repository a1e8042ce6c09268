"""Hand a command line to Hydra, which turns it into one job or a sweep."""

import json
import re
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from hyperskin_lit.errors import USERS_ERRORS
from hyperskin_lit.launch.overrides import as_typed, first_config, for_hydra, optional_keys
from hyperskin_lit.launch.processes import stop_workers
from hyperskin_lit.launch.running import run_job
from hyperskin_lit.launch.sweep import job_name
from hyperskin_lit.runs.composing import choices_of, job_of
from hyperskin_lit.runs.configs import CONFIGS, key_of, parsed, quoted
from hyperskin_lit.runs.job import WHITELIST
from hyperskin_lit.runs.settings import DEFAULT_OUT
from hyperskin_lit.system.termination import on_sigterm

SHOWING = ("-c", "--cfg", "-h", "--help", "--hydra-help", "-i", "--info", "--version")
"""Hydra's flags that run no job."""

AGENTS_DASHES = re.compile(r"^--(?!(cfg|config-\w+|experimental-rerun|info|package)=)(?=[+\w][^=]*=)")
"""A W&B agent writes an override as `--key=value`, as others write Hydra's flags."""


@dataclass
class Task:
    """What Hydra calls for each job, wherever its launcher has put it.

    Attributes:
        overrides: the command line's.
        swept: the keys that it sweeps.
        optional: the keys that only some of the jobs have.
        show: prints the results in a run's folder.
    """

    command: str
    overrides: Sequence[str]
    swept: Sequence[str]
    optional: set[str]
    config_dir: Path | None
    show: Callable[[Path], None]

    def __call__(self) -> float | str | None:
        """Return the job's validation SAM, for a sweeper to minimise, or what went wrong."""
        settings = HydraConfig.get()
        written: Any = OmegaConf.to_container(settings.overrides.task, resolve=False)
        in_sweep = settings.mode == RunMode.MULTIRUN
        overrides = as_typed(written, self.overrides, self.config_dir)
        name = job_name(overrides, settings.sweeper.get("params") or (), self.swept) if in_sweep else ""
        try:
            job = job_of(self.command, overrides, self.config_dir, self.optional)
            if in_sweep:
                folder = Path(settings.sweep.dir).absolute()
                code = f"sweep-{zlib.crc32(repr(self.overrides).encode()):08x}"
                group = code if job.settings.out == DEFAULT_OUT else folder.name
                job = replace(job, sweep=folder, name=name, number=settings.job.num, group=group)
            else:
                _tune()
            path = run_job(job)
        except Exception as error:
            if not in_sweep and not isinstance(error, USERS_ERRORS):
                raise
            print(f"hyperskin: {f'{name}: ' * bool(name)}{error}", file=sys.stderr)
            if not in_sweep:
                sys.exit(1)
            return f"{name}: {str(error).strip().splitlines()[-1]}"
        self.show(path)
        scores = json.loads((path / "metrics.json").read_bytes()).get("valid")
        return float(scores["sam"]["mean"]) if scores else None


def launch(
    command: str, arguments: Sequence[str], config_dir: Path | None, show: Callable[[Path], None]
) -> int:
    """Run `train` or `evaluate` once, or once for each job of a sweep, and return the exit code."""
    arguments = [AGENTS_DASHES.sub("", x) for x in arguments]
    overrides = [quoted(x) for x in arguments if x.startswith("~") or ("=" in x and not x.startswith("-"))]
    swept = [key_of(override) for override in overrides if parsed(override).is_sweep_override()]
    flags = [x for x in arguments if quoted(x) not in overrides]
    if config_dir:
        _warn_of_hidden_configs(config_dir)
        flags.insert(0, f"--config-dir={config_dir}")
    runs_nothing = any(flag.partition("=")[0] in SHOWING for flag in flags)
    optional = set() if runs_nothing else optional_keys(command, overrides, config_dir)
    task = Task(command, overrides, swept, optional, config_dir, show)

    def main(_: DictConfig) -> float | str | None:
        return task()

    if runs_nothing:
        given = list(dict.fromkeys([*choices_of(overrides, config_dir), *overrides]))
    else:
        preset = first_config(command, overrides, config_dir).hydra
        given = for_hydra(overrides, [*swept, *(preset.sweeper.get("params") or ())], optional, config_dir)
        if preset.mode == RunMode.MULTIRUN:
            flags.append("--multirun")  # Hydra itself looks for the mode only in the primary config.
    before, sys.argv = sys.argv, [f"hyperskin {command}", *given, *flags]
    try:
        with on_sigterm(stop_workers):
            hydra.main(f"pkg://{CONFIGS}", command, execution_whitelist=WHITELIST)(main)()
    except SystemExit as end:
        return int(end.code or 0)
    finally:
        sys.argv = before
    return 0


def _tune() -> None:
    from hyperskin_lit.system.tuning import tune_process

    tune_process()


def _warn_of_hidden_configs(folder: Path) -> None:
    """Name the files that Hydra passes over without a word, because it finds a built-in one first."""
    for own in sorted([*folder.glob("*.yaml"), *folder.glob("*/*.yaml")]):
        built_in = files(CONFIGS).joinpath(own.relative_to(folder).as_posix())
        if built_in.is_file() and built_in.read_bytes() != own.read_bytes():
            print(f"{own} is not used: a built-in config has its name. Rename it.", file=sys.stderr)
