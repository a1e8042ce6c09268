"""The people, splits and masks of a folder of cubes."""

import numpy as np
import pytest

from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.errors import HyperskinError
from tests.data.cube_sets import images, opened, splits, write


def test_folders_give_splits_and_masks(root):
    write(root, "Train/a.mat Train/b.mat val/c.mat test/d.mat")
    write_cube(root / "masks/test/d.npy", Cube(np.eye(8, 10)[..., None]))
    data = opened(root)
    assert splits(data) == {"train": ["a", "b"], "valid": ["c"], "test": ["d"]}
    assert images(data)["d"].mask.sum() == 8


@pytest.mark.parametrize(
    "table",
    [
        "name,split\np1_a,train\np1_b,train\np2_a,valid\np3_a,test\n",
        "\ufeffÉ\r\n\r\nSET;File;\r\nTraining;P1_A.MAT\r\ntrain;x\\p1_b.mat\r\nVal;p2_a.hdr\r\nTEST; p3_a",
        "subject\tsplit\nP1\ttrain\np2\tvalid\np3\ttest\n",
    ],
)
def test_a_split_table(root, table):
    write(root, "p1_a.mat p1_b.mat p2_a.hdr p3_a.mat")
    (root / "Splits.csv").write_text(table, encoding="utf-8", newline="")
    assert splits(opened(root)) == {"train": ["p1_a", "p1_b"], "valid": ["p2_a"], "test": ["p3_a"]}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name,split\na,train\nb,test\n", "no row for .*c.tif"),
        ("name,split\na,train\nz,test\n", "line 3 names 'z'"),
        ("name,split\na,train\na,test\n", "line 3 contradicts line 2"),
        ("name,split\na,train\nb,\n", "line 3 has the split ''"),
        ("a,train\nb,test\n", "no header. Start it with the line 'name,"),
        (
            "name,subject,split\na,Zoé,train\nb,ZOE\u0301,valid\nc,Bo,test",
            "both the training and the validation",
        ),
    ],
)
def test_a_bad_split_table(root, table, cause):
    write(root)
    (root / "t.csv").write_text(table, encoding="utf-8")
    with pytest.raises(HyperskinError, match=cause):
        opened(root, splits="t.csv")


def test_masks_of_no_cube_are_not_passed_over(root):
    write(root)
    write_cube(root / "masks/a_skin.npy", Cube(np.ones((8, 10, 1))))
    with pytest.raises(HyperskinError, match=r"a_skin\.npy is the mask of no cube"):
        opened(root)


def test_cubes_that_name_no_person_are_noted(root, capsys):
    write(root, "Ann/left.mat Ann/right.mat p1.mat p2_left.mat")
    opened(root)
    assert "2 cubes name no person" in capsys.readouterr().err
