import csv
import io
import json
import os
import shutil
import signal
import zipfile
from importlib import resources
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file

from hyperskin_lit import build_stages, load_model
from hyperskin_lit.cli.main import main
from hyperskin_lit.data.images import ImageStore
from hyperskin_lit.networks.scattering_model import ScatteringModel
from hyperskin_lit.runs.composing import job_of
from hyperskin_lit.runs.configs import quoted
from hyperskin_lit.runs.folder import RunFolder
from hyperskin_lit.stages.misr import MisrStage
from hyperskin_lit.stages.stage import Stage
from tests.examples import CHALLENGE, TINY, write_set


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_set(tmp_path / "Skin (2024, v=2)")


@pytest.fixture
def train(root):
    def train(*overrides):
        model = [] if "model=linear" in overrides else TINY
        return main(["train", "data=hyperskin", f"data.root={root}", *model, *overrides])

    return train


def write_manifest(root):
    """List the training photos and their VIS cubes, with no splits."""
    folders = {role: CHALLENGE[role].format(split="train") for role in ("rgb", "vis")}
    names = [path.stem for path in (root / folders["vis"]).iterdir()]
    rows = [f"{folders['rgb']}/{name}.png;{folders['vis']}/{name}.mat" for name in names]
    (root / "pairs.csv").write_text("\n".join(["input;cube", *rows]))


def metrics(folder):
    with open(f"{folder}/metrics.json") as file:  # noqa: PTH123
        return json.load(file)


def test_a_run_writes_its_folder_and_evaluate_agrees(train, root, tmp_path, capsys):
    assert train("out=a") == 0
    printed = capsys.readouterr()
    assert "linear" in printed.out
    assert "Skin (2024, v=2), test split" in printed.out
    assert "narrower than published" in printed.err
    found = metrics("a")
    assert list(found["steps"]) == ["matching", "inverse", "joint", "misr"]
    assert found["checkpoint"] == "last"
    assert found["baselines"]["linear"]["test"]["sam"]["mean"] < 1e-4 < found["test"]["sam"]["mean"]
    assert not found["valid"]["by_subject"].keys() & found["test"]["by_subject"].keys()
    assert "${" not in (tmp_path / "a/config.yaml").read_text()
    assert "p009_smile_left" in (tmp_path / "a/report.html").read_text()
    rows = list(csv.DictReader((tmp_path / "a/per_image.csv").read_text().splitlines()))
    assert [(row["name"], row["pixels"]) for row in rows] == [
        ("p009_neutral_front", "180"),
        ("p009_smile_left", "180"),
    ]
    assert "train/loss,val/rmse,val/sam" in (tmp_path / "a/logs/joint/version_0/metrics.csv").read_text()
    assert not (tmp_path / "a/unfinished").exists()

    assert (
        main(["evaluate", "weights=a/model.safetensors", "data=hyperskin", f"data.root={root}", "out=b"]) == 0
    )
    assert metrics("b")["test"] == found["test"]
    assert main(["evaluate", "weights=a", "data=hyperskin", f"data.root={root}", "data.task=rgb"]) == 1
    assert "4 channels to 6 bands, but the data has 3" in capsys.readouterr().err


def test_training_learns(tmp_path):
    phantom = ["data.people=4", "data.test_people=1", "data.size=32", f"out={tmp_path}/a"]
    short = [
        f"recipe.{stage}.epochs={n}"
        for stage, n in (("matching", 0.5), ("inverse", 1), ("joint", 3), ("misr", 1))
    ]
    small = [
        "recipe.joint.crop=16",
        "recipe.network.matching_width=32",
        "recipe.network.inverse_widths=[24,12]",
    ]
    assert main(["train", "model=even_odd", *phantom, *short, *small]) == 0
    found = metrics(tmp_path / "a")
    assert found["synthetic"]
    assert "Synthetic data" in (tmp_path / "a/report.html").read_text()
    assert found["test"]["sam"]["mean"] < 0.15  # A flat spectrum scores about 0.35.


def test_a_second_run_scatters_no_unaugmented_image_and_misr_predicts_once(train, monkeypatch):
    assert train("out=a") == 0
    monkeypatch.delattr(ImageStore, "_scatter")
    calls, uncorrected = [], ScatteringModel.uncorrected
    monkeypatch.setattr(ScatteringModel, "uncorrected", lambda *a: calls.append(1) or uncorrected(*a))
    assert train("out=b", "seed=1", "recipe.misr.epochs=2") == 0
    assert len(calls) == 4 + 1 + 1  # MISR's training images, and a validation image for it and for joint.


def test_the_cache_does_not_change_the_result(train):
    assert train("out=a", "cache.max_gb=0") == train("out=b") == 0
    torch.testing.assert_close(*(load_file(f"{run}/model.safetensors") for run in "ab"), rtol=0, atol=0)


def test_a_run_that_is_stopped_in_every_stage_resumes_to_the_same_weights(train, monkeypatch, capsys):
    assert train("out=whole") == 0
    stops = [("matching", 2), ("inverse", 3), ("joint", 0), ("misr", 1)]

    def terminate(stage, *_):
        if (stage.name, stage.global_step) == stops[0]:
            os.kill(os.getpid(), signal.SIGTERM)

    with monkeypatch.context() as patch:
        patch.setattr(Stage, "on_train_batch_start", terminate)
        while stops:
            capsys.readouterr()
            assert train("out=broken") == 143
            assert "same command resumes" in capsys.readouterr().err
            del stops[0]
    assert train("out=broken") == 0
    assert "Trained matching" not in capsys.readouterr().err
    weights = (load_file(f"{run}/model.safetensors") for run in ("whole", "broken"))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_budget_becomes_steps_once(train):
    assert train("out=a", "budget=1", "test=false") == 0
    first = metrics("a")
    assert "test" not in first
    assert train("out=a", "budget=1") == 0
    assert (metrics("a")["steps"], metrics("a")["valid"]) == (first["steps"], first["valid"])
    assert train("out=a", "budget=1", "test=false") == 0
    assert "test" in metrics("a")


def test_a_run_belongs_to_one_config_one_data_set_and_one_process(train, root, capsys):
    assert train("out=a", "model=linear") == 0
    assert train("out=a", "model=linear", "seed=1") == 1
    assert "seed: 0 -> 1" in capsys.readouterr().err
    with FileLock("a/.lock"):
        assert train("out=a", "model=linear") == 1
    assert "Another process" in capsys.readouterr().err
    write_set(root, height=16)
    assert train("out=a", "model=linear") == 1
    assert "files have changed" in capsys.readouterr().err


def test_a_nan_loss_stops_the_run(train, tmp_path, capsys):
    assert train("out=a", "recipe.inverse.loss.l1=nan") == 1
    assert "inverse stage's weights became NaN" in capsys.readouterr().err
    assert torch.load(tmp_path / "a/unfinished/checkpoint.pt")["stage"] == 1


def test_the_paper_recipe_records_its_departures(root):
    short = [f"recipe.{stage}.epochs=1" for stage in ("matching", "inverse", "misr")]
    assert main(["train", "data=hyperskin", f"data.root={root}", "recipe=paper", *short, "out=a"]) == 0
    assert metrics("a")["steps"] == {"matching": 1, "inverse": 1, "misr": 4}
    [departures] = metrics("a")["notes"]
    assert "recipe.inverse.epochs is 1, not 150" in departures
    assert "batch norm sees 1 of a step's 6 images" in departures


@pytest.mark.parametrize(
    ("overrides", "holds"),
    [
        (["data.task=rgb"], lambda model: model.signature.channels == 3),
        (["scattering.J=1", "scattering.L=3"], lambda model: len(model.scattering.paths) == 4),
        (["scattering.backend=kymatio"], lambda model: "Kymatio" in model.scattering.name),
        (["recipe.misr.epochs=0"], lambda model: model.misr is None),
    ],
)
def test_other_settings_reach_the_model(train, overrides, holds):
    assert train("out=a", *overrides) == 0
    assert holds(load_model("a"))
    initial = build_stages(
        "data=hyperskin", f"data.root={next(Path().glob('Skin*'))}", *TINY, *overrides
    ).model
    trained = dict(load_model("a").named_parameters())
    assert all(not torch.equal(x, trained[name]) for name, x in initial.named_parameters())


def test_a_manifest_with_folds(root):
    write_manifest(root)
    settings = [f"data.root={root}/pairs.csv", "data.folds=3", "data.wavelengths=[400,700]", "model=linear"]
    assert main(["train", "-m", "data=manifest", *settings, "data.fold=0,1,2", "out=sweep"]) == 0
    tested = [
        person for fold in range(3) for person in metrics(f"sweep/data.fold={fold}")["test"]["by_subject"]
    ]
    assert sorted(tested) == ["p001", "p002", "p003"]
    assert load_model("sweep/data.fold=0").signature.wavelengths == (400, 550, 700)


def test_evaluate_reads_inputs_as_training_did_and_leaves_out_training_images(root):
    write_manifest(root)
    data = ["data=manifest", f"data.root={root}/pairs.csv"]
    assert main(["train", *data, "model=linear", "data.coding=linear", "out=a"]) == 0
    assert main(["evaluate", *data, "weights=a", "out=b"]) == 0
    assert metrics("b")["test"] == metrics("a")["test"]
    assert "no test split" in metrics("b")["notes"][0]


def test_new_cubes_of_the_training_people_are_not_called_new(train, root, tmp_path):
    assert train("model=linear", "out=a") == 0
    flat = {role: role.upper() for role in ("msi", "vis", "nir")}
    for name, people in {"some": (1, 2, 7), "all": (1, 2)}.items():
        write_set(tmp_path / name, flat, {"train": people}, height=14)
        assert main(["evaluate", "weights=a", "data=hyperskin", f"data.root={name}", f"out={name}_run"]) == 0
    assert list(metrics("some_run")["test"]["by_subject"]) == ["p007"]
    assert metrics("all_run")["overlap"]["people"] == ["p001", "p002"]
    assert main(["report", "all_run", "--out", "ranked"]) == 0
    for page in ("all_run/report.html", "ranked/report.html", "ranked/ranking.csv"):
        assert "test people: p001, p002" in Path(page).read_text()


def test_a_path_may_hold_what_looks_like_an_interpolation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(Path("a${seed}/set"))
    data = ["data=hyperskin", "data.root=a${seed}/set", "model=linear"]
    assert main(["train", *data, "out=a${seed}/run"]) == main(["train", *data, "out=b${seed}"]) == 0
    assert Path("a${seed}/run/metrics.json").exists()
    assert Path("b0/metrics.json").exists()


def with_zeroed_values(checkpoint):
    """Zero up to 4 KB of the largest tensor, and leave the archive around it whole."""
    with zipfile.ZipFile(io.BytesIO(checkpoint)) as archive:
        values = max((archive.read(name) for name in archive.namelist() if "/data/" in name), key=len)[:4096]
    assert any(values)
    return checkpoint.replace(values, bytes(len(values)), 1)


@pytest.mark.parametrize("damage", [with_zeroed_values, lambda x: x[:5000]], ids=["zeroed", "cut short"])
def test_a_damaged_checkpoint_is_noticed(train, monkeypatch, capsys, damage):
    with monkeypatch.context() as patch:
        patch.setattr(MisrStage, "on_train_batch_start", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
        assert train("out=a") == 143
    file = Path("a/unfinished/checkpoint.pt")
    file.write_bytes(damage(file.read_bytes()))
    assert train("out=a") == 1
    assert "checkpoint.pt is damaged" in capsys.readouterr().err


def test_a_training_cube_in_the_test_split_is_noted(train, root):
    for role in ("vis", "nir"):
        trained, tested = (root / CHALLENGE[role].format(split=split) for split in ("train", "test"))
        shutil.copy(trained / "p001_smile_left.mat", tested / "p009_smile_left.mat")
    assert train("model=linear", "out=a") == 0
    assert "cubes of 1 test images" in metrics("a")["notes"][0]
    assert metrics("a")["overlap"] == {"people": ["p009"], "images": ["p009_smile_left"], "unnamed_images": 0}


def test_a_corrected_command_may_take_over_a_run_that_trained_nothing(train):
    assert train("out=a", "+trainer.gradient_clip_algorithm=soft") == 1
    assert train("out=a", "model=linear") == 0


def test_a_failed_job_is_named_and_the_others_finish(train, capsys):
    assert train("model=linear", "data.fold=7,0", "data.folds=3", "out=sweep", "-m") == 1
    assert "these jobs failed:\n  data.fold=7: " in capsys.readouterr().err
    assert metrics("sweep/data.fold=0")["test"]["images"] == 2


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("budget=soon", "budget is 'soon'"),
        ("budget=0", "budget is 0. Input should be greater than 0"),
        ("recipe.joint.batch=0", "recipe.joint.batch is 0"),
        ("+recipe.joint.bach=1", "nearest one is recipe.joint.batch"),
        ("scattering.backend=fft", "Choose from fast, kymatio"),
        ("data.coding=log", "data.coding is 'log'"),
        ("data.workers=-1", "data.workers"),
        ("data.wavelengths=500", "data.wavelengths"),
        ("data.wavelengths=[400,1000]", "each of the 6 stored bands"),
        ("data.camera=5", "the cameras are: CIE"),
        ("recipe.joint.crop=2", "at least 4 pixels"),
        ("recipe.network.components=0", "must be positive"),
        ("recipe.optimizer._target_=torch.optim.Adam", "precondition_frequency"),
        ("+trainer.gradient_clip_algorithm=soft", "under `trainer`"),
        ("data.fold=first", "data.fold"),
        ("data.root=nowhere", "nowhere is not a folder"),
        ("trainer.precision=16", "32 or bf16-mixed"),
        ("data.camera=a(b", "'data.camera=\"a(b\"'"),
    ],
)
def test_a_bad_setting_gets_one_message(train, capsys, override, message):
    assert train(override) == 1
    assert message in capsys.readouterr().err


def test_commas_between_existing_paths_still_sweep(tmp_path):
    assert quoted(f"data.root={tmp_path},{tmp_path}") == f'data.root="{tmp_path}","{tmp_path}"'
    assert quoted("data.root=a(b, c)") == 'data.root="a(b, c)"'


def test_the_default_folder_follows_the_settings_that_decide_the_result():
    def name(*overrides):
        return RunFolder.of(job_of("train", overrides)).path

    assert name() == name("test=false", "data.workers=2", "logger=wandb", "seed=0")
    assert len({name(), name("seed=1"), name("recipe.guided.batch=7"), name("data.size=64")}) == 4


def choices():
    for group in resources.files("hyperskin_lit.conf").iterdir():
        if group.is_dir() and group.name not in ("shared", "edition"):
            yield from (f"{group.name}={file.stem}" for file in group.glob("*.yaml"))


@pytest.mark.parametrize("choice", sorted(choices()))
def test_every_config_composes(choice):
    root = ["data.root=a"] * choice.startswith("data=") * (choice != "data=phantom")
    assert job_of("train", [choice, *root]).settings.model.network["_target_"].startswith("hyperskin_lit.")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("precision", ["32", "bf16-mixed"])
def test_training_on_a_gpu(train, precision):
    assert train("out=a", "trainer.accelerator=gpu", f"trainer.precision={precision}") == 0
    assert metrics("a")["test"]["sam"]["mean"] < 0.5
