"""A page's tables as data. `templates/parts.html.jinja` lays them out, as cards on a narrow screen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Row(NamedTuple):
    """One row of a table.

    Attributes:
        cells: text by heading. The first row of a table gives it its headings.
        links: addresses by their text. They follow the name.
        parts: the rows that this one opens to show.
        colour: of a dot before the name.
    """

    name: str
    cells: Mapping[str, str]
    links: Mapping[str, str] = {}
    parts: Sequence["Row"] = ()
    colour: str | None = None
