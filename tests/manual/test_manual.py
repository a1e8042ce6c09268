"""What the README and the pages under docs/ show."""

import shlex
import shutil
from functools import wraps
from pathlib import Path

import pytest
from lightning import Trainer

from experiments.paper import study
from hyperskin_lit.cli.main import main
from hyperskin_lit.launch import running
from tests.examples import write_set
from tests.manual import shell
from tests.manual.pages import GUIDES, PAGES, REFERENCE, ROOT, anchors, blocks, files_named, links
from tests.manual.workspace import write_workspace

# What Lightning tells anyone who makes a Trainer with its defaults.
pytestmark = pytest.mark.filterwarnings("ignore:.*does not have many workers", "ignore:Checkpoint directory")


def name(page):
    return page.name


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return write_workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def _brief_training(monkeypatch):
    """Cut every Trainer down to one epoch, or to a few steps."""
    whole = Trainer.__init__

    def brief(trainer, **arguments):
        limits = {"max_steps": 4} if "max_steps" in arguments else {"max_epochs": 1}
        whole(trainer, **arguments | limits | {"log_every_n_steps": 1})

    monkeypatch.setattr(Trainer, "__init__", wraps(whole)(brief))


@pytest.fixture
def _in_one_process(monkeypatch):
    """Save each job of a sweep the seconds that it takes to start Python. tests/cli has real processes."""
    monkeypatch.setattr(running, "run_in_processes", running.run_here)
    monkeypatch.setattr(study, "hyperskin", lambda *words: main(words))


def follow(page, command):
    """Do what a page's code says, in order, in the working folder. `command` takes each line of shell."""
    shutil.copytree(ROOT / "docs/guides", "docs/guides")
    names = {}
    for block in blocks(page):
        if block.file:
            block.write(Path())
        elif block.language == "python":
            exec(compile(block.text, f"<{page.name}>", "exec"), names)
        elif block.language == "sh":
            for words in block.commands():
                print("$", shlex.join(words))
                command(words)


@pytest.mark.usefixtures("own_networks", "blank_picture", "_brief_training", "_in_one_process")
@pytest.mark.parametrize("page", GUIDES, ids=name)
def test_a_guide_works_from_an_empty_folder_and_writes_the_files_that_it_names(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set(tmp_path / "PATH", half=31)
    follow(page, shell.run)
    assert files_named(page)
    assert [file for file in files_named(page) if not Path(file).exists()] == []


@pytest.mark.usefixtures("_brief_training")
@pytest.mark.parametrize("page", [page for page in REFERENCE if any(blocks(page))], ids=name)
def test_a_pages_examples_work_in_order(page, workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "work"))
    follow(page, shell.check)


@pytest.mark.parametrize(
    "command",
    [
        "hyperskin train model=nothing",
        "hyperskin train seed=0,1",
        "hyperskin evaluate",
        "hyperskin inspect nothing.mat",
        "hyperskin import-weights a.pt --output b",
        "python -m experiments.skin_fit a.csv --fast",
        "make nothing",
        "make table2 FOLDER=a",
        "pip install .[nothing]",
        "hyperskim train",
    ],
)
def test_a_wrong_command_is_caught(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((Exception, SystemExit)):
        shell.check(command.split())


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for link in links(page):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}


def test_every_picture_is_shown():
    shown = {(page.parent / link).resolve() for page in PAGES for link in links(page)}
    assert {path.resolve() for path in ROOT.glob("docs/**/*.*") if path.suffix != ".md"} <= shown
