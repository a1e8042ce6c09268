"""The report on some scenes: one HTML file, with a bounded number of pictures, that needs no network."""

import colorsys
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hyperskin_lit.manifold.atlas import FAR
from hyperskin_lit.manifold.faults import VISIBLE
from hyperskin_lit.manifold.frames import Frames, runs_of, spread
from hyperskin_lit.manifold.scenes import NO_CLUSTER, Scenes
from hyperskin_lit.manifold.tables import counted, summary
from hyperskin_lit.reports.charts import Chart, Point, Series
from hyperskin_lit.reports.markup import REPORT_FILE, embedded, write_page
from hyperskin_lit.reports.packing import css_colour

ROW = 6
MOST_SHOWN = 24  # of the uninformative frames, and of the sets of duplicates
MOST_POINTS = 3000
TIMELINE_STEPS = 2000
VIEWER_BYTES = 2**24
MOST_STRETCHES = 1000  # whose first frames the viewer holds in any case
GOLDEN_TURN = 0.381966


class Group(NamedTuple):
    """The number of some frames, and the few of them that are shown."""

    size: int
    shown: list[int]


def write_scenes_page(folder: Path, title: str, scenes: Scenes, frames: Frames) -> None:
    """Write a viewer on the timeline, the scenes, the uninformative stretches, duplicates and embedding."""
    distinct = np.flatnonzero(scenes.informative & ~scenes.duplicate)
    repeated = np.unique(scenes.originals[scenes.duplicate])
    stretches = runs_of(np.flatnonzero(~scenes.informative))
    groups = {
        "useless": _evenly(~scenes.informative, MOST_SHOWN),
        "far": _evenly(scenes.clusters == FAR, MOST_SHOWN),
        "dullest": Group(len(distinct), distinct[scenes.detail[distinct].argsort()[:ROW]].tolist()),
    }
    members = {cluster: _evenly(scenes.clusters == cluster, ROW) for cluster in scenes.keys}
    duplicates = [_evenly(scenes.originals == original, ROW) for original in repeated[:MOST_SHOWN]]
    step = -(-sum(map(len, scenes.previews)) // VIEWER_BYTES)
    held = {*range(0, len(scenes.previews), step), len(scenes.previews) - 1, *scenes.keys.values()}
    held.update(first for first, _ in stretches[:MOST_STRETCHES])
    held.update(*(group.shown for group in (*groups.values(), *members.values(), *duplicates)))
    write_page(
        folder / REPORT_FILE,
        "scenes.html.jinja",
        **groups,
        colour=_colour,
        counted=counted,
        embedded=embedded,
        title=title,
        summary=summary(scenes),
        scenes=scenes,
        frames=frames,
        visible=VISIBLE,
        step=step,
        stops=[_stop(scenes, frames, index) for index in sorted(held)],
        timeline=_timeline(scenes.clusters),
        stretches=stretches,
        members=members,
        repeated=len(repeated),
        duplicates=duplicates,
        charts=_embedding(scenes, frames),
    )


def _stop(scenes: Scenes, frames: Frames, index: int) -> dict[str, Any]:
    """Return what the viewer shows of a frame."""
    cluster = int(scenes.clusters[index])
    unsorted = {
        NO_CLUSTER: f"Uninformative: {scenes.faults[index]}",
        FAR: "Informative, far from every scene",
    }
    verdict = unsorted.get(cluster, f"Informative, scene {cluster}")
    if scenes.keys.get(cluster) == index:
        verdict += ", key frame"
    if (original := scenes.originals[index]) != index:
        verdict += f", a duplicate of frame {frames.number(original)}"
    return {
        "index": index,
        "number": f"Frame {frames.number(index)}",
        "name": frames.name(index),
        "verdict": verdict,
        "detail": f"{scenes.detail[index]:.2%}",
        "picture": embedded(scenes.previews[index]),
    }


def _embedding(scenes: Scenes, frames: Frames) -> list[Chart]:
    """Plot some frames by their first three coordinates, each stretched to 0..1."""
    first = scenes.coordinates[:, :3]
    spans = np.ptp(first, axis=0)
    places = np.divide(first - first.min(axis=0), spans, out=np.full_like(first, 0.5), where=spans > 0)
    shown = sorted(spread(len(first), MOST_POINTS), key=scenes.informative.tolist().__getitem__)
    charts = []
    for axis in (1, 2):
        points = [
            Point(x=x, y=y, tip=f"{frames.number(n)} {frames.name(n)}", colour=_colour(scenes.clusters[n]))
            for n, (x, y) in zip(shown, places[shown][:, [0, axis]].tolist(), strict=True)
        ]
        charts.append(Chart(x="x1", y=f"x{axis + 1}", series=[Series(name="Frames", points=points)]))
    return charts


def _timeline(clusters: np.ndarray) -> list[tuple[int, int, int]]:
    """Return the cluster, first frame and length of each run. A long video is sampled."""
    step = -(-len(clusters) // TIMELINE_STEPS)
    runs = []
    for cluster, frames in groupby(range(0, len(clusters), step), clusters.__getitem__):
        starts = list(frames)
        runs.append((cluster, starts[0], min(len(starts) * step, len(clusters) - starts[0])))
    return runs


def _evenly(chosen: np.ndarray, most: int) -> Group:
    frames = np.flatnonzero(chosen)
    return Group(
        len(frames), frames[np.linspace(0, len(frames) - 1, min(most, len(frames)), dtype=int)].tolist()
    )


def _colour(cluster: int) -> str:
    """Give successive clusters distant hues."""
    if cluster < 0:
        return "var(--ink)" if cluster == FAR else "#9aa3ae"
    hue, lightness = (0.58 + cluster * GOLDEN_TURN) % 1, (0.46, 0.6, 0.38)[cluster % 3]
    return css_colour(colorsys.hls_to_rgb(hue, lightness, 0.72))
