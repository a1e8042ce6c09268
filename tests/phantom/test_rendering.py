import numpy as np
import pytest
import torch
from torch.testing import assert_close

from hyperskin_lit.data.phantom import WAVELENGTHS, render_scene
from hyperskin_lit.data.phantom.geometry import draw_pose, view_head
from hyperskin_lit.data.phantom.painting import paint
from hyperskin_lit.data.phantom.person import draw_person, spread_tones
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.optics.colour import cie_observer, encode_gamma


@pytest.mark.parametrize(("height", "width"), [(8, 8), (37, 90), (90, 37)])
def test_any_shape_renders_with_a_face_in_the_middle(height, width):
    scene = render_scene(height, width)
    assert scene.cube.shape == (61, height, width)
    assert scene.msi.shape == (4, height, width)
    assert 0 <= scene.cube.min() < scene.cube.max() < 1
    assert scene.mask[height // 2, width // 2]
    assert not scene.mask[0, 0]


def test_a_tiny_frame_is_refused():
    with pytest.raises(ConfigError, match="8 pixels"):
        render_scene(1, 64)


def test_the_msi_is_the_cube_seen_through_8_bit_gamma_and_at_960_nm():
    scene = render_scene(48, 48)
    levels = 255 * encode_gamma(scene.msi[:3])
    exact = 255 * encode_gamma(torch.tensordot(cie_observer(WAVELENGTHS[:31]), scene.vis, dims=1))
    assert_close(levels, exact.round(), atol=1e-3, rtol=0)
    assert torch.equal(scene.msi[3], scene.cube[WAVELENGTHS == 960][0])


def test_the_two_copies_of_700_nm_differ_only_by_noise():
    scene = render_scene(64, 64)
    difference = scene.vis[-1] - scene.nir[0]
    assert 0.001 < difference.std() < 0.004
    assert difference.mean().abs() < 2e-4


def test_a_larger_frame_shows_the_same_scene():
    small, large = render_scene(64, 64).cube, render_scene(256, 256).cube
    assert (torch.nn.functional.avg_pool2d(large, 4) - small).abs().mean() < 0.015


@pytest.mark.parametrize("count", [2, 3, 13])
def test_tones_reach_both_ends(count):
    tones = np.sort(spread_tones(count, np.random.default_rng(count)))
    assert tones == pytest.approx(np.linspace(0, 1, count), abs=0.08)


def test_a_mole_turns_with_the_head():
    rng = np.random.default_rng(0)
    person = draw_person(0.1, rng)._replace(moles=[[0.0, -0.3, 0.02]])
    columns = []
    for direction in ("left", "front", "right"):
        pose = draw_pose("neutral", direction, rng)
        melanin = paint(person, pose, view_head(person, pose, 100, 100)).skin.melanin
        columns.append(int(melanin.argmax()) % 100)
    assert columns == pytest.approx([39, 50, 60], abs=4)


def test_only_a_smile_shows_teeth():
    rng = np.random.default_rng(0)
    person = draw_person(0.5, rng)
    poses = [draw_pose(expression, "front", rng) for expression in ("neutral", "smile")]
    neutral, smile = (paint(person, p, view_head(person, p, 128, 128)).amounts["teeth"].sum() for p in poses)
    assert neutral < 1
    assert smile > 10
