"""Fill a page's template. Whatever is put into it stays text."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hyperskin_lit.reports.charts import COLOURS, LOG_FROM_RATIO
from hyperskin_lit.reports.tables import number
from hyperskin_lit.system.files import write_text

REPORT_FILE = "report.html"


def write_page(path: Path, template: str, **values: Any) -> None:
    """Write one HTML file that holds its styles, scripts and pictures."""
    write_text(path, fill(template, **values))


def fill(template: str, **values: Any) -> str:
    """Return a page's HTML. A file name that is no valid text gets question marks."""
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters.update(number=number)
    page = templates.get_template(template).render(values, colours=COLOURS, log_from_ratio=LOG_FROM_RATIO)
    return page.encode(errors="replace").decode()


def embedded(jpeg: bytes) -> str:
    """Return the address under which a page holds a picture."""
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
