"""Imports point one way, in the order that docs/architecture.md gives."""

import ast
import re

import pytest

from tests.manual.pages import ROOT

SOURCE = ROOT / "hyperskin_lit"
LAYERS = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.M)
ENTRIES = ("__init__.py", "__main__.py")


def imported(files):
    """Return the dotted names that files import, inside functions too."""
    names = set()
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import."
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names


def layers_in(names):
    return {name.split(".")[1] for name in names if name.startswith("hyperskin_lit.")} & set(LAYERS)


def test_the_manual_lists_every_package():
    assert sorted(LAYERS) == sorted(path.parent.name for path in SOURCE.glob("*/__init__.py"))


@pytest.mark.parametrize("layer", LAYERS)
def test_a_package_imports_only_those_above_it(layer):
    names = imported((SOURCE / layer).rglob("*.py"))
    assert layers_in(names) <= set(LAYERS[: LAYERS.index(layer) + 1])
    assert not [name for name in names if name.startswith(("experiments", "tests"))]


def test_the_plumbing_imports_no_package():
    assert not layers_in(imported(path for path in SOURCE.glob("*.py") if path.name not in ENTRIES))


@pytest.mark.parametrize(
    ("layer", "libraries"), [("manifold", {"torch"}), ("networks", {"lightning", "hydra", "omegaconf"})]
)
def test_a_package_does_without(layer, libraries):
    assert not {name.split(".")[0] for name in imported((SOURCE / layer).rglob("*.py"))} & libraries
