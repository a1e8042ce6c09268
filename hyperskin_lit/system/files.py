"""Files that appear whole or not at all."""

import os
import secrets
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hyperskin_lit.errors import FileError

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, with the same suffix, and move it into place on success."""
    partial = path.with_name(f"{_partial_start(path)}{secrets.token_hex(12)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise FileError(
            f"{path} cannot be written ({error.strerror or error}). Free some space or choose another folder."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def remove_partials(paths: Collection[Path]) -> None:
    """Remove what `atomic` had written for any of `paths` when its process was killed."""
    starts = {path.with_name(_partial_start(path)) for path in paths}
    for folder in {path.parent for path in paths}:
        for partial in folder.glob(f"{PARTIAL_PREFIX}*"):
            if partial.with_name(partial.name[: len(_partial_start(partial))]) in starts:
                partial.unlink(missing_ok=True)


def _partial_start(path: Path) -> str:
    return f"{PARTIAL_PREFIX}{zlib.crc32(os.fsencode(path.name)):08x}"


def shortened(name: str, longest: int) -> str:
    """Return a name of at most `longest` bytes, 59 or more. Names that differ stay apart."""
    encoded = name.encode()
    if len(encoded) <= longest:
        return name
    return f"{encoded[:50].decode(errors='ignore')}_{zlib.crc32(encoded):08x}"


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
