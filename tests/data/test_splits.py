from pathlib import Path

import pytest

from hyperskin_lit.data.manifest import read_manifest
from hyperskin_lit.data.records import Record
from hyperskin_lit.data.splits import assign_splits
from hyperskin_lit.errors import ConfigError, DatasetError
from hyperskin_lit.metrics import ImageInfo


def records(**splits):
    return [
        Record(ImageInfo(f"{person}{split}{pose}", person, ""), split, Path(), (), None)
        for split, people in splits.items()
        for person in people
        for pose in range(3)
    ]


def people(found, split):
    return {record.info.subject for record in found if record.split == split}


def test_validation_is_taken_from_training_by_person():
    given = records(train="abcdefghij", test="ax")
    found = assign_splits(given, None, 5)
    assert len(people(found, "valid")) == 1
    assert not people(found, "valid") & people(found, "train")
    assert found[30:] == given[30:]
    assert people(assign_splits(given[::-1], None, 5), "valid") == people(found, "valid")


@pytest.mark.parametrize(("test", "role"), [("x", "valid"), ("", "test")])
def test_folds_hold_each_person_out_once(test, role):
    folds = [assign_splits(records(train="abcde", valid="fg", test=test), fold, 3) for fold in range(3)]
    assert sorted(person for fold in folds for person in people(fold, role)) == list("abcdefg")
    for fold in folds:
        assert sum(len(people(fold, split)) for split in ("train", "valid", "test")) == 7 + len(test)
        assert people(fold, "test") >= set(test)


def test_one_person_in_training_and_validation_is_refused():
    with pytest.raises(DatasetError, match="validation split: b"):
        assign_splits(records(train="ab", valid="b"), None, 5)


@pytest.mark.parametrize(("fold", "folds"), [(3, 3), (-1, 3), (0, 4)])
def test_an_impossible_fold_is_refused(fold, folds):
    with pytest.raises(ConfigError, match="3 people"):
        assign_splits(records(train="abc"), fold, folds)


@pytest.fixture
def manifest(tmp_path):
    for name in ("a/x.png", "b/x.png", "a/x.mat", "b/x.mat"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(*rows, header="Input;Cube;Subject;Split"):
        (tmp_path / "pairs.csv").write_text("\n".join([header, *rows]))
        return read_manifest(tmp_path / "pairs.csv")

    return read


def test_a_manifest_as_typed(manifest, tmp_path):
    first, second = manifest("a/x.png;a/x.mat;Ann Lee;Training", "", r"b\x.png;b\x.mat; ann  lee ;TEST")
    assert (first.split, second.split) == ("train", "test")
    assert first.info.subject == second.info.subject == "Ann Lee"
    assert first.info != second.info
    assert second.input == tmp_path / "b/x.png"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b/y.png;b/x.mat;Bo;test", "line 3 names .*y.png"),
        ("b/x.png;b/x.mat;Bo;holdout", "line 3 has the split 'holdout'"),
        ("b/x.png;b/x.mat;;test", "line 3 has no subject"),
        ("a/x.png;b/x.mat;Bo;test", "line 3 repeats the input of line 2"),
    ],
)
def test_a_bad_row_is_named(manifest, row, message):
    with pytest.raises(DatasetError, match=message):
        manifest("a/x.png;a/x.mat;Ann;train", row)
