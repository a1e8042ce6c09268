import gc
import os
import sys
from pathlib import Path

import pytest

from tests.forking import ForkedWorker

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")


def pytest_collection_finish():
    gc.freeze()  # Every full collection would walk through the libraries' millions of objects.


def pytest_unconfigure():
    gc.unfreeze()  # Extensions would report their frozen objects as leaks.


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference outputs."""
    folder = os.environ.get("HYPERSKIN_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set HYPERSKIN_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HYPERSKIN_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def _forked_workers(monkeypatch):
    monkeypatch.setattr("hyperskin_lit.launch.processes.start_worker", ForkedWorker)


@pytest.fixture
def blank_picture(monkeypatch):
    """Do not draw a run's picture.png, a quarter of a tiny run. A job's own process still does."""
    from PIL import Image

    monkeypatch.setattr(
        "hyperskin_lit.runs.results.write_picture", lambda path, *_: Image.new("L", (1, 1)).save(path)
    )


@pytest.fixture
def own_networks(monkeypatch):
    """Forget afterwards the networks that the test adds."""
    from hyperskin_lit import networks
    from hyperskin_lit.networks.discovery import import_networks

    import_networks()
    monkeypatch.setattr(networks, "__path__", list(networks.__path__))
    monkeypatch.setattr(networks.Reconstructor, "architectures", dict(networks.Reconstructor.architectures))
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if name.startswith(f"{networks.__name__}."):
            del sys.modules[name]
