import json

import pytest
import torch

from hyperskin_lit.cli.main import main
from hyperskin_lit.errors import ConfigError
from hyperskin_lit.networks import Signature, load_model, save_model
from hyperskin_lit.networks.eigenmap import EigenmapModel
from hyperskin_lit.networks.linear import LinearModel

SIGNATURE = Signature(3, 12)


def pair(seed):
    """Pixels along a curve of hues, whose spectra are a moving peak that no linear map gives."""
    hue, exposure = torch.rand(2, 1, 30, 20, generator=torch.Generator().manual_seed(seed))
    msi = torch.cat([hue, 1 - hue, torch.full_like(hue, 0.5)])
    cube = 0.1 + 0.8 * torch.exp(-(((torch.linspace(0, 1, 12)[:, None, None] - hue) / 0.2) ** 2))
    return msi * (0.5 + exposure / 2), cube * (0.5 + exposure / 2)


def fitted(seed=0, pairs=None):
    model = EigenmapModel(SIGNATURE, samples=400, dimensions=6, neighbours=16, dark=0.001)
    model.fit(pairs or map(pair, range(3)), seed)
    return model


def test_it_learns_what_a_linear_map_cannot():
    linear = LinearModel(SIGNATURE)
    linear.fit(map(pair, range(3)))
    msi, cube = pair(9)
    assert (fitted()(msi[None])[0] - cube).abs().mean() < 0.02
    assert (linear(msi[None])[0] - cube).abs().mean() > 0.08


def test_a_saved_model_predicts_the_same_in_any_tiles(tmp_path):
    model, msi = fitted(), torch.stack([pair(8)[0], pair(9)[0]])
    save_model(model, tmp_path / "model.safetensors")
    loaded = load_model(tmp_path)
    loaded.tile = 16
    torch.testing.assert_close(loaded(msi), model(msi))


def test_the_seed_decides_the_fit():
    first, again, other = (fitted(seed).fitted["target"] for seed in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_flat_training_images_give_their_spectrum():
    msi, cube = torch.full((3, 4, 4), 0.5), torch.linspace(0, 1, 12)[:, None, None].expand(12, 4, 4)
    torch.testing.assert_close(fitted(pairs=[(msi, cube)])(msi[None])[0], cube)


def test_more_dimensions_than_samples_are_refused():
    with pytest.raises(ConfigError, match="below samples"):
        EigenmapModel(SIGNATURE, samples=10, dimensions=10, neighbours=3, dark=0.01)


def test_a_finished_run_is_not_fitted_again(tmp_path, monkeypatch):
    phantom = ["data.people=4", "data.test_people=1", "data.size=32"]
    command = ["train", "variant=eigenmap", *phantom, f"out={tmp_path / 'run'}"]
    assert main(command) == 0
    scores = json.loads((tmp_path / "run/metrics.json").read_text())["test"]
    assert scores["sam"]["mean"] < 0.15
    monkeypatch.delattr(EigenmapModel, "fit")
    assert main(command) == 0
    assert json.loads((tmp_path / "run/metrics.json").read_text())["test"] == scores
