"""Which of a sweep's overrides apply to which of its jobs."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

from hyperskin_lit.runs.composing import applies, check_extras, choices_of, refusal, unread_keys
from hyperskin_lit.runs.configs import composed, is_choice, is_value, key_of, parsed


def optional_keys(command: str, overrides: Sequence[str], config_dir: Path | None) -> set[str]:
    """Refuse an override that no job has a use for, and return the keys that only some jobs read."""
    first = composed(
        command, [x[0] for x in _alternatives(overrides, config_dir) if key_of(x[0]) != "init"], config_dir
    )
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
