import numpy as np
import pytest
from scipy import ndimage
from sklearn.metrics import adjusted_rand_score

from experiments.manifold import read_sets
from experiments.manifold_videos import degraded, scene_of, wandering
from hyperskin_lit.manifold import VideoManifold, find_scenes
from hyperskin_lit.manifold.estimator import METHODS

FRAMES = np.stack([*wandering(120, 4, 64)])
SCENES = scene_of(120, 4)


def in_endoscope(frames):
    """Put frames into a round field, off centre in a wide, noisy black border with lettering."""
    screen = np.random.default_rng(0).integers(0, 12, (len(frames), 80, 144, 3), np.uint8)
    inside = np.hypot(*np.indices((64, 64)) - 31.5) < 32
    screen[:, 8:72, 60:124][:, inside] = frames[:, inside]
    screen[:, 10:40:4, 5:30] = 255
    return screen


def letterboxed(frames):
    return np.pad(frames, ((0, 0), (24, 24), (0, 0), (0, 0)), constant_values=16)


@pytest.mark.parametrize("framed", [np.asarray, in_endoscope, letterboxed])
def test_degraded_frames_are_set_aside_whatever_the_border(framed):
    frames = FRAMES.copy()
    frames[5::20] = ndimage.gaussian_filter(FRAMES[5::20], 2.5, axes=(1, 2))
    frames[10::20] = ndimage.uniform_filter1d(FRAMES[10::20], 15, axis=2)
    frames[15::40, 10:50, 10:50] = ndimage.gaussian_filter(FRAMES[15::40, 10:50, 10:50], 1) // 16 + 240
    frames[[0, 1]] = 0
    expected = np.full(120, "", object)
    expected[5::20], expected[10::20], expected[15::40], expected[:2] = (
        *["little detail"] * 2,
        "glare",
        "blank",
    )
    scenes = find_scenes(framed(frames))
    assert scenes.faults.tolist() == expected.tolist()
    assert scenes.clusters.tolist() == np.where(expected == "", SCENES, -1).tolist()
    assert np.isfinite(scenes.coordinates).all()
    assert "the largest step follows number 4" in scenes.reason


@pytest.mark.parametrize(
    "change",
    [lambda x: x * 0.12, lambda x: 150 + x * 0.15, lambda x: x + 110],
    ids=["dark", "plain", "bright"],
)
def test_a_clean_video_keeps_a_scene_that_is_unlike_the_rest(change):
    frames = FRAMES.copy()
    frames[30:60] = change(FRAMES[30:60].astype(float)).clip(0, 255)
    assert find_scenes(frames, 4).clusters.tolist() == SCENES.tolist()


def test_a_video_that_is_soft_throughout_keeps_a_plain_scene():
    frames = ndimage.gaussian_filter(FRAMES.astype(float), 1.8, axes=(1, 2))
    frames[30:60] = 150 + frames[30:60] * 0.25
    assert find_scenes(frames.round().astype(np.uint8), 4).informative.all()


def test_a_hot_and_a_dead_pixel_do_not_set_the_range():
    frames = FRAMES[::2] / 255
    frames[:, 3, 3], frames[7, 9, 9] = 100, -9999
    assert find_scenes(frames, 4).clusters.tolist() == SCENES[::2].tolist()


def test_a_long_run_of_blur_is_not_taken_for_a_scene():
    frames = FRAMES.copy()
    frames[30:60] = ndimage.gaussian_filter(FRAMES[30:60], 3, axes=(1, 2))
    assert find_scenes(frames).informative.tolist() == (SCENES != 1).tolist()


def test_a_noisy_frozen_run_is_one_frame_and_takes_no_cluster():
    noise = np.random.default_rng(0).normal(0, 0.7, (50, 64, 64, 3))
    scenes = find_scenes(np.r_[FRAMES, (FRAMES[40] + noise).round().clip(0, 255).astype(np.uint8)], 4)
    assert scenes.clusters.tolist() == [*SCENES, *[1] * 50]
    assert scenes.duplicate[120:].all()


def test_frames_with_no_groups_are_one_cluster():
    scenes = find_scenes(np.random.default_rng(0).random((100, 32, 32)))
    assert scenes.clusters.tolist() == [0] * 100
    assert "without a step" in scenes.reason


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_scenes_and_their_number(method):
    clusters = find_scenes(FRAMES, None, VideoManifold(method=method)).clusters
    assert clusters.max() == 3
    assert adjusted_rand_score(SCENES, clusters) > (0.5 if method in ("pca", "lle") else 0.99)


@pytest.mark.parametrize(
    ("frames", "asked", "clusters", "reason"),
    [
        (FRAMES[:1], None, [0], "too few"),
        (FRAMES[::60], None, [0, 0], "too few"),
        (FRAMES[::60], 2, [0, 1], "was asked for"),
        (FRAMES[[0, 0, 60, 60]], 3, [0, 0, 1, 1], "3 were asked for, but"),
        (FRAMES[::30], None, [0, 0, 0, 0], "No other number"),
        (0 * FRAMES[:3], 2, [-1, -1, -1], "No frame is informative"),
    ],
)
def test_few_frames(frames, asked, clusters, reason):
    scenes = find_scenes(frames, asked)
    assert scenes.clusters.tolist() == clusters
    assert reason in scenes.reason


@pytest.mark.parametrize(
    "stored",
    [
        lambda x: x / 255,
        lambda x: x.astype(np.uint16) * 16,
        lambda x: x.astype(np.int32),
        lambda x: x / 127.5 - 1,
        lambda x: x.transpose(0, 3, 1, 2),
        lambda x: x[..., ::-1].repeat(4, axis=3),
        list,
    ],
    ids=["unit", "12 bits", "int32", "signed", "channels first", "cubes", "list"],
)
def test_the_way_of_storing_does_not_matter(stored):
    found, expected = find_scenes(stored(FRAMES[::2]), 4), find_scenes(FRAMES[::2], 4)
    assert found.clusters.tolist() == expected.clusters.tolist()
    np.testing.assert_allclose(found.detail, expected.detail, rtol=0.06)


@pytest.fixture(scope="module")
def real(shared):
    return read_sets(shared / "data/frames")


def test_shuffled_real_frames_fall_into_their_groups(real):
    coil, bikes, folds = (labelled.shuffled(7).scenes_score() for labelled in real)
    assert coil >= 0.93
    assert bikes >= 0.95
    assert folds >= 0.35


def test_real_frames_with_synthetic_degradations(real):
    _, bikes, folds = real
    frames, spoiled = degraded(folds.frames, 0.2, seed=7)
    flagged = ~find_scenes(frames).informative
    assert spoiled[flagged].mean() >= 0.95
    assert flagged[spoiled].mean() >= 0.90
    assert find_scenes(bikes.frames).clusters.tolist() == bikes.groups.tolist()
