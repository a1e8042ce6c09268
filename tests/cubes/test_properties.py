"""Any cube, as other programs write it, is read back; any damage gives a message and no traceback."""

from contextlib import suppress

import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from spectral.io import envi

from hyperskin_lit.cubes import read_cube, source_files
from hyperskin_lit.errors import FileError


def plain_hdf5(path, data, nm):
    with h5py.File(path, "w") as file:
        file["scan/values"] = data.transpose(2, 0, 1)
        file["scan/values"].attrs["wavelength"] = nm


def envi_writer(interleave, order):
    return lambda path, data, nm: envi.save_image(
        str(path), data, interleave=interleave, byteorder=order, metadata={"wavelength": list(nm)}
    )


def band_folder(path, data, nm):
    path.mkdir()
    for band, micrometres in zip(np.moveaxis(data, 2, 0), nm, strict=True):
        tifffile.imwrite(path / f"{micrometres * 1000:.0f}nm.tif", band)


WRITERS = {
    "v5.mat": lambda path, data, nm: scipy.io.savemat(path, {"img": data, "wl": nm}, do_compression=True),
    "v73.mat": lambda path, data, nm: hdf5storage.savemat(str(path), {"img": data, "wavelengths": nm}),
    "plain.h5": plain_hdf5,
    "bil.hdr": envi_writer("bil", 0),
    "bip.hdr": envi_writer("bip", 1),
    "bsq.hdr": envi_writer("bsq", 1),
    "arrays.npz": lambda path, data, nm: np.savez_compressed(path, data, wavelengths=nm),
    "bands": band_folder,
    "array.npy": lambda path, data, _: np.save(path, np.asfortranarray(data)),
    "pages.tif": lambda path, data, _: tifffile.imwrite(
        path, data.transpose(2, 0, 1), photometric="minisblack"
    ),
    "samples.tif": lambda path, data, _: tifffile.imwrite(
        path, data, photometric="minisblack", planarconfig="contig", compression="lzw"
    ),
}


def written(folder, name, shape, dtype="uint16"):
    data = (np.random.default_rng(0).random(shape) * 200).astype(dtype)
    WRITERS[name](folder / name, data, 0.4 + np.arange(shape[2]) / 100)
    return folder / name, data


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(
    shape=st.lists(st.integers(3, 12), min_size=3, max_size=3, unique=True).filter(
        lambda s: np.prod(s) >= 64
    ),
    dtype=st.sampled_from(["uint8", "int16", "uint16", "float32", "float64"]),
)
def test_what_other_programs_write(tmp_path_factory, name, shape, dtype):
    path, data = written(tmp_path_factory.mktemp("cube"), name, shape, dtype)
    cube = read_cube(path)
    np.testing.assert_array_equal(cube.data, data, strict=True)
    stated = path.suffix not in (".npy", ".tif")
    np.testing.assert_array_equal(cube.wavelengths, 400 + 10 * np.arange(shape[2]) if stated else None)


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(share=st.floats(0, 0.99))
def test_a_truncated_file_is_refused_or_whole(tmp_path_factory, name, share):
    path, data = written(tmp_path_factory.mktemp("cube"), name, (5, 7, 6))
    file = source_files(path)[-1]
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with suppress(FileError):
        np.testing.assert_array_equal(read_cube(path).data, data)
