import pytest

from hyperskin_lit.cubes import image_name, list_cubes, list_images
from hyperskin_lit.errors import FileError


def test_listing(tmp_path):
    listed = ["a.bip.hdr", "B.HDR", "lost.bil", "p2.PNG", "p10.mat"]
    skipped = ["a.bip", "B.raw", "._p2.PNG", ".DS_Store", ".partial-1.mat", "Thumbs.db", "notes.txt"]
    for name in listed + skipped:
        (tmp_path / name).touch()
    (tmp_path / "folder.mat").mkdir()
    assert [path.name for path in list_images(tmp_path)] == listed
    with pytest.raises(FileError, match="missing cannot be listed"):
        list_images(tmp_path / "missing")


@pytest.mark.parametrize(
    ("file", "name"),
    [("a.bip.hdr", "a"), ("a.BIP", "a"), ("p1.v2.mat", "p1.v2"), ("p1.v2.hdr", "p1.v2"), ("p1.v2", "p1.v2")],
)
def test_names(file, name):
    assert image_name(file) == name


def test_data_without_its_header_is_listed_unless_it_is_a_photos_raw_file(tmp_path):
    for name in ("a.hdr", "a.raw", "b.png", "b.raw", "c.IMG", "settings.dat"):
        (tmp_path / name).touch()
    assert [path.name for path in list_cubes(tmp_path)] == ["a.hdr", "b.png", "c.IMG"]
