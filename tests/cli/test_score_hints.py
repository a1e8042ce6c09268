import numpy as np
import pytest

from hyperskin_lit.cli.main import main

CUBE = np.full((8, 9, 5), 0.5)


@pytest.mark.parametrize(
    ("arrays", "hinted"), [([CUBE * 255], True), ([CUBE, CUBE], True), ([CUBE * np.nan], False)]
)
def test_a_predictions_options_are_named_only_where_one_would_help(tmp_path, capsys, arrays, hinted):
    np.savez(tmp_path / "`--a.npz", *arrays)
    np.save(tmp_path / "truth.npy", CUBE)
    assert main(["score", str(tmp_path / "`--a.npz"), str(tmp_path / "truth.npy")]) != 0
    assert ("--predicted-variable" in capsys.readouterr().err) == hinted
