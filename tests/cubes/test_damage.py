"""Files that are cut short, damaged, or claim too much."""

import h5py
import numpy as np
import pytest
import scipy.io
import tifffile

from hyperskin_lit.cubes import Cube, read_cube, write_cube
from hyperskin_lit.errors import FileError
from tests.cubes.samples import DATA, NM


def check_truncations(path):
    """Cut a file in 40 places, short of any padding at its end."""
    whole, intact = read_cube(path), path.read_bytes()
    for size in range(0, len(intact) - 16, len(intact) // 40):
        path.write_bytes(intact[:size])
        with pytest.raises(FileError, match=path.name):
            read_cube(path)
    np.testing.assert_array_equal(whole.data, DATA)


def test_truncated_containers(container):
    check_truncations(container(cube=DATA))


@pytest.mark.parametrize(("written", "cut"), [("a.hdr", "a.img"), ("a.tif", "a.tif"), ("a.npy", "a.npy")])
def test_truncated_files(tmp_path, written, cut):
    write_cube(tmp_path / written, Cube(DATA))
    check_truncations(tmp_path / cut)


def test_truncated_tiff_does_not_lose_pages_silently(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for band in DATA.transpose(2, 0, 1):
            file.write(band, metadata=None)
    check_truncations(tmp_path / "a.tif")


@pytest.mark.parametrize(("place", "value"), [(145, 8), (184, 0), (184, 200)])
def test_damage_that_would_crash_scipy_is_refused(tmp_path, place, value):
    scipy.io.savemat(tmp_path / "a.mat", {"cube": DATA, "wl": NM})
    content = np.fromfile(tmp_path / "a.mat", np.uint8)
    content[place] = value
    content.tofile(tmp_path / "a.mat")
    with pytest.raises(FileError, match="no known type"):
        read_cube(tmp_path / "a.mat")


def test_huge_claims_are_refused(tmp_path):
    shape = (100_000, 100_000, 61)
    with (tmp_path / "a.npy").open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("cube", shape, "f4", chunks=True)
    tifffile.imwrite(tmp_path / "a.tif", DATA[..., 0], metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(2_000_000_000)
    for name in ("a.npy", "a.h5", "a.tif"):
        with pytest.raises(FileError, match="limit of 4,294,967,296"):
            read_cube(tmp_path / name)


@pytest.mark.parametrize("array", [DATA.astype(object), DATA.astype(complex), DATA[None], DATA[:0]])
def test_pickles_and_other_arrays_are_no_image(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(FileError, match="has no image"):
        read_cube(tmp_path / "a.npy")


def test_missing_and_unknown_files(tmp_path):
    (tmp_path / "a.txt").touch()
    for name, message in [("b.mat", "does not exist"), ("", "not a file"), ("a.txt", "not a known kind")]:
        with pytest.raises(FileError, match=message):
            read_cube(tmp_path / name)
