import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from kymatio.scattering2d.frontend.torch_frontend import ScatteringTorch2D

from hyperskin_lit import Scattering
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.scattering import BACKENDS
from hyperskin_lit.scattering.bank import low_pass_matrix
from hyperskin_lit.scattering.low_pass import BlockedLowPass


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
    torch.testing.assert_close(Scattering(J, L)(images), expected, rtol=0, atol=5e-5)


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


def test_the_blocked_low_pass_is_its_matrix_on_long_signals():
    matrix = low_pass_matrix(2, 2056, level=1)
    signal = torch.rand(1028, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    signal[:, 0] = torch.arange(1028) % 2
    found = BlockedLowPass(matrix, signal)(signal.split(128), signal.new_zeros(len(matrix), 3))
    torch.testing.assert_close(found, matrix @ signal, rtol=0, atol=5e-5)


@pytest.mark.parametrize("mode", [torch.inference_mode, torch.enable_grad])
def test_bands_on_threads_of_their_own_give_the_same_and_leave_torch_as_it_was(mode):
    images, before = torch.rand(8, 420, 500), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with mode():
            together = Scattering()(images)
        with ThreadPoolExecutor(1) as later:
            assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)
    torch.testing.assert_close(together, torch.stack([Scattering()(image) for image in images]))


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


def test_imports_are_lazy_and_avoid_kymatios_3d_code():
    code = (
        "import sys, hyperskin_lit; assert 'torch' not in sys.modules; hyperskin_lit.Scattering();"
        "assert not {'kymatio.torch', 'lightning'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("J", [2, 3])
def test_a_gpu_gives_the_same_numbers(J):
    images = hard_images(150, 131)
    torch.testing.assert_close(Scattering(J)(images.cuda()).cpu(), Scattering(J)(images), rtol=0, atol=1e-5)
