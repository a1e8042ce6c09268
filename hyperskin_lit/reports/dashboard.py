"""A run's results as Weights & Biases tables and charts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hyperskin_lit.metrics import BAND_METRICS, ImageScore
from hyperskin_lit.reports.charts import band_places
from hyperskin_lit.reports.example import Example
from hyperskin_lit.reports.tables import per_image_rows


def log_results(
    run: Any,
    metrics: Mapping[str, Any],
    split: str,
    images: Sequence[ImageScore],
    examples: Sequence[Example],
    picture: Path | None,
) -> None:
    """Log each split's scores, and for `split` the per-image table, spectra and error by wavelength.

    Spectra are means over an image's mask. No pixel is logged, other than in `picture`.
    """
    import wandb

    for name in {"valid", "test"} & metrics.keys():
        for metric, spread in metrics[name].items():
            if isinstance(spread, dict) and spread.get("mean") is not None:
                run.summary.update(
                    {f"{name}/{metric}": spread["mean"], f"{name}/{metric}_std": spread["std"]}
                )

    by_band = metrics[split]["by_band"]
    axis = "wavelength (nm)" if by_band["wavelengths"] else "band"
    places = band_places(by_band)
    rows = [list(row) for row in zip(places, *(by_band[metric] for metric in BAND_METRICS), strict=True)]
    errors = wandb.Table(columns=[axis, *BAND_METRICS], data=rows)
    spectra = {
        f"{example.name}, {kind}": (cube.flatten(1) if example.mask is None else cube[:, example.mask]).mean(
            1
        )
        for example in examples
        for kind, cube in (("true", example.truth), ("predicted", example.predicted))
    }
    header, *scores = per_image_rows(images)
    panels = {
        "per_image": wandb.Table(columns=header, data=scores),
        "error_by_wavelength": wandb.plot.line(errors, axis, "rmse", title="Error by wavelength"),
        "spectra": wandb.plot.line_series(
            places, [values.tolist() for values in spectra.values()], list(spectra), "Mean spectra", axis
        ),
    }
    if picture is not None:
        panels["picture"] = wandb.Image(str(picture))
    run.log({f"{split}/{name}": panel for name, panel in panels.items()})
