"""Run the manual's shell commands at a small size, or check their arguments without running them."""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from experiments.paper import __main__ as paper
from hyperskin_lit.cli.main import EXPERIMENTS, main
from hyperskin_lit.launch.overrides import optional_keys
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.runs.configs import composed, is_value, key_of, quoted
from tests.manual.pages import ROOT

NEED_LARGE_FILES = ("import-weights", "report")
NOT_OURS = ("cd", "export", "git", "source")

NEEDS_A_CLUSTER = ("hydra/launcher", "hydra.launcher", "trainer", "logger")
SMALL_PHANTOM = ("data.people=3", "data.test_people=1", "data.size=16")
BRIEFLY = ("budget=null", "+trainer.max_steps=1", "validation=0")
NARROW = tuple(f"recipe.network.{x}" for x in ("matching_width=8", "inverse_widths=[6,4]", "components=null"))


class Parsed(BaseException):
    """A program has accepted its arguments."""


def run(words):
    """Run one of a guide's commands in the working folder, on small images and with one seed and a few steps.

    A cluster's settings are checked as they are written, and the job then runs here without them.
    """
    match words:
        case ["hyperskin", "train", *arguments]:
            if any(x.startswith(NEEDS_A_CLUSTER) for x in arguments):
                check(words)
            here = [x for x in arguments if not x.startswith(NEEDS_A_CLUSTER)]
            faces = () if any(x.startswith("data=") for x in here) else SMALL_PHANTOM
            small = [*faces, *BRIEFLY, "seed=0", *NARROW * any("even_odd" in x for x in here)]
            kept = [x for x in here if key_of(x) not in map(key_of, small)]
            assert main(["train", *kept, *small]) == 0
        case ["hyperskin", *arguments]:
            assert main(arguments) == 0
        case ["make", target, *arguments]:
            check(words)
            variables = {"SEEDS": "0"} | dict(x.split("=", 1) for x in arguments)
            if target != "table1":
                faces = () if "DATA" in variables else SMALL_PHANTOM
                variables["ARGS"] = shlex.join([*faces, *BRIEFLY, *NARROW])
            assert paper.main([target, *(f"--{name.lower()}={x}" for name, x in variables.items())]) == 0
        case _:
            check(words)


def check(words):
    """Run a command that is quick. Of one that trains or needs large files, check only the arguments."""
    while re.fullmatch(r"[A-Z_]+=.*", words[0]):
        words = words[1:]
    match [Path(words[0]).name if words[0].startswith(".venv/") else words[0], *words[1:]]:
        case ["hyperskin", command, *arguments] if command in EXPERIMENTS:
            assert list(_jobs(command, arguments))
        case ["hyperskin", command, *arguments] if command in NEED_LARGE_FILES:
            _parse_only(lambda: main([command, *arguments]))
        case ["hyperskin", *arguments]:
            assert main(arguments) == 0
        case ["python", "-m", module, *arguments]:
            program = import_module(module)
            if hasattr(program, "__path__"):
                program = import_module(f"{module}.__main__")
            with patch.object(sys, "argv", [module, *arguments]):
                _parse_only(program.main)
        case ["make", *arguments]:
            _make(arguments)
        case ["pip", *arguments]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
            for extras in re.findall(r"\[(.*?)\]", " ".join(arguments)):
                assert set(extras.split(",")) <= project["optional-dependencies"].keys()
        case [program, *_] if program in NOT_OURS:
            pass
        case _:
            assert all("=" in word for word in words), f"{__file__} does not know this program."
            OverridesParser.create().parse_overrides(words)


def _jobs(command, arguments):
    """Yield enough of a command's jobs to show each swept value."""
    typed = [quoted(x) for x in arguments if x not in ("-m", "--cfg", "job")]
    optional = optional_keys(command, typed, None)
    choices = [
        [f"{x.get_key_element()}={value}" for value in x.sweep_string_iterator()]
        if x.is_discrete_sweep()
        else [f"{x.get_key_element()}={x.value().start}" if x.is_interval_sweep() else x.input_line]
        for x in OverridesParser.create().parse_overrides(typed)
    ]
    jobs = max(map(len, choices), default=1)
    for job in range(jobs):
        overrides = [x[job % len(x)] for x in choices]
        mode = composed(command, [x for x in overrides if not is_value(x, None)]).hydra.mode
        assert jobs == 1 or "-m" in arguments or mode is not None, "A sweep needs -m."
        yield job_of(command, overrides, optional=optional)


def _make(arguments):
    for name in ("Makefile", "pyproject.toml", "constraints.txt", ".python-version"):
        shutil.copy(ROOT / name, name)
    subprocess.run(["make", "--dry-run", *arguments], check=True, capture_output=True)
    variables = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    assert variables.keys() <= set(re.findall(r"\w+", Path("Makefile").read_text()))
    if overrides := shlex.split(variables.get("ARGS", "")):
        assert list(_jobs("train", overrides))


def _parse_only(program):
    def stopping(parse):
        def stop(*arguments):
            parse(*arguments)
            raise Parsed

        return stop

    parser, names = argparse.ArgumentParser, ("parse_args", "parse_intermixed_args")
    with patch.multiple(parser, **{x: stopping(getattr(parser, x)) for x in names}), pytest.raises(Parsed):
        program()
