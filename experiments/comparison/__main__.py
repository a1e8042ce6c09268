"""Cross-validate the default model and its peers over all the scenes of a data set."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from experiments.comparison.contenders import CONTENDERS
from experiments.comparison.table import Entry, chart_of, recipes_sheet, sheet_of
from experiments.comparison.trials import Trial, use_one_thread
from hyperskin_lit.data.records import SPLIT_NAMES
from hyperskin_lit.errors import USERS_ERRORS
from hyperskin_lit.reports.printing import write_pdf
from hyperskin_lit.reports.sheets import as_markdown, write_sheets
from hyperskin_lit.system.cache import digest
from hyperskin_lit.system.outputs import Outputs


def without_splits(root: Path, view: Path) -> Path:
    """Link a data set's files into `view` with every split named train, so that folds can test them all.

    Masks are left out, because Hyper-Skin has them for one split only.
    """
    for file in root.resolve(strict=True).rglob("*.*"):
        parts = file.relative_to(root.resolve()).parts
        if file.is_dir() or any("mask" in folder.lower() for folder in parts[:-1]):
            continue
        link = view.joinpath(*("train" if part.lower() in SPLIT_NAMES else part for part in parts))
        link.parent.mkdir(parents=True, exist_ok=True)
        if link.resolve() != file.resolve():
            link.symlink_to(file)
    return view


def compare(data: Path, out: Path, seconds: float, folds: int, jobs: int) -> str:
    """Write the tables and the chart to `out`, and return the main table as Markdown."""
    root = without_splits(data, out / "data" / digest(str(data.resolve()))[:12])
    tried = [(contender, recipe) for contender in CONTENDERS for recipe in contender.recipes]
    trials = [
        [
            Trial(out, root, recipe, contender.share and contender.share * seconds, n, folds)
            for n in range(folds)
        ]
        for contender, recipe in tried
    ]
    with ProcessPoolExecutor(jobs, get_context("spawn"), use_one_thread) as pool:
        list(pool.map(Trial.costs, {own[0].timing: own[0] for own in trials}.values()))
        results = [pool.map(Trial.result, own) for own in trials]
        entries = [Entry.of(*what, list(found)) for what, found in zip(tried, results, strict=True)]
    best = [
        min((x for x in entries if x.contender is contender), key=lambda x: x.mean(x.contender.judged_on))
        for contender in CONTENDERS
    ]
    sheets = [sheet_of("comparison", best), recipes_sheet("recipes", entries)]
    write_sheets(Outputs(out, "comparison", False), sheets, sheets)
    write_pdf(out / "comparison.pdf", chart_of(best))
    return as_markdown(sheets[0])


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data set in one of Hyper-Skin's layouts")
    parser.add_argument("--out", type=Path, help="by default runs/comparison/NAME, after the data's folder")
    parser.add_argument("--budget", type=float, default=300, help="CPU seconds for each model on each fold")
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--jobs", type=int, help="trainings at once; by default one for each core")
    args = parser.parse_args(arguments)
    try:
        out = args.out or Path("runs/comparison", args.data.resolve().name)
        print(compare(args.data, out, args.budget, args.folds, args.jobs))
    except USERS_ERRORS as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
