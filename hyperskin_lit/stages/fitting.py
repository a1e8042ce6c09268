"""One `Trainer.fit` of a stage."""

import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException

from hyperskin_lit.allocator import reusing_memory
from hyperskin_lit.errors import ConfigError, Terminated
from hyperskin_lit.stages.stage import Stage

CURVE_POINTS = 200

EXPECTED_WARNINGS = (
    ".*does not have many workers",  # On a CPU they would take cores from the model.
    ".*module.s. in eval mode",  # Frozen batch norm.
    ".*LeafSpec",  # Lightning's own use of a name that torch has deprecated.
)


def fit(
    stage: Stage[Any],
    trainer: Callable[..., Trainer],
    callbacks: Sequence[Callback] = (),
    logger: Logger | None = None,
) -> None:
    """Take the stage from its `first_step` to its `steps`.

    Args:
        trainer: makes a `Trainer` from the user's settings and ours.
    """
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    with warnings.catch_warnings(), reusing_memory():
        for message in EXPECTED_WARNINGS:
            warnings.filterwarnings("ignore", message)
        try:
            trainer(
                devices=1,
                max_epochs=1,
                callbacks=list(callbacks),
                logger=logger or False,
                log_every_n_steps=max(1, (stage.steps - stage.first_step) // CURVE_POINTS),
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
                plugins=[LightningEnvironment()],  # Under SLURM too, a run resumes from its own checkpoint.
            ).fit(stage)
        except MisconfigurationException as error:
            raise ConfigError(f"The settings under `trainer` are not valid: {error}") from error
        except SIGTERMException:
            # Lightning would exit with 0, as if the job had finished.
            raise Terminated(f"Stopped by SIGTERM in {stage.name}. The same command resumes.") from None
