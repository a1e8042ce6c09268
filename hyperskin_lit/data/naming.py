"""What a file's name says: which image it belongs to, and which person."""

import re
import unicodedata
from pathlib import Path

from hyperskin_lit.cubes import image_name, list_cubes
from hyperskin_lit.errors import DatasetError


def by_name(folder: Path) -> dict[str, Path]:
    """Index a folder's images by name, so that folders are paired by name and never by position."""
    if not folder.is_dir():
        raise DatasetError(f"{folder} is not a folder. Check the path.")
    files: dict[str, Path] = {}
    for path in list_cubes(folder):
        other = files.setdefault(image_name(path), path)
        if other != path:
            raise DatasetError(f"{other} and {path} have the same name. Remove or rename one.")
    if not files:
        raise DatasetError(f"{folder} holds no images or cubes. Check the path.")
    return files


def subject_of(name: str) -> str:
    """Return the `pNNN` that starts a Hyper-Skin name. Any other image is a subject of its own."""
    return person_in(name) or name


def person_in(name: str) -> str | None:
    """Return the `pNNN` that starts a name."""
    person = re.match(r"p\d+(?=[_\-. ]|$)", name, re.IGNORECASE)
    return person[0].lower() if person else None


def plain(text: str) -> str:
    """Drop the letter case and spacing of a typed name, so that `Ann` and `ann` are one person."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())
