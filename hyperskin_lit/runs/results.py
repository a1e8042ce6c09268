"""Score a run's models, and write its results."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from hyperskin_lit.cubes import read_mask
from hyperskin_lit.data.module import PairedData
from hyperskin_lit.data.records import Split
from hyperskin_lit.metrics import ImageScore, Scores, summarise
from hyperskin_lit.metrics.bound import bound_scores
from hyperskin_lit.networks import Reconstructor
from hyperskin_lit.networks.signature import recode
from hyperskin_lit.reports import Example, write_per_image, write_picture, write_report
from hyperskin_lit.reports.runs import METRICS_FILE, PICTURE_FILE, per_image_file, title_of
from hyperskin_lit.reports.selection import Selection, Selector
from hyperskin_lit.runs.notes import overlap
from hyperskin_lit.system import ranks
from hyperskin_lit.system.cache import digest
from hyperskin_lit.system.files import write_text
from hyperskin_lit.system.progress import track


def scored_digest(data: PairedData, split: Split) -> str:
    """Return a digest of a split's inputs, cubes and masks."""
    return digest(
        *(
            ([image.key for image in (pair.input, *pair.cubes)], pair.mask and digest(read_mask(pair.mask)))
            for pair in data.pairs[split]
        )
    )


def truth_digest(data: PairedData, split: Split) -> str:
    """Return a digest of the values of a split's cubes and masks, whatever its inputs are."""
    pairs = sorted(data.pairs[split], key=lambda pair: pair.info)
    return digest(*((pair.identity, pair.mask and digest(read_mask(pair.mask))) for pair in pairs))


class Results(NamedTuple):
    """The content of `metrics.json`, and the run's own model on the split that is shown."""

    metrics: dict[str, Any]
    split: Split
    images: list[ImageScore]
    examples: list[Example]
    picture: Path


def report(
    models: Mapping[str, Reconstructor],
    data: PairedData,
    splits: Sequence[Split],
    out: Path,
    notes: Sequence[str],
    facts: Mapping[str, Any],
) -> Results | None:
    """Score each split. The first model is the run's own, and the last split is the one shown.

    Returns:
        The results, in the first process and if there were any images to score.
    """
    own, *baselines = models
    wavelengths = models[own].signature.output_wavelengths
    metrics: dict[str, Any] = {"model": own, "data": data.label, "synthetic": data.synthetic, **facts}
    metrics |= {"notes": list(notes), "overlap": overlap(data, models[own].signature)}
    splits = [split for split in splits if data.pairs[split]]
    for split in splits:
        scores, selection = _scored(models, data, split, wavelengths)
        rows = {name: summarise(images, wavelengths, selection.tones) for name, images in scores.items()}
        metrics[split], metrics["scored"] = rows[own], scored_digest(data, split)
        metrics["truth"] = truth_digest(data, split)
        for name in baselines:
            metrics.setdefault("baselines", {}).setdefault(name, {})[split] = rows[name]
    if ranks.rank():
        return None

    picture = out / PICTURE_FILE
    if splits:
        title = title_of(metrics, splits[-1])
        for name, images in scores.items():
            write_per_image(per_image_file(out, None if name == own else name), images)
        examples = [selection.examples[info] for info in selection.first]
        write_picture(picture, examples, wavelengths, f"{own} on {title}")
        masked = sum(bool(pair.mask) for pair in data.pairs[splits[-1]])
        write_report(out, metrics, splits[-1], scores, selection, masked)
    write_text(out / METRICS_FILE, json.dumps(metrics, indent=2, allow_nan=False))
    return Results(metrics, splits[-1], scores[own], examples, picture) if splits else None


@torch.no_grad()
def _scored(
    models: Mapping[str, Reconstructor], data: PairedData, split: Split, wavelengths: Sequence[float] | None
) -> tuple[dict[str, list[ImageScore]], Selection]:
    """Score each model on each image of a split, and keep what the report shows of the first model.

    The images are read once, and the processes share them out.
    """
    signature, device = data.signature(split), data.device
    selector = Selector((pair.info for pair in data.pairs[split]), wavelengths)
    scores = {name: Scores(model.signature.output_wavelengths) for name, model in models.items()}
    masked = {pair.info for pair in data.pairs[split] if pair.mask}
    images = data.images(split, signature.coding, ranks.share(range(len(data.pairs[split]))))
    for image in track(images, f"Scoring the {split} split"):
        truth = image.cube[signature.output_bands].to(device)
        mask = None if image.mask is None else image.mask.to(device)
        for index, (name, model) in enumerate(models.items()):
            msi = recode(image.msi, signature.coding, model.signature.coding)[None].to(device)
            [predicted] = model.to(device)(msi)
            further = data.further_scores(predicted, truth)
            if model.bounded:
                further |= bound_scores(
                    partial(model.uncertainty_at, msi, predicted[None]), predicted, truth, mask
                )
            score = scores[name](predicted, truth, mask, image.info, **further)
            if index == 0:
                linear = recode(image.msi, signature.coding, "linear")
                example = Example(image.info.name, linear, predicted, truth, image.mask)
                selector.add(example, score, of_skin=image.info in masked)
    ranks.barrier()
    found = {name: metric.images() for name, metric in scores.items()}
    return found, selector.selection(next(iter(found.values())))
