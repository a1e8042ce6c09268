"""The package's configs, and Hydra's syntax."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.system.extras import require

CONFIGS = "hyperskin_lit.conf"

GROUPS = ("model", "data", "recipe", "trainer", "logger", "callbacks", "variant", "experiment", "debug")

PATH_KEYS = re.compile(
    r"out|weights|init|cache\.dir|data\.(root|msi|rgb|vis|nir|mask|splits|skip|illuminant)"
)
MAYBE_PATH_KEYS = re.compile(r"data\.(camera|dark|white|wavelengths)")
NEW_PATH_KEYS = ("out", "cache.dir")

PLUGINS = {
    "hydra/launcher/joblib": "hydra_plugins.hydra_joblib_launcher",
    "hydra/launcher/submitit_slurm": "hydra_plugins.hydra_submitit_launcher",
    "hydra/launcher/submitit_local": "hydra_plugins.hydra_submitit_launcher",
    "hydra/sweeper/optuna": "hydra_plugins.hydra_optuna_sweeper",
}
"""The module that brings each of these configs."""


def composed(command: str, overrides: Sequence[str], config_dir: Path | None = None) -> DictConfig:
    """Return the config of `train` or `evaluate`, with Hydra's own settings under `hydra`.

    Other callers may get the same object, so it must not be changed.
    """
    # One job asks for the same config several times. The user's files may change in between, but ours do not.
    return (_composed.__wrapped__ if config_dir else _composed)(command, tuple(overrides), config_dir)


@lru_cache(maxsize=64)
def _composed(command: str, overrides: Sequence[str], config_dir: Path | None) -> DictConfig:
    search = [f"hydra.searchpath=[{in_quotes(f'file://{config_dir}')}]"] if config_dir else []
    try:
        with _own_hydra():
            return compose(command, [*search, *overrides], return_hydra_config=True)
    except HydraException as error:
        if isinstance(error, MissingConfigException) and error.missing_cfg_file in PLUGINS:
            require(PLUGINS[error.missing_cfg_file], "=".join(error.missing_cfg_file.rsplit("/", 1)))
        raise ConfigError(str(error).partition("Config search path")[0].strip()) from error


def parsed(argument: str) -> Override:
    """Parse one override, or show how to quote it."""
    try:
        return OverridesParser.create().parse_override(argument)
    except HydraException:
        key, _, value = argument.partition("=")
        example = f"'{key}=\"{value}\"'"
        raise ConfigError(f"Hydra cannot parse {argument}. Quote it like this: {example}") from None


def key_of(override: str) -> str:
    """Return the dotted key, or the group, that an override sets or removes."""
    return override.lstrip("+~").partition("=")[0]


def is_choice(override: str, config_dir: Path | None) -> bool:
    """Say whether an override chooses a file of a config group, and does not set a value."""
    key = key_of(override).partition("@")[0]
    is_group = key in GROUPS or "/" in key or bool(config_dir and (config_dir / key).is_dir())
    return is_group and not override.partition("=")[2].startswith("{")


def is_value(override: str, config_dir: Path | None) -> bool:
    """Say whether an override sets or removes a value of a job's own config."""
    return not is_choice(override, config_dir) and not key_of(override).startswith("hydra.")


def in_quotes(text: object) -> str:
    """Return the value of an override in which Hydra reads none of `text` as syntax."""
    escaped = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(text))
    return str(QuotedString(escaped, Quote.double).with_quotes())


def quoted(argument: str) -> str:
    """Quote a path for Hydra, whose grammar gives meaning to the `(`, `,` and `=` in Hyper-Skin's folders.

    Commas between paths that exist are left to mean a sweep. `${` starts an interpolation, unless the
    path exists up to there just as it is written.
    """
    key, _, value = argument.partition("=")
    maybe = MAYBE_PATH_KEYS.fullmatch(key) and value[:1] != "[" and Path(value).expanduser().exists()
    if not (maybe or PATH_KEYS.fullmatch(key)) or value in ("", "null") or value[0] in "'\"":
        return argument
    if (braces := re.match(r".*\$\{[^/]*", value)) and not Path(braces[0]).expanduser().exists():
        return argument
    paths = [str(Path(value).expanduser()) if key == "out" else value]
    if key not in NEW_PATH_KEYS and all(Path(part).expanduser().exists() for part in value.split(",")):
        paths = value.split(",")
    return f"{key}={','.join(in_quotes(path) for path in paths)}"


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Compose from our configs, even inside a running Hydra application."""
    shared = GlobalHydra.instance()
    running, shared.hydra = shared.hydra, None
    try:
        with initialize_config_module(CONFIGS):
            yield
    finally:
        GlobalHydra.instance().hydra = running
