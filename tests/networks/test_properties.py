import torch
import torch.nn.functional as F
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hyperskin_lit.networks import Signature
from hyperskin_lit.networks.band_splits import even_odd, one_group, vis_nir
from hyperskin_lit.networks.reconstructor import pad_to_multiple
from hyperskin_lit.networks.tiling import tiled

seeded = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@seeded
@given(
    size=st.tuples(st.integers(1, 3), st.integers(4, 40), st.integers(4, 40)),
    tile=st.integers(1, 48),
    stride=st.sampled_from([1, 2, 4]),
    reach=st.integers(0, 2),
)
@example(size=(1, 5, 5), tile=4, stride=4, reach=0)
def test_tiles_leave_no_seam(size, tile, stride, reach):
    def local(fine, coarse):
        blurred = F.avg_pool2d(coarse, 2 * reach + 1, stride=1, padding=reach)
        return fine + F.interpolate(blurred, scale_factor=stride)

    count, height, width = size
    images = torch.rand(count, 2, height, width, generator=torch.Generator().manual_seed(0))
    fine = pad_to_multiple(images, stride)
    maps = [fine, F.avg_pool2d(fine, stride)]
    whole = local(*maps)[..., :height, :width]
    out = torch.full_like(images, torch.nan)
    torch.testing.assert_close(
        tiled(local, maps, out, tile=tile, margin=reach * stride, stride=stride), whole
    )


@seeded
@given(
    st.lists(st.sampled_from([450.0, 550.0, 700.0, 850.0])).flatmap(
        lambda nm: st.permutations([400.0, 990.0, *nm])
    )
)
def test_splits_share_out_every_band_once(wavelengths):
    signature = Signature(4, len(wavelengths), tuple(wavelengths))
    for first, second in (even_odd(signature), vis_nir(signature)):
        assert sorted(first + second) == list(range(len(wavelengths)))
    vis, nir = ([wavelengths[band] for band in group] for group in vis_nir(signature))
    assert max(vis) <= 700 <= min(nir)
    assert vis.count(700) == (700 in wavelengths)
    assert [wavelengths[band] for band in one_group(signature)[0]] == list(dict.fromkeys(wavelengths))
