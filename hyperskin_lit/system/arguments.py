"""Check settings against the annotations of the class that takes them."""

import inspect
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError

from hyperskin_lit.errors import ConfigError

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]


def unknown_setting(key: str, known: Iterable[str]) -> ConfigError:
    """Return the refusal of a dotted `key` that nothing takes, with the nearest of the `known` keys."""
    known, name = list(known), key.rpartition(".")[2]
    alike = [other for other in known if other.rpartition(".")[2] == name]
    nearest = get_close_matches(key, alike or known, n=1, cutoff=0)
    advice = f" The nearest one is {nearest[0]}." if nearest else ""
    return ConfigError(f"{key} is not a setting here, so it would have no effect.{advice}")


def parameters(kind: type) -> dict[str, Any]:
    """Return the annotation of each named argument of a class. Under "**" is that of any other."""
    try:
        hints = get_type_hints(inspect.getattr_static(kind, "__init__"), include_extras=True)
    except NameError:  # An annotation that is imported only for type checkers.
        hints = {}
    return {
        "**" if parameter.kind is parameter.VAR_KEYWORD else name: hints.get(name, Any)
        for name, parameter in inspect.signature(kind).parameters.items()
    }


def checked(settings: Mapping[str, Any], annotations: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """Return `settings`, each converted to its annotation, or refuse the first that does not fit.

    Args:
        prefix: goes before a setting's name in a message, as "data." does.
    """
    converted = {}
    for name, value in settings.items():
        if name not in annotations and "**" not in annotations:
            raise unknown_setting(f"{prefix}{name}", (f"{prefix}{known}" for known in annotations))
        adapter: TypeAdapter[tuple[Any]] = TypeAdapter(
            tuple[annotations.get(name, Any)],  # type: ignore[arg-type,misc]
            config={"coerce_numbers_to_str": True, "arbitrary_types_allowed": True},
        )
        try:
            [converted[name]] = adapter.validate_python((value,))
        except ValidationError as error:
            raise ConfigError(f"{prefix}{name} is {value!r}. {error.errors()[0]['msg']}.") from None
    return converted
