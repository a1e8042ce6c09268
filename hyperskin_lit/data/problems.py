"""Training stops at a data set's first problem, while `inspect` goes on and lists them all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hyperskin_lit.errors import HyperskinError

Complain = Callable[[HyperskinError], None]


def refuse(error: HyperskinError) -> None:
    """Complain by raising."""
    raise error


@contextmanager
def complaining(complain: Complain) -> Iterator[None]:
    """Hand over any bad input that the block meets."""
    try:
        yield
    except HyperskinError as error:
        complain(error)
