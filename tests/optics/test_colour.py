import numpy as np
import pytest
import torch
from torch.testing import assert_close

from hyperskin_lit.optics.colour import cie_observer, decode_gamma, encode_gamma, to_srgb

NM = torch.arange(400, 1001, 10)


def test_gamma_is_a_power_law_that_clamps_negatives():
    values = torch.tensor([-0.1, 0.0, 0.5, 1.0])
    assert encode_gamma(values).tolist() == pytest.approx([0, 0, 0.72974, 1], abs=1e-5)
    assert decode_gamma(values).tolist() == pytest.approx([0, 0, 0.21764, 1], abs=1e-5)


@pytest.mark.parametrize("wavelengths", [NM, NM[:31], NM[-5:]])
def test_observer_rows_sum_to_one(wavelengths):
    assert_close(cie_observer(wavelengths).sum(dim=1), torch.ones(3))


def test_observer_matches_the_tabulated_one(shared):
    table = np.loadtxt(shared / "data/cameras/cie1931_as_used.csv", np.float32, delimiter=",", skiprows=1)
    table = torch.from_numpy(table.T)
    assert_close(cie_observer(table[0]), table[1:], atol=0.0015, rtol=0)


def test_a_flat_spectrum_is_grey():
    assert_close(to_srgb(torch.full((61, 2, 3), 0.5), NM), torch.full((3, 2, 3), 0.72974))


@pytest.mark.parametrize(("nm", "channel"), [(620, 0), (530, 1), (450, 2)])
def test_a_bright_narrow_band_gives_its_primary_within_range(nm, channel):
    picture = to_srgb(30.0 * NM.eq(nm)[:, None, None], NM).flatten()
    assert picture.argmax() == channel
    assert (picture.min(), picture.max()) == (0, 1)
