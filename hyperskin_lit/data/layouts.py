"""Find the pairs in every release of Hyper-Skin.

The releases nest the same folders in different orders, so a folder of images is recognised by the
names on the way down to it: a split (`train`) and a role (`NIR`), in either order, at any depth.
"""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from hyperskin_lit.cubes import list_cubes, list_images, note_unread
from hyperskin_lit.cubes.msi import COLOUR_TAG, with_infrared
from hyperskin_lit.data.naming import by_name, subject_of
from hyperskin_lit.data.problems import Complain, refuse
from hyperskin_lit.data.records import SPLIT_NAMES, SPLITS, CubeFile, Record, Split
from hyperskin_lit.errors import ConfigError, DatasetError
from hyperskin_lit.metrics import ImageInfo

SPANS = {"vis": (400.0, 700.0), "nir": (700.0, 1000.0)}
HALF_BANDS = 31
"""The bands of a VIS or NIR file of Hyper-Skin, which states no wavelengths. They cover its `SPANS`."""

TARGETS = {"msi": ("vis", "nir"), "rgb": ("vis",)}
ROLE = re.compile(r"(msi|rgb)(?:_(.+))?|(vis|nir|mask)s?", re.IGNORECASE)
DEPTH = 5
USUAL_CAMERA = "cie"


class Folder(NamedTuple):
    """A folder of images, and what the names above it say."""

    path: Path
    role: str = ""
    split: Split | None = None
    camera: str = ""


def _folders(folder: Folder, depth: int = DEPTH, named: bool = False) -> Iterator[Folder]:
    """Walk down from `folder`. `named` says that the user gave its role, which then holds throughout."""
    if folder.role and _has_images(folder):
        yield folder
    for path in sorted(folder.path.iterdir()) if depth else ():
        if not path.is_dir() or path.name.startswith((".", "__")):
            continue
        child = folder._replace(path=path)
        if split := SPLIT_NAMES.get(path.name.lower()):
            child = child._replace(split=split)
        elif role := ROLE.fullmatch(path.name):
            if named and (role[1] or role[3]).lower() != folder.role:
                continue
            child = child._replace(role=(role[1] or role[3]).lower(), camera=role[2] or "")
        elif folder.role:
            continue
        yield from _folders(child, depth - 1, named)


def _has_images(folder: Folder) -> bool:
    listing = list_cubes if folder.role in SPANS else list_images
    return any(path.name.lower() not in SPLIT_NAMES for path in listing(folder.path))


def is_layout(root: Path, tasks: Collection[str] = TARGETS) -> bool:
    """Say whether a folder holds inputs and cubes in folders with Hyper-Skin's names."""
    roles = {folder.role for folder in _folders(Folder(root))}
    return bool(roles & set(tasks) and roles & SPANS.keys())


def _survey(root: Path | None, named: dict[str, Path]) -> list[Folder]:
    for path in filter(None, (root, *named.values())):
        if not path.is_dir():
            raise DatasetError(f"{path} is not a folder. Check the path.")
    found = []
    if root is not None:
        found = [folder for folder in _folders(Folder(root)) if folder.role not in named]
        if not found:
            raise DatasetError(
                f"{root} has no folders such as train/MSI_CIE, train/NIR, train/RGB_CIE or train/VIS. "
                "Give the folder that holds them, or list your pairs with data=manifest."
            )
    for role, path in named.items():
        found += _folders(Folder(path, role), named=True)
    return found


def _files(folders: list[Folder], role: str, split: Split | None) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for folder in folders:
        if folder.role == role and folder.split in (split, None):
            for name, path in by_name(folder.path).items():
                if files.setdefault(name, path) != path:
                    raise DatasetError(
                        f"{files[name]} and {path} are both the {role} of {name}. "
                        "Give a data.root that holds one data set."
                    )
    return files


def _inputs(folders: list[Folder], role: str, camera: str | None) -> list[Folder]:
    """Choose the input folders. Where a split has several cameras: `camera`, or else CIE, or else all."""
    inputs = [folder for folder in folders if folder.role == role]
    if camera is None:
        usual = {folder.split for folder in inputs if folder.camera.lower() == USUAL_CAMERA}
        return [f for f in inputs if f.split not in usual or f.camera.lower() == USUAL_CAMERA]
    chosen = [folder for folder in inputs if camera.lower() in ("all", folder.camera.lower())]
    if not chosen:
        cameras = ", ".join(sorted({folder.camera for folder in inputs} - {""}))
        raise ConfigError(f"data.camera is {camera!r}, but the cameras are: {cameras or 'not named'}.")
    return chosen


def _input_files(folder: Folder) -> dict[str, tuple[Path, Path | None]]:
    """Index inputs by name. An MSI may be a photo with an infrared image beside it."""
    files = by_name(folder.path)
    pairs = with_infrared(list(files.values())) if folder.role == "msi" else dict.fromkeys(files.values())
    return {
        COLOUR_TAG.sub("", name) if pairs[path] else name: (path, pairs[path])
        for name, path in files.items()
        if path in pairs
    }


def find_pairs(
    root: Path | None,
    named: dict[str, Path],
    task: str | None,
    camera: str | None,
    complain: Complain = refuse,
) -> list[Record]:
    """Pair inputs, cubes and masks by name.

    Args:
        named: folders that the user gave for a role (`msi`, `rgb`, `vis`, `nir`, `mask`).
        task: `msi` (to VIS and NIR) or `rgb` (to VIS). None takes `msi` where there are MSI folders.
        camera: see `_inputs`.
    """
    folders = _survey(root, named)
    roles = {folder.role for folder in folders}
    task = task or ("msi" if "msi" in roles else "rgb")
    if task not in TARGETS:
        raise ConfigError(f"data.task is {task!r}. Choose msi or rgb.")
    if absent := [role.upper() for role in (task, *TARGETS[task]) if role not in roles]:
        raise DatasetError(
            f"{root or 'The data set'} has no {' or '.join(absent)} images. Set data.root to the folder "
            "above both Hyper-Skin(...) folders, or give data.msi, data.vis and data.nir."
        )

    records = []
    inputs = _inputs(folders, task, camera)
    for folder in folders:
        if folder in inputs or folder.role in (*TARGETS[task], "mask"):
            note_unread(folder.path)
    for split in (*SPLITS, None):
        cubes = {role: _files(folders, role, split) for role in TARGETS[task]}
        masks = _files(folders, "mask", split)
        of_split = [(folder, _input_files(folder)) for folder in inputs if folder.split == split]
        names = {name for _, files in of_split for name in files}
        for folder in folders:
            if folder.role in cubes and folder.split == split and (of_split or split):
                for name in sorted(by_name(folder.path).keys() - names):
                    lack = f"{cubes[folder.role][name]} has no {task.upper()} image of the same name."
                    complain(DatasetError(f"{lack} Add it or remove the cube."))
        needed = {**cubes, "mask": masks} if masks.keys() & names or _has(folders, "mask", split) else cubes
        for folder, files in of_split:
            for name, (path, infrared) in files.items():
                if lacking := [role.upper() for role in needed if name not in needed[role]]:
                    lack = f"{path} has no {' or '.join(lacking)} file of the same name."
                    complain(DatasetError(f"{lack} Add it or remove the input."))
                    continue
                parts = tuple(CubeFile(cubes[role][name], SPANS[role]) for role in cubes)
                info = ImageInfo(name, subject_of(name), folder.camera)
                records.append(Record(info, split or "train", path, parts, masks.get(name), infrared))
    return records


def _has(folders: list[Folder], role: str, split: Split | None) -> bool:
    return any(folder.role == role and folder.split == split for folder in folders)
