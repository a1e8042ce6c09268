"""What `hyperskin manifold` does: from a video or a folder to a folder of results."""

from collections.abc import Callable
from pathlib import Path

from hyperskin_lit.manifold.atlas import ATLAS
from hyperskin_lit.manifold.frames import Frames
from hyperskin_lit.manifold.scenes import Scenes
from hyperskin_lit.manifold.sources import open_frames
from hyperskin_lit.manifold.tables import DETAILS, FRAMES, write_tables
from hyperskin_lit.reports.markup import REPORT_FILE
from hyperskin_lit.reports.scenes_page import write_scenes_page
from hyperskin_lit.system.outputs import Outputs


def survey(source: Path, out: Path, sort: Callable[[Frames], Scenes], overwrite: bool = False) -> Scenes:
    """Sort the frames of `source` into scenes, and write the tables, the atlas and the page to `out`."""
    outputs = Outputs(out, "manifold", overwrite)
    outputs.check(out / name for name in (FRAMES, DETAILS, ATLAS, REPORT_FILE))
    frames = open_frames(source)
    out.mkdir(parents=True, exist_ok=True)
    scenes = sort(frames)
    write_tables(out, scenes, frames)
    outputs.record([out / FRAMES, out / DETAILS])
    scenes.atlas.save(out)
    outputs.record([out / ATLAS])
    write_scenes_page(out, source.resolve().name, scenes, frames)
    outputs.record([out / REPORT_FILE])
    return scenes
