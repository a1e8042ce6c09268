"""The manual's pages, and the code and links in them."""

import re
import shlex
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
REFERENCE = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*REFERENCE, *GUIDES]

CODE = re.compile(
    r"^```(?P<info>[^\n]*)\n(?P<fenced>.*?)^```$|(?<=\n\n)(?P<indented>(?: {4}[^\n]*\n+)+)", re.M | re.S
)


class Block(NamedTuple):
    """A piece of code. One that opens with ```python title="a/b.py" is that file."""

    language: str
    text: str
    file: str | None = None

    def commands(self):
        """Return the words of each line of shell."""
        lines = self.text.replace("\\\n", " ").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]

    def write(self, folder):
        (folder / self.file).parent.mkdir(parents=True, exist_ok=True)
        (folder / self.file).write_text(self.text, encoding="utf-8")


def blocks(page):
    """Yield a page's code in order. Indented code is shell, unless it starts with an import."""
    for match in CODE.finditer(page.read_text(encoding="utf-8")):
        if match["indented"]:
            text = dedent(match["indented"])
            yield Block("python" if text.startswith(("from ", "import ")) else "sh", text)
        else:
            language, title = match["info"].partition(" ")[0], re.search(r'title="(.+)"', match["info"])
            yield Block("sh" if language == "bash" else language, match["fenced"], title and title[1])


def write_own_model(folder):
    """Write `mine/`, with the model `tiny`, as the manual says to."""
    for block in blocks(ROOT / "docs/guides/own-network.md"):
        if block.file:
            block.write(folder)


def links(page):
    """Return the targets of a page's links and pictures."""
    return re.findall(r"\]\(([^)\s]+)\)", _prose(page))


def files_named(page):
    """Return the files in folders, such as `maps/report.html`, that a page's text names."""
    return re.findall(r"`([\w/]+/\w+\.\w+)`", _prose(page))


def anchors(page):
    """Return the names that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", _prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def _prose(page):
    return CODE.sub("", page.read_text(encoding="utf-8"))
