import math

import pytest
import torch

from hyperskin_lit.metrics import spectral_angle


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_equal_spectra_are_at_exactly_zero(dtype):
    spectra = torch.rand(2, 61, 5, 7).to(dtype)
    assert torch.equal(spectral_angle(spectra, spectra.clone(), 1).float(), torch.zeros(2, 5, 7))


@pytest.mark.parametrize("angle", [1e-7, 1e-4, 0.1, math.pi / 2, 3.0])
@pytest.mark.parametrize("brightness", [1e-30, 1.0, 1e30])
def test_angle_is_accurate_at_any_brightness(angle, brightness):
    predicted = brightness * torch.tensor([math.cos(angle), math.sin(angle)])
    assert spectral_angle(predicted, torch.tensor([0.3, 0.0]), 0).item() == pytest.approx(angle, rel=1e-5)


def test_black_is_at_a_right_angle():
    assert spectral_angle(torch.zeros(61), torch.rand(61), 0).item() == pytest.approx(math.pi / 2)


def test_gradient_is_finite_for_equal_and_black_spectra():
    predicted = torch.tensor([[0.2, 0.4], [0, 0], [0, 0], [0.2, 0.4]], requires_grad=True)
    truth = torch.tensor([[0.2, 0.4], [0.2, 0.4], [0, 0], [0, 0]])
    spectral_angle(predicted, truth, 1).sum().backward()
    assert predicted.grad.isfinite().all()


def test_gradient_matches_finite_differences():
    predicted, truth = torch.rand(2, 3, 8, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    assert torch.autograd.gradcheck(lambda x: spectral_angle(x, truth, 1), predicted.requires_grad_())
