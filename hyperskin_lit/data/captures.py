"""Find the cubes in a folder tree, each with its references, its mask and its list of wavelengths."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from hyperskin_lit.cubes import image_name, is_band_folder, is_photo, list_images, note_unread, unread_files
from hyperskin_lit.cubes.folders import BOUNDS_FOLDER, list_folders, list_headerless
from hyperskin_lit.cubes.tables import TABLES
from hyperskin_lit.data.naming import person_in
from hyperskin_lit.data.problems import Complain, complaining
from hyperskin_lit.data.records import SPLIT_NAMES, Split
from hyperskin_lit.errors import DatasetError
from hyperskin_lit.metrics import ImageInfo

DEPTH = 6
REFERENCE = re.compile(
    r"(?<![a-z])(?:ref(?:erence)?[ _-]?)?(dark|white)"
    r"(?:[ _-]?(?:ref|reference|current|frame|calibration))?(?![a-z])"
)
SPECIM_NAME = re.compile(r"(reflectance_|whitedarkref_|whiteref_|darkref_|)(.*)", re.DOTALL)
SPECIM_FOLDERS = ("capture", "results")
MASK_TAG = re.compile(r"[ _.-]mask$")
MASK_FOLDERS = ("mask", "masks")
WAVELENGTH_TABLE = re.compile(r"wave_?lengths?\.(csv|tsv|txt)", re.IGNORECASE)


class Capture(NamedTuple):
    """A cube as its camera left it. `split` is None where no folder names one."""

    info: ImageInfo
    split: Split | None
    path: Path
    dark: Path | None
    white: Path | None
    mask: Path | None
    wavelengths: Path | None


class Reference(NamedTuple):
    """A dark or white reference, for the cube that it names or else for all in and below its folder."""

    path: Path
    kind: str
    cube: str | None


def walk(folder: Path, depth: int = DEPTH) -> Iterator[Path]:
    """Yield every image file and every folder of bands in and below a folder."""
    yield from list_images(folder)
    yield from list_headerless(folder)
    for child in list_folders(folder) if depth else ():
        if child.name.lower() not in (*SPLIT_NAMES, *MASK_FOLDERS, BOUNDS_FOLDER) and is_band_folder(child):
            yield child
        else:
            yield from walk(child, depth - 1)


def find_captures(root: Path, given: Mapping[str, Path | None], complain: Complain) -> list[Capture]:
    """List the cubes under `root`. Photos are taken for previews, and left out.

    Args:
        given: the `dark` and `white` references that the user settled. Any other is found by its name.
    """
    if not root.is_dir():
        raise DatasetError(f"{root} is not a folder. Give the folder that holds the cubes.")
    images, masks = [], []
    settled = {path.resolve().with_name(image_name(path)) for path in given.values() if path}
    found = list(walk(root))
    for path in found:
        with complaining(complain):
            if MASK_TAG.search(_key(path)) or set(_folders(root, path)) & set(MASK_FOLDERS):
                masks.append(path)
            elif not is_photo(path) and BOUNDS_FOLDER not in _folders(root, path):
                images.append(path)
    _note_unread(root, found, {*images, *masks})
    images = _once_a_scene(images)
    chosen = {path for path in images if path.resolve().with_name(image_name(path)) in settled}
    images = [path for path in images if path not in chosen]
    names = {_key(path) for path in images}
    references = {path: known for path in images if (known := _reference(path, names))}
    cubes = [path for path in images if path not in references]
    # To choose `white_01` as the reference is not to say that `white_02` is a scene.
    unsettled = {"dark", "white"} - set(given)
    unsettled |= {tag[1] for path in chosen if not _reference(path, names) for tag in _tags(root, path)}
    if not cubes:
        raise DatasetError(
            f"{root} holds no cubes. Check the path; for photos with cubes, see data=manifest."
        )

    counts, captures = Counter(map(_key, cubes)), []
    places = {_place(root, path): path for path in cubes}
    masks_by_place = {_place(root, path): path for path in masks}
    masks_by_name = {MASK_TAG.sub("", _key(path)): path for path in masks}
    tables = {folder: _wavelength_table(root, folder) for folder in {_home(path) for path in cubes}}
    for path in cubes:
        with complaining(complain):
            if (twin := places[_place(root, path)]) != path:
                raise DatasetError(f"{path} and {twin} have the same name. Remove or rename one.")
            alone, parts = counts[_key(path)] == 1, path.relative_to(root).parts[:-1]
            name = image_name(path) if alone else "/".join([*parts, image_name(path)])
            person = person_in(image_name(path), *reversed(parts), name)
            split = next((SPLIT_NAMES[part] for part in _folders(root, path) if part in SPLIT_NAMES), None)
            dark, white = (
                given[kind] if kind in given else _nearest(path, kind, list(references.values()))
                for kind in ("dark", "white")
            )
            _check_scene(root, path, unsettled, {"dark": dark, "white": white})
            mask = masks_by_name.get(_key(path)) if alone else masks_by_place.get(_place(root, path))
            info = ImageInfo(name, person or name, "")
            captures.append(Capture(info, split, path, dark, white, mask, tables[_home(path)]))
    if len(captures) == len(cubes):
        _check_used(captures, [r for r in references.values() if r.kind not in given], masks, complain)
    return captures


def _note_unread(root: Path, found: list[Path], read: set[Path]) -> None:
    """Name the files that are passed over beside images. A table may give wavelengths, splits or a camera."""
    folders = sorted({path.parent for path in found})
    unread = [file for folder in folders for file in unread_files(folder, read & {*folder.iterdir()})]
    note_unread(root, [file for file in unread if file.suffix.lower() not in TABLES])


def _once_a_scene(images: list[Path]) -> list[Path]:
    """Let Specim's `REFLECTANCE_NAME` stand for the counts and references that it was made from.

    `WHITEDARKREF_NAME`, the dark of the white reference, is always left out.
    """
    roles = {}
    for path in images:
        role, name = SPECIM_NAME.findall(_key(path))[0]
        folder = path.parent.parent if path.parent.name.casefold() in SPECIM_FOLDERS else path.parent
        roles[path] = role, (folder, name)
    calibrated = {scene for role, scene in roles.values() if role == "reflectance_"}
    return [
        path
        for path, (role, scene) in roles.items()
        if role == "reflectance_" or (role != "whitedarkref_" and scene not in calibrated)
    ]


def _tags(root: Path, path: Path) -> list[re.Match[str]]:
    """Find `dark` and `white` in an image's name and folders, unless those speak of skin."""
    parts = [part for part in (*_folders(root, path), _key(path)) if "skin" not in part]
    return [tag for part in parts for tag in REFERENCE.finditer(part)]


def _check_scene(root: Path, cube: Path, unsettled: set[str], references: dict[str, Path | None]) -> None:
    """Refuse `white_01` and `white/scan`, and also `white_tile` where nothing else is the reference."""
    for tag in _tags(root, cube):
        kind, has_words = tag[1], re.search("[a-z]{3}", tag.string.replace(tag[0], " "))
        if kind in unsettled and not (has_words and references[kind]):
            raise DatasetError(
                f"{cube} may be a {kind} reference or a scene. If it is a reference, give it as "
                f"data.{kind}=FILE and move any others out, or name it {kind}Reference and put it beside its "
                f"cubes. If it is a scene, rename it, or set data.{kind} to the true reference or to false."
            )


def _check_used(
    captures: list[Capture], references: list[Reference], masks: list[Path], complain: Complain
) -> None:
    """Refuse references and masks that belong to no cube, while cubes go without."""
    for path, kind, _ in references:
        used = {getattr(capture, kind) for capture in captures}
        if None in used and path not in used:
            complain(
                DatasetError(
                    f"{path} is the {kind} reference of no cube. Move it to the cubes' folder or one above "
                    f"it, or set data.{kind} to a file or to false."
                )
            )
    if masks and not any(capture.mask for capture in captures):
        complain(DatasetError(f"{masks[0]} is the mask of no cube. Name it NAME_mask or masks/NAME."))


def _key(path: Path) -> str:
    return image_name(path).casefold()


def _folders(root: Path, path: Path) -> list[str]:
    return [part.casefold() for part in path.relative_to(root).parts[:-1]]


def _place(root: Path, path: Path) -> tuple[str, ...]:
    """Return what a cube has in common with its mask, and with no other cube."""
    return *(part for part in _folders(root, path) if part not in MASK_FOLDERS), MASK_TAG.sub("", _key(path))


def _reference(path: Path, names: set[str]) -> Reference | None:
    """Tell `whiteReference`, `DARKREF_scan` and `scan_dark` from a scene such as `dark_skin`."""
    name = _key(path)
    for tag in REFERENCE.finditer(name):
        rest = (name[: tag.start()] + name[tag.end() :]).strip(" _.-")
        if rest in names or tag[0] != tag[1] or not rest:
            return Reference(path, tag[1], rest if rest in names else None)
    return None


def _nearest(cube: Path, kind: str, references: list[Reference]) -> Path | None:
    """Take the cube's own reference, or else a general one, from its folder or the nearest above it."""
    for folder in cube.parents:
        for owner in (_key(cube), None):
            found = [
                r.path for r in references if (r.kind, r.cube) == (kind, owner) and r.path.parent == folder
            ]
            if len(found) > 1:
                raise DatasetError(
                    f"{found[0]} and {found[1]} could both be the {kind} reference of {cube.name}. "
                    f"Choose one with data.{kind}=FILE, or give each session a folder."
                )
            if found:
                return found[0]
    return None


def _home(cube: Path) -> Path:
    return cube if cube.is_dir() else cube.parent


def _wavelength_table(root: Path, folder: Path) -> Path | None:
    table = min((path for path in folder.iterdir() if WAVELENGTH_TABLE.fullmatch(path.name)), default=None)
    return table or (None if folder == root else _wavelength_table(root, folder.parent))
