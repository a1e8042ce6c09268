import argparse
import json

import numpy as np
import pytest

from hyperskin_lit.cli import inspect
from hyperskin_lit.cubes import Cube, write_cube


@pytest.fixture
def run(tmp_path, capsys):
    def run(cube, *options):
        write_cube(tmp_path / "a.mat", cube)
        parser = argparse.ArgumentParser()
        inspect.add_arguments(parser)
        assert inspect.run(parser.parse_args([str(tmp_path / "a.mat"), *options])) == 0
        return capsys.readouterr().out

    return run


def test_json_and_text_leave_out_nan(run):
    cube = Cube(np.array([[[np.nan, 0.25], [np.inf, 3], [1, 1]]]), np.array([400.0, 960.0]))
    assert json.loads(run(cube, "--json")) == {
        "height": 1,
        "width": 3,
        "bands": 2,
        "wavelengths": [400, 960],
        "min": 0.25,
        "max": 3,
        "dtype": "float64",
        "non_finite": 2,
    }
    text = run(cube)
    assert all(part in text for part in ("1 x 3 x 2", "400 to 960 nm", "0.25 to 3", "NaN or inf   2"))


def test_options_and_a_file_of_nan(run):
    facts = json.loads(run(Cube(np.full((2, 3, 4), np.nan)), "--json", "--variable=cube", "--band-axis=0"))
    assert [facts[key] for key in ("bands", "wavelengths", "min", "max")] == [2, None, None, None]
