import shutil

import pytest

from hyperskin_lit.data.layouts import find_pairs
from hyperskin_lit.errors import ConfigError, DatasetError
from tests.examples import CHALLENGE, write_set

RELEASE_2023 = {role: folder.replace("_CIE", "") for role, folder in CHALLENGE.items()}
LAYOUTS = {
    "challenge": CHALLENGE,
    "no space": {role: folder.replace(", ", ",") for role, folder in CHALLENGE.items()},
    "2023": RELEASE_2023,
    "2023 by camera": RELEASE_2023 | {"msi": "Hyper-Skin(MSI, NIR)/{split}/MSI/MSI_CIE"},
    "notebooks": {
        **{role: f"{role.upper()}/{{split}}" for role in ("msi", "vis", "nir")},
        "rgb": "RGB_CIE/{split}",
        "mask": "mask/{split}",
    },
    "one folder down": {role: f"download/{folder}" for role, folder in CHALLENGE.items()},
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(("task", "roles"), [(None, ["msi", "vis", "nir"]), ("rgb", ["rgb", "vis"])])
def test_every_layout_pairs_by_name(tmp_path, layout, task, roles):
    write_set(tmp_path, layout, {"train": (1, 2), "valid": (5,), "test": (9,)})
    records = find_pairs(tmp_path, {}, task, None)
    assert [r.info.subject for r in records[::2]] == ["p001", "p002", "p005", "p009"]
    assert [r.split for r in records[::2]] == ["train", "train", "valid", "test"]
    for record in records:
        files = [record.input, *(cube.path for cube in record.cubes)]
        assert [file.parent for file in files] == [
            tmp_path / layout[r].format(split=record.split) for r in roles
        ]
        assert {file.stem for file in files} == {record.info.name}
        assert (record.mask is not None) == (record.split == "test")


@pytest.mark.parametrize(("below", "splits"), [("", {"train"}), ("/{split}", {"train", "test"})])
def test_three_unrelated_folders(tmp_path, below, splits):
    folders = {"msi": "a", "vis": "b/c", "nir": "d"}
    write_set(tmp_path, {role: folder + below for role, folder in folders.items()})
    records = find_pairs(None, {role: tmp_path / folder for role, folder in folders.items()}, None, None)
    assert (len(records), {record.split for record in records}) == (8, splits)


@pytest.mark.parametrize(
    ("role", "split", "message"),
    [
        ("nir", "train", "p001_smile_left.mat has no NIR"),
        ("msi", "train", "p001_smile_left.mat has no MSI"),
        ("mask", "test", "p009_smile_left.mat has no MASK"),
    ],
)
def test_a_missing_file_is_named(tmp_path, role, split, message):
    write_set(tmp_path)
    min((tmp_path / CHALLENGE[role].format(split=split)).glob("*smile*")).unlink()
    with pytest.raises(DatasetError, match=message):
        find_pairs(tmp_path, {}, None, None)


def test_cameras(tmp_path):
    write_set(tmp_path, LAYOUTS["2023 by camera"])
    folder = tmp_path / "Hyper-Skin(MSI, NIR)/test/MSI"
    shutil.copytree(folder / "MSI_CIE", folder / "MSI_Canon")

    def tested(camera):
        return sorted(r.info.camera for r in find_pairs(tmp_path, {}, None, camera) if r.split == "test")

    assert tested(None) == ["CIE", "CIE"]
    assert tested("all") == ["CIE", "CIE", "Canon", "Canon"]
    with pytest.raises(ConfigError, match="CIE, Canon"):
        tested("Nikon")


def test_half_a_release_says_which_folder_to_give(tmp_path):
    with pytest.raises(DatasetError, match=r"no VIS images.*above both"):
        find_pairs(write_set(tmp_path) / "Hyper-Skin(MSI, NIR)", {}, None, None)


def test_an_empty_root_is_refused(tmp_path):
    with pytest.raises(DatasetError, match="data=manifest"):
        find_pairs(tmp_path, {}, None, None)
