"""A command replaces what it wrote itself, and any other file only when it is told to."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hyperskin_lit.errors import FileError
from hyperskin_lit.system.files import remove_partials

LEDGER = ".hyperskin-outputs"


@dataclass(frozen=True)
class Outputs:
    """The files that one command writes in and below `folder`.

    A hidden file in the folder lists their sizes and modification times, so a file that was edited or
    replaced afterwards counts as the user's.

    Attributes:
        command: the name of the command, such as "predict".
        overwrite: whether the user's files may be replaced too.
    """

    folder: Path
    command: str
    overwrite: bool = False

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse, before any work is done, to write `paths` if that would replace a file of the user's.

        Otherwise, clear away the parts of them that a killed command has left.
        """
        paths = list(paths)
        if any(path.exists() and not path.is_dir() for path in (self.folder, *self.folder.parents)):
            raise FileError(f"{self.folder} cannot be a folder: a file is in its way. Choose another --out.")
        own = set(self.written())
        if not self.overwrite and (others := [path for path in paths if path.exists() and path not in own]):
            more = f" and {len(others) - 1} more" if others[1:] else ""
            raise FileError(
                f"{others[0]}{more} would be replaced, and `{self.command}` did not write what is there. "
                "Choose another --out, or add --overwrite."
            )
        remove_partials(paths)

    def record(self, paths: Iterable[Path]) -> None:
        """Note that the command has just written `paths`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write("".join(f"{self._entry(path)}\n" for path in paths))

    def written(self) -> list[Path]:
        """Return the files that the command has written and that nobody has changed since."""
        found: dict[Path, None] = {}
        with suppress(FileNotFoundError):
            for line in (self.folder / LEDGER).read_text(encoding="utf-8", errors="replace").splitlines():
                with suppress(OSError, LookupError, TypeError, ValueError):
                    path = self.folder / json.loads(line)["file"]
                    if line == self._entry(path) and ".." not in path.relative_to(self.folder).parts:
                        found[path] = None
        return list(found)

    def _entry(self, path: Path) -> str:
        name, status = path.relative_to(self.folder).as_posix(), path.stat()
        return json.dumps({"by": self.command, "file": name, "state": [status.st_size, status.st_mtime_ns]})
