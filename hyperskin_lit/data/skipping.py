"""The images that a user has asked to leave out of a data set."""

from pathlib import Path

from hyperskin_lit.cubes import image_name
from hyperskin_lit.data.records import Record
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.system.progress import note


def without_skipped(records: list[Record], table: Path | None) -> list[Record]:
    """Leave out the split `skip`, and the files that `hyperskin manifold`'s table calls uninformative."""
    records = [record for record in records if record.split != "skip"]
    if table is None:
        return records
    from hyperskin_lit.manifold.tables import uninformative_files

    names = {image_name(Path(name)) for name in uninformative_files(table.expanduser())}
    kept = [
        record
        for record in records
        if names.isdisjoint(map(image_name, [record.input, *(cube.path for cube in record.cubes)]))
    ]
    if names and len(kept) == len(records):
        raise ConfigError(f"{table} leaves out {min(names)}, but the data has none of its files.")
    note(f"{table} leaves out {len(records) - len(kept)} of {len(records)} images.")
    return kept
