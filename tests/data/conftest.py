import pytest


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty folder for a data set, in which the test runs."""
    (tmp_path / "set").mkdir()
    monkeypatch.chdir(tmp_path / "set")
    return tmp_path / "set"
