import math

import numpy as np
import pytest
import torch
from torchmetrics.functional import image as peer

from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.metrics import METRICS, ImageInfo, score_image

INFO = ImageInfo("face", "p001", "")


def cubes(*shape):
    truth, noise = torch.rand(2, *shape, generator=torch.Generator().manual_seed(0))
    return 0.7 * truth + 0.2 * noise, truth


def test_sam_matches_the_challenge(shared):
    reference = np.load(shared / "reference" / "sam.npz")
    predicted, truth = (torch.from_numpy(reference[key]).permute(2, 0, 1) for key in ("predicted", "truth"))
    score = score_image(predicted, truth, torch.from_numpy(reference["mask"]) > 0, INFO)
    assert score.sam == score.sam_official == pytest.approx(reference["sam"], abs=1e-5)


def test_whole_image_of_several_tiles_matches_torchmetrics():
    predicted, truth = cubes(3, 70, 131)
    score = score_image(predicted, truth, None, INFO)
    ssim = peer.structural_similarity_index_measure(
        predicted[:, None], truth[:, None], data_range=1.0, reduction="none"
    )
    assert score.by_band["ssim"] == pytest.approx(ssim.tolist(), abs=1e-5)
    assert score.ssim == pytest.approx(ssim.mean().item(), abs=1e-5)
    assert score.psnr == pytest.approx(peer.peak_signal_noise_ratio(predicted, truth, 1.0).item(), abs=1e-4)
    assert score.sam == pytest.approx(
        peer.spectral_angle_mapper(predicted[None], truth[None]).item(), abs=1e-5
    )
    assert score.pixels == 70 * 131


@pytest.mark.parametrize("size", [(1, 1), (2, 7), (11, 3)])
def test_flat_images_of_any_size_give_the_closed_forms(size):
    truth = torch.full((2, *size), 0.5)
    score = score_image(truth + torch.tensor([0.1, -0.01])[:, None, None], truth, None, INFO)
    assert score.by_band["rmse"] == pytest.approx([0.1, 0.01], rel=1e-4)
    assert score.by_band["psnr"] == pytest.approx([20, 40], rel=1e-4)
    assert score.by_band["mrae"] == pytest.approx([0.2, 0.02], rel=1e-4)
    assert score.by_band["ssim"] == pytest.approx([0.6001 / 0.6101, 0.4901 / 0.4902], abs=3e-4)
    assert (score.rmse, score.mrae) == pytest.approx((math.sqrt(0.0101 / 2), 0.11), rel=1e-4)


def test_perfect_prediction_has_finite_scores():
    _, truth = cubes(5, 20, 30)
    score = score_image(truth, truth, None, INFO)
    assert [getattr(score, metric) for metric in METRICS] == [0, 0, 0, 100, 1, 0]


@pytest.mark.parametrize("background", [0.0, 1.0, math.nan])
def test_background_changes_nothing(background):
    predicted, truth = cubes(3, 70, 140)
    mask = torch.zeros(70, 140, dtype=torch.bool)
    mask[3:66, 20:70] = True
    changed = score_image(predicted.where(mask, background), truth.where(mask, background), mask, INFO)
    assert changed == score_image(predicted, truth, mask, INFO)
    assert changed.rmse == pytest.approx((predicted - truth)[:, mask].square().mean().sqrt().item())


def test_mask_edges_do_not_count_as_shared_structure():
    mask = torch.eye(20, dtype=torch.bool)
    score = score_image(torch.full((1, 20, 20), 0.2), torch.full((1, 20, 20), 0.4), mask, INFO)
    assert score.ssim == pytest.approx(0.1601 / 0.2001, abs=1e-4)


def test_blacking_out_the_worst_pixel_improves_only_the_official_sam():
    truth = torch.tensor([[[1.0, 1.0]], [[0.0, 0.0]]])
    predicted = torch.tensor([[[1.0, 1.0]], [[0.0, 1.0]]])
    assert score_image(predicted, truth, None, INFO).sam == pytest.approx(math.pi / 8)
    predicted[:, 0, 1] = 0
    score = score_image(predicted, truth, None, INFO)
    assert (score.sam, score.sam_official, score.undefined_pixels) == (pytest.approx(math.pi / 4), 0, 1)


def test_black_truth_is_counted_and_left_out_of_sam():
    predicted, truth = cubes(5, 4, 6)
    rest = score_image(predicted[:, 1:], truth[:, 1:], None, INFO)
    truth[:, 0] = 0
    score = score_image(predicted, truth, None, INFO)
    assert (score.sam, score.pixels, score.undefined_pixels) == (pytest.approx(rest.sam), 24, 6)


def test_relative_error_has_a_floor():
    score = score_image(torch.full((2, 3, 3), 0.005), torch.full((2, 3, 3), 1e-12), None, INFO)
    assert score.mrae == pytest.approx(0.5)


def test_mixed_precision_does_not_reach_the_scores():
    predicted, truth = cubes(4, 20, 20)
    with torch.autocast("cpu", torch.bfloat16):
        score = score_image(predicted.bfloat16(), truth, None, INFO)
    assert score == score_image(predicted.bfloat16().float(), truth, None, INFO)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_gpu_gives_the_same_scores():
    predicted, truth = cubes(4, 70, 90)
    on_gpu = score_image(predicted.cuda(), truth.cuda(), truth[0] > 0.2, INFO)
    assert on_gpu[1:-1] == pytest.approx(score_image(predicted, truth, truth[0] > 0.2, INFO)[1:-1], rel=1e-5)


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_one_bad_value_is_refused(value):
    predicted, truth = cubes(3, 8, 9)
    predicted[1, 2, 3] = value
    with pytest.raises(HyperskinError, match=r"face: .* NaN or infinite"):
        score_image(predicted, truth, None, INFO)


@pytest.mark.parametrize(
    ("truth", "mask", "cause"),
    [
        (torch.ones(3, 8, 9), torch.zeros(8, 9, dtype=torch.bool), "mask is empty"),
        (torch.zeros(3, 8, 9), None, "truth is black"),
        (torch.ones(1, 8, 9), None, "of one size"),
        (torch.ones(3, 8, 9), torch.ones(9, 8, dtype=torch.bool), "of one size"),
    ],
)
def test_images_that_cannot_be_scored_are_refused(truth, mask, cause):
    with pytest.raises(HyperskinError, match=cause):
        score_image(torch.ones(3, 8, 9), truth, mask, INFO)
