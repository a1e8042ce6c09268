"""Tables of numbers as people type them and instruments and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyperskin_lit.cubes.tables import read_lines
from hyperskin_lit.errors import FileError

DELIMITERS = ";\t, "  # The first of those that fit equally well is taken.
NUMBER = re.compile(r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*(%|nm|\Sm)?", re.IGNORECASE)
COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # but not a spreadsheet's error
TOTAL = re.compile(r"total|sum|mean|average|max|min", re.IGNORECASE)
GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Line(NamedTuple):
    """A line's number in the file, its cells, and which of those are numbers."""

    number: int
    cells: list[str]
    numeric: frozenset[int]

    def cell(self, column: int) -> str:
        """Return a cell, or "" past the line's end."""
        return self.cells[column] if column < len(self.cells) else ""


class NumberTable(NamedTuple):
    """The block of numbers in a file.

    Attributes:
        headers: the cells, in lower case, of the lines above it that are as wide as it is, nearest first.
        columns: those that hold numbers in most rows.
    """

    path: Path
    headers: list[list[str]]
    rows: list[Line]
    columns: list[int]

    def named(self, pattern: str) -> list[int]:
        """Return the columns that have `pattern` as a word of their name."""
        for names in self.headers:
            words = (re.findall(r"[^\W\d_]+", name) for name in names)
            if found := [i for i, name in enumerate(words) if any(re.fullmatch(pattern, w) for w in name)]:
                return found
        return []

    def values(self, column: int) -> np.ndarray:
        """Read a column, refusing any cell that is not plainly a number."""
        texts, values = {}, []
        for row in self.rows:
            line, cell = row.number, row.cell(column)
            match = NUMBER.fullmatch(cell)
            value = float(match[1].replace(",", ".")) if match else np.nan
            if not match or not np.isfinite(value):
                raise FileError(
                    f"{self.path}, line {line}, has {repr(cell) if cell else 'nothing'} in column "
                    f"{column + 1}, where a number belongs. Correct it or remove the line."
                )
            texts[line] = match[1]
            values.append(value / 100 if match[2] == "%" else value)
        self._check_marks(texts)
        return np.array(values)

    def _check_marks(self, texts: dict[int, str]) -> None:
        """Refuse a column in which a comma or a point may group thousands."""
        commas, points = ({line: text for line, text in texts.items() if mark in text} for mark in ",.")
        marked = commas or points
        hundreds = any(text.isdigit() and int(text[:9]) >= 100 for text in texts.values())
        if (commas and points) or (marked and hundreds and all(map(GROUPED.fullmatch, marked.values()))):
            line, text = next(iter(min(filter(None, (commas, points)), key=len).items()))
            raise FileError(
                f"{self.path}, line {line}, has {text}, whose mark may be decimal or may group thousands. "
                "Write every number with one decimal mark and no grouping."
            )


def read_numbers(path: Path, delimiters: Sequence[str] = DELIMITERS) -> NumberTable:
    """Find the numbers among a file's titles, comments and empty lines."""
    text = [(number, line.replace("\u2212", "-").rstrip()) for number, line in enumerate(read_lines(path), 1)]
    try:
        lines = max(([_split(*line, delimiter) for line in text] for delimiter in delimiters), key=_merit)
    except csv.Error as error:
        raise FileError(f"{path} is not a table ({error}). Save it as CSV in UTF-8.") from error
    lines = [line for line in lines if line.cells]
    content = [line for line in lines if not COMMENT.match(line.cells[0])]
    usual = _usual(content)
    data = [index for index, line in enumerate(content) if usual and _is_data(line, usual)]
    if not data:
        raise FileError(f"{path} has no rows of numbers. Give one row a wavelength, as CSV in UTF-8.")
    first_sound = next(index for index, line in enumerate(content) if line.numeric == usual)
    # Whatever stands above a line of names is a title, even if it holds numbers.
    names = [index for index in range(first_sound) if _is_names(content[index])]
    start = next((index for index in data if index > max(names, default=-1)), data[0])
    rows = content[start : data[-1] + 1]
    width = max(len(row.cells) for row in rows)
    above = [line.cells for line in reversed(lines) if line.number < rows[0].number]
    headers = [[cell.lower() for cell in cells] for cells in above if len(cells) == width]
    for row in rows:
        if max(row.numeric, default=0) > max(usual) and not headers:
            raise FileError(f"{path}, line {row.number}, has more numbers than the other rows. Correct it.")
    return NumberTable(path, headers, rows, sorted(usual))


def _split(number: int, text: str, delimiter: str) -> Line:
    if delimiter == " ":
        text = " ".join(re.sub(r"^#\s+", "#", text).split())
    cells = [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))]
    while cells and not cells[-1]:
        cells.pop()
    return Line(number, cells, frozenset(index for index, cell in enumerate(cells) if NUMBER.fullmatch(cell)))


def _usual(lines: list[Line]) -> frozenset[int]:
    patterns = Counter(line.numeric for line in lines if line.numeric)
    return max(patterns, key=lambda pattern: (patterns[pattern], len(pattern)), default=frozenset())


def _merit(lines: list[Line]) -> int:
    """Count the numbers that a delimiter finds, less the cells that it leaves with several."""
    return sum(
        1 if index in line.numeric else -bool(re.search(r"\d[;\t, ]+\d", cell))
        for line in lines
        for index, cell in enumerate(line.cells)
    )


def _is_names(line: Line) -> bool:
    """Say whether a line has no numbers, or only those that count its channels: `nm,1,2,3`."""
    numbers = {line.cells[index] for index in line.numeric}
    counts = (set(map(str, range(start, start + len(line.cells) - 1))) for start in (0, 1))
    return not numbers or (len(numbers) > 2 and len(line.numeric) < len(line.cells) and numbers in counts)


def _is_data(line: Line, usual: frozenset[int]) -> bool:
    """Say whether a line is a row of numbers, if a mistyped one, and not a title or a total."""
    first, numbers = line.cell(min(usual)), len(line.numeric & usual)
    if first[:1].isalpha():
        return numbers >= max(2, len(usual) - 1) and not TOTAL.match(first)
    wordless = first[:1].isdigit() and len(line.cells) == 1 and not any(map(str.isalpha, first))
    return 2 * numbers >= len(usual) or len(line.numeric) == len(line.cells) or (wordless and len(usual) == 1)
