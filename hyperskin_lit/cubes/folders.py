"""Which files are images, what they are called, and which ENVI files belong together."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from hyperskin_lit.errors import FileError

# The module of this package that reads each suffix.
READERS = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".bmp"), "photos"),
    **dict.fromkeys((".h5", ".hdf5", ".he5", ".hdf"), "hdf5"),
    **dict.fromkeys((".hdr", ".bil", ".bip", ".bsq"), "envi"),
    **dict.fromkeys((".tif", ".tiff"), "tiff"),
    **dict.fromkeys((".npy", ".npz"), "npy"),
    ".mat": "matlab",
}
ENVI_DATA = (".img", ".raw", ".dat", ".bin", ".bil", ".bip", ".bsq", ".cube", ".envi", ".hyspex")
HEADER_EXPECTED = (".img", ".raw", ".envi", ".hyspex")  # A .dat, .bin or .cube alone may be anything.


def image_name(path: str | Path) -> str:
    """Return the name that pairs files: `a.bip.hdr` gives `a`, and `p001.v2.mat` gives `p001.v2`."""
    name = Path(path)
    if name.suffix.lower() == ".hdr":
        name = Path(name.stem)
        return name.stem if name.suffix.lower() in ENVI_DATA else name.name
    return name.stem if name.suffix.lower() in (*READERS, *ENVI_DATA) else name.name


def list_images(folder: Path) -> list[Path]:
    """List the images directly in a folder, in natural order. An ENVI pair is listed by its header."""
    return _list_files(folder, READERS)


def list_headerless(folder: Path) -> list[Path]:
    """List the ENVI data files that have lost their header, so that reading them can say so."""
    return _list_files(folder, HEADER_EXPECTED)


def _list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """List the files with some suffixes, less the data files that a header stands for."""
    try:
        files = [path for path in folder.iterdir() if not path.name.startswith(".") and not path.is_dir()]
    except OSError as error:
        raise FileError(f"{folder} cannot be listed: {error.strerror}. Check the path.") from error
    headers = {path.stem for path in files if path.suffix.lower() == ".hdr"}
    images = [
        path
        for path in files
        if path.suffix.lower() in suffixes
        and not (path.suffix.lower() in ENVI_DATA and {path.name, path.stem} & headers)
    ]
    return in_natural_order(images)


def list_folders(folder: Path) -> list[Path]:
    """List the folders directly in a folder, less hidden ones and those that archivers add."""
    return in_natural_order(p for p in folder.iterdir() if p.is_dir() and not p.name.startswith((".", "__")))


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sort by name, with 2 before 10."""
    return sorted(paths, key=_natural)


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", image_name(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def beside(path: Path, stem: str, suffixes: Collection[str]) -> list[Path]:
    """Return the files beside `path` that are named `stem` and one of `suffixes`, in any letter case."""
    files = (file for file in path.parent.iterdir() if file.name.startswith(stem))
    return sorted(file for file in files if file.name[len(stem) :].lower() in suffixes and file.is_file())


def envi_header(path: Path) -> Path | None:
    """Return the header of an ENVI data file, if it has one."""
    headers = beside(path, path.name, [".hdr"]) or beside(path, path.stem, [".hdr"])
    return headers[0] if headers else None


def written_data(header: Path) -> Path:
    """Return the data file that is written with an ENVI header."""
    return header.with_name(header.stem + ("" if Path(header.stem).suffix.lower() in ENVI_DATA else ".img"))
