"""The typed settings of a job. The files in `conf/` hold their defaults, and describe them."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from hyperskin_lit.errors import ConfigError
from hyperskin_lit.system.arguments import NonNegative, Positive, Share

DEFAULT_OUT = "runs"
SHARED_FOLDER = ".shared"
"""Where, in a sweep's folder, its jobs leave things for each other."""

FREE_TO_CHANGE = (
    "out",
    "test",
    "checkpoint_seconds",
    "cache",
    "logger",
    "data.workers",
    "trainer.accelerator",
    "trainer.devices",
    "trainer.num_nodes",
    "trainer.strategy",
    "trainer.enable_model_summary",
    "trainer.enable_progress_bar",
    "trainer.log_every_n_steps",
    "trainer.profiler",
)
"""Settings that do not decide the result, and so may differ when a run resumes."""


def flat(node: Any, prefix: str = "") -> dict[str, Any]:
    """Return the values of nested settings by their dotted keys."""

    def leaves(node: Any, prefix: str) -> Iterator[tuple[str, Any]]:
        if isinstance(node, Mapping):
            for key, value in node.items():
                yield from leaves(value, f"{prefix}{key}.")
        else:
            yield prefix[:-1], node

    return dict(leaves(node, prefix))


def is_under(key: str, *parents: str) -> bool:
    """Say whether a dotted key is one of `parents`, or lies inside one."""
    return f"{key}.".startswith(tuple(f"{parent}." for parent in parents))


class Typed(BaseModel):
    """Settings that are checked when they are made."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, protected_namespaces=())

    @classmethod
    def of(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """Check `values`, whose keys are shown after `prefix` in a refusal."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = prefix + ".".join(map(str, first["loc"]))
            if first["type"] == "missing":
                raise ConfigError(f"The config gives no {key}.") from None
            raise ConfigError(f"{key} is {first['input']!r}. {first['msg']}.") from None


class Cache(Typed):
    dir: str | None
    max_gb: NonNegative | None


class Model(Typed):
    name: str
    network: dict[str, Any]
    stages: dict[str, str]


class Schedule(Typed):
    """How long a stage trains. The other keys of its recipe go to the stage and to its data module."""

    epochs: NonNegative
    share: NonNegative = 1
    share_epochs: Positive | None = None
    capped: bool = False
    keep: Literal["last", "best"] = "last"


class Settings(Typed):
    """What `train` and `evaluate` share."""

    out: str
    cache: Cache
    data: dict[str, Any]
    trainer: dict[str, Any]

    def deciding(self) -> dict[str, Any]:
        """Return, by dotted key, the settings that decide a run's result."""
        settings = flat(self.model_dump())
        return {key: value for key, value in settings.items() if not is_under(key, *FREE_TO_CHANGE)}


class EvaluateSettings(Settings):
    weights: str


class TrainSettings(Settings):
    init: str | None = None
    seed: NonNegativeInt
    budget: Positive | None
    validation: Share
    test: bool
    checkpoint_seconds: NonNegative
    model: Model
    recipe: dict[str, Any]
    logger: dict[str, Any]
    callbacks: dict[str, dict[str, Any] | None] = {}


KINDS: dict[str, type[Settings]] = {"train": TrainSettings, "evaluate": EvaluateSettings}
