"""Write the maps of many images, with their table and their page."""

from pathlib import Path
from typing import NamedTuple

from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.cubes.read import listed
from hyperskin_lit.data.naming import by_name
from hyperskin_lit.errors import FileError, HyperskinError
from hyperskin_lit.inference.maps import Mapper
from hyperskin_lit.inference.memory import within_memory
from hyperskin_lit.inference.predict_inputs import plan_outputs
from hyperskin_lit.metrics.skin_maps import UNITS
from hyperskin_lit.reports.maps_page import Entry, entry, maps_page, summary_table
from hyperskin_lit.reports.markup import REPORT_FILE
from hyperskin_lit.system.files import write_text
from hyperskin_lit.system.outputs import Outputs
from hyperskin_lit.system.progress import track


class Outcome(NamedTuple):
    """The images that were mapped, and a message for each that failed."""

    entries: list[Entry]
    failures: list[str]


def write_maps(mapper: Mapper, out: Path, masks: Path | None = None, overwrite: bool = False) -> Outcome:
    """Write a folder of maps for each input, `summary.csv` and `report.html`. A bad image stops no other."""
    jobs = plan_outputs(mapper.inputs, out, "", _files)
    named = {} if masks is None else by_name(masks)
    if masks and (missing := [folder.name for folder in jobs.values() if folder.name not in named]):
        raise FileError(f"{masks} has no mask for {listed(missing, 1)}. Name each mask as its image.")
    table, page = out / "summary.csv", out / REPORT_FILE
    outputs = Outputs(out, "maps", overwrite)
    outputs.check([table, page, *(file for folder in jobs.values() for file in _files(folder))])

    outcome = Outcome([], [])
    for source, folder in track(jobs.items(), "Mapping"):
        try:
            with within_memory(source.path):
                kind, cube, maps = mapper.map(source, named.get(folder.name))
        except HyperskinError as error:
            outcome.failures.append(str(error))
            continue
        for file, values in zip(_files(folder), maps.by_name().values(), strict=True):
            write_cube(file, Cube(values[..., None]), gaps=True)
            outputs.record([file])
        outcome.entries.append(entry(folder.name, kind, cube, maps, len(outcome.entries), len(jobs)))
        del cube  # The next one needs its memory.
    if outcome.entries:
        for file, text in (table, summary_table(outcome.entries)), (page, maps_page(*outcome)):
            write_text(file, text)
            outputs.record([file])
    return outcome


def _files(folder: Path) -> list[Path]:
    return [folder / f"{name}.tif" for name in UNITS]
