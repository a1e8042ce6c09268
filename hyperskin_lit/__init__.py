"""Hyperspectral images of skin from RGB + 960 nm. The names below import on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hyperskin_lit.cubes import read_cube
    from hyperskin_lit.data.pair_module import PairDataModule
    from hyperskin_lit.inference.export import export
    from hyperskin_lit.inference.maps import skin_maps
    from hyperskin_lit.inference.predict import predict
    from hyperskin_lit.inference.score import score
    from hyperskin_lit.inference.view import plot_spectra, view
    from hyperskin_lit.launch.running import evaluate, train
    from hyperskin_lit.manifold import VideoManifold
    from hyperskin_lit.networks import load_model
    from hyperskin_lit.networks.discovery import add_networks
    from hyperskin_lit.runs.checkpoints import convert_checkpoint
    from hyperskin_lit.runs.training import build_stages
    from hyperskin_lit.scattering import Scattering
    from hyperskin_lit.stages.reconstruction import ReconstructionModule

__version__ = "0.4.0"

_HOMES = {
    "PairDataModule": "data.pair_module",
    "ReconstructionModule": "stages.reconstruction",
    "Scattering": "scattering",
    "VideoManifold": "manifold",
    "add_networks": "networks.discovery",
    "build_stages": "runs.training",
    "convert_checkpoint": "runs.checkpoints",
    "evaluate": "launch.running",
    "export": "inference.export",
    "load_model": "networks",
    "plot_spectra": "inference.view",
    "predict": "inference.predict",
    "read_cube": "cubes",
    "score": "inference.score",
    "skin_maps": "inference.maps",
    "train": "launch.running",
    "view": "inference.view",
}

__all__ = [
    "PairDataModule",
    "ReconstructionModule",
    "Scattering",
    "VideoManifold",
    "add_networks",
    "build_stages",
    "convert_checkpoint",
    "evaluate",
    "export",
    "load_model",
    "plot_spectra",
    "predict",
    "read_cube",
    "score",
    "skin_maps",
    "train",
    "view",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
