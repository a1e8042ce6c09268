"""CSV tables as people type them and spreadsheets save them."""

import csv
import difflib
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hyperskin_lit.errors import FileError

TABLES = (".csv", ".tsv", ".txt")
DELIMITERS = ",;\t"
MAX_BYTES = 2**26
UNDECODED = "\ufffd"


class Row(NamedTuple):
    """A row's line in the file, and its stripped cell in every known column ("" when absent)."""

    line: int
    cells: dict[str, str]


class Header(NamedTuple):
    """A line of the file, split and put in lower case as if it named the columns."""

    line: int
    delimiter: str
    names: list[str]


def read_table(
    path: str | Path,
    *,
    columns: Sequence[str],
    required: Sequence[str],
    aliases: Mapping[str, str] = {},
    lookalikes: Mapping[str, Callable[[str, Sequence[str]], bool]] = {},
) -> list[Row]:
    """Read the rows below the line that names the columns. Other columns are ignored.

    Args:
        columns: the known names, in lower case.
        required: those that the header must have and every row must fill.
        aliases: other names of columns.
        lookalikes: for a column that must not be missed, a test of another column's name and filled cells.
            While the column is absent or empty, another that passes the test is refused.
    """
    lines = read_lines(Path(path))
    try:
        header = _find_header(lines, columns, required, aliases)
    except csv.Error as error:
        raise FileError(f"{path} is not a table ({error}). Save it as CSV in UTF-8.") from error
    _check_header(path, header, columns, required)
    rows = []
    records = list(_records(path, lines, header))
    for line, values in records:
        if any(values[len(header.names) :]):
            raise FileError(
                f"{path}, line {line}, has more cells than the header. "
                f"Put quotes around any cell that holds {header.delimiter!r}."
            )
        named = dict(zip(header.names, values, strict=False))
        if any(UNDECODED in named.get(name, "") for name in columns):
            raise FileError(f"{path}, line {line}, is not UTF-8 text. Save it as CSV in UTF-8.")
        for name in required:
            if not named.get(name):
                raise FileError(f"{path}, line {line}, has no '{name}'. Fill it in or remove the line.")
        rows.append(Row(line, {name: named.get(name, "") for name in columns}))
    if not rows:
        raise FileError(f"{path} has no rows below its header. Add some.")
    for index, name in enumerate(header.names):
        cells = [values[index] for _, values in records if any(values[index : index + 1])]
        for column, looks_like in lookalikes.items() if cells and name not in columns else ():
            if not any(row.cells[column] for row in rows) and looks_like(name, cells):
                raise FileError(
                    f"{path}, line {header.line}, has a column '{name}' that would be ignored, but looks "
                    f"like the {column}. Call it '{column}', add a column '{column}', or remove it."
                )
    return rows


def read_lines(path: Path) -> list[str]:
    """Read a table's text. Bytes that are not UTF-8, which do no harm in a title, become `UNDECODED`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FileError(f"{path} is over a table's limit of {MAX_BYTES >> 20} MiB. Check the path.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if "\0" in text:
        raise FileError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.")
    return io.StringIO(text).readlines()


def _find_header(
    lines: list[str], columns: Sequence[str], required: Sequence[str], aliases: Mapping[str, str]
) -> Header:
    """Return the line, and the delimiter, that name the columns best. A comment may name them too."""

    def merit(header: Header) -> tuple[bool, bool, int]:
        known = set(header.names) & set(columns)
        comment = re.match(r"#\s*\w", "".join(header.names[:1]))
        return known >= set(required), bool(known) and not comment, len(known)

    candidates = (
        Header(number, delimiter, [aliases.get(name := cell.strip().lower(), name) for cell in cells])
        for number, line in enumerate(lines, 1)
        for delimiter in DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    )
    return max(candidates, key=merit, default=Header(1, ",", []))


def _check_header(path: str | Path, header: Header, columns: Sequence[str], required: Sequence[str]) -> None:
    if not set(header.names) & set(columns):
        example = ",".join(required or columns)
        raise FileError(f"{path} has no header. Start it with the line '{example}', in UTF-8.")
    where = f"{path}, line {header.line},"
    for column in columns:
        if header.names.count(column) > 1:
            raise FileError(
                f"{where} has the column '{column}' twice, under this name or another. Remove one."
            )
        if column in header.names:
            continue
        for name in header.names:
            if name not in columns and _resembles(name, column):
                raise FileError(
                    f"{where} has a column '{name}' but no '{column}'. "
                    f"Call it '{column}', or something unlike that to have it ignored."
                )
        if column in required:
            raise FileError(f"{where} has no column '{column}'. Add it.")


def _resembles(name: str, column: str) -> bool:
    words = re.findall(r"[a-z]+", name)
    return bool(difflib.get_close_matches(column, [w for w in words if w[0] == column[0]], cutoff=0.75))


def _records(path: str | Path, lines: list[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line and the stripped cells of each record that is not empty or a `# comment`."""
    reader = csv.reader(lines[header.line :], delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            values = [cell.strip() for cell in cells]
            if any(values) and not values[0].startswith("# "):
                yield line, values
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise FileError(f"{path}, line {line}, cannot be split ({error}). Check its quotes.") from error
