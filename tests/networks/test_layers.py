import copy

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from hyperskin_lit.networks.components import Components
from hyperskin_lit.networks.inverse import InverseNetwork, reflect_convolve
from hyperskin_lit.networks.misr import MisrNetwork, skin_pixels
from hyperskin_lit.networks.upsampling import WIDE, upsample_convolve


def literal(x, weight, bias):
    return F.conv2d(F.pad(x, (1, 1, 1, 1), mode="reflect"), weight, bias)


def literal_upsampled(x, weight, bias):
    return literal(F.interpolate(x, scale_factor=2, mode="bilinear"), weight, bias)


def assert_same_function(ours, theirs, channels, height, width):
    torch.manual_seed(0)
    shapes = [(2, channels, height, width), (channels + 1, channels, 3, 3), (channels + 1,)]
    arguments = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    found, expected = ours(*arguments), theirs(*arguments)
    torch.testing.assert_close(found, expected)
    weights = torch.randn_like(expected)
    torch.testing.assert_close(*(torch.autograd.grad(out, arguments, weights) for out in (found, expected)))


@pytest.mark.parametrize("channels", [3, WIDE])
@pytest.mark.parametrize("size", [(1, 1), (1, 4), (2, 3), (5, 2), (6, 7)])
def test_upsample_convolve_has_the_literal_values_and_gradients(channels, size):
    assert_same_function(upsample_convolve, literal_upsampled, channels, *size)


@pytest.mark.parametrize("channels", [3, WIDE])
@pytest.mark.parametrize("size", [(2, 2), (3, 7)])
def test_reflect_convolve_has_the_literal_values_and_gradients(channels, size):
    assert_same_function(reflect_convolve, literal, channels, *size)


def test_recomputing_changes_neither_gradients_nor_batch_statistics():
    plain = InverseNetwork(5, [4, 4], 3, None)
    recomputing = copy.deepcopy(plain)
    coefficients = torch.randn(2, 5, 3, 4)
    plain(coefficients).square().sum().backward()
    recomputing.recomputed(coefficients).square().sum().backward()
    torch.testing.assert_close(recomputing.state_dict(), plain.state_dict())
    torch.testing.assert_close(*([p.grad for p in network.parameters()] for network in (recomputing, plain)))
    assert recomputing.output.norm.num_batches_tracked == 1


def test_calibration_centres_the_output_on_the_bands():
    network = InverseNetwork(5, [4, 4], 2, 3).eval()
    coefficients, bands = 50 + torch.randn(8, 5, 4, 4), torch.tensor([-0.9, 0.3]).view(1, 2, 1, 1)
    network.calibrate(coefficients, bands.expand(8, 2, 16, 16))
    torch.testing.assert_close(network(coefficients).mean((0, 2, 3)), bands.flatten(), rtol=0, atol=1e-3)


def test_components_whiten_and_restore_low_rank_channels():
    torch.manual_seed(0)
    x = F.conv2d(torch.randn(4, 3, 20, 20), torch.randn(10, 3, 1, 1), torch.randn(10))
    components = Components(10, 3)
    components.fit(x)
    encoded = components.encode(x)
    torch.testing.assert_close(encoded.transpose(0, 1).flatten(1).cov(), torch.eye(3), rtol=0, atol=0.01)
    torch.testing.assert_close(components.decode(encoded), x, rtol=0, atol=1e-4)


@pytest.mark.parametrize("size", [(1, 11), (3, 7), (32, 32), (9, 9)])
@pytest.mark.parametrize("levels", [4, 10**6])
def test_skin_is_at_or_above_numpys_70th_percentile(size, levels):
    msi = torch.randint(levels, (2, 4, *size)) / levels
    for image, skin in zip(msi.double().numpy(), skin_pixels(msi, 70), strict=True):
        assert np.array_equal(skin[0], image[3] >= np.percentile(image[3], 70))


def test_without_infrared_every_pixel_is_skin():
    assert skin_pixels(torch.rand(1, 3, 4, 5), 70).all()


def test_residual_misr_starts_as_the_identity():
    spectra = torch.rand(7, 6) * 2 - 1
    torch.testing.assert_close(MisrNetwork(6, 5, residual=True)(spectra), spectra)


def test_a_batch_too_large_for_one_kernel_gives_the_same_result(monkeypatch):
    network, coefficients = InverseNetwork(5, [4, 4], 3, None), torch.randn(3, 5, 3, 4)
    expected = network(coefficients)
    monkeypatch.setattr("hyperskin_lit.networks.inverse.LARGEST_INPUT", 1)
    torch.testing.assert_close(network(coefficients), expected)
