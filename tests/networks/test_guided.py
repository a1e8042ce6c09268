from unittest import mock

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from hyperskin_lit import load_model
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks import Signature, fused, guided, save_model
from hyperskin_lit.networks.guide import REGION, scene_light, widened

WAVELENGTHS = tuple(np.arange(400.0, 1001, 40))
CAMERA = torch.from_numpy(np.random.default_rng(0).dirichlet(np.ones(16), 4)).float()


def model(signature=None, **settings):
    torch.manual_seed(0)
    defaults = {
        "J": 2,
        "L": 4,
        "backend": "fast",
        "width": 8,
        "context_width": 8,
        "texture": True,
        "denoise": True,
    }
    made = guided.GuidedModel(signature or Signature(4, 16, WAVELENGTHS), **defaults | settings)
    return made.eval().requires_grad_(False)


def image(*size, channels=4):
    return torch.rand(1, channels, *size, generator=torch.Generator().manual_seed(1))


@pytest.mark.parametrize(
    "settings", [{}, {"denoise": False}, {"texture": False}, {"context_width": 0}, {"J": 3, "L": 2}]
)
def test_it_saves_and_gives_the_same_cube_in_tiles(settings, tmp_path):
    msi, made = image(45, 70), model(**settings)
    whole = made(msi)
    save_model(made, tmp_path / "model.safetensors")
    loaded = load_model(tmp_path)
    loaded.tile = 16
    torch.testing.assert_close(loaded(msi), whole, atol=1e-5, rtol=0)
    msi.requires_grad_()  # This takes torch's layers in place of the kernel.
    with mock.patch.object(loaded, "reconstruct", wraps=loaded.reconstruct) as reconstruct:
        torch.testing.assert_close(loaded(msi), whole, atol=1e-5, rtol=0)
    assert (whole.shape, reconstruct.call_count) == ((1, 16, 45, 70), 3 * 5)


@pytest.mark.parametrize(
    ("channels", "bands", "width", "size"),
    [(4, 61, 64, (150, 67)), (3, 31, 33, (4, 4)), (1, 1, 1, (9, 32)), (12, 100, 16, (131, 17))],
)
def test_the_kernel_gives_the_layers_cube_on_any_number_of_threads(channels, bands, width, size, monkeypatch):
    made, msi = (
        model(Signature(channels, bands, coding="gamma"), width=width),
        image(*size, channels=channels),
    )
    for weight in (made.first.weight, made.second.weight, made.last.weight, made.last.bias.add_(0.1)):
        weight.mul_(4)
    msi = torch.cat([msi, msi.flip(3)]).contiguous(memory_format=torch.channels_last)
    cube = made(msi)
    torch.testing.assert_close(cube, made(msi.clone().requires_grad_()), atol=1e-5, rtol=1e-5)
    monkeypatch.setattr(fused, "threads_for", lambda _: 3)
    assert torch.equal(made(msi), cube)


@pytest.mark.parametrize("size", [(8, 383), (384, 640), (641, 1000)])
def test_the_scenes_light_is_the_mean_of_each_region(size):
    light = image(*size, channels=1) * torch.linspace(0, 1, size[1])
    means = F.adaptive_avg_pool2d(light, [max(1, round(side / REGION)) for side in size])
    torch.testing.assert_close(
        widened([scene_light(light)], size[1]), F.interpolate(means, size, mode="bilinear")
    )


@pytest.mark.parametrize("coding", ["linear", "gamma"])
def test_without_denoising_exposure_only_scales_the_cube(coding):
    made, msi = model(Signature(3, 16, coding=coding), denoise=False), image(40, 2 * REGION, channels=3)
    dimmed = msi * 0.25 ** (1 / 2.2 if coding == "gamma" else 1)
    torch.testing.assert_close(4 * made(dimmed), made(msi), atol=1e-4, rtol=0)


def test_images_of_a_batch_do_not_affect_each_other():
    made, first = model(), image(20, 24)
    torch.testing.assert_close(made(torch.cat([first, first.flip(1) / 3]))[:1], made(first))


@pytest.mark.parametrize("size", [(4, 4), (5, 600), (64, 64)])
@pytest.mark.parametrize("level", [0, 1])
def test_flat_and_half_black_images_give_finite_spectra_with_a_direction(size, level):
    msi = torch.full((1, 4, *size), float(level))
    msi[..., size[1] // 2 :] = 0
    cube = model()(msi)
    assert cube.isfinite().all()
    assert (cube.amax(1) > 0).all()
    assert cube[..., size[1] // 2 + 1 :].max() < 1e-5


def test_a_pixel_that_noise_made_black_is_scaled_by_its_neighbours():
    light = torch.full((1, 4, 8, 8), 0.2)
    light[..., 4, 4] = 0
    scale = model().pixels(light, torch.full((1, 1, 8, 8), 0.2))[0][0, -1]
    assert (float(scale[4, 4]), float(scale[4, 5])) == pytest.approx((0.6 * 0.75 * 0.2, 0.2))


def test_a_cube_gives_its_input_back_through_a_known_camera():
    made, spectra = model(), 0.3 + 0.4 * torch.rand(500, 16)
    made.calibrate(spectra @ CAMERA.T, spectra, torch.ones(500, dtype=bool))
    msi = torch.einsum("cb,nbhw->nchw", CAMERA, 0.3 + 0.4 * image(20, 24, channels=16))
    torch.testing.assert_close(torch.einsum("cb,nbhw->nchw", CAMERA, made(msi)), msi, atol=1e-5, rtol=0)


@pytest.mark.parametrize("cause", ["two cameras", "nothing trusted"])
def test_no_camera_is_imposed_where_none_explains_the_inputs(cause):
    made, spectra = model(), torch.rand(500, 16)
    light = spectra @ CAMERA.T
    if cause == "two cameras":
        light[::2] = spectra[::2] @ CAMERA.flip(1).T
    made.calibrate(light, spectra, torch.full((500,), cause != "nothing trusted"))
    assert torch.equal(made.unseen, torch.eye(16))
    assert made.linear.isfinite().all()


def test_wild_spectra_stay_in_the_range_that_the_readers_accept():
    made = model()
    made.last.bias.copy_(torch.linspace(-50, 50, 16))
    assert tuple(map(float, made(image(8, 8)).aminmax())) == (0, 2)


def test_bf16_stays_near_float32():
    made, msi = model(), image(24, 24)
    with torch.autocast("cpu", torch.bfloat16):
        found = made(msi)
    torch.testing.assert_close(found, made(msi), atol=0.01, rtol=0)


def test_gradients_reach_the_input():
    msi = image(16, 16).requires_grad_()
    model()(msi).sum().backward()
    assert msi.grad.isfinite().all()
    assert msi.grad.any()


@pytest.mark.parametrize("settings", [{"width": 0}, {"context_width": -1}, {"backend": "other"}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ConfigError, match=next(iter(settings))):
        model(**settings)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_same_cube():
    made, msi = model(), image(150, 300)
    torch.testing.assert_close(made(msi), made.cuda()(msi.cuda()).cpu(), atol=1e-4, rtol=0)
