"""Compare runs: a ranked table with intervals, and accuracy against time."""

import argparse
from pathlib import Path

from hyperskin_lit.cli.writing import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="the folder of a run or of a sweep")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="gets report.html, ranking.md, .csv and .tex, and the figures as PDF",
    )
    parser.add_argument(
        "--latex-columns",
        type=lambda text: text.replace(",", " ").split(),
        metavar="NAME,...",
        help="the columns of ranking.tex, in order, such as model,sam,psnr,mrae",
    )
    add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> int:
    from hyperskin_lit.reports.compare import compare
    from hyperskin_lit.reports.markup import REPORT_FILE

    markdown = compare(args.runs, args.out, args.overwrite, args.latex_columns)
    print(markdown.read_text(encoding="utf-8"), f"Report: {args.out / REPORT_FILE}", sep="\n")
    return 0
