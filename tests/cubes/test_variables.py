"""Finding the cube and its wavelengths among the arrays of a MATLAB, HDF5 or .npz file."""

import numpy as np
import pytest

from hyperskin_lit.cubes import read_cube, read_mask
from hyperskin_lit.errors import ConfigError, FileError
from tests.cubes.samples import DATA, NM, SAVERS, check, save_hdf5


def test_image_wavelengths_and_mask_are_found_among_other_variables(container):
    mask = DATA[..., 0] > 0.5
    path = container(scene=DATA, face_mask=mask, Wavelength=NM / 1000, matrix=np.eye(3))
    check(read_cube(path))
    np.testing.assert_array_equal(read_mask(path), mask, strict=True)


def test_two_images_need_a_name(container):
    path = container(raw=DATA * 2, reflectance=DATA)
    with pytest.raises(FileError, match=r"raw \(9 x 11 x 5\).*--variable"):
        read_cube(path)
    with pytest.raises(FileError, match=r"no numeric variable 'other'.*reflectance"):
        read_cube(path, variable="other")
    check(read_cube(path, variable="reflectance"), None)


def test_cube_is_the_usual_name_and_band_numbers_are_no_wavelengths(container):
    check(read_cube(container(rgb=DATA[..., :3], cube=DATA, bands=np.arange(1, 6))), None)


def test_wavelengths_settle_the_band_axis(container):
    check(read_cube(container(scene=DATA.transpose(2, 0, 1), wl=NM)))


def test_band_axis_can_be_stated(container):
    path = container(scene=DATA.transpose(0, 2, 1))
    check(read_cube(path, band_axis=1), None)
    with pytest.raises(ConfigError, match="cannot be 3"):
        read_cube(path, band_axis=3)


def test_plain_hdf5_does_not_guess_the_band_axis(tmp_path):
    save_hdf5(tmp_path / "a.h5", {"group/scene": DATA.transpose(2, 0, 1)})
    with pytest.raises(FileError, match=r"5 x 9 x 11.*--band-axis"):
        read_cube(tmp_path / "a.h5")


def test_wavelength_lists_must_agree(container):
    with pytest.raises(FileError, match="disagree"):
        read_cube(container(cube=DATA, wl=NM, wavelengths=NM + 5))


def test_small_arrays_are_no_image(container):
    with pytest.raises(FileError, match="has no image"):
        read_cube(container(matrix=np.eye(3), spectrum=np.ones((100, 1))))


@pytest.mark.parametrize("name", ["v5.mat", "v73.mat"])
def test_cube_inside_a_struct(tmp_path, name):
    SAVERS[name](tmp_path / name, {"hsi": {"Data": DATA, "info": {"wavelength": NM, "site": "coast"}}})
    check(read_cube(tmp_path / name))


@pytest.mark.parametrize(("name", "values"), [("centres", NM), ("x1", NM[:, None] / 1000)])
def test_any_vector_of_plausible_wavelengths_is_taken_and_named(container, capsys, name, values):
    others = {
        "fwhm": np.arange(5.0, 10),
        "mean": np.float32([0.4, 0.6, 0.5, 0.7, 0.3]),
        "y": 300.0 + np.arange(9),
    }
    check(read_cube(container(scene=DATA, **others, **{name: values})))
    assert f"taken from its variable '{name}'" in capsys.readouterr().err


def test_wavelengths_tell_a_cube_from_its_preview(container):
    check(read_cube(container(preview=DATA[..., :3], scene=DATA, nm=NM)))


@pytest.mark.parametrize("name", ["v5.mat", "v73.mat"])
@pytest.mark.parametrize("turn", [np.transpose, np.asarray])
def test_bands_by_pixels(tmp_path, name, turn):
    pixels = DATA.reshape(99, 5, order="F")
    sides = {"nRow": 9.0, "nCol": np.uint8(11), "nBand": 5}
    SAVERS[name](tmp_path / name, {"Y": turn(pixels), "A": pixels[:, :3].T, "wl": NM, **sides})
    check(read_cube(tmp_path / name))
