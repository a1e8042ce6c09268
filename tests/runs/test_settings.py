"""Every setting takes effect or is refused."""

from pathlib import Path

import pytest
import torch

from hyperskin_lit import train
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.reports.curves import read_curve
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.runs.configs import composed
from hyperskin_lit.runs.settings import flat
from hyperskin_lit.stages.guided import GuidedStage
from tests.examples import write_set

DATA = ["data=hyperskin", "data.root=set", "test=false", "validation=0"]
GUIDED = ["recipe.guided.epochs=0.1", "recipe.guided.batch=32", "recipe.guided.crop=8"]


def crash_at(batch):
    def hook(stage, *_):
        if stage.trainer.fit_loop.total_batch_idx == batch:
            raise ZeroDivisionError

    return hook


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(Path("set"))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["recipe.optimizer.weight_decay=1"], "nearest one is recipe.guided.optimizer.weight_decay"),
        (["+recipe.joint.epochs=1"], "recipe.joint.epochs is not a setting"),
        (["+lr=0.1"], "lr is not a setting"),
        (["+model.width=8"], "nearest one is model.network.width"),
        (["+model.network.widht=8"], "nearest one is model.network.width"),
        (["+weights=a"], "weights is not a setting"),
        (["+data.crop=8"], "data.crop is not a setting"),
        (["+cache.size=8"], "cache.size"),
        (["+recipe.guided.stack=8"], "recipe.guided.stack is not a setting"),
        (["+recipe.guided.share=2", "budget=1"], "recipe.guided.share is not a setting"),
        (["+recipe.guided.optimizer.lr=1"], "learning_rate replaces"),
        (["+recipe.guided.loss.huber=1"], "none of mse, l1, sam"),
        (["+trainer.max_epoch=1"], "nearest one is trainer.max_epochs"),
        (["trainer.max_epochs=1"], r"with \+trainer.max_epochs"),
        (["+trainer.max_epochs=1", "recipe.guided.epochs=1"], "both set the length"),
        (["+trainer.logger=false"], "Use logger"),
        (["+scattering.order=3"], "scattering.order is not a setting"),
        (["model=linear", "scattering.J=3"], "With model=linear"),
        (["model=even_odd", "+recipe.matching.exposure=2"], "recipe.matching.exposure is not a setting"),
        (["callbacks=early_stopping"], "needs a validation split"),
        (["model=linear", "+trainer.max_steps=3"], "no effect on linear"),
        (["+trainer.max_steps=0"], "trainer.max_steps is 0"),
        (["+trainer.limit_test_batches=1"], "Use test=false"),
        (
            ["validation=1", "recipe.guided.keep=best", "+trainer.val_check_interval=9999"],
            "within the 384 steps",
        ),
        (["model=even_odd", "recipe.misr.epochs=0", "+recipe.misr.lerning_rate=1"], "misr.learning_rate"),
        (["model=even_odd", "recipe.joint.share=0.5"], "without a budget"),
        (["seed=0,1"], "is a sweep"),
        (["variant=mstpp", "model=guided"], "variant=mstpp is model=mstpp, so leave model=guided out"),
        (["model=bottleneck", "variant=vis_nir"], "leave model=bottleneck out"),
    ],
)
def test_a_setting_without_effect_is_refused(overrides, message):
    with pytest.raises(HyperskinError, match=message):
        train(*DATA, *overrides)


def test_a_model_without_stages_says_that_it_takes_no_budget(capsys):
    train(*DATA, "model=linear", "budget=5")
    assert "the budget does not apply" in capsys.readouterr().err


def test_a_variant_may_be_given_with_its_own_model():
    assert job_of("train", ["variant=model_2", "model=even_odd"]).settings.recipe["misr"]["epochs"] == 30


def test_a_run_stores_its_own_recipe_once():
    for model in ("guided", "mstpp", "linear"):
        keys = " ".join(flat(composed("train", [f"model={model}"]).recipe))
        assert not any(stage in keys for stage in ("matching", "joint", "network", "recipes"))
    settings = job_of("train", ["model=even_odd", "recipe.network.matching_width=7"]).settings.deciding()
    assert [key for key, value in settings.items() if value == 7] == ["model.network.matching_width"]


def test_lightnings_lengths_callbacks_and_intervals_take_effect():
    data = [*DATA[:3], *GUIDED[1:]]
    assert train(*data, "+trainer.max_epochs=2").metrics["steps"] == {"guided": 2 * 59}
    run = train(
        *data,
        "+trainer.max_steps=12",
        "+trainer.val_check_interval=5",
        "callbacks=[model_checkpoint,learning_rate]",
    )
    assert [step for step, _ in read_curve(run.path, "guided", "val/sam")] == [5, 10]
    assert read_curve(run.path, "guided", "lr-SOAP")
    assert (run.path / "checkpoints/guided/best.ckpt").exists()
    stopper = "{_target_:lightning.pytorch.callbacks.EarlyStopping,monitor:val/sam,min_delta:9,patience:2}"
    run = train(*data, f"+trainer.callbacks=[{stopper}]", "+trainer.val_check_interval=3")
    assert run.metrics["steps"] == {"guided": 9}


def test_the_best_weights_are_those_of_the_lowest_validation_score():
    wild = ["recipe.guided.learning_rate=0.3", "recipe.guided.anneal=false", "+trainer.val_check_interval=2"]
    run = train(*DATA[:3], *GUIDED[1:], *wild, "+trainer.max_steps=10", "recipe.guided.keep=best")
    curve = [value for _, value in read_curve(run.path, "guided", "val/sam")]
    assert min(curve) < curve[-1]
    assert run.metrics["valid"]["sam"]["mean"] == pytest.approx(min(curve), rel=1e-3)
    assert run.metrics["checkpoint"] == "best"


@pytest.mark.parametrize(
    ("choice", "leaves"),
    [
        ("debug=default", "logs/guided"),
        ("debug=profiler", "logs/guided/*/*profile*"),
        ("logger=tensorboard", "tensorboard/guided/*/events*"),
    ],
)
@pytest.mark.filterwarnings("ignore:Anomaly Detection")
def test_presets_run(choice, leaves):
    assert list(train(*DATA, *GUIDED, choice).path.glob(leaves))


def test_overfitting_repeats_one_batch():
    run = train(*DATA, *GUIDED, "debug=overfit", "recipe.guided.learning_rate=1e-12")
    losses = [loss for _, loss in read_curve(run.path, "guided")]
    assert losses[1:] == pytest.approx(losses[:-1], rel=1e-5)
    assert len(losses) == 6


def test_a_run_that_accumulates_gradients_resumes_exactly(monkeypatch):
    command = [
        *DATA,
        *GUIDED[1:],
        "+trainer.max_steps=26",
        "+trainer.accumulate_grad_batches=3",
        "checkpoint_seconds=0",
    ]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(GuidedStage, "on_train_batch_start", crash_at(66))
        train(*command, "out=b")
    whole, resumed = (train(*command, f"out={out}").model.state_dict() for out in "ab")
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_a_folder_with_the_users_checkpoints_is_refused():
    Path("a/checkpoints").mkdir(parents=True)
    with pytest.raises(HyperskinError, match="holds checkpoints"):
        train(*DATA, "out=a")


def test_an_unfinished_run_keeps_its_config_when_a_default_changes(monkeypatch, capsys):
    Path("mine/model").mkdir(parents=True)
    config = "# @package _global_\ndefaults: [guided, _self_]\nrecipe: {guided: {learning_rate: %s}}\n"
    Path("mine/model/own.yaml").write_text(config % 0.01)
    command = [*DATA, "model=own", *GUIDED, "checkpoint_seconds=0"]
    whole = train(*command, "out=a", config_dir="mine")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(GuidedStage, "on_train_batch_start", crash_at(3))
        train(*command, "out=b", config_dir="mine")
    Path("mine/model/own.yaml").write_text(config % 0.02)
    with pytest.raises(HyperskinError, match="batch: 32 -> 2048"):
        train(*(x for x in command if "batch" not in x), "out=b", config_dir="mine")
    resumed = train(*command, "out=b", config_dir="mine")
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)
    assert "keeps its stored config" in capsys.readouterr().err
    with pytest.raises(HyperskinError, match=r"0\.01 -> 0\.02"):
        train(*command, "out=a", config_dir="mine")
