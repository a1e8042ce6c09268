"""`hyperskin train`: fit a model, test it, and write the run's folder."""

import math
import shutil
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from hydra.utils import get_class
from lightning.pytorch.loggers import Logger
from omegaconf import DictConfig, OmegaConf

from hyperskin_lit.cli.building import build, build_data, checked, folder_of
from hyperskin_lit.cli.departures import departures
from hyperskin_lit.cli.results import data_notes, report
from hyperskin_lit.data.module import PairedData
from hyperskin_lit.data.records import Split
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks import Reconstructor, load_model, save_model
from hyperskin_lit.networks.linear import LinearModel
from hyperskin_lit.networks.storage import MODEL_FILE
from hyperskin_lit.precision import has_fast_bf16
from hyperskin_lit.progress import note, track
from hyperskin_lit.stages.run_folder import RunFolder
from hyperskin_lit.stages.runner import Runner
from hyperskin_lit.stages.schedule import Schedule


@dataclass
class Options:
    """The single settings at the top of `conf/train.yaml`."""

    seed: int
    budget: float | None
    test: bool
    checkpoint_seconds: float

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise ConfigError(f"seed must be 0 or more, not {self.seed}.")
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise ConfigError(f"budget must be above 0 seconds, not {self.budget}.")


def run(config: DictConfig, job: str) -> None:
    options = checked(Options, OmegaConf.masked_copy(config, list(Options.__annotations__)), "")
    schedules = {
        name: checked(Schedule, config.recipe[name], f"recipe.{name}.")
        for name in config.model.stages
        if name in config.recipe
    }
    schedules = {name: schedule for name, schedule in schedules.items() if schedule.epochs}
    data = build_data(config)
    folder = folder_of(config, config.model.name, job)
    with folder.claimed(config):
        data.setup("fit")
        torch.manual_seed(options.seed)
        model = _network(config, data, schedules)
        notes = [*data_notes(data, model.signature), *model.remarks(), *departures(config, data, schedules)]
        for text in notes:
            note(text)
        runner = Runner(
            model,
            [get_class(config.model.stages[n])(model, data, s, options.seed) for n, s in schedules.items()],
            folder,
            partial(
                build,
                config.trainer,
                "trainer",
                accelerator=data.device.type,
                precision=_precision(config, data.device),
            ),
            partial(_logger, config, folder),
            options.checkpoint_seconds,
        )
        folder.begin(config, data.fingerprint())

        floor = model if isinstance(model, LinearModel) else LinearModel(model.signature)
        floor.fit((image.msi, image.cube) for image in track(data.images("train"), "Fitting linear"))
        if not (folder.path / MODEL_FILE).exists():
            runner.run(options.budget)
            save_model(model, folder.path / MODEL_FILE)
        shutil.rmtree(folder.scratch, ignore_errors=True)

        models = {config.model.name: load_model(folder.path)}
        models.setdefault("linear", floor)
        facts = {"checkpoint": "last", "steps": folder.facts()["steps"]}
        folder.record(tested=options.test or folder.facts().get("tested", False))
        splits: list[Split] = ["valid", "test"] if folder.facts()["tested"] else ["valid"]
        report(models, data, splits, folder.path, notes, facts)


def _network(config: DictConfig, data: PairedData, schedules: dict[str, Schedule]) -> Reconstructor:
    """Build the model. A MISR network that no stage would train is left out."""
    unused: dict[str, Any] = (
        {"misr_width": 0} if "misr" in config.model.stages and "misr" not in schedules else {}
    )
    model = build(config.model.network, "model.network", signature=data.signature(), **unused)
    assert isinstance(model, Reconstructor)
    smallest = min((pair for pairs in data.pairs.values() for pair in pairs), key=lambda pair: min(pair.size))
    if min(smallest.size) < 2 * model.stride:
        raise ConfigError(
            f"{smallest.input.path} is too small: training needs {2 * model.stride} pixels a side."
        )
    return model


def _precision(config: DictConfig, device: torch.device) -> str:
    precision = str(config.trainer.precision)
    if precision in ("32", "32-true"):
        return "32-true"
    if precision not in ("bf16", "bf16-mixed"):
        raise ConfigError(f"trainer.precision is {precision!r}. Choose 32 or bf16-mixed.")
    if has_fast_bf16(device):
        return "bf16-mixed"
    note("This processor has no bf16 arithmetic, so training runs in float32, which is faster here.")
    return "32-true"


def _logger(config: DictConfig, folder: RunFolder, stage: str) -> Logger:
    logger = build(config.logger, "logger", save_dir=folder.path / "logs", name=stage)
    assert isinstance(logger, Logger)
    return logger
