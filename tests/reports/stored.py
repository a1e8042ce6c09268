"""Runs' folders, made without training."""

import json

import numpy as np
import torch

from hyperskin_lit.metrics import ImageInfo, ImageScore, score_image, summarise
from hyperskin_lit.reports import Example, write_per_image, write_report
from hyperskin_lit.reports.selection import Selector

AWKWARD = r"</script><img src=x onerror=alert(1)>'\" $\x_$ {{ 7 }}"
VIS_NIR = list(range(400, 1001, 10))


def ramp(name, error, bands=61, channels=4, masked=True, size=(12, 16)):
    """The truth rises with the band and the column. The prediction is `error` too bright."""
    rows, columns = size
    truth = (torch.linspace(0.3, 1, bands)[:, None, None] * torch.linspace(0.2, 0.8, columns)).repeat(
        1, rows, 1
    )
    mask = torch.ones(size, dtype=torch.bool)
    mask[: rows // 4] = False
    return Example(name, truth[:1].expand(channels, -1, -1), truth + error, truth, mask if masked else None)


def write_page(folder, examples, wavelengths, text="model", baseline=0.03):
    """Score examples, each of another person, and report on them with `text` wherever a user's may go.

    The baseline's predictions are `baseline` too bright. With None there is no baseline.
    """
    infos = [ImageInfo(example.name, example.name, text) for example in examples]
    selector, scores = Selector(infos, wavelengths), {text: [], "linear": []}
    for x, info in zip(examples, infos, strict=True):
        for name, predicted in {text: x.predicted, "linear": x.truth + (baseline or 0)}.items():
            scores[name].append(score_image(predicted, x.truth, x.mask, info, wavelengths))
        selector.add(x, scores[text][-1])
    selection = selector.selection(scores[text])
    own, floor = ({"test": summarise(images, wavelengths, selection.tones)} for images in scores.values())
    metrics = {"model": text, "data": text, "synthetic": False, "notes": [text], **own}
    if baseline is None:
        del scores["linear"]
    else:
        metrics["baselines"] = {"linear": floor}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(text)
    return write_report(folder, metrics, "test", scores, selection, sum(x.mask is not None for x in examples))


def write_curves(folder, stage, losses, angles, **settings):
    """Log a training loss and a validation SAM every ten steps."""
    rows = "".join(f"{10 * n + 9},{x},\n" for n, x in enumerate(losses))
    rows += "".join(f"{10 * n + 9},,{x}\n" for n, x in enumerate(angles))
    (folder / f"logs/{stage}/version_0").mkdir(parents=True)
    (folder / f"logs/{stage}/version_0/metrics.csv").write_text(f"step,train/loss,val/sam\n{rows}")
    (folder / "run.json").write_text(json.dumps({"steps": {stage: 1, AWKWARD: 1}, "settings": settings}))


def write_run(
    folder,
    sam,
    model="net",
    seconds=10.0,
    scored="files",
    data="training",
    linear=0.3,
    first=0,
    truth=None,
    camera="",
    **settings,
):
    """Store scores of about `sam` on six people, who are numbered from `first`."""

    def scores(level):
        angles = level + 0.01 * np.array([-2, -1, 0, 0, 1, 2]) + level * np.array([0.02, -0.02] * 3)
        by_band = {key: [level, level / 2] for key in ("rmse", "psnr", "ssim", "mrae")}
        return [
            ImageScore(ImageInfo(f"i{n}", f"p{n}", camera), x, x, level / 4, 30, 0.9, 0.1, 9, 0, by_band)
            for n, x in enumerate(angles.tolist(), first)
        ]

    metrics = {"model": model, "notes": [], "truth": truth, "test": summarise(scores(sam), [500, 600])}
    metrics["baselines"] = {"linear": {"test": summarise(scores(linear), [500, 600])}}
    settings = {"model.name": model, "data.name": "faces", "seed": 0, "budget": None, **settings}
    facts = {"format_version": 1, "settings": settings, "data": data}
    write_per_image(folder / "per_image.csv", scores(sam))
    metrics["scored"], facts["seconds"] = (
        scored,
        seconds and {"first": seconds / 4, "second": 3 * seconds / 4},
    )
    write_per_image(folder / "per_image_linear.csv", scores(linear))
    (folder / "metrics.json").write_text(json.dumps(metrics))
    (folder / "run.json").write_text(json.dumps(facts))
    return folder
