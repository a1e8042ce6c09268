import subprocess
import sys

import numpy as np
import pytest
import torch
from kymatio.scattering2d.frontend.torch_frontend import ScatteringTorch2D
from torch.autograd import forward_ad
from torch.utils.data import DataLoader

from hyperskin_lit import Scattering
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.scattering import BACKENDS, fused, taps
from hyperskin_lit.scattering.bank import low_pass_matrix


def hard_images(height, width):
    """Noise, binary noise, a constant, and stripes and checks at the periods that subsampling folds."""
    noise = torch.rand(2, height, width, generator=torch.Generator().manual_seed(0)) * 2 - 1
    rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    patterns = [rows >= 0, columns % 4 == 0, rows % 8 < 4, (rows // 2 + columns // 2) % 2, rows % 5 < 2]
    return torch.stack([noise[0], noise[1].sign(), *(2.0 * pattern - 1 for pattern in patterns)])


@pytest.mark.parametrize(
    ("J", "L", "height", "width"),
    [
        *((2, 4, *size) for size in [(4, 4), (5, 7), (64, 64), (33, 150), (263, 141), (122, 20), (30, 700)]),
        (1, 4, 20, 31),
        (3, 8, 40, 53),
        (2, 8, 8, 30),
        (3, 3, 8, 64),
        (2, 1, 30, 30),
    ],
)
def test_matches_kymatio(J, L, height, width):
    images = hard_images(height, width)
    expected = ScatteringTorch2D(J, (height, width), L)(images)
    torch.testing.assert_close(Scattering(J, L)(images), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("J", [2, 3])
def test_gradients_match_kymatio(J):
    image = hard_images(37, 140)[0].requires_grad_()
    ours, theirs = Scattering(J, 4)(image), ScatteringTorch2D(J, (37, 140), 4)(image)
    weights = torch.randn_like(ours)
    [found], [expected] = (torch.autograd.grad(out, image, weights) for out in (ours, theirs))
    assert (found - expected).norm() < 2e-3 * expected.norm()


def test_a_black_image_has_finite_gradients_even_after_inference():
    with torch.inference_mode():
        Scattering()(torch.zeros(19, 23))
    image = torch.zeros(19, 23, requires_grad=True)
    Scattering()(image).sum().backward()
    assert image.grad.isfinite().all()


@pytest.mark.parametrize("size", [(4, 4), (7, 5), (48, 48), (33, 150), (263, 141), (9, 6000), (4001, 6)])
def test_the_kernel_and_the_plain_form_agree(size):
    images = hard_images(*size)
    torch.testing.assert_close(Scattering()(images), Scattering()(images.double()).float(), rtol=0, atol=5e-6)


@pytest.mark.parametrize(("backend", "J"), [("fast", 2), ("fast", 1), ("kymatio", 2)])
@pytest.mark.parametrize(("size", "sums"), [((5, 7), 30), ((33, 470), 4), ((263, 41), 1)])
def test_mixed_paths_are_weighted_sums_of_the_paths(backend, J, size, sums):
    scattering, images = BACKENDS[backend](J), hard_images(*size)[None]
    weights = torch.randn(sums, len(scattering.paths), generator=torch.Generator().manual_seed(0)).relu()
    expected = torch.einsum("sp,bnphw->bnshw", weights, scattering(images))
    torch.testing.assert_close(scattering.mixed(images, weights), expected)
    assert scattering.mixed(images, weights.requires_grad_()).requires_grad


def test_the_recursive_low_pass_has_kymatios_taps():
    near, weights = taps.recursive_low_pass()
    found = (-taps.RATES) ** np.arange(600)[:, None] @ weights
    found[: len(near)] += near
    assert abs(found - low_pass_matrix(2, 2**13, level=1)[0, 2:602].numpy()).sum() < 1e-5


def test_an_images_numbers_depend_neither_on_threads_nor_on_its_batch_or_layout(monkeypatch):
    images = torch.rand(5, 130, 500)
    alone = torch.stack([Scattering()(image) for image in images])
    monkeypatch.setattr(fused, "PIXELS_A_THREAD", 50_000)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    for layout in (images, images.mT.contiguous().mT, torch.stack([images, -images], -1)[..., 0]):
        assert torch.equal(Scattering()(layout), alone)


def test_the_kernel_reads_and_writes_only_its_own_memory(monkeypatch):
    """Scratch memory starts as NaN, between fences."""
    rooms = []

    def fenced(size):
        rooms.append(np.full(size + 2 * 4096, np.nan, np.float32))
        return rooms[-1][4096:-4096]

    sizes = [(4, 4), (5, 23), (57, 24), (121, 25), (130, 217), (8, 443)]
    expected = [Scattering()(hard_images(*size)) for size in sizes]
    monkeypatch.setattr(fused, "aligned", fenced)
    for size, coefficients in zip(sizes, expected, strict=True):
        assert torch.equal(Scattering()(hard_images(*size)), coefficients)
        torch.testing.assert_close(Scattering().mixed(hard_images(*size), torch.eye(25)), coefficients)
    assert all(np.isnan(room[:4096]).all() and np.isnan(room[-4096:]).all() for room in rooms)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "forkserver"])
def test_loader_workers_scatter_after_their_parent_has(start, monkeypatch):
    images = torch.rand(1, 2, 200, 200)
    with monkeypatch.context() as patch:
        patch.setattr(torch, "get_num_threads", lambda: 2)
        expected = Scattering()(images[0])
    loader = DataLoader(images, None, num_workers=1, collate_fn=Scattering(), multiprocessing_context=start)
    [found] = loader
    assert torch.equal(found, expected)


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")  # torch's own use of it.
def test_forward_mode_derivatives_are_not_dropped():
    image = torch.rand(12, 12)
    with forward_ad.dual_level():
        out, tangent = forward_ad.unpack_dual(Scattering()(forward_ad.make_dual(image, image)))
    torch.testing.assert_close(tangent, out)


def test_any_batch_shape_layout_and_type():
    images = torch.rand(2, 3, 22, 17, dtype=torch.float64).mT
    out = Scattering()(images)
    assert (out.shape, out.dtype) == ((2, 3, 25, 4, 5), torch.float64)
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(Scattering()(images[1, 2].float()), out[1, 2].float())
    assert Scattering()(torch.zeros(0, 8, 8)).shape == (0, 25, 2, 2)


def test_kymatio_can_be_the_backend():
    images = hard_images(9, 14)
    assert torch.equal(
        BACKENDS["kymatio"]()(images.mT.contiguous().mT), ScatteringTorch2D(2, (9, 14), 4)(images)
    )


@pytest.mark.parametrize(("J", "L"), [(2, 4), (3, 2)])
def test_the_path_table_is_kymatios(J, L):
    listed = ScatteringTorch2D(J, (16, 16), L, out_type="list")(torch.zeros(16, 16))
    expected = [(len(path["j"]), path["j"], path["theta"]) for path in listed]
    assert [path[:3] for path in Scattering(J, L).paths] == expected


@pytest.mark.parametrize(("degrees", "across"), [(0, 0), (45, 1), (135, -1)])
def test_a_paths_degrees_name_the_stripes_that_it_sees(degrees, across):
    rows, columns = torch.meshgrid(torch.arange(32), torch.arange(32), indexing="ij")
    scattering = Scattering()
    strongest = scattering(torch.cos(rows + across * columns))[5:9].mean((1, 2)).argmax()
    assert scattering.paths[5 + strongest].degrees == (degrees,)


def test_a_small_image_is_told_the_smallest_size():
    with pytest.raises(HyperskinError, match="at least 8x8"):
        Scattering(J=3)(torch.zeros(7, 100))


def test_a_later_process_scatters_without_importing_slow_libraries():
    Scattering()(torch.rand(8, 8))
    code = (
        "import sys, hyperskin_lit; assert 'torch' not in sys.modules; import torch;"
        "hyperskin_lit.Scattering()(torch.rand(8, 8));"
        "assert not {'kymatio', 'lightning', 'numba'} & sys.modules.keys();"
        "hyperskin_lit.Scattering(1)(torch.rand(8, 8)); assert 'kymatio.torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("J", [2, 3])
def test_a_gpu_gives_the_same_numbers(J):
    images = hard_images(150, 131)
    torch.testing.assert_close(Scattering(J)(images.cuda()).cpu(), Scattering(J)(images), rtol=0, atol=1e-5)
