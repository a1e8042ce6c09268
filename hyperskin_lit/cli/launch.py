"""Turn Hydra overrides into jobs."""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hyperskin_lit.errors import ConfigError, HyperskinError

PATH_KEYS = re.compile(r"out|weights|cache\.dir|data\.(root|msi|rgb|vis|nir|mask)")
NEW_PATH_KEYS = ("out", "cache.dir")


def quoted(argument: str) -> str:
    """Quote a path for Hydra, whose grammar gives meaning to the `(`, `,` and `=` in Hyper-Skin's folders.

    Commas between paths that exist are left to mean a sweep.
    """
    key, _, value = argument.partition("=")
    if not PATH_KEYS.fullmatch(key) or value in ("", "null") or value[0] in "'\"" or "${" in value:
        return argument
    paths = [value]
    if key not in NEW_PATH_KEYS and all(Path(part).expanduser().exists() for part in value.split(",")):
        paths = value.split(",")
    return f"{key}={','.join(QuotedString(path, Quote.double).with_quotes() for path in paths)}"


def _swept_keys(arguments: Sequence[str]) -> list[str]:
    keys = []
    for argument in arguments:
        if "=" in argument and not argument.startswith("-"):
            try:
                override = OverridesParser.create().parse_override(argument)
            except HydraException:
                key, _, value = argument.partition("=")
                example = f"'{key}=\"{value}\"'"
                raise ConfigError(f"Hydra cannot parse {argument}. Quote it like this: {example}") from None
            if override.is_sweep_override():
                keys.append(override.get_key_element())
    return keys


def launch(command: str, arguments: Sequence[str]) -> int:
    """Run `train` or `evaluate` once, or once for each job of a sweep."""
    arguments = [quoted(argument) for argument in arguments]
    swept = _swept_keys(arguments)
    failed = []

    def job(config: DictConfig) -> None:
        name = ""
        if HydraConfig.get().mode == RunMode.MULTIRUN:
            chosen = [item for item in HydraConfig.get().overrides.task if item.partition("=")[0] in swept]
            name = re.sub(r"[^\w=,.+-]+", "_", ",".join(chosen))
        try:
            if missing := sorted(OmegaConf.missing_keys(config)):
                raise ConfigError(
                    f"Give {' and '.join(f'{key}=...' for key in missing)} on the command line."
                )
            import_module(f"{__package__}.{command}").run(config, name)
        except (HyperskinError, OSError, OmegaConfBaseException) as error:
            failed.append(name)
            print(f"hyperskin: {error}", file=sys.stderr)

    before, sys.argv = sys.argv, [f"hyperskin {command}", *arguments]
    try:
        hydra.main("pkg://hyperskin_lit.conf", command, version_base="1.3")(job)()
    finally:
        sys.argv = before
    if any(failed):
        print(f"hyperskin: these jobs failed: {'; '.join(failed)}", file=sys.stderr)
    return int(bool(failed))
