"""A run's folder: its config, its facts and its checkpoint."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from hyperskin_lit import __version__
from hyperskin_lit.errors import FileError, RunError
from hyperskin_lit.networks import Reconstructor, load_model
from hyperskin_lit.networks.storage import MODEL_FILE
from hyperskin_lit.reports.markup import REPORT_FILE
from hyperskin_lit.reports.runs import FACTS_FILE, FORMAT_VERSION, METRICS_FILE, PICTURE_FILE, check_version
from hyperskin_lit.runs.checkpoints import read_checkpoint
from hyperskin_lit.runs.job import Job
from hyperskin_lit.runs.migration import checkpoint_from_version_1, config_from_version_1
from hyperskin_lit.runs.settings import DEFAULT_OUT, FREE_TO_CHANGE, KINDS, Settings, is_under
from hyperskin_lit.system import ranks
from hyperskin_lit.system.cache import digest
from hyperskin_lit.system.files import PARTIAL_PREFIX, write_text
from hyperskin_lit.system.locks import locked
from hyperskin_lit.system.progress import note

CONFIG_FILE, CHECKPOINTS = "config.yaml", "checkpoints"
RESULTS = (MODEL_FILE, METRICS_FILE, "per_image.csv", "per_image_linear.csv", PICTURE_FILE, REPORT_FILE)
NAMES = ("model.name", "data.name", "recipe.name")


@dataclass(frozen=True)
class Run:
    """A finished run of `train` or `evaluate`.

    Attributes:
        path: its folder.
    """

    path: Path

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of `metrics.json`, such as `metrics["test"]["sam"]["mean"]`."""
        return dict(json.loads((self.path / METRICS_FILE).read_bytes()))

    @cached_property
    def model(self) -> Reconstructor:
        """The model that was scored."""
        own = self.path / MODEL_FILE
        return load_model(own if own.exists() else self.metrics["checkpoint"])


@dataclass(frozen=True)
class RunFolder:
    """The files through which a run resumes. A job's first process alone writes them."""

    path: Path

    @classmethod
    def of(cls, job: Job[Any]) -> "RunFolder":
        """Return `out`, with a folder in it for a sweep's job, or else a name for these settings."""
        settings = job.settings
        if settings.out != DEFAULT_OUT:
            return cls(Path(settings.out).expanduser() / job.name)
        kind = settings.model.name if job.command == "train" else job.command
        code = digest(sorted(settings.deciding().items()))[:8]
        return cls(Path(DEFAULT_OUT) / f"{kind}-{settings.data['name']}-{code}")

    @property
    def scratch(self) -> Path:
        """What only an unfinished run needs."""
        return self.path / "unfinished"

    @property
    def checkpoint_file(self) -> Path:
        return self.scratch / "checkpoint.pt"

    @contextmanager
    def claimed[Kind: Settings](self, job: Job[Kind]) -> Iterator[Job[Kind]]:
        """Hold the folder, and yield the job as it goes on there. Refuse a folder of another command."""

        def refuse() -> None:
            raise RunError(f"Another process is running in {self.path}. Wait, or choose another out.")

        def claim() -> Job[Kind]:
            self.path.mkdir(parents=True, exist_ok=True)
            held.enter_context(locked(self.path / ".lock", refuse))
            resumed = self._resumed(job)
            for partial in self.path.rglob(f"{PARTIAL_PREFIX}*"):
                partial.unlink()
            return resumed

        with ExitStack() as held:
            yield ranks.on_first(claim)

    def begin(self, job: Job[Any], data: str) -> None:
        """Record the settings and a digest of the training data, or refuse data that has changed."""
        if self.facts().get("data", data) != data:
            raise RunError(f"The training files have changed since {self.path} began. Choose another out.")
        if "settings" not in self.facts():
            self.record(release=__version__)
        text = yaml.safe_dump(job.settings.model_dump(), sort_keys=False, allow_unicode=True)
        chosen = sorted({*job.chosen, *self.facts().get("chosen", ())})
        self.record(format_version=FORMAT_VERSION, settings=job.settings.deciding(), chosen=chosen, data=data)
        ranks.on_first(lambda: write_text(self.path / CONFIG_FILE, text))

    def facts(self) -> dict[str, Any]:
        """Return what has been recorded."""
        return ranks.on_first(self._facts)

    def record(self, **facts: Any) -> None:
        """Add to `run.json`."""
        ranks.on_first(
            lambda: write_text(self.path / FACTS_FILE, json.dumps(self._facts() | facts, indent=2))
        )

    def config(self) -> dict[str, Any]:
        """Return the stored config, in today's format."""
        try:
            config = dict(yaml.safe_load((self.path / CONFIG_FILE).read_bytes()))
            return config_from_version_1(config) if "scattering" in config else config
        except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError) as error:
            raise RunError(f"{self.path / CONFIG_FILE} is missing or damaged. Choose another out.") from error

    def checkpoint(self) -> dict[str, Any] | None:
        """Return the last checkpoint, if there is one."""
        try:
            state = read_checkpoint(self.checkpoint_file) if self.checkpoint_file.exists() else None
        except FileError as error:
            raise RunError(f"{error} Delete {self.scratch} to train from the start.") from error
        return checkpoint_from_version_1(state) if state and "model" in state else state

    def discard(self, folder: Path) -> None:
        """Remove `scratch`, or a part of it."""
        ranks.on_first(lambda: shutil.rmtree(folder, ignore_errors=True))

    def _facts(self) -> dict[str, Any]:
        path = self.path / FACTS_FILE
        try:
            return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}
        except (TypeError, ValueError) as error:
            raise RunError(f"{path} is damaged or is not a run's. Choose another out.") from error

    def _resumed[Kind: Settings](self, job: Job[Kind]) -> Job[Kind]:
        """A run keeps its stored defaults. What a command chose, then or now, must agree.

        If this release finished the run, the defaults must agree too, since only the user can change them.
        """
        facts = self._facts()
        if not facts:
            if found := [
                x for x in (*RESULTS, CONFIG_FILE, CHECKPOINTS, self.scratch.name) if (self.path / x).exists()
            ]:
                raise RunError(f"{self.path} is not a run, but holds {found[0]}. Choose another out.")
            return job
        check_version(self.path / FACTS_FILE, facts)
        if not any(path.exists() for path in (self.checkpoint_file, *map(self.path.joinpath, RESULTS))):
            # Nothing was trained, so nothing is lost: a corrected command may take the folder over.
            write_text(self.path / FACTS_FILE, json.dumps({"format_version": FORMAT_VERSION}))
            shutil.rmtree(self.scratch, ignore_errors=True)
            return job

        config = self.config()
        if ("weights" in config) != (job.command == "evaluate"):
            raise RunError(f"{self.path} holds a run that is not one of `{job.command}`. Choose another out.")
        old, new = KINDS[job.command].of(config).deciding(), job.settings.deciding()
        if old.get("model.name") != new.get("model.name"):
            name = old["model.name"]
            raise RunError(f"{self.path} holds a run of model={name}. Name it, or choose another out.")
        changed = [key for key in old | new if old.get(key) != new.get(key)]
        chosen = {*NAMES, *job.chosen, *facts.get("chosen", ())}
        if (self.path / METRICS_FILE).exists() and facts.get("release") == __version__:
            chosen |= old.keys() - {"validation"}
        changes = {key: f"{key}: {old.get(key)} -> {new.get(key)}" for key in changed}
        if refused := [change for key, change in changes.items() if key in chosen]:
            shown = "; ".join(refused[:8]) + (f"; and {len(refused) - 8} more" if len(refused) > 8 else "")
            raise RunError(
                f"{self.path} holds a run with another config ({shown}). Choose another out. "
                f"With init={self.path}, a new run starts from its weights."
            )
        if differing := [change for key, change in changes.items() if key in old and key != "validation"]:
            note(f"{self.path} keeps its stored config, though the defaults differ ({'; '.join(differing)}).")
        return replace(job, settings=job.settings.of(_with_free_settings(config, job.settings.model_dump())))


def _with_free_settings(stored: dict[str, Any], given: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the `stored` settings, with the `given` ones in place of those that are free to change."""
    merged = {key: value for key, value in stored.items() if not is_under(prefix + key, *FREE_TO_CHANGE)}
    for key, value in given.items():
        if is_under(prefix + key, *FREE_TO_CHANGE):
            merged[key] = value
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _with_free_settings(merged[key], value, f"{prefix}{key}.")
    return merged
