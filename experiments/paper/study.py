"""One choice of data and settings, and the runs that belong to it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from experiments.paper.commands import HOME, hyperskin, path_override
from hyperskin_lit.errors import RunError
from hyperskin_lit.launch.overrides import optional_keys
from hyperskin_lit.networks.released import HYPER_SKIN
from hyperskin_lit.reports.runs import read_run
from hyperskin_lit.runs.building import build_data
from hyperskin_lit.runs.composing import applies, job_of
from hyperskin_lit.runs.configs import composed, is_choice, key_of
from hyperskin_lit.runs.folder import RunFolder
from hyperskin_lit.runs.job import Job
from hyperskin_lit.runs.results import scored_digest
from hyperskin_lit.runs.settings import is_under
from hyperskin_lit.system.cache import digest
from hyperskin_lit.system.progress import note

SMALL_PHANTOM = ("data.people=16", "data.test_people=6", "data.size=64")
SMALL_BUDGET = 10.0
OF_A_MODEL = ("model", "recipe", "scattering")


class Study:
    """Trains or scores whatever is not yet finished under `out`.

    Attributes:
        data: with its files checked, so that bad data is refused once and not by every job.
        out: by default a folder that these settings always get.
    """

    def __init__(
        self, command: Literal["train", "evaluate"], overrides: Sequence[str], out: Path | None
    ) -> None:
        self.command, self.overrides = command, list(overrides)
        training = command == "train"
        self.choices = [override for override in overrides if is_choice(override, None)]
        if composed(command, self.choices).data.name == "phantom":
            note("No DATA: this runs on synthetic faces, only to show that it works.")
            self.overrides[:0] = [*SMALL_PHANTOM, f"budget={SMALL_BUDGET}"] if training else SMALL_PHANTOM
        job = self.job_of("model=even_odd" if training else "weights=none")
        self.settings = job.settings
        with job.classes():
            self.data = build_data(job.settings, None if training else HYPER_SKIN)
        self.data.setup("fit" if training else "test")
        self.fingerprint = self.data.fingerprint() if training else ""
        self.scored = {split: scored_digest(self.data, split) for split in self.data.pairs}
        code = digest(sorted(self.settings.deciding().items()))[:8]
        self.out = out or HOME / f"{self.settings.data['name']}-{code}"

    def job_of(self, *overrides: str) -> Job[Any]:
        """Return one job, without the settings that only other models have."""
        of_models = [key for key in map(key_of, self.overrides) if is_under(key, *OF_A_MODEL)]
        return job_of(self.command, [*self.overrides, *overrides], optional=of_models)

    def train(self, preset: str, variants: Sequence[str], seeds: Sequence[int]) -> dict[str, list[Path]]:
        """Sweep, and return a folder a seed for each variant. One that lacks any seed gets none."""
        optional = optional_keys("train", [*self.overrides, f"variant={','.join(variants)}"], None)
        folders = {(v, s): self.out / f"seed={s},variant={v}" for v in variants for s in seeds}

        def unfinished() -> list[tuple[str, int]]:
            return [
                (v, s)
                for (v, s), folder in folders.items()
                if not self._done(folder, f"variant={v}", f"seed={s}")
            ]

        if left := unfinished():
            chosen = (",".join(map(str, dict.fromkeys(values))) for values in zip(*left, strict=True))
            sweep = map("{}={}".format, ("variant", "seed"), chosen)
            configs = [composed("train", [*self.choices, f"variant={variant}"]) for variant in dict(left)]
            used = [
                x for x in self.overrides if key_of(x) not in optional or any(applies(x, c) for c in configs)
            ]
            hyperskin("train", f"experiment={preset}", *used, *sweep, path_override("out", self.out))
            left = unfinished()
        for job in left:
            note(f"Missing: {folders[job]} holds no finished run with these settings.")
        return {v: [] if v in dict(left) else [folders[v, s] for s in seeds] for v in variants}

    def score(self, checkpoint: Path) -> list[Path]:
        """Import and score a released checkpoint. Return its run's folder, or none if that fails."""
        folder = self.out / f"{checkpoint.stem}-{digest(np.fromfile(checkpoint, np.uint8))[:8]}"
        model = folder.with_suffix(".safetensors")
        weights = path_override("weights", model)
        if not model.exists():
            hyperskin("import-weights", str(checkpoint.absolute()), f"--out={model}")
        if model.exists() and not self._done(folder, weights):
            hyperskin("evaluate", *self.overrides, weights, path_override("out", folder))
        return [folder] if self._done(folder, weights) else []

    def _done(self, folder: Path, *overrides: str) -> bool:
        """Say whether a folder holds the scores of this very job, and not those of other settings or data."""
        try:
            facts, run = RunFolder(folder).facts(), read_run(folder)
        except RunError:
            return False
        job, stored = self.job_of(*overrides), facts.get("settings", {})
        settings, wanted = job.settings, job.settings.deciding()
        return (
            # A setting that is newer than the run counts only if it was chosen.
            stored == {key: value for key, value in wanted.items() if key in stored or key in job.chosen}
            and facts.get("data") == self.fingerprint
            and (run.split == "test" or not getattr(settings, "test", True))
            and run.scored == self.scored.get(run.split)
        )
