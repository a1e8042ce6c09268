"""Compare runs: a ranked table with verdicts, and accuracy against time."""

from collections.abc import Sequence
from pathlib import Path

from hyperskin_lit.errors import RunError
from hyperskin_lit.reports.collection import by_data, collect, is_run
from hyperskin_lit.reports.folds import with_folds_joined
from hyperskin_lit.reports.markup import REPORT_FILE
from hyperskin_lit.reports.printing import write_pdf
from hyperskin_lit.reports.ranking import ranking
from hyperskin_lit.reports.ranking_page import write_ranking_page
from hyperskin_lit.reports.sheets import sheet_files, write_sheets
from hyperskin_lit.system.outputs import Outputs
from hyperskin_lit.system.progress import note

LATEX_COLUMNS = ("model", "sam", "interval", "training_seconds")
"""As many as fit across a page."""


def compare(
    folders: Sequence[Path], out: Path, overwrite: bool = False, latex_columns: Sequence[str] | None = None
) -> Path:
    """Write the ranking of the runs and sweeps in `folders` to `out`, and return its Markdown file."""
    if is_run(out):
        raise RunError(f"{out} is a run, whose own {REPORT_FILE} would be lost. Choose another --out.")
    runs, unfinished = collect(folders)
    groups, warnings = by_data(with_folds_joined(runs)), []
    if groups[1:]:
        warnings.append(
            f"The runs were scored on {len(groups)} different sets of images. Each set is ranked apart, and "
            "scores cannot be compared between the tables."
        )
    if unfinished:
        warnings.append(f"Unfinished, and left out: {'; '.join(unfinished)}.")
    rankings = [
        ranking(
            "ranking" if number == 1 else f"ranking_{number}", group, warnings, latex_columns or LATEX_COLUMNS
        )
        for number, group in enumerate(groups, 1)
    ]
    sheets, outputs = [ranked.sheet for ranked in rankings], Outputs(out, "report", overwrite)
    figures = {
        out / f"{ranked.sheet.name}_{name}.pdf": chart
        for ranked in rankings
        for name, chart in ranked.charts.items()
    }
    outputs.check([out / REPORT_FILE, *sheet_files(out, sheets), *figures])
    for warning in warnings:
        note(warning)
    for earlier in outputs.written():
        earlier.unlink()
    markdown = write_sheets(outputs, sheets, [ranked.printed for ranked in rankings])
    for path, chart in figures.items():
        write_pdf(path, chart)
        outputs.record([path])
    write_ranking_page(out, rankings, len(runs), warnings)
    outputs.record([out / REPORT_FILE])
    return markdown
