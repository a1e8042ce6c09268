"""Change each key of each model's config: the model changes, or the value is refused, or the key is listed.

A key that two models take from one file is tried with the first, or with HYPERSKIN_EVERY_KEY=1 with both.
"""

import os
from functools import cache
from importlib import resources

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf

from hyperskin_lit import train
from hyperskin_lit.errors import HyperskinError
from hyperskin_lit.runs import training
from hyperskin_lit.runs.configs import composed
from hyperskin_lit.runs.settings import flat, is_under
from hyperskin_lit.system.cache import digest
from tests.examples import TINY, write_set

SMALL = {
    "ScatteringModel": [
        *TINY[1:],
        *(f"recipe.{x}.batch=3" for x in ("matching", "inverse", "joint", "misr")),
    ],
    "GuidedModel": ["recipe.guided.epochs=0.1", "recipe.guided.batch=32", "recipe.guided.crop=8"],
    "EigenmapModel": ["model.network.samples=60", "model.network.dimensions=4", "model.network.neighbours=8"],
    "HscnnPlus": ["model.network.blocks=1"],
}
SMALL_DIRECT = ["recipe.direct.epochs=0.1", "recipe.direct.batch=3", "recipe.direct.crop=8"]

DO_NOT_DECIDE = {
    "name": "is a label",
    "share": "divides a budget",
    "share_epochs": "divides a budget",
    "capped": "limits a budget",
    "keep": "chooses between validations",
    "stack": "saves memory",
    "recompute": "saves memory",
    "halving": "matters only where the recipe gives no widths",
}

OTHER = {
    "backend": "kymatio",
    "split": "vis_nir",
    "cameras": 1,
    "precondition_frequency": 1,
    "misr_percentile": 50,
    "pixels": 9,
    "crop": 12,
    "J": 1,
}


def configs():
    for file in sorted(resources.files("hyperskin_lit.conf").joinpath("model").iterdir()):
        config = composed("train", [f"model={file.stem}"])
        kind = config.model.network._target_.rpartition(".")[2]
        small = SMALL.get(kind, [f"recipe.{stage}.epochs=0.1" for stage in config.model.stages])
        if "direct" in config.model.stages:
            small = [*SMALL.get(kind, ()), *SMALL_DIRECT]
        yield file.stem, kind, small, composed("train", [f"model={file.stem}", *small])


def cases():
    seen = set()
    for model, kind, small, config in configs():
        for key, value in flat(OmegaConf.to_container(config)).items():
            mark = model if os.environ.get("HYPERSKIN_EVERY_KEY") else kind, key, repr(value)
            decides = (
                is_under(key, "model", "recipe", "scattering") and key.split(".")[-1] not in DO_NOT_DECIDE
            )
            if decides and mark not in seen:
                seen.add(mark)
                resolved = OmegaConf.select(config, key)
                alias = key.replace("model.network.", "recipe.network.") + "="
                base = [x.replace(alias, f"{key}=") for x in small]
                if (stage := key.split(".")[1]) in config.model.stages:  # The others would only take time.
                    base += [f"recipe.{other}.epochs=0" for other in config.model.stages if other != stage]
                yield pytest.param((f"model={model}", *base), key, resolved, id=f"{model}-{key}")


def changed(key, value):
    """Return overrides that give a key another value."""
    name = key.rpartition(".")[2]
    if name == "optimizer":
        return [f"~{key}", f"+{key}._target_=torch.optim.SGD"]
    if name in OTHER:
        return [f"{key}={'even_odd' if value == OTHER[name] else OTHER[name]}"]
    if isinstance(value, bool):
        return [f"{key}={not value}"]
    if OmegaConf.is_list(value):
        return [f"{key}={[x + 1 for x in value]}"]
    if isinstance(value, str):
        return [f"{key}=nothing"]
    return [f"{key}={(value + 1 if isinstance(value, int) else 2 * value) if value else 0.5}"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    root, msi = write_set(folder / "set", half=11), torch.rand(1, 4, 12, 12)
    data = ["data=hyperskin", f"data.root={root}", f"data.wavelengths={list(range(370, 1001, 30))}"]
    nm = np.arange(400, 1001, 10)
    spectra = np.random.default_rng(0).uniform(0.1, 0.3, (30, 1)) + nm / 4000
    np.savetxt(folder / "table.csv", np.vstack([nm, spectra]), "%g", ",")

    @cache
    def result(*overrides):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(training, "report", lambda *_: None)
            own = [f"out={folder}/{digest(overrides)}", f"cache.dir={folder}/cache", "validation=0"]
            source = ["data=spectra", f"data.root={folder}/table.csv"] if "model=skin" in overrides else data
            model = train(*source, *own, *overrides).model
        return digest(
            model(msi[:, : model.signature.channels]).numpy(),
            *(x.numpy() for x in model.state_dict().values()),
        )

    return result


@pytest.mark.parametrize(("base", "key", "value"), list(cases()))
def test_a_key_takes_effect(result, base, key, value):
    overrides = changed(key, value)
    if overrides == [f"{key}=nothing"]:
        with pytest.raises(HyperskinError, match="nothing"):
            result(*base, *overrides)
    else:
        assert result(*base, *overrides) != result(*base)
