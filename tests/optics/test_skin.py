import pytest
import torch
from torch.testing import assert_close

from experiments.skin_fit import fit, read_nist
from hyperskin_lit.errors import ConfigError, FileError
from hyperskin_lit.metrics.angle import spectral_angle
from hyperskin_lit.optics.skin import HIGHEST, LOWEST, Skin, reflectance

NM = torch.arange(400.0, 1001.0, 10.0)
TYPICAL = Skin(0.01, 4.5, 0.02, 0.01, 0.7, 0.7, 50.0, 1.2, 0.03)


def at(*nm, **changes):
    return reflectance(TYPICAL._replace(**changes), torch.tensor(nm))


def test_every_corner_of_the_bounds_reflects_between_the_surface_and_all():
    corners = Skin(*torch.cartesian_prod(*torch.tensor([LOWEST, HIGHEST]).T).T)
    spectra = reflectance(corners, NM)
    assert (spectra > corners.surface[:, None]).all()
    assert (spectra < 1).all()


def test_fields_broadcast():
    spectra = at(500, 600, melanin=torch.tensor([[0.01], [0.1]]), blood=torch.tensor([0.01, 0.02, 0.03]))
    assert spectra.shape == (2, 3, 2)
    assert_close(spectra[1, 2], at(500, 600, melanin=0.1, blood=0.03))


def test_gradients_match_finite_differences():
    fields = torch.tensor(TYPICAL, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda values: reflectance(Skin(*values), NM[::10].double()), fields)


def test_melanin_darkens_green_more_than_infrared():
    green, infrared = at(520, 900, melanin=0.1) / at(520, 900)
    assert green < 0.4
    assert 0.7 < infrared < 1


def test_only_oxygenated_blood_has_two_dips():
    assert at(540, 560, 575, oxygenation=1.0).argmax() == 1
    assert at(540, 560, 575, oxygenation=0.0).argmin() == 1


def test_water_makes_a_dip_near_970_nm():
    assert NM[45:][reflectance(TYPICAL, NM[45:]).argmin()] in (960, 970)


def test_deep_blood_hides_from_blue_light():
    blue, red = at(420, 660, deep_blood=0.06) / at(420, 660)
    assert blue > 0.99
    assert red < 0.95


def test_wavelengths_outside_the_table_are_refused():
    with pytest.raises(ConfigError, match="400-1000 nm, not 380-500"):
        at(380, 500)


def test_the_fit_names_a_file_that_is_not_the_data_set(tmp_path):
    (tmp_path / "other.csv").write_text("400,0.1\n" * 20)
    with pytest.raises(FileError, match=r"other\.csv"):
        read_nist(tmp_path / "other.csv")


def test_the_model_fits_measured_skin(shared):
    wavelengths, spectra = read_nist(shared / "data/skin/nist_skin_reflectance.csv")
    assert spectra.shape == (100, 201)
    fitted = reflectance(fit(wavelengths, spectra), wavelengths)
    assert spectral_angle(fitted, spectra, dim=1).mean() <= 0.02
    assert (fitted - spectra).abs().mean() <= 0.01
