"""Find the model classes: this package's, and those in a folder that the user names.

What is imported depends on those folders alone, and never on what a model file says.
"""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks.reconstructor import Reconstructor


def add_networks(folder: str | Path) -> None:
    """Import the Python files in `folder`, as if they lay in `hyperskin_lit/networks/`."""
    folder = Path(folder).expanduser().resolve()
    if not folder.is_dir():
        raise ConfigError(f"{folder} is not a folder. Give the one that holds your networks' Python files.")
    folders = sys.modules[__package__].__path__
    if str(folder) not in folders:
        if taken := sorted(set(_modules(*folders)) & set(_modules(str(folder)))):
            raise ConfigError(f"{folder / taken[0]}.py has the name of {__package__}.{taken[0]}. Rename it.")
        folders.append(str(folder))
    import_networks()


def import_networks() -> None:
    """Fill `Reconstructor.architectures`, and refuse two classes that a model file could not tell apart."""
    found: dict[str, type[Reconstructor]] = {}
    for name in _modules(*sys.modules[__package__].__path__):
        module = import_module(f"{__package__}.{name}")
        for kind in vars(module).values():
            if isinstance(kind, type) and issubclass(kind, Reconstructor) and kind is not Reconstructor:
                first = found.setdefault(kind.architecture, kind)
                if first is not kind:
                    raise ConfigError(
                        f"{first.__module__}.{first.__name__} and {kind.__module__}.{kind.__name__} both "
                        f"have architecture={kind.architecture!r}. Give yours another."
                    )


def _modules(*folders: str) -> list[str]:
    return [module.name for module in pkgutil.iter_modules(folders)]
