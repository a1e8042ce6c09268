import pytest

from tests.cubes.samples import SAVERS


@pytest.fixture(params=SAVERS)
def container(request, tmp_path):
    def save(**variables):
        SAVERS[request.param](tmp_path / request.param, variables)
        return tmp_path / request.param

    return save
