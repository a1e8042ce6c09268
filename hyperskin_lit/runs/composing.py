"""From overrides to a job. Each override takes effect, or is refused."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.runs.configs import composed, is_choice, key_of, parsed, quoted
from hyperskin_lit.runs.job import Job
from hyperskin_lit.runs.settings import KINDS, Model, flat, is_under
from hyperskin_lit.system.arguments import unknown_setting
from hyperskin_lit.system.extras import require

FINE_TUNING_RATE = 0.1
"""What a recipe's learning rate is multiplied by under `init`, unless the command sets it."""

MODEL_KEYS = ("model", "recipe", "scattering")
"""The parts of a config whose keys depend on the model."""

INTERPOLATED = re.compile(r"\$\{([^{}]+)\}")

LOGGERS = {"WandbLogger": "wandb", "TensorBoardLogger": "tensorboard"}
"""The module that each logger needs."""


def job_of(
    command: str, overrides: Sequence[str], config_dir: Path | None = None, optional: Collection[str] = ()
) -> Job[Any]:
    """Compose one job of `train` or `evaluate`.

    Args:
        optional: keys that other jobs of a sweep have. They are dropped if this job has no use for them.
    """
    overrides = [quoted(x) for x in overrides if not key_of(x).startswith("hydra")]
    if swept := [x for x in overrides if parsed(x).is_sweep_override()]:
        raise ConfigError(f"{swept[0]} is a sweep. Run `hyperskin {command}` with -m, or quote the value.")
    choices = choices_of(overrides, config_dir)
    base = composed(command, choices, config_dir)
    _check_variant(command, choices, config_dir)
    values = [x for x in overrides if not is_choice(x, config_dir)]
    values = [x for x in values if key_of(x) not in optional or applies(x, base)]
    for override in values:
        if not applies(override, base):
            raise refusal(override, [base])
    config = composed(command, [*choices, *values], config_dir) if values else base

    picked = config.hydra.runtime.choices
    usual = composed(command, _groups(picked), config_dir)
    given = [key_of(override) for override in values]
    if missing := sorted(OmegaConf.missing_keys(_own(config))):
        raise ConfigError(f"Give {' and '.join(f'{key}=...' for key in missing)} on the command line.")
    used = _used(command, config)
    old, new = flat(_used(command, usual)), flat(used)
    _check_all_read(command, config, given, optional, config_dir)
    chosen = {key: old.get(key) for key in old | new if is_under(key, *given) or old.get(key) != new.get(key)}

    for name, stage in used["recipe"].items() if used.get("init") else ():
        if (
            isinstance(stage, dict)
            and "learning_rate" in stage
            and f"recipe.{name}.learning_rate" not in chosen
        ):
            stage["learning_rate"] *= FINE_TUNING_RATE

    check_extras(config)
    trusted = (*_targets(used), *used.get("model", {}).get("stages", {}).values())
    has_editions = any(group.startswith("shared/") and "@recipe" in group for group in picked)
    return Job(command, KINDS[command].of(used), chosen, has_editions, tuple(map(str, trusted)), config_dir)


def check_extras(config: DictConfig) -> None:
    """Refuse a logger whose library is not installed."""
    kind = str(OmegaConf.select(config, "logger._target_")).rpartition(".")[2]
    if kind in LOGGERS:
        require(LOGGERS[kind], f"logger={LOGGERS[kind]}")


def choices_of(overrides: Sequence[str], config_dir: Path | None) -> list[str]:
    """Return the overrides that choose config files. `init` chooses its own model, unless one is named."""
    choices = [override for override in overrides if is_choice(override, config_dir)]
    inits = [parsed(override).value() for override in overrides if key_of(override) == "init"]
    if inits and inits[-1] and not {"model", "variant"} & set(map(key_of, choices)):
        from hyperskin_lit.runs.fine_tuning import model_config_of

        choices.insert(0, f"model={model_config_of(str(inits[-1]), config_dir)}")
    return choices


def applies(override: str, config: DictConfig) -> bool:
    """Say whether a config has an override's key or, for a `+key`, the place to which it is added."""
    key = key_of(override)
    if override.startswith("+"):
        key = ".".join(key.split(".")[:-1][:2]) if is_under(key, "model", "recipe") else ""
    return not key or _has(config, key)


def refusal(override: str, configs: Sequence[DictConfig]) -> ConfigError:
    """Return the error for an override that applies to none of `configs`."""
    key = key_of(override)
    known = [name for config in configs for name in _leaves(config)]
    error = unknown_setting(key, known)
    if is_under(key, *MODEL_KEYS) and "model" in configs[0]:
        names = dict.fromkeys(str(OmegaConf.select(config, "model.name")) for config in configs)
        return ConfigError(f"With model={','.join(names)}, {error} Or name a model that has it.")
    if is_under(key, "trainer", "logger", "callbacks"):
        return ConfigError(f"{error} Add an argument of Lightning's with +{key}=VALUE.")
    return error


def _has(config: DictConfig, key: str) -> bool:
    node: Any = config
    for part in key.split("."):
        if not isinstance(node, DictConfig) or part not in node.keys():  # noqa: SIM118
            return isinstance(node, ListConfig)  # Hydra knows better what lies inside a list,
        if OmegaConf.is_interpolation(node, part):
            return True  # or behind an interpolation.
        node = None if OmegaConf.is_missing(node, part) else node[part]
    return True


def _leaves(config: DictConfig) -> dict[str, Any]:
    return {key: x for key, x in flat(OmegaConf.to_container(config)).items() if not is_under(key, "hydra")}


def _own(config: DictConfig) -> DictConfig:
    return OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])


def _used(command: str, config: DictConfig) -> dict[str, Any]:
    """Resolve the settings that a job reads, and leave out those that are only there to be interpolated."""
    try:
        whole: Any = OmegaConf.to_container(_own(config), resolve=True)
    except OmegaConfBaseException as error:
        raise ConfigError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
    used = {key: value for key, value in whole.items() if key in KINDS[command].model_fields}
    if "model" in used:
        if missing := [key for key in Model.model_fields if key not in used["model"]]:
            raise ConfigError(
                f"The model's config gives no model.{missing[0]}. Start its file with `# @package _global_`, "
                "and list /shared/direct under `defaults`."
            )
        used["model"] = {key: used["model"][key] for key in Model.model_fields}
        used["recipe"] = {k: v for k, v in used["recipe"].items() if k in ("name", *used["model"]["stages"])}
    return used


def unread_keys(command: str, config: DictConfig) -> set[str]:
    """Return the keys of a config that its job neither reads nor interpolates."""
    written = _leaves(config)
    stages = [key.removeprefix("model.stages.") for key in written if is_under(key, "model.stages")]
    read = [name for name in KINDS[command].model_fields if name not in ("model", "recipe")]
    read += [f"model.{name}" for name in Model.model_fields] + [f"recipe.{x}" for x in ("name", *stages)]
    read += INTERPOLATED.findall(" ".join(x for x in written.values() if isinstance(x, str)))
    return {key for key in written if not is_under(key, *read)}


def _check_all_read(
    command: str, config: DictConfig, given: Sequence[str], optional: Collection[str], config_dir: Path | None
) -> None:
    """Refuse a key that the command or a preset has set, and that the job would not read.

    An unread key passes if it has the value that the model, the data set and a built-in recipe give it.

    Args:
        given: the keys that the command sets.
        optional: keys that only other jobs of the sweep read. They pass too.
    """
    unread, picked = unread_keys(command, config), config.hydra.runtime.choices
    if suspects := sorted(unread - set(optional)):
        edition = "paper" if picked.get("edition@recipe") == "paper" else "tuned"
        built_in = composed(
            command, _groups({**picked, "recipe": picked.get("recipe") and edition}), config_dir
        )
        written, defaults = _leaves(config), _leaves(built_in)
        for key in suspects:
            if is_under(key, *given) or defaults.get(key, ...) != written[key]:
                raise unknown_setting(key, written.keys() - unread)


def _groups(picked: Mapping[str, str | None]) -> list[str]:
    return [f"{group}={picked[group]}" for group in ("model", "data", "recipe") if picked.get(group)]


def _check_variant(command: str, choices: Sequence[str], config_dir: Path | None) -> None:
    """Refuse a model that would take the place of the one which a variant chooses."""
    named = {key_of(choice): choice for choice in choices}
    if {"model", "variant"} <= named.keys():
        default, own, given = (
            composed(command, alone, config_dir).hydra.runtime.choices.model
            for alone in ([], [named["variant"]], [named["model"]])
        )
        if own not in (default, given):
            raise ConfigError(f"{named['variant']} is model={own}, so leave {named['model']} out.")


def _targets(node: Any) -> list[str]:
    if isinstance(node, Mapping):
        return [x for key, value in node.items() for x in ([value] if key == "_target_" else _targets(value))]
    return [x for value in node for x in _targets(value)] if isinstance(node, list) else []
