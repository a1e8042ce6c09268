"""The page that compares runs, and links to the page of each."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from hyperskin_lit.reports.contenders import Contender
from hyperskin_lit.reports.markup import REPORT_FILE, write_page
from hyperskin_lit.reports.ranking import SAM_INTERVAL, Ranking
from hyperskin_lit.reports.rows import Row
from hyperskin_lit.reports.sheets import shown


def write_ranking_page(out: Path, rankings: Sequence[Ranking], runs: int, warnings: Sequence[str]) -> None:
    """Write the rankings of this many `runs` into the folder `out`."""
    sections = [(ranked, _ranked_rows(ranked, out), _setting_rows(ranked.rows)) for ranked in rankings]
    write_page(out / REPORT_FILE, "ranking.html.jinja", sections=sections, runs=runs, warnings=warnings)


def _ranked_rows(ranked: Ranking, out: Path) -> list[Row]:
    """Links are relative, so they hold when the runs and the comparison are copied together.

    The rows' own intervals are left out, because they may overlap where a difference is significant.
    """
    columns = [column.name for column in ranked.sheet.columns if column is not SAM_INTERVAL]
    (_, _, *headings), *body = shown(ranked.sheet.only(columns))
    rows = []
    for row, (rank, label, *cells) in zip(ranked.rows, body, strict=True):
        pages = {name: folder / REPORT_FILE for name, folder in row.folders.items()}
        links = {
            name: quote(os.fsencode(os.path.relpath(x, out))) for name, x in pages.items() if x.is_file()
        }
        rows.append(Row(f"{rank}. {label}", dict(zip(headings, cells, strict=True)), links))
    return rows


def _setting_rows(rows: Sequence[Contender]) -> list[Row]:
    """Return the settings for which two rows have different values. A row that lacks one has a blank."""
    values: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        for key, value in row.settings.items():
            values[key][row.label] = "null" if value is None else str(value)
    blanks = {row.label: "" for row in rows if row.settings}
    return [Row(key, blanks | by_row) for key, by_row in values.items() if len(set(by_row.values())) > 1]
