"""`--config-dir`: the user's own folder of configs, with the code of their models under `networks/`."""

import argparse
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from hyperskin_lit.errors import ConfigError

FLAG = "--config-dir"
CONFIGS = "hyperskin_lit.conf"


def add_config_dir_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        FLAG, type=Path, metavar="DIR", help="for a model of your own: the folder that `train` was given"
    )


def split_config_dir(arguments: Sequence[str]) -> tuple[Path | None, list[str]]:
    """Take the flag out of Hydra's arguments, wherever it stands. The folder comes back absolute."""
    parser = argparse.ArgumentParser(prog="hyperskin", add_help=False, allow_abbrev=False)
    add_config_dir_argument(parser)
    args, rest = parser.parse_known_args([FLAG if argument == "-cd" else argument for argument in arguments])
    return args.config_dir and _existing(args.config_dir), rest


def warn_of_hidden_configs(folder: Path) -> None:
    """Name the files that Hydra passes over without a word, because it finds a built-in one first."""
    for own in sorted([*folder.glob("*.yaml"), *folder.glob("*/*.yaml")]):
        built_in = files(CONFIGS).joinpath(own.relative_to(folder).as_posix())
        if built_in.is_file() and built_in.read_bytes() != own.read_bytes():
            print(f"{own} is not used: a built-in config has its name. Rename it.", file=sys.stderr)


def search_for_configs(folder: Path) -> None:
    """Have Hydra look in `folder` from now on, in a process that was not started with the flag."""
    from hydra.core.plugins import Plugins
    from hydra.plugins.search_path_plugin import SearchPathPlugin

    class OwnConfigs(SearchPathPlugin):
        def manipulate_search_path(self, search_path: Any) -> None:
            search_path.append("command-line", f"file://{folder}")

    Plugins.instance().register(OwnConfigs)


def import_models(folder: Path | None) -> None:
    """Make every model's class known, with those under the folder's `networks/`."""
    from hyperskin_lit.networks.discovery import add_networks, import_networks

    if folder is not None and (networks := _existing(folder) / "networks").is_dir():
        add_networks(networks)
    else:
        import_networks()


def _existing(folder: Path) -> Path:
    folder = folder.expanduser().absolute()
    if not folder.is_dir():
        raise ConfigError(f"{folder} is not a folder. Check {FLAG}.")
    return folder
