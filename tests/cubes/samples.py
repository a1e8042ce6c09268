"""One small cube, and the files of several arrays that it can be saved in."""

import h5py
import hdf5storage
import numpy as np
import scipy.io

DATA = np.random.default_rng(0).random((9, 11, 5), dtype=np.float32)
NM = np.array([400.0, 450, 500, 550, 600])


def save_hdf5(path, variables):
    with h5py.File(path, "w") as file:
        file.update(variables)


SAVERS = {
    "v5.mat": scipy.io.savemat,
    "zipped.mat": lambda path, variables: scipy.io.savemat(path, variables, do_compression=True),
    "v73.mat": lambda path, variables: hdf5storage.savemat(str(path), variables),
    "plain.h5": save_hdf5,
    "arrays.npz": lambda path, variables: np.savez(path, **variables),
}


def check(cube, wavelengths=NM):
    np.testing.assert_array_equal(cube.data, DATA, strict=True)
    np.testing.assert_array_equal(cube.wavelengths, wavelengths)
