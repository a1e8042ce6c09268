"""The package as users install it: without extras, and away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from hyperskin_lit import read_cube
from tests.examples import SMALL_PHANTOM, scene, write_image
from tests.manual.pages import ROOT, write_own_model

FOLDERS = ("hyperskin_lit", "conf")
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-build-isolation"]


def run(*command, cwd=None, code=0):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done


@pytest.fixture
def source(tmp_path):
    """A copy of the files that the package is built from."""
    for name in FOLDERS:
        shutil.copytree(ROOT / name, tmp_path / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


def wheel_of(source):
    run(sys.executable, "-c", "from setuptools import build_meta; build_meta.build_wheel('dist')", cwd=source)
    [wheel] = source.glob("dist/*.whl")
    return wheel


def git_url_of(source):
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Test"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *command, cwd=source)
    return f"git+{source.as_uri()}"


def closure(requirements):
    """Return the names of the installed distributions that `requirements` need, directly or not."""
    found, waiting = set(), [Requirement(text) for text in requirements]
    while waiting:
        requirement = waiting.pop()
        for extra in ("", *requirement.extras):
            if (requirement.name, extra) not in found:
                found.add((requirement.name, extra))
                needs = map(Requirement, distribution(requirement.name).requires or ())
                waiting += [x for x in needs if not x.marker or x.marker.evaluate({"extra": extra})]
    return {name for name, _ in found}


def plain_environment(folder):
    """Make a virtual environment with links to the declared dependencies alone, and return its bin/."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    names = closure([*settings["project"]["dependencies"], *settings["build-system"]["requires"]])
    for installed in map(distribution, names):
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(installed.locate_file(top))
    return folder / "bin"


def test_the_wheel_holds_every_module_and_config(source):
    wanted = {
        f"hyperskin_lit/{path.relative_to(source).as_posix().removeprefix('hyperskin_lit/')}"
        for path in source.glob("*/**/*.*")
    }
    assert "hyperskin_lit/conf/train.yaml" in wanted
    assert wanted <= set(zipfile.ZipFile(wheel_of(source)).namelist())


@pytest.mark.install
@pytest.mark.parametrize("package", [wheel_of, git_url_of], ids=["wheel", "git"])
def test_an_install_trains_and_predicts_from_an_empty_folder(package, source, tmp_path):
    programs = plain_environment(tmp_path / "environment")
    run(*PIP, "--python", programs / "python", "install", *OFFLINE, package(source))
    shutil.rmtree(source)
    (work := tmp_path / "work").mkdir()

    def hyperskin(command, *more, code=0):
        return run(programs / "hyperskin", *command.split(), *more, cwd=work, code=code)

    hyperskin("train budget=1 out=a", *SMALL_PHANTOM)
    assert json.loads((work / "a/metrics.json").read_text())["test"]["sam"]["mean"] > 0
    write_image(work / "face", scene(0)["msi"])
    hyperskin("predict a face.mat --out cubes")
    assert read_cube(work / "cubes/face.mat").data.shape == (12, 18, 61)
    assert "hyperskin_lit[slurm]" in hyperskin("train -m hydra/launcher=submitit_slurm", code=1).stderr

    write_own_model(work)
    hyperskin("train -m --config-dir mine model=tiny budget=0.2 out=b", *SMALL_PHANTOM)
    hyperskin("predict --config-dir mine b face.mat --out own")
    assert read_cube(work / "own/face.mat").data.shape == (12, 18, 61)
