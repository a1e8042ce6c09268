import pytest


@pytest.fixture(autouse=True)
def _quick_runs(blank_picture):
    """Most tests here finish a run."""
