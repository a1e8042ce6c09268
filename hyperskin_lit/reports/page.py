"""A run's report: one HTML file that needs no network."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hyperskin_lit.metrics import BAND_METRICS, ImageScore
from hyperskin_lit.metrics.skin_tone import TONES
from hyperskin_lit.reports.charts import Chart, Point, Series, band_chart, exact_note
from hyperskin_lit.reports.learning import learning
from hyperskin_lit.reports.markup import REPORT_FILE, write_page
from hyperskin_lit.reports.packing import css_colour
from hyperskin_lit.reports.previews import previews
from hyperskin_lit.reports.runs import BASELINE, read_facts, title_of, training_seconds
from hyperskin_lit.reports.score_rows import Breakdown, overall_rows
from hyperskin_lit.reports.selection import Selection, worst_first
from hyperskin_lit.reports.tables import HEADINGS, number
from hyperskin_lit.reports.verdicts import Side, Verdict, judge


def write_report(
    folder: Path,
    metrics: Mapping[str, Any],
    split: str,
    scores: Mapping[str, Sequence[ImageScore]],
    selection: Selection,
    masked: int,
) -> Path:
    """Write the report into a run's folder, which gives it the config and the curves. Return its path.

    Args:
        metrics: the content of `metrics.json`.
        split: the one that is shown.
        scores: of each image of that split, by model. The first model is the run's own.
        masked: how many of those images have a mask.
    """
    model, facts = metrics["model"], read_facts(folder)
    models = {model: metrics, **metrics.get("baselines", {})}
    summaries = {
        f"{name}, {key}": splits[key]
        for key in ("test", "valid")
        for name, splits in models.items()
        if key in splits
    }
    by_band = {name: splits[split]["by_band"] for name, splits in models.items()}
    shown = {rank: x for rank, x in enumerate(worst_first(scores[model]), 1) if x.info in selection.examples}
    infos = [image.info for image in shown.values()]
    stages = {
        stage: learning(folder, stage, facts["settings"].get(f"recipe.{stage}.keep") == "best")
        for stage in facts.get("steps", {})
    }
    write_page(
        folder / REPORT_FILE,
        "run.html.jinja",
        model=model,
        baseline=BASELINE,
        own=metrics[split],
        scored=title_of(metrics, split),
        notes=list(metrics["notes"]),
        masked=masked,
        floor=models.get(BASELINE, {}).get(split),
        found=_against_baseline(scores, model),
        headings=HEADINGS,
        seconds=training_seconds(facts),
        shown=shown,
        opening=infos.index(selection.first[0]),
        viewer=previews([selection.examples[info] for info in infos], by_band[model]["wavelengths"]),
        overall=overall_rows(summaries),
        breakdown=Breakdown(scores, selection.tones, infos),
        band_charts=[band_chart(by_band, metric) for metric in BAND_METRICS],
        exact_note=exact_note(by_band),
        stages=[found for found in stages.values() if found],
        unlogged=[stage for stage, found in stages.items() if not found],
        tones=selection.tones,
        classes=TONES,
        tone_chart=_tone_chart(metrics[split]["by_subject"], selection),
        config=(folder / "config.yaml").read_text(encoding="utf-8"),
    )
    return folder / REPORT_FILE


def _against_baseline(scores: Mapping[str, Sequence[ImageScore]], model: str) -> Verdict | None:
    if model == BASELINE or BASELINE not in scores:
        return None
    own, theirs = (np.array([[image.sam for image in scores[name]]]) for name in (model, BASELINE))
    people = [image.info.subject for image in scores[model]]
    return judge(Side(model, own), Side(f"the {BASELINE} baseline", theirs), people)


def _tone_chart(people: Mapping[str, dict[str, Any]], selection: Selection) -> Chart | None:
    points = [
        Point(x=ita, y=sam, tip=f"{person}: {ita:.0f}°, {number(sam, 'sam')}", colour=css_colour(tone.colour))
        for person, tone in selection.tones.items()
        for ita, sam in [(tone.angle, people[person]["sam"]["mean"])]
        if ita is not None
    ]
    axis = "Individual typology angle (°), dark to light"
    return Chart(x=axis, y=HEADINGS["sam"], series=[Series(name="People", points=points)]) if points else None
