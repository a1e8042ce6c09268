"""Pairs listed in a CSV file."""

from pathlib import Path

from hyperskin_lit.cubes import image_name, read_table
from hyperskin_lit.data.naming import subject_of
from hyperskin_lit.data.records import SPLIT_NAMES, CubeFile, Record
from hyperskin_lit.errors import DatasetError
from hyperskin_lit.metrics import ImageInfo

COLUMNS = ("input", "cube", "mask", "subject", "camera", "split")


def read_manifest(manifest: Path) -> list[Record]:
    """Read one pair a row. Paths are relative to the manifest, and `input` and `cube` are required."""
    rows = read_table(manifest, columns=COLUMNS, required=COLUMNS[:2])
    partly = [column for column in ("subject", "split") if any(row.cells[column] for row in rows)]
    spellings: dict[tuple[str, str], str] = {}
    lines: dict[Path, int] = {}
    records = []
    for line, cells in rows:
        where = f"{manifest}, line {line}"
        for column in partly:
            if not cells[column]:
                raise DatasetError(f"{where} has no {column}, though other rows do. Fill it in.")
        split = SPLIT_NAMES.get(cells["split"].lower() or "train")
        if split is None:
            raise DatasetError(f"{where} has the split {cells['split']!r}. Use train, valid or test.")
        files = {column: _file(manifest, cells[column], where) for column in COLUMNS[:3] if cells[column]}
        if (first := lines.setdefault(files["input"].resolve(), line)) != line:
            raise DatasetError(f"{where} repeats the input of line {first}. Remove one.")
        # `Ann` and `ann` are one person, who must not land on both sides of a split.
        subject, camera = (
            spellings.setdefault((column, " ".join(cells[column].casefold().split())), cells[column])
            for column in ("subject", "camera")
        )
        info = ImageInfo(image_name(files["input"]), subject or subject_of(image_name(files["cube"])), camera)
        records.append(Record(info, split, files["input"], (CubeFile(files["cube"]),), files.get("mask")))

    if len({record.info.name for record in records}) < len(records):
        named = zip(records, (row.cells["input"] for row in rows), strict=True)
        return [record._replace(info=record.info._replace(name=name)) for record, name in named]
    return records


def _file(manifest: Path, cell: str, where: str) -> Path:
    path = manifest.parent / Path(cell.replace("\\", "/")).expanduser()
    if not path.is_file():
        raise DatasetError(
            f"{where} names {path}, which does not exist. Paths start from the manifest's folder."
        )
    return path
