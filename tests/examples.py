"""Small data sets and models for the tests."""

import numpy as np
import torch
from PIL import Image

from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.networks import Signature
from hyperskin_lit.networks.scattering_model import ScatteringModel

CHALLENGE = {
    "msi": "Hyper-Skin(MSI, NIR)/{split}/MSI_CIE",
    "nir": "Hyper-Skin(MSI, NIR)/{split}/NIR",
    "vis": "Hyper-Skin(RGB, VIS)/{split}/VIS",
    "rgb": "Hyper-Skin(RGB, VIS)/{split}/RGB_CIE",
    "mask": "Hyper-Skin(MSI, NIR)/mask/{split}",
}
PEOPLE = {"train": (1, 2, 3), "test": (9,)}

SMALL_PHANTOM = ["data.people=3", "data.test_people=1", "data.size=32"]

TINY = [
    "model=even_odd",
    "recipe.network.matching_width=8",
    "recipe.network.inverse_widths=[6,4]",
    "recipe.network.components=4",
    "recipe.network.misr_width=5",
    *(
        f"recipe.{stage}.{setting}"
        for stage in ("matching", "inverse", "joint", "misr")
        for setting in ("epochs=0.1", "batch=2", "crop=8")
    ),
]


def scene(seed, height=12, width=18, half=3):
    """Return (H, W, bands) arrays by role. Spectra are exactly linear in the MSI."""
    msi = np.random.default_rng(seed).uniform(0.1, 0.9, (height, width, 4)).astype("float32")
    cube = (msi @ np.random.default_rng(0).dirichlet(np.ones(4), 2 * half - 1).T).astype("float32")
    mask = np.zeros((height, width, 3), "uint8")
    mask[2:] = 255
    rgb = (255 * msi[..., :3] ** (1 / 2.2)).round().astype("uint8")
    return {"msi": msi, "vis": cube[..., :half], "nir": cube[..., half - 1 :], "rgb": rgb, "mask": mask}


def write_set(root, layout=CHALLENGE, people=PEOPLE, **shape):
    """Write two images of each person, with masks for the test split."""
    for split, numbers in people.items():
        for number in numbers:
            for index, pose in enumerate(("neutral_front", "smile_left")):
                images = scene(10 * number + index, **shape)
                for role, folder in layout.items():
                    if role != "mask" or split == "test":
                        stem = root / folder.format(split=split) / f"p{number:03d}_{pose}"
                        write_image(stem, images[role])
    return root


def write_image(stem, array):
    stem.parent.mkdir(parents=True, exist_ok=True)
    if array.dtype == "uint8":
        Image.fromarray(array).save(stem.with_suffix(".png"))
    else:
        write_cube(stem.with_suffix(".mat"), Cube(array, None))


def small_model(signature=None, **settings):
    torch.manual_seed(0)
    defaults = {
        "split": "even_odd",
        "J": 2,
        "L": 4,
        "backend": "fast",
        "matching_width": 16,
        "inverse_widths": [8, 8],
        "components": None,
        "misr_width": 6,
        "misr_percentile": 70,
        "misr_residual": False,
    }
    signature = signature or Signature(4, 6, (400.0, 550.0, 700.0, 700.0, 850.0, 1000.0))
    model = ScatteringModel(signature, **defaults | settings)
    with torch.no_grad():
        for parameter in model.branches.parameters():
            parameter *= 2  # Otherwise the output hardly depends on the input.
    return model.eval().requires_grad_(False)
