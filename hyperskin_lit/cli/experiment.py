"""`hyperskin train` and `hyperskin evaluate`, which take Hydra's overrides."""

import json
from collections.abc import Sequence
from pathlib import Path

from hyperskin_lit.cli.config_dir import split_config_dir
from hyperskin_lit.launch.jobs import launch


def run(command: str, arguments: Sequence[str]) -> int:
    config_dir, arguments = split_config_dir(arguments)
    return launch(command, arguments, config_dir, show)


def show(folder: Path) -> None:
    """Print the scores of a finished run."""
    import rich

    from hyperskin_lit.reports.markup import REPORT_FILE
    from hyperskin_lit.reports.runs import METRICS_FILE, PICTURE_FILE, title_of
    from hyperskin_lit.reports.tables import score_table

    metrics = json.loads((folder / METRICS_FILE).read_bytes())
    for split in [split for split in ("valid", "test") if split in metrics][-1:]:
        baselines = {name: scores[split] for name, scores in metrics.get("baselines", {}).items()}
        rich.print(score_table({metrics["model"]: metrics[split], **baselines}, title_of(metrics, split)))
        print(f"Picture: {folder / PICTURE_FILE}\nReport:  {folder / REPORT_FILE}")
