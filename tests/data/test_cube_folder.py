"""From a folder of cubes to pairs on one grid of wavelengths."""

import shutil

import numpy as np
import pytest
import scipy.io
import tifffile
import torch
from PIL import Image

from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.data.cube_folder import CubesData
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.networks import Signature
from hyperskin_lit.system.cache import ArrayCache
from tests.data.cube_sets import DEFAULTS, FINE, GRID, assert_cubes, images, opened, spectra, write
from tests.examples import write_set


def test_any_format_unit_and_order_gives_the_grid_and_an_msi(root):
    shuffled = np.random.default_rng(0).permutation(FINE)
    scipy.io.savemat("a.mat", {"img": spectra(0, shuffled), "wl": shuffled / 1000})
    write_cube(root / "b.hdr", Cube((spectra(1, FINE[::-1]) * 1e4).round().astype("int16"), FINE[::-1]))
    (root / "b.hdr").write_text((root / "b.hdr").read_text() + "reflectance scale factor = 10000\n")
    (root / "c").mkdir()
    for nm, band in zip(GRID, np.moveaxis(spectra(2, GRID), 2, 0), strict=True):
        Image.fromarray((band * 65535).round().astype("uint16")).save(f"c/{nm:.0f}nm.png")
    np.save("d.npy", spectra(3))
    np.savetxt("wavelengths.txt", FINE)
    Image.new("RGB", (4, 4)).save("a.jpg")
    data = opened(root, bits=None)
    assert_cubes(data, "abcd", atol=1e-4)
    _, msi, cube, _ = images(data)["a"]
    torch.testing.assert_close(msi[3], cube[56])
    luminance = torch.tensordot(torch.tensor([0.2126, 0.7152, 0.0722]), msi[:3], dims=1)
    torch.testing.assert_close(luminance, cube[16], atol=5e-3, rtol=0)  # Y is centred near 560 nm.
    assert data.signature().cameras == ("sRGB",)


def test_no_band_is_invented_and_without_960_nm_the_input_is_rgb(root, capsys):
    write(root)
    short = np.arange(404.0, 886, 2)
    write_cube(root / "c.tif", Cube(spectra(2, short), short))
    data = opened(root)
    assert_cubes(data, nm=GRID[1:49])
    assert data.signature().channels == 3
    assert "c.tif covers the fewest" in capsys.readouterr().err


def test_dead_bands_and_faults_far_from_the_grid_are_left_out(root):
    nm = np.array([*FINE, 1400])
    write(root, nm=nm, change=lambda data: np.where(nm == 1400, np.nan, data * (nm != FINE[40])))
    assert_cubes(opened(root))


@pytest.mark.parametrize(
    ("name", "cause", "settings", "channels", "last"),
    [
        ("muufl_v5.mat", None, {}, 4, 1000),
        ("pika2_reflectance.bip", None, {}, 3, 880),
        ("aviris_int16_v5.mat", "data.scale", {"scale": 10000}, 4, 1000),
        ("corn-kernel-hyperspectral", "data.scale", {"scale": 4095}, 4, 1000),
        ("neon_lzw.tif", "data.wavelengths", {"scale": 10000, "wavelengths": [0.383, 2.5]}, 4, 1000),
    ],
)
def test_real_files(root, shared, name, cause, settings, channels, last):
    (root / "test").mkdir()
    for path in (shared / "data/formats").glob(f"{name}*"):
        shutil.copy(path, root / "test")
    if cause:
        with pytest.raises(HyperskinError, match=f"{name}.*{cause}"):
            opened(root, "test")
    [image] = opened(root, "test", **settings).images("test")
    assert (len(image.msi), len(image.cube)) == (channels, (last - 390) // 10)
    assert 0.01 < image.cube.mean() < 0.5


def two_images(name, data):
    scipy.io.savemat(f"{name}.mat", {"raw": data * 9, "refl": data, "wl": FINE})


@pytest.mark.parametrize(
    ("save", "given", "option", "value"),
    [
        (two_images, {}, "variable", "refl"),
        (np.save, {}, "wavelengths", [FINE[0], FINE[-1]]),
        (
            lambda name, data: np.save(name, data.transpose(2, 0, 1)),
            {"wavelengths": FINE.tolist()},
            "band_axis",
            0,
        ),
        (np.save, {"wavelengths": [FINE[0], FINE[-1]]}, "band_axis", 2),
        (lambda name, data: np.savez(name, data * 255, wl=FINE), {}, "scale", 255),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(root, save, given, option, value):
    for seed, name in enumerate("abc"):
        save(name, spectra(seed))
    with pytest.raises(HyperskinError, match=rf"a\.(mat|np.) .*data\.{option}"):
        opened(root, **given)
    assert_cubes(opened(root, **{"band_axis": 2 if save is np.save else None} | given | {option: value}))


def test_a_scale_and_wavelengths_are_for_the_cubes_that_need_them(root):
    write(root)
    tifffile.imwrite("c.tif", (spectra(2, GRID) * 1e4).transpose(2, 0, 1), photometric="minisblack")
    assert_cubes(opened(root, scale=1e4, wavelengths=[400, 1000]))


@pytest.mark.parametrize(
    ("name", "cube", "cause"),
    [
        ("z.mat", Cube(np.where(FINE[9] == FINE, np.inf, spectra(0)), FINE), "z.mat has NaN or infinity"),
        ("z.mat", Cube(spectra(0) * 0, FINE), "z.mat has no spectrum"),
        ("z.mat", Cube(spectra(0), FINE + 1000), "z.mat has no spectrum within 400-1000 nm"),
        ("z.mat", Cube(spectra(0), FINE + 200), "590-1000 nm, which holds only .% of one channel"),
        ("a.npy", Cube(spectra(0)), "have the same name"),
        ("test/z.mat", Cube(spectra(0), FINE), "a.mat is in no split"),
        ("a_mask.npy", Cube(np.ones((8, 10, 1))), "b.hdr has no mask"),
        ("white.mat", Cube(np.ones((1, 7, len(FINE)))), "white.mat is 1 x 7 x 91, but .* is 8 x 10 x 91"),
        ("white.mat", Cube(np.ones((1, 10, len(FINE))), FINE + 5), "does not have the wavelengths"),
        ("white.mat", Cube(np.full((1, 10, len(FINE)), 4000.0)), "in 0..1 already.*data.white=false"),
        ("white.mat", Cube(np.full((1, 10, len(FINE)), 0.01)), "far outside 0..1 after calibration"),
    ],
)
def test_a_bad_file_is_named(root, name, cube, cause):
    write(root)
    write_cube(root / name, cube)
    with pytest.raises(HyperskinError, match=cause):
        opened(root)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"root": "nowhere"}, "nowhere is not a folder"),
        ({"root": "empty"}, "empty holds no cubes"),
        ({"camera": "nikon"}, "nikon cannot be read"),
        ({"dark": "lost.hdr"}, "lost.hdr does not exist"),
        ({"grid": [1000, 400, 10]}, "data.grid is"),
        ({"grid": [400, 1000, 0.001]}, "data.grid is"),
        ({"grid": [400, 700, 10], "infrared": True}, "no channel at 960 nm"),
        ({"exposure": 0}, "data.exposure is 0"),
        ({"bits": 64}, "data.bits is 64"),
        ({"band_axis": 3}, "data.band_axis is 3"),
        ({"model": Signature(3, 5)}, "states no wavelengths"),
        ({"model": Signature(3, 2, (380.0, 500.0))}, "a.mat has no measurement at 380 nm"),
    ],
)
def test_a_bad_setting_is_named(root, settings, cause):
    write(root)
    (root / "empty").mkdir()
    with pytest.raises(HyperskinError, match=cause):
        CubesData(cache=ArrayCache(root, 0), **DEFAULTS | settings).setup("fit")


def test_a_layout_of_pairs_is_sent_to_its_own_config(root):
    with pytest.raises(HyperskinError, match="Use data=hyperskin"):
        opened(write_set(root), wavelengths=[400, 1000])


@pytest.mark.parametrize("value", [-9999, 15000])
def test_no_data_values_and_bad_bands_are_not_measurements(root, value):
    stored = (spectra(0) * 1e4).round().astype("int16")
    stored[0, 0] = stored[..., 20] = value
    tifffile.imwrite("a.tif", stored, planarconfig="contig", extratags=[(42113, "s", 0, str(value))])
    stored[..., 40] = 9000
    write_cube(root / "b.hdr", Cube(stored, FINE))
    good = ",".join(str(int(band != 40)) for band in range(len(FINE)))
    with (root / "b.hdr").open("a") as header:
        header.write(f"Data Ignore Value = {value}\nbbl = {{{good}}}\n")
    expected = spectra(0, GRID)
    found = images(opened(root, scale=1e4, wavelengths=FINE.tolist()))
    for name in "ab":
        _, _, cube, mask = found[name]
        assert (~mask).nonzero().tolist() == [[0, 0]]
        np.testing.assert_allclose(cube.permute(1, 2, 0)[mask], expected[mask], atol=1e-4)


@pytest.mark.parametrize(
    ("save", "name", "size", "axis"),
    [(tifffile.imwrite, "{}.tif", (70, 64), 2), (np.save, "{}", (64, 70), 1), (np.save, "{}", (20, 20), 0)],
)
def test_a_range_of_wavelengths_does_not_settle_a_doubtful_axis(root, save, name, size, axis):
    for seed, stem in enumerate("abc"):
        save(name.format(stem), np.moveaxis(spectra(seed, GRID, size), 2, axis))
    with pytest.raises(HyperskinError, match=r"data\.band_axis"):
        opened(root, wavelengths=[400, 1000])
    cube = images(opened(root, wavelengths=[400, 1000], band_axis=axis))["a"].cube
    np.testing.assert_allclose(cube.permute(1, 2, 0), spectra(0, GRID, size), atol=1e-6)


@pytest.mark.parametrize("name", ["z.raw", "z.img", "whiteReference.raw"])
def test_data_without_its_header_is_named(root, name):
    write(root)
    (root / name).write_bytes(bytes(64))
    Image.new("RGB", (4, 4)).save("z.png")
    with pytest.raises(HyperskinError, match=f"{name} has no ENVI header"):
        opened(root)


def test_infrared_is_not_interpolated_across_a_gap(root):
    write(root, nm=GRID[(GRID <= 900) | (GRID == 1000)])
    assert opened(root).signature().channels == 3
    with pytest.raises(HyperskinError, match=r"no band between 900 and 1000 nm.*data\.infrared=false"):
        opened(root, infrared=True)
