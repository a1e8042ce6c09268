import numpy as np
import pytest
import tifffile
from PIL import Image

from hyperskin_lit.cubes import is_band_folder, list_cubes, read_cube, read_unit
from hyperskin_lit.errors import FileError

BANDS = np.arange(4 * 5 * 3, dtype="uint16").reshape(4, 5, 3) * 1000


def write(folder, names, bands=BANDS):
    folder.mkdir(exist_ok=True)
    for index, name in enumerate(names.split()):
        Image.fromarray(bands[..., index]).save(folder / name)
    return folder


@pytest.mark.parametrize(
    ("names", "wavelengths"),
    [
        ("950nm.png 975nm.png 1000nm.png", [950, 975, 1000]),
        ("p1_400.tif p1_402.5.tif p1_410.tif", [400, 402.5, 410]),
        ("b3_0.45um.png b2_0.5um.png b1_0.55um.png", [450, 500, 550]),
        ("500_NM.PNG 501_NM.PNG 502_NM.PNG", [500, 501, 502]),
        ("ms_8.png ms_9.png ms_10.png", None),
        ("IMG_0451.png IMG_0452.png IMG_0453.png", None),
    ],
)
def test_names_give_the_order_and_the_wavelengths(tmp_path, names, wavelengths):
    cube = read_cube(write(tmp_path / "scan", names))
    np.testing.assert_array_equal(cube.data, BANDS, strict=True)
    np.testing.assert_array_equal(cube.wavelengths, wavelengths)
    assert list_cubes(tmp_path) == [tmp_path / "scan"]


def test_previews_and_masks_are_no_bands(tmp_path):
    write(write(tmp_path, "1.png 2.png 3.png"), "mask.png")
    Image.fromarray((BANDS // 257).astype("uint8")).save(tmp_path / "scan.jpg")
    np.testing.assert_allclose(read_unit(tmp_path).data, BANDS / 65535, rtol=1e-6)
    np.testing.assert_allclose(read_unit(tmp_path, scale=60000).data, BANDS / 60000, rtol=1e-6)


def test_the_size_limit_counts_every_band(tmp_path, monkeypatch):
    monkeypatch.setattr("hyperskin_lit.cubes.cube.MAX_VALUES", 50)
    with pytest.raises(FileError, match="4 x 5 x 3 values, more than the limit"):
        read_cube(write(tmp_path, "1.png 2.png 3.png"))


def test_a_folder_of_cubes_is_not_one_cube(tmp_path):
    for number in (1, 2, 3):
        tifffile.imwrite(tmp_path / f"{number}.tif", BANDS)
    assert not is_band_folder(tmp_path)
    with pytest.raises(FileError, match=r"1\.tif has several channels"):
        read_cube(tmp_path)


@pytest.mark.parametrize(
    ("name", "band", "cause"),
    [
        ("b5.png", BANDS, "has no band 4"),
        ("b4.png", BANDS[:3], r"b4.png is 3 x 5 \(uint16\), but b1.png is 4 x 5"),
        ("b4.png", BANDS.astype("uint8"), "same size and depth"),
        ("band4.png", BANDS, "band4.png is not named like"),
        ("b03.png", BANDS, "several images of one band"),
    ],
)
def test_a_band_that_does_not_fit_is_named(tmp_path, name, band, cause):
    with pytest.raises(FileError, match=cause):
        read_cube(write(write(tmp_path, "b1.png b2.png b3.png"), name, band))
