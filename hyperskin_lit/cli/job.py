"""One run of `train` or `evaluate`, as any process can be handed it."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from hyperskin_lit.cli.config_dir import import_models
from hyperskin_lit.errors import HyperskinError

DEFAULT_OUT = "runs"

USERS_ERRORS = (HyperskinError, OSError, OmegaConfBaseException)
"""What is reported as a message, without a traceback."""


class Job(NamedTuple):
    """A command with its resolved config.

    Attributes:
        sweep: the folder of the sweep that it belongs to, if any.
        name, number: its place in that sweep.
        group: what the sweep is called.
        config_dir: the user's own configs and networks, if any.
    """

    command: str
    config: DictConfig
    sweep: Path | None = None
    name: str = ""
    number: int = 0
    group: str | None = None
    config_dir: Path | None = None

    def run(self) -> None:
        """Do this process's part of the work."""
        import_models(self.config_dir)
        import_module(f"{__package__}.{self.command}").run(self)
