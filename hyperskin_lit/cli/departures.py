"""Where a run of `recipe=paper` departs from the paper."""

from hydra import compose
from omegaconf import DictConfig

from hyperskin_lit.data.module import PairedData
from hyperskin_lit.stages.run_folder import deciding_settings
from hyperskin_lit.stages.schedule import Schedule

PUBLISHED = ("recipe.", "model.network.", "trainer.precision")
SAME_RESULT = (".stack", ".recompute", ".share", ".backend")


def departures(config: DictConfig, data: PairedData, schedules: dict[str, Schedule]) -> list[str]:
    """Return one note that lists them, or none."""
    if config.recipe.name != "paper" or not schedules:
        return []
    published = deciding_settings(compose("train", ["recipe=paper"]))
    found = [
        f"{key} is {value}, not {published.get(key)}"
        for key, value in deciding_settings(config).items()
        if key.startswith(PUBLISHED)
        and not key.endswith(SAME_RESULT)
        and not key.startswith("recipe.network.")
        if value != published.get(key)
    ]
    if (inverse := schedules.get("inverse")) and inverse.stack < inverse.batch:
        found.append(
            f"batch norm sees {inverse.stack} of a step's {inverse.batch} images at a time "
            f"(recipe.inverse.stack={inverse.batch} is exact, given the memory)"
        )
    if config.budget is not None:
        found.append("a budget replaces the published epochs")
    if held_out := len(data.pairs["valid"]):
        found.append(f"{held_out} images are kept for validation and not trained on")
    return [f"Departures from the paper: {'; '.join(found)}."] if found else []
