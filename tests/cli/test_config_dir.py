"""A user's own configs and networks, starting from the manual's example."""

import json
import sys
from pathlib import Path

import pytest

from hyperskin_lit import networks
from hyperskin_lit.cli.main import main
from tests.examples import scene, write_image, write_set
from tests.manual.pages import write_own_model

NETWORK, CONFIG = Path("mine/networks/tiny.py"), Path("mine/model/tiny.yaml")
TRAIN = ["train", "data=hyperskin", "data.root=set", "model=tiny", "recipe.direct.epochs=0.1", "out=a"]
MINE = ["--config-dir", "mine"]

pytestmark = pytest.mark.usefixtures("own_networks")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(tmp_path / "set")
    write_own_model(tmp_path)


def edit(old, new):
    [file] = [file for file in (NETWORK, CONFIG) if old in file.read_text()]
    file.write_text(file.read_text().replace(old, new))


def forget():
    """Be as a new process is."""
    del networks.Reconstructor.architectures["tiny"], sys.modules["hyperskin_lit.networks.tiny"]
    networks.__path__.pop()


def test_a_model_opens_only_with_the_code_that_the_user_names(capsys):
    write_image(Path("face"), scene(0)["msi"])
    predict = ["predict", "a", "face.mat", "--out", "cubes"]
    assert main([*TRAIN[:2], *MINE, *TRAIN[2:]]) == 0
    forget()
    assert main(predict) == 1
    assert "--config-dir" in capsys.readouterr().err
    assert "hyperskin_lit.networks.tiny" not in sys.modules
    assert main([*predict, *MINE]) == 0

    forget()
    edit("nn.GELU(),", "nn.GELU(), nn.GELU(),")
    assert main([*predict, *MINE]) == 1
    assert "does not fit the class Tiny" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('{"width": width}', "{}", "Pass all its arguments"),
        ('{"width": width}', '{"width": 8}', "Pass all its arguments"),
        ('architecture="tiny"', 'architecture="linear"', "both have architecture='linear'"),
        ("def reconstruct", "def forward", "in place of `forward`"),
        ("len(signature.output_bands)", "2", "gives (1, 2, 32, 32)"),
        (", padding=1", "", "Keep the height and width"),
        ("hyperskin_lit.networks.tiny.Tiny", "tiny.Tiny", "is hyperskin_lit.networks.FILE.CLASS"),
        ("# @package _global_", "", "gives no model.name"),
        ("  - /shared/direct\n", "", "gives no model.stages"),
    ],
)
def test_a_faulty_model_is_refused_before_training(old, new, message, capsys):
    edit(old, new)
    assert main([*(x for x in TRAIN if not x.startswith("recipe")), *MINE]) == 1
    assert message in capsys.readouterr().err
    assert not Path("a/logs").exists()


def test_a_model_whose_stages_have_no_schedule_is_refused(capsys):
    assert main([*TRAIN, *MINE, "~recipe.direct"]) == 1
    assert "no schedule for direct" in capsys.readouterr().err


def test_a_file_with_a_built_in_modules_name_is_refused(capsys):
    NETWORK.rename(NETWORK.with_stem("linear"))
    assert main([*TRAIN, *MINE]) == 1
    assert "linear.py has the name of hyperskin_lit.networks.linear" in capsys.readouterr().err


def test_a_config_that_a_built_in_one_hides_is_named(capsys):
    Path("mine/model/linear.yaml").write_text("name: mine\n")
    assert main(["train", "-cd", "mine", "model=linear", "-c", "job"]) == 0
    assert "linear.yaml is not used" in capsys.readouterr().err


def test_a_missing_folder_is_named(capsys):
    assert main([*TRAIN, "--config-dir=nowhere"]) == 1
    assert "nowhere is not a folder" in capsys.readouterr().err


def test_a_sweeps_job_can_compose_the_users_configs():
    assert main([*TRAIN, *MINE, "-m", "recipe=paper"]) == 0
    assert "recipe.direct.epochs is 0.1, not 40" in " ".join(
        json.loads(Path("a/metrics.json").read_text())["notes"]
    )
