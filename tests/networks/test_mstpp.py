"""MST++ against its literal layers."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from experiments.bench.mstpp_layers import LiteralMstpp
from hyperskin_lit import load_model
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.networks import Signature, mstpp_blocks, save_model
from hyperskin_lit.networks.mstpp import MstPlusPlus
from hyperskin_lit.networks.released import HYPER_SKIN
from hyperskin_lit.networks.released_mstpp import from_released_mstpp, our_name
from hyperskin_lit.system import free_memory


def twins(channels=4, bands=5):
    """Return the literal layers and our model, in float64, with attention that is far from uniform."""
    torch.manual_seed(0)
    layers = LiteralMstpp(channels, bands)
    with torch.no_grad():
        for name, parameter in layers.named_parameters():
            if name.endswith("rescale") or "norm" in name:
                parameter.uniform_(0.5, 3)
    return layers.double(), from_released_mstpp(layers.state_dict(), Signature(channels, bands)).double()


def test_the_challenges_model_has_its_published_size():
    assert sum(p.numel() for p in MstPlusPlus(HYPER_SKIN).parameters()) == 6_168_594


@pytest.mark.parametrize("size", [(5, 7), (8, 16), (30, 45)])
def test_outputs_and_gradients_are_those_of_the_literal_layers(size):
    (layers, model), msi = twins(), torch.rand(2, 4, *size, dtype=torch.float64)
    found, expected = model(msi), layers(msi)
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-10)
    for cube in (found, expected):
        cube.square().mean().backward()
    for name, parameter in layers.named_parameters():
        gradient = model.get_parameter(our_name(name)).grad
        torch.testing.assert_close(gradient.flatten(), parameter.grad.flatten(), rtol=1e-7, atol=1e-12)


def test_tiles_inside_the_blocks_change_nothing(monkeypatch):
    monkeypatch.setattr(mstpp_blocks, "CPU_TILE", 9)
    monkeypatch.setattr(mstpp_blocks, "GRAM_PIXELS", 100)
    (layers, model), msi = twins(3, 4), torch.rand(2, 3, 21, 37, dtype=torch.float64)
    with torch.inference_mode():
        torch.testing.assert_close(model(msi), layers(msi), rtol=0, atol=1e-10)


@pytest.mark.parametrize("size", [(1, 1), (2, 9), (4, 3)])
def test_images_too_small_to_reflect_once_are_reflected_again(size):
    (layers, model), msi = twins(), torch.rand(1, 4, *size, dtype=torch.float64)
    padded = np.pad(msi.numpy(), [(0, 0), (0, 0), *((0, -side % 8) for side in size)], "reflect")
    torch.testing.assert_close(model(msi), layers(torch.from_numpy(padded))[..., : size[0], : size[1]])


def test_a_black_image_gives_finite_gradients():
    model = MstPlusPlus(Signature(3, 4))
    model(torch.zeros(1, 3, 16, 16)).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_bf16_stays_close():
    model, msi = twins()[1].float().requires_grad_(False), torch.rand(1, 4, 16, 16)
    with torch.autocast("cpu", torch.bfloat16):
        rough = model(msi)
    assert (rough - model(msi)).norm() < 0.05 * rough.norm()


def test_a_saved_model_keeps_its_band_counts(tmp_path):
    model, photo = MstPlusPlus(Signature(3, 31)), torch.rand(1, 3, 9, 12)
    save_model(model, tmp_path / "model.safetensors")
    cube = load_model(tmp_path)(photo)
    assert cube.shape == (1, 31, 9, 12)
    torch.testing.assert_close(cube, model(photo))


def test_an_image_that_cannot_fit_is_refused_before_it_is_read():
    huge = torch.zeros(()).expand(1, 4, 10**6, 10**6)
    with pytest.raises(HyperskinError, match=r"needs about .* GB for 1,000,000,000,000 pixels"):
        MstPlusPlus(Signature(4, 5))(huge)


@pytest.mark.parametrize(
    ("memberships", "files", "free"),
    [
        (None, {}, 5000),
        ("0::/job/step", {"job/step/memory.max": "max"}, 5000),
        (
            "0::/job/step",
            {"job/step/memory.max": "max", "job/memory.max": "900", "job/memory.stat": "anon 200\nfile 600"},
            700,
        ),
        (
            "5:cpu:/\n4:memory:/docker/outside",
            {"memory/memory.limit_in_bytes": "900", "memory/memory.stat": "total_rss 100"},
            800,
        ),
    ],
)
def test_free_memory_is_the_least_of_the_machines_and_each_cgroups(
    tmp_path, monkeypatch, memberships, files, free
):
    for name, text in (files | ({"cgroup": memberships} if memberships else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(free_memory, "MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(free_memory, "CGROUPS", tmp_path)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=5000))
    assert free_memory.free_memory(torch.device("cpu")) == free
