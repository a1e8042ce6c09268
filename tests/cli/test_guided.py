"""The default model, through the commands."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from experiments import robustness
from hyperskin_lit import build_stages, load_model
from hyperskin_lit.cli.main import main
from hyperskin_lit.data import pool
from hyperskin_lit.data.other_cameras import through_jpeg
from hyperskin_lit.errors import Terminated
from hyperskin_lit.optics.camera import response_matrix
from hyperskin_lit.runs.configs import composed
from hyperskin_lit.stages.guided import GuidedStage
from tests.examples import SMALL_PHANTOM, write_image, write_set

SHORT = [*SMALL_PHANTOM, "recipe.guided.epochs=0.5", "recipe.guided.batch=256", "model.network.width=16"]
CLEAN = ["model.network.denoise=false", "recipe.guided.noise=0", "recipe.guided.jpeg=0"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch, blank_picture):
    monkeypatch.chdir(tmp_path)


def train(out, *overrides):
    assert main(["train", *SHORT, *overrides, f"out={out}"]) == 0
    return load_model(out)


def test_it_is_the_default_unless_the_paper_is_asked_for():
    names = [composed("train", x).model.name for x in ([], ["recipe=paper"], ["variant=model_1"])]
    assert names == ["guided", "even_odd", "even_odd"]


def test_training_learns_what_no_linear_map_can():
    rng, rows = np.random.default_rng(0), ["input,cube,split"]
    for index, split in enumerate(4 * ["train"] + ["valid", "test"]):
        msi = rng.uniform(0.1, 0.9, (16, 16, 3)).astype("float32")
        write_image(Path(f"msi{index}"), msi)
        write_image(Path(f"cube{index}"), np.dstack([msi, msi.max(2), msi.min(2)]))
        rows.append(f"msi{index}.mat,cube{index}.mat,{split}")
    Path("set.csv").write_text("\n".join(rows))
    assert (
        main(["train", "data=manifest", "data.root=set.csv", "recipe.guided.epochs=8", *SHORT[-2:], "out=a"])
        == 0
    )
    metrics = json.loads(Path("a/metrics.json").read_text())
    assert metrics["test"]["sam"]["mean"] < metrics["baselines"]["linear"]["test"]["sam"]["mean"] * 0.7


def test_a_short_run_finds_the_camera():
    model = train("a", *CLEAN)
    data = build_stages(*SMALL_PHANTOM).source
    image = next(iter(data.images("test")))
    light, truth = image.msi.flatten(1).T, image.cube[model.signature.output_bands].flatten(1).T
    camera = response_matrix(model.signature.output_wavelengths, infrared=True).T
    assert (truth @ camera - light).norm() < 0.02 * light.norm()
    assert (model(image.msi[None])[0].flatten(1).T @ camera - light).norm() < 0.02 * light.norm()


def test_fine_tuning_with_noise_keeps_the_camera_of_a_model_that_does_not_denoise():
    first = train("a", *CLEAN)
    assert main(["train", *SHORT[:-1], "init=a", "recipe.guided.noise=0.1", "out=b"]) == 0
    assert torch.equal(load_model("b").unseen, first.unseen)
    assert round(float(first.unseen.trace())) == 61 - 4


def test_clipped_pixels_do_not_hide_the_camera_and_a_second_camera_is_not_overruled():
    rng, rows = np.random.default_rng(0), ["input,cube,camera,split"]
    for index, split in enumerate(4 * ["train"] + ["valid", "test"]):
        cube = rng.random((16, 16, 5), "float32")
        write_image(Path(f"cube{index}"), cube)
        write_image(Path(f"msi{index}"), (1.2 * cube[..., :3]).clip(max=1))
        rows.append(f"msi{index}.mat,cube{index}.mat,a,{split}")
    traces = []
    for out, text in enumerate(["\n".join(rows), "\n".join(rows).replace(",a,", ",b,", 1)]):
        Path("set.csv").write_text(text)
        assert (
            main(
                [
                    "train",
                    "data=manifest",
                    "data.root=set.csv",
                    "recipe.guided.epochs=0.1",
                    *CLEAN,
                    f"out={out}",
                ]
            )
            == 0
        )
        traces.append(round(float(load_model(str(out)).unseen.trace())))
    assert traces == [5 - 3, 5]


def test_by_default_it_withstands_noise_and_jpeg_better_than_after_clean_training():
    train("default", "recipe.guided.epochs=3")
    train("clean", "recipe.guided.epochs=3", *CLEAN)
    default, clean = (robustness.angles(Path(run), [], "test") for run in ("default", "clean"))
    assert default["Noise"] < 0.8 * clean["Noise"]
    assert default["JPEG"] < clean["JPEG"]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_jpeg_marks_the_colours_and_spares_the_other_channels(channels):
    light = torch.rand(1, 16, 16).expand(channels, -1, -1).clone()
    errors = (through_jpeg(light, 90) - light).abs().mean((1, 2))
    assert (errors > 1e-3).tolist() == [n < (3 if channels > 2 else 1) for n in range(channels)]
    assert errors.max() < 0.03


def test_it_trains_in_bf16(monkeypatch):
    monkeypatch.setattr("hyperskin_lit.runs.trainers.has_fast_bf16", lambda _: True)
    mixed, full = train("a", "trainer.precision=bf16-mixed"), train("b")
    msi = torch.full((1, 4, 8, 8), 0.4)
    assert 0 < (mixed(msi) - full(msi)).abs().mean() < 0.05


def test_commands_for_the_scattering_model_are_told_to_name_it(capsys):
    assert main(["train", *SMALL_PHANTOM, "model=linear", "out=a"]) == 0
    for override, remedy in (
        ("out=a", "model=linear"),
        ("recipe.misr.epochs=30", "name a model that has it"),
    ):
        assert main(["train", *SMALL_PHANTOM, override]) == 1
        assert remedy in capsys.readouterr().err


def test_a_run_resumes_to_the_same_weights_after_its_pool_has_turned_over(monkeypatch):
    for name, value in {"STEPS_A_CROP": 2, "FIRST_CROPS": 2, "MOST_CROPS": 3}.items():
        monkeypatch.setattr(pool, name, value)
    whole = train("a")

    def stop(stage, *_):
        if stage.global_step == 11:
            raise Terminated("Stopped.")

    with monkeypatch.context() as patch:
        patch.setattr(GuidedStage, "on_train_batch_start", stop)
        assert main(["train", *SHORT, "checkpoint_seconds=0", "out=b"]) != 0
    torch.testing.assert_close(train("b").state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_two_processes_train_what_one_does():
    plain = ["~recipe.guided.optimizer", "+recipe.guided.optimizer._target_=torch.optim.SGD"]
    alone = train("a", *plain)
    together = train("b", *plain, "trainer=ddp", "trainer.devices=2", "trainer.accelerator=cpu")
    initial = build_stages(*SHORT).model
    moved, apart = (
        max((a - b).abs().max() for a, b in zip(alone.parameters(), other.parameters(), strict=True))
        for other in (initial, together)
    )
    assert apart < moved / 100


def test_random_cameras_help_with_an_unseen_one(capsys):
    nm = np.arange(400, 701, 10)[:, None]
    np.savetxt("camera.csv", np.c_[nm, np.exp(-(((nm - [605, 530, 465]) / 40) ** 2))], "%.4f", ",")
    train("own", "recipe.guided.epochs=5")
    model = train("any", "recipe.guided.epochs=5", "recipe.guided.cameras=1", "recipe.guided.noise=0.02")
    assert torch.equal(model.unseen, torch.eye(61))
    own, others = (robustness.angles(Path(run), [Path("camera.csv")], "test") for run in ("own", "any"))
    assert others["1 cameras"] < own["1 cameras"]
    assert own["As it is"] == pytest.approx(
        json.loads(Path("own/metrics.json").read_text())["test"]["sam"]["mean"], abs=1e-5
    )
    assert len(set(own.values())) == len(own)
    assert robustness.main(["own"]) == 0
    assert f"| own | {own['As it is']:.4f} |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("cameras=1", "data.wavelengths"),
        ("cameras=2", "less than or equal to 1"),
        ("noise=-1", "noise"),
        ("epochs=0", "nothing would be trained"),
    ],
)
def test_settings_that_cannot_work_are_refused(override, message, capsys):
    write_set(Path("data"))
    assert main(["train", "data=hyperskin", "data.root=data", f"recipe.guided.{override}"]) == 1
    assert message in capsys.readouterr().err
