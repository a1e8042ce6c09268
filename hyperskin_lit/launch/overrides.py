"""Which of a sweep's overrides apply to which of its jobs."""

from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path

from omegaconf import DictConfig

from hyperskin_lit.runs.composing import MODEL_KEYS, applies, check_extras, choices_of, refusal, unread_keys
from hyperskin_lit.runs.configs import composed, is_choice, is_value, key_of, parsed
from hyperskin_lit.runs.settings import is_under


def first_config(command: str, overrides: Sequence[str], config_dir: Path | None) -> DictConfig:
    """Compose the files that the first job chooses. They say whether a preset sweeps, and over what."""
    firsts = [values[0] for values in _alternatives(overrides, config_dir)]
    return composed(command, [x for x in firsts if key_of(x) != "init"], config_dir)


def optional_keys(command: str, overrides: Sequence[str], config_dir: Path | None) -> set[str]:
    """Refuse an override that no job has a use for, and return the keys that only some jobs read."""
    first = first_config(command, overrides, config_dir)
    given = set(map(key_of, overrides))
    preset = [
        f"{key}={x}"
        for key, x in (first.hydra.sweeper.get("params") or {}).items()
        if key_of(key) not in given
    ]
    configs = [
        composed(command, choices_of(job, config_dir), config_dir)
        for job in product(*_alternatives([*preset, *overrides], config_dir))
    ]
    for config in configs:
        check_extras(config)
    unread = [unread_keys(command, config) for config in configs]
    optional = set.union(*unread) - set.intersection(*unread)
    for override in overrides:
        if is_value(override, config_dir):
            if not any(applies(override, config) for config in configs):
                raise refusal(override, configs)
            if not all(applies(override, config) for config in configs):
                optional.add(key_of(override))
    return optional


def for_hydra(
    overrides: Sequence[str], varied: Collection[str], optional: Collection[str], config_dir: Path | None
) -> list[str]:
    """Return overrides that Hydra accepts for every job. Each job then takes or refuses them itself.

    Values are forced with `++`, because Hydra also tries them on a config without the swept choices and
    without the model of `init`. Removals are held back, because a sweep reads `~key` as `~key=null`.

    Args:
        varied: the keys that the command or a preset sweeps. A sweeper knows them by their spelling, so
            they stay as typed where every job has them.
        optional: the keys that only some jobs have.
    """
    unsure = [*optional, *(MODEL_KEYS if "init" in map(key_of, overrides) else ())]
    kept = {key for key in varied if not is_under(key, *unsure)}
    values = [x for x in overrides if is_value(x, config_dir)]
    forced = {x: f"++{x.lstrip('+')}" for x in values if x.partition("=")[0] not in kept}
    return [forced.get(x, x) for x in overrides if not (x in values and x[0] == "~")]


def as_typed(overrides: Sequence[str], typed: Sequence[str], config_dir: Path | None) -> list[str]:
    """Undo `for_hydra` in one job's overrides. Removals come after changes, and before additions."""
    values = [x for x in typed if is_value(x, config_dir)]
    signs = {key_of(x): x[: x.index(key_of(x))] for x in values if x[0] != "~"}
    restored = [signs[key_of(x)] + x.lstrip("+") if key_of(x) in signs else x for x in overrides]
    return sorted([*restored, *(x for x in values if x[0] == "~")], key=lambda x: "~+".find(x[0]))


def _alternatives(overrides: Sequence[str], config_dir: Path | None) -> list[list[str]]:
    """Return the values that each choice of a config file, and `init`, takes in the sweep."""
    choices = [parsed(x) for x in overrides if is_choice(x, config_dir) or key_of(x) == "init"]
    return [
        [f"{x.get_key_element()}={value}" for value in x.sweep_string_iterator()]
        if x.is_discrete_sweep()
        else [x.input_line or ""]
        for x in choices
        if x.is_discrete_sweep() or not x.is_sweep_override()
    ]
