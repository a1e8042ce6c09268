"""Tiny files under the names that the manual uses. A new example's inputs are added here."""

import numpy as np
from PIL import Image

from experiments.manifold_videos import wandering, write_video
from hyperskin_lit.cubes import Cube, write_cube
from hyperskin_lit.networks import Signature, save_model
from hyperskin_lit.networks.linear import LinearModel
from tests.examples import scene, write_image, write_set

WAVELENGTHS = np.arange(400.0, 1001, 10)


def cube(seed, scale=1):
    images = scene(seed, 16, 16, half=31)
    return Cube(scale * np.dstack([images["vis"], images["nir"][..., 1:]]), WAVELENGTHS)


def write_workspace(root):
    images = scene(0, 16, 16)
    for name in ("face", "more", "images/face"):
        write_image(root / name, images["msi"])
    write_image(root / "photos/face", images["rgb"])
    write_image(root / "photos/face_ir", images["rgb"][..., 0])
    Image.new("RGB", (16, 16), (190, 140, 112)).save(root / "face.jpg")
    write_image(root / "masks/face", images["mask"])
    for name in ("predicted.mat", "predicted/face.mat", "truth/face.mat"):
        write_cube(root / name, cube(0))
    for seed, name in enumerate(("counts", "scans/p001_front", "scans/p002_front", "scans/p003_front")):
        write_cube(root / f"{name}.hdr", cube(seed, 10000))
    np.savetxt(root / "bands.csv", WAVELENGTHS)
    curves = np.exp(-(((WAVELENGTHS[:, None] - [600, 540, 450]) / 40) ** 2))
    np.savetxt(root / "my_camera.csv", np.c_[WAVELENGTHS, curves], "%.4f", ",")
    save_model(LinearModel(Signature(4, 61, tuple(WAVELENGTHS))), root / "runs/a/model.safetensors")

    write_set(root / "PATH", half=31)

    frames = list(wandering(24, 3, 64))
    write_video(root / "video.mp4", frames)
    (root / "captures").mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(root / f"captures/{number}.png")
    return root
