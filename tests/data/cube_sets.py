"""Small folders of cubes, and what `data=cubes` makes of them."""

import numpy as np
import pytest
from hydra import compose, initialize_config_module

from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.data import module
from hyperskin_lit.data.cube_folder import CubesData
from hyperskin_lit.system.cache import ArrayCache

with initialize_config_module("hyperskin_lit.conf"):
    CONFIG = compose("evaluate", ["data=cubes", "data.root=."]).data
DEFAULTS = {key: CONFIG[key] for key in CONFIG if key != "_target_"}
GRID = np.arange(400.0, 1001, 10)
FINE = np.arange(385.0, 1020, 7)


def spectra(seed, nm=FINE, size=(8, 10)):
    """Straight lines, which resampling keeps exactly."""
    blue, infrared = np.random.default_rng(seed).uniform(0.2, 0.8, (2, *size, 1))
    return (blue + (infrared - blue) * (nm - 400) / 600).astype("float32")


def write(root, names="a.mat b.hdr c.tif", nm=FINE, change=lambda data: data):
    for seed, name in enumerate(names.split()):
        write_cube(root / name, Cube(change(spectra(seed, nm)), nm))


def opened(root, stage="fit", max_gb=1, **settings):
    data = CubesData(cache=ArrayCache(root.parent / "cache", max_gb), **DEFAULTS | {"root": root} | settings)
    with pytest.MonkeyPatch.context() as patch:
        if stage == "test":  # Open every cube, however few people there are.
            patch.setattr(
                module, "assign_splits", lambda records, *_: [x._replace(split="test") for x in records]
            )
        data.setup(stage)
    return data


def images(data):
    return {
        image.info.name: image for split in data.pairs if data.pairs[split] for image in data.images(split)
    }


def splits(data):
    return {split: sorted(pair.info.name for pair in pairs) for split, pairs in data.pairs.items()}


def assert_cubes(data, names="abc", nm=GRID, atol=1e-6):
    found = images(data)
    assert sorted(found) == sorted(names)
    assert data.signature().wavelengths == tuple(nm)
    for seed, name in enumerate(names):
        np.testing.assert_allclose(found[name].cube.permute(1, 2, 0), spectra(seed, nm), atol=atol)
