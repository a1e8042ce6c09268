"""Score a run's models, write its results and print them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import rich
from torch import Tensor

from hyperskin_lit.data.module import PairedData
from hyperskin_lit.data.records import Split
from hyperskin_lit.data.samples import WholeImage
from hyperskin_lit.files import write_text
from hyperskin_lit.metrics import summarise
from hyperskin_lit.networks import Reconstructor, Signature
from hyperskin_lit.reports import Example, score_table, shrink, write_per_image, write_picture, write_report
from hyperskin_lit.stages.evaluation import evaluate

PICTURED_PEOPLE = 3


def data_notes(data: PairedData, model: Signature) -> list[str]:
    """Return what a reader of results on this data should be told."""
    notes = []
    if data.synthetic:
        notes.append("Synthetic data: these scores come from the phantom, not from real skin.")
    trained, tested = (
        {pair.info.subject for pair in data.pairs.get(split, [])} for split in ("train", "test")
    )
    if shared := sorted(trained & tested):
        notes.append(f"People in both the training and the test split: {', '.join(shared)}.")
    if data.unsplit:
        notes.append("The data set has no test split, so the images that are new to the model are scored.")
    if seen := sum(pair.identity in model.seen for pair in data.pairs["test"]):
        notes.append(f"The model was trained or validated on the cubes of {seen} of the test images.")
    return notes


def report(
    models: Mapping[str, Reconstructor],
    data: PairedData,
    splits: Sequence[Split],
    out: Path,
    notes: Sequence[str],
    facts: Mapping[str, Any],
) -> None:
    """Score each split. The first model is the run's own, and the last split is the one shown."""
    own, *baselines = models
    wavelengths = models[own].signature.output_wavelengths
    metrics: dict[str, Any] = {"model": own, "synthetic": data.synthetic, "notes": list(notes), **facts}
    examples: dict[str, Example] = {}

    def keep(image: WholeImage, predicted: Tensor) -> None:
        if len(examples) < PICTURED_PEOPLE and image.info.subject not in examples:
            example = Example(image.info.name, image.msi, predicted, image.cube, image.mask)
            examples[image.info.subject] = shrink(example)

    splits = [split for split in splits if data.pairs[split]]
    for split in splits:
        scores = evaluate(models, data, split, keep if split == splits[-1] else None)
        rows = {name: summarise(images, wavelengths) for name, images in scores.items()}
        metrics[split] = rows[own]
        for name in baselines:
            metrics.setdefault("baselines", {}).setdefault(name, {})[split] = rows[name]

    if splits:
        label = f"{data.label} (synthetic)" if data.synthetic else data.label
        title = f"{label}, {splits[-1]} split, {len(scores[own])} images"
        picture, config = out / "picture.png", (out / "config.yaml").read_text(encoding="utf-8")
        write_per_image(out / "per_image.csv", scores[own])
        write_picture(picture, list(examples.values()), wavelengths, f"{own} on {title}")
        write_report(
            out / "report.html",
            title=f"{own} on {title}",
            notes=notes,
            rows=rows,
            images=scores[own],
            picture=picture,
            config=config,
        )
        rich.print(score_table(rows, title))
        print(f"Picture: {picture}\nReport:  {out / 'report.html'}")
    write_text(out / "metrics.json", json.dumps(metrics, indent=2, allow_nan=False))
