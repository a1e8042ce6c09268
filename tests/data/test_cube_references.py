"""Dark and white references in a folder of cubes."""

import shutil

import numpy as np
import pytest
import scipy.io
from PIL import Image

from hyperskin_lit.cubes import Cube, read_cube, write_cube
from hyperskin_lit.errors import HyperskinError
from tests.data.cube_sets import FINE, GRID, assert_cubes, images, opened, spectra, write


@pytest.mark.parametrize(
    ("dark", "white", "lines"),
    [
        ("darkReference.hdr", "whiteReference.hdr", 1),
        ("Dark.mat", "WHITE.mat", 8),
        ("DARKREF_{}.hdr", "WHITEREF_{}.hdr", 3),
        ("{}_dark.tif", "{}-white.npy", 1),
    ],
)
def test_counts_are_calibrated_with_the_references_beside_them(root, dark, white, lines):
    for seed, name in enumerate(["a", "dark_skin", "c"]):
        rng = np.random.default_rng(seed if "{}" in dark else 0)
        low, high = rng.uniform(20, 30, (1, 10, len(FINE))), rng.uniform(900, 3000, (1, 10, len(FINE)))
        write_cube(root / f"{name}.hdr", Cube(low + spectra(seed) * (high - low), FINE))
        write_cube(root / dark.format(name), Cube(low.repeat(lines, axis=0), FINE))
        write_cube(root / white.format(name), Cube(high.repeat(lines, axis=0)))
    assert_cubes(opened(root), ["a", "dark_skin", "c"])


def test_each_session_has_its_references_and_the_user_may_settle_them(root):
    for seed, person in enumerate(["p1", "p2", "p3"]):
        write_cube(root / person / "raw.hdr", Cube(spectra(seed) * 100 * (seed + 1), FINE))
        write_cube(root / person / "white.mat", Cube(np.full((1, 1, len(FINE)), 100.0 * (seed + 1))))
    data = opened(root)
    assert_cubes(data, ["p1/raw", "p2/raw", "p3/raw"])
    assert images(data)["p2/raw"].info.subject == "p2"
    shutil.copy("p1/white.mat", "p1/white_ref_2.mat")
    with pytest.raises(HyperskinError, match=r"could both be the white reference.*data\.white=FILE"):
        opened(root)
    for settings in ({"white": "p3/white.mat"}, {"white": False, "scale": 300}):
        cube = images(opened(root, **settings))["p1/raw"].cube
        np.testing.assert_allclose(cube.permute(1, 2, 0), spectra(0, GRID) / 3, atol=1e-6)


def test_the_real_references_end_where_their_lamp_does(root, shared):
    for path in (shared / "data/formats").glob("*Reference.*"):
        shutil.copy(path, root)
    (dark, nm), (white, _) = read_cube("darkReference.hdr"), read_cube("whiteReference.hdr")
    for name, level in {"a": 0.25, "b": 0.5, "c": 0.75}.items():
        write_cube(root / f"{name}.hdr", Cube((dark + level * (white - dark)).repeat(2, axis=0)))
    data = opened(root)
    assert (nm[-1], data.signature().wavelengths[-1], data.signature().channels) == (1000, 830, 3)
    assert float(images(data)["b"].cube.median()) == pytest.approx(0.5)


def test_a_folder_of_photos_with_a_dark_reference_alone(root):
    (root / "test/a").mkdir(parents=True)
    for nm, band in zip(GRID, np.moveaxis(spectra(0, GRID), 2, 0), strict=True):
        Image.fromarray((band * 65535 + 900).round().astype("uint16")).save(f"test/a/{nm:.0f}nm.png")
    np.save("dark.npy", np.full((1, 1, len(GRID)), 900))
    cube = images(opened(root, "test"))["a"].cube
    np.testing.assert_allclose(cube.permute(1, 2, 0), spectra(0, GRID), atol=1e-4)


def test_a_reference_out_of_reach_is_not_passed_over(root):
    write(root, change=lambda data: data * 3000)
    with pytest.raises(HyperskinError, match=r"data\.scale.*data\.white=FILE"):
        opened(root)
    write_cube(root / "refs/ref_white.mat", Cube(np.full((1, 1, len(FINE)), 3000.0)))
    with pytest.raises(HyperskinError, match=r"ref_white\.mat is the white reference of no cube"):
        opened(root, scale=4095)
    assert_cubes(opened(root, white="refs/ref_white.mat"))
    assert_cubes(opened(root, white=False, scale=3000))


@pytest.mark.parametrize("name", ["{}_01.hdr", "{}/scan.hdr", "{}_tile.hdr", "{}_ref/1.hdr"])
def test_a_name_that_may_be_a_references_is_not_trained_on_unasked(root, name):
    write(root, change=lambda data: 100 + data * 3000)
    dark, white = name.format("dark"), name.format("white")
    for path, level in ((dark, 100.0), (white, 3100.0)):
        write_cube(root / path, Cube(np.full((8, 10, len(FINE)), level), FINE))
    with pytest.raises(HyperskinError, match=r"may be a dark reference or a scene.*data\.dark=FILE"):
        opened(root, scale=4095)
    with pytest.raises(HyperskinError, match="may be a white reference or a scene"):
        opened(root, scale=4095, dark=dark)
    assert_cubes(opened(root, dark=dark, white=white))
    assert len(images(opened(root, scale=4095, dark=False, white=False))) == 5


def test_a_chosen_reference_does_not_make_its_like_a_scene(root):
    write(root, "a.mat b.mat white_shirt.mat white_01.mat white_02.mat")
    with pytest.raises(HyperskinError, match=r"white_02\.mat may be a white reference"):
        opened(root, white="white_01.mat")
    np.save("whiteReference.npy", np.ones(len(FINE)))
    with pytest.raises(HyperskinError, match=r"white_01\.mat may be a white reference"):
        opened(root)
    assert len(images(opened(root, white="whiteReference.npy"))) == 5


def test_a_specim_tree_gives_each_scene_once(root):
    for seed, name in enumerate("abc"):
        write_cube(root / f"{name}/capture/{name}.hdr", Cube(100 + spectra(seed) * 3000, FINE))
        for role, level in {"DARKREF": 100.0, "WHITEDARKREF": 100.0, "WHITEREF": 3100.0}.items():
            write_cube(root / f"{name}/capture/{role}_{name}.hdr", Cube(np.full((1, 10, len(FINE)), level)))
    write_cube(root / "a/results/REFLECTANCE_a.hdr", Cube(spectra(0), FINE))
    assert_cubes(opened(root), ["REFLECTANCE_a", "b", "c"])
    for header, time in {root / "b/capture/b.hdr": 10, root / "b/capture/WHITEREF_b.hdr": 20}.items():
        header.write_text(f"{header.read_text()}tint = {time}\n")
    with pytest.raises(HyperskinError, match=r"exposed for 10 ms, but .*WHITEREF_b\.hdr for 20 ms"):
        opened(root)


@pytest.mark.parametrize("shape", [(-1,), (1, -1), (-1, 1), (1, 1, -1)])
def test_a_reference_may_be_one_spectrum(root, shape):
    write(root, change=lambda data: FINE / 10 + data * FINE)
    np.save("dark.npy", (FINE / 10).reshape(shape))
    scipy.io.savemat("white.mat", {"panel": (FINE * 1.1).reshape(shape), "wl": FINE, "gain": 2})
    assert_cubes(opened(root))
