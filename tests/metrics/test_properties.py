import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from hyperskin_lit.metrics import ImageInfo, score_image

seeded = settings(max_examples=30, deadline=None, derandomize=True, database=None)
shapes = st.tuples(st.integers(2, 6), st.integers(1, 80), st.integers(1, 80))


def images(shape):
    rng = np.random.default_rng(shape)
    mask = rng.random(shape[1:]) < 0.7
    mask[0, 0] = True
    return *rng.uniform(0.05, 1, (2, *shape)).astype("float32"), mask


def score(*arrays):
    return score_image(*(torch.from_numpy(array.copy()) for array in arrays), ImageInfo("a", "a", ""))


@seeded
@given(shapes)
def test_scores_follow_their_definitions(shape):
    predicted, truth, mask = images(shape)
    p, t = predicted[:, mask].astype(float), truth[:, mask].astype(float)
    cosines = (p * t).sum(axis=0) / np.linalg.norm(p, axis=0) / np.linalg.norm(t, axis=0)
    found = score(predicted, truth, mask)
    assert found.pixels == mask.sum()
    assert found.sam == pytest.approx(np.arccos(cosines.clip(max=1)).mean(), rel=1e-4)
    assert found.rmse == pytest.approx(np.sqrt(((p - t) ** 2).mean()), rel=1e-4)
    assert found.mrae == pytest.approx((abs(p - t) / t).mean(), rel=1e-4)


@seeded
@given(shapes, st.floats(0.01, 1))
def test_scores_ignore_orientation_and_band_order_and_sam_ignores_brightness(shape, gain):
    predicted, truth, mask = images(shape)
    found = score(predicted, truth, mask)
    turned = score(predicted[::-1].mT, truth[::-1].mT, mask.T)
    for name in ("sam", "rmse", "psnr", "ssim", "mrae"):
        assert getattr(turned, name) == pytest.approx(getattr(found, name), abs=1e-4)
    assert score(truth * np.float32(gain), predicted, mask).sam == pytest.approx(found.sam, abs=1e-5)
