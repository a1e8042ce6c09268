"""What holds for every format: real files, units and imports."""

import subprocess
import sys

import numpy as np
import pytest

from hyperskin_lit.cubes import read_cube, read_mask, read_unit
from hyperskin_lit.errors import ConfigError, FileError
from tests.cubes.samples import DATA


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "first"),
    [
        ("corn-kernel-hyperspectral.hdr", (31, 43, 580), "uint16", 366.551),
        ("corn-kernel-hyperspectral.raw", (31, 43, 580), "uint16", 366.551),
        ("pika2_reflectance.bip", (3, 3, 240), "float32", 394.6),
        ("pika2_reflectance.bip.hdr", (3, 3, 240), "float32", 394.6),
        ("darkReference.hdr", (1, 1020, 301), "uint16", 400),
        ("whiteReference.bin", (1, 1020, 301), "float32", None),
        ("muufl_v5.mat", (51, 88, 72), "float32", 367.7),
        ("aviris_int16_v5.mat", (90, 90, 224), "int16", 365.91),
        ("neon_lzw.tif", (27, 10, 369), "float32", None),
    ],
)
def test_real_files(shared, name, shape, dtype, first):
    data, wavelengths = read_cube(shared / "data/formats" / name)
    assert (data.shape, data.dtype) == (shape, dtype)
    assert (None if wavelengths is None else wavelengths[0]) == pytest.approx(first)


def test_real_file_without_an_image(shared):
    with pytest.raises(FileError, match=r"no_cube\.mat has no image"):
        read_cube(shared / "data/formats/matlab_v73_no_cube.mat")


def test_units(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.array([[[-0.1, 1.5]]], ">f8"))
    np.testing.assert_array_equal(read_unit(path).data, np.float32([[[-0.1, 1.5]]]), strict=True)
    np.save(path, np.array([[[3, 255]]], np.uint8))
    with pytest.raises(FileError, match=r"from 3 to 255.*state the scale \(`--scale` or `data.scale`\)"):
        read_unit(path)
    np.testing.assert_allclose(read_unit(path, scale=300).data, [[[0.01, 0.85]]], rtol=1e-6)
    with pytest.raises(ConfigError, match="cannot be 0"):
        read_unit(path, scale=0)


@pytest.mark.parametrize("read", [read_unit, read_mask])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_non_finite_values_are_refused(tmp_path, read, value):
    np.save(tmp_path / "a.npy", [[0, value], [1, 1]])
    with pytest.raises(FileError, match="NaN or infinity in 1 of"):
        read(tmp_path / "a.npy")


def test_only_the_needed_library_is_imported(tmp_path):
    np.save(tmp_path / "a.npy", DATA)
    code = "import sys, hyperskin_lit; hyperskin_lit.read_cube(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.npy"], text=True).split()
    assert not {"torch", "h5py", "scipy", "spectral", "tifffile", "PIL"} & set(modules)
