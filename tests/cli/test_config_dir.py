"""A user's own configs and networks, starting from the manual's example."""

import sys
from pathlib import Path

import pytest

from hyperskin_lit import networks
from hyperskin_lit.cli.main import main
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.launch.overrides import optional_keys
from hyperskin_lit.runs.composing import job_of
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
    assert main([*TRAIN[:4], *MINE, "~recipe.direct"]) == 1
    assert "no epochs to direct" in capsys.readouterr().err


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


def test_a_sweeps_job_finds_the_users_loss_and_callback():
    Path("mine/extras_of_mine.py").write_text(
        "import pathlib, lightning, torch\n"
        "class Constant(torch.nn.Module):\n"
        "    def forward(self, predicted, target): return 7 + 0 * predicted.sum()\n"
        "class Mark(lightning.Callback):\n"
        "    def on_train_end(self, trainer, _):\n"
        "        pathlib.Path('loss').write_text(str(float(trainer.callback_metrics['train/loss'])))\n"
    )
    own = [
        "+recipe.direct.loss.mine={_target_:extras_of_mine.Constant,weight:2}",
        "+callbacks.mark._target_=extras_of_mine.Mark",
    ]
    assert main([*TRAIN, *MINE, "-m", *own, "recipe.direct.loss.sam=0", "recipe.direct.loss.l1=0"]) == 0
    assert float(Path("loss").read_text()) == 14


@pytest.mark.parametrize(("base", "width"), [("tuned", 256), ("paper", 1500)])
def test_a_recipe_and_a_model_may_start_from_built_in_ones(base, width):
    Path("mine/recipe").mkdir()
    Path("mine/recipe/brief.yaml").write_text(f"defaults: [{base}, _self_]\nmisr: {{epochs: 3}}\n")
    Path("mine/model/quiet.yaml").write_text(
        "defaults: [vis_nir, _self_]\nname: quiet\nnetwork: {denoise: 0.1}\n"
    )
    settings = job_of("train", ["model=quiet", "recipe=brief"], Path("mine").absolute()).settings
    network = settings.model.network
    assert (network["split"], network["denoise"], network["matching_width"]) == ("vis_nir", 0.1, width)
    assert settings.recipe["misr"]["epochs"] == 3


def write_recipe(text):
    Path("mine/recipe").mkdir()
    Path("mine/recipe/brief.yaml").write_text(f"defaults: [tuned, _self_]\n{text}\n")


@pytest.mark.parametrize(
    ("model", "text", "nearest"),
    [
        ("even_odd", "mizr: {epochs: 3}", "recipe.misr.epochs"),
        ("even_odd", "network: {matching_widht: 8}", "recipe.network.matching_width"),
        ("guided", "learning_rate: 0.1", "recipe.guided.learning_rate"),
        ("guided", "guided: {epoch: 3}", "recipe.guided.epochs"),
        ("guided", "misr: {epochs: 3}", "recipe.guided.epochs"),
    ],
)
def test_a_key_of_the_users_recipe_that_nothing_reads_is_refused(model, text, nearest, capsys):
    write_recipe(text)
    assert main([*TRAIN[:3], *MINE, f"model={model}", "recipe=brief"]) == 1
    assert f"would have no effect. The nearest one is {nearest}." in capsys.readouterr().err


def test_in_a_sweep_a_recipes_key_needs_only_one_model_that_reads_it():
    write_recipe("misr: {epochs: 3}\nmizr: {epochs: 3}")
    mine = Path("mine").absolute()
    optional = optional_keys("train", ["model=guided,even_odd", "recipe=brief"], mine)
    assert (
        job_of("train", ["model=guided", "recipe=brief", "~recipe.mizr"], mine, optional).settings.model.name
        == "guided"
    )
    with pytest.raises(ConfigError, match=r"recipe\.mizr\.epochs is not a setting"):
        job_of("train", ["model=guided", "recipe=brief"], mine, optional)


def test_a_stored_config_may_not_name_what_the_command_does_not(capsys):
    assert main(["train", *TRAIN[1:3], "model=linear", "out=a"]) == 0
    Path("a/metrics.json").unlink()
    config = Path("a/config.yaml")
    config.write_text(config.read_text().replace("hyperskin_lit.networks.linear.LinearModel", "shutil.copy"))
    assert main(["train", *TRAIN[1:3], "model=linear", "out=a"]) == 1
    assert "shutil.copy, which cannot be used" in capsys.readouterr().err
