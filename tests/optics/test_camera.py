from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from hyperskin_lit.cubes import read_unit
from hyperskin_lit.cubes.curves import Curves
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.optics.camera import Camera, response_matrix
from hyperskin_lit.optics.random_cameras import random_camera

NM = np.arange(400, 1001, 10)
CAMERA = Camera(response_matrix(NM, infrared=True))
BOXES = Curves(
    np.array([450.0, 500, 550, 600]), np.array([[0, 0, 1, 1], [0, 1, 1, 0], [1, 1, 0, 0]]), "boxes"
)


def flat(level, side=2):
    return torch.full((61, side, side + 1), level)


def image(path):
    return torch.from_numpy(read_unit(path).data).permute(2, 0, 1)


def test_the_observer_renders_cave(shared):
    cube = min((shared / "data/cave/train/VIS").glob("*.mat"))
    photo = image(cube.parents[1] / "RGB_CIE" / f"{cube.stem}.png")
    error = (Camera(response_matrix(NM[:31]), bits=8, coding="gamma")(image(cube)) - photo).abs() * 255
    assert error.max() < 1.001
    assert error.mean() < 0.02


def test_the_observer_renders_aviris(shared):
    msi = min((shared / "data/aviris").glob("*/train/MSI_CIE/*.mat"))
    vis, nir = (image(next((shared / "data/aviris").glob(f"*/train/{h}/{msi.name}"))) for h in ("VIS", "NIR"))
    camera = Camera(response_matrix([*NM[:31], *NM[30:]], infrared=True), bits=8)
    error = (camera(torch.cat([vis, nir])) - image(msi)).abs()
    assert error[:3].mean() < 2e-5
    assert error[3].max() < 1e-6


def test_white_is_one_and_leading_axes_are_kept():
    assert_close(CAMERA(flat(1.0).expand(2, 5, -1, -1, -1)), torch.ones(2, 5, 4, 2, 3))


def test_exposure_then_clipping_then_gamma_then_rounding():
    assert_close(replace(CAMERA, exposure=4)(flat(0.5)), torch.ones(4, 2, 3))
    assert_close(replace(CAMERA, exposure=4, clip=False)(flat(0.5)), torch.full((4, 2, 3), 2.0))
    photo = replace(CAMERA, exposure=0.5, bits=8, coding="gamma")
    assert photo(flat(1.0))[:, 0, 0].tolist() == pytest.approx([186 / 255] * 3 + [0.5])
    assert replace(photo, coding="linear")(flat(1.0))[0, 0, 0] == pytest.approx((186 / 255) ** 2.2)


def test_noise_has_the_stated_variance_and_follows_the_generator():
    noisy = replace(CAMERA, read_noise=0.03, shot_noise=0.08)
    one, again, other = (noisy(flat(0.25, 99), torch.Generator().manual_seed(seed)) for seed in (0, 0, 1))
    assert float(one.std()) == pytest.approx(0.05, rel=0.02)
    assert torch.equal(one, again)
    assert not torch.equal(one, other)


def test_a_response_is_zero_outside_its_range():
    red = response_matrix(NM, BOXES)[0]
    assert NM[red.numpy() > 0].tolist() == list(range(510, 601, 10))


def test_the_order_and_spacing_of_bands_do_not_matter():
    uneven = np.random.default_rng(0).permutation([*range(400, 550, 2), *range(550, 1001, 7)])
    seen = [response_matrix(nm, infrared=True) @ torch.tensor(nm / 1000).float() for nm in (NM, uneven)]
    assert_close(*seen, atol=1e-3, rtol=0)
    assert float(seen[1][3]) == pytest.approx(0.96)


def test_an_illuminant_tilts_the_response_and_is_balanced_out():
    lamp = Curves(np.array([400.0, 700]), np.array([[1.0, 4]]), "lamp")
    plain, lit = response_matrix(NM, BOXES), response_matrix(NM, BOXES, illuminant=lamp)
    assert_close(lit.sum(dim=1), torch.ones(3))
    assert float(lit[0, 20] / lit[0, 15]) == pytest.approx(3 / 2.5 * float(plain[0, 20] / plain[0, 15]))


@pytest.mark.parametrize(
    ("nm", "options", "cause"),
    [
        (NM[8:], {}, "480-1000 nm, which holds only 1.% of one channel of the CIE observer"),
        (NM[:50], {"infrared": True}, "400-890 nm, so they give no channel at 960 nm"),
        (NM, {"illuminant": Curves(NM[:10], np.ones((1, 10)), "lamp")}, "lamp spans 400-490 nm"),
        (NM, {"illuminant": Curves(NM, (NM > 700)[None], "lamp"), "response": BOXES}, "gets no light"),
    ],
)
def test_bands_must_cover_the_camera(nm, options, cause):
    with pytest.raises(ConfigError, match=cause):
        response_matrix(nm, **options)


def test_random_cameras_are_balanced_ordered_varied_and_seeded():
    rng = np.random.default_rng(0)
    matrices = torch.stack([random_camera(NM, rng, infrared=True).matrix for _ in range(300)])
    assert_close(matrices.sum(dim=2), torch.ones(300, 4))
    red, green, blue, infrared = (matrices @ torch.tensor(NM).float()).T
    assert ((blue < green) & (blue < red) & (infrared > 930)).all()
    assert (green < red).float().mean() > 0.95
    assert matrices.min() >= 0
    assert matrices[:, :3, NM > 800].max() < 1e-4
    assert min(channel.std() for channel in (red, green, blue, infrared)) > 8
    assert_close(random_camera(NM, np.random.default_rng(0)).matrix, matrices[0, :3])


def test_random_cameras_reach_the_observer():
    rng = np.random.default_rng(0)
    matrices = torch.stack([random_camera(NM, rng).matrix for _ in range(1000)])
    assert torch.cosine_similarity(matrices, CAMERA.matrix[:3], dim=2).amax(dim=0).min() > 0.985
