import os
from pathlib import Path

import pytest

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")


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
