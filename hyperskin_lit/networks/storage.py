"""Model files: tensors and a JSON description, never code."""

import json
import pkgutil
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from hyperskin_lit.errors import FileError
from hyperskin_lit.files import atomic
from hyperskin_lit.networks.reconstructor import Reconstructor
from hyperskin_lit.networks.signature import Signature

MODEL_FILE = "model.safetensors"
FORMAT_VERSION = 1
METADATA_KEY = "hyperskin_lit"
COMPILED_PREFIX = "_orig_mod."  # What `torch.compile` puts into the names of weights.


def save_model(model: Reconstructor, path: Path) -> None:
    """Write everything that inference needs."""
    description = {
        "format_version": FORMAT_VERSION,
        "architecture": model.architecture,
        "signature": asdict(model.signature),
        "settings": model.settings,
    }
    tensors = {
        name.replace(COMPILED_PREFIX, ""): tensor.cpu().contiguous()
        for name, tensor in model.state_dict().items()
    }
    with atomic(path) as partial:
        partial.write_bytes(save(tensors, {METADATA_KEY: json.dumps(description)}))


def model_path(path: str | Path) -> Path:
    """Return the model file that `path` means: itself, or the one in a run's folder."""
    path = Path(path).expanduser()
    return path / MODEL_FILE if path.is_dir() else path


def load_model(path: str | Path) -> Reconstructor:
    """Open a model file or a run's folder. The model is on the CPU, in eval mode, with frozen weights."""
    path = model_path(path)
    try:
        with safe_open(path, framework="pt") as file:
            description = json.loads((file.metadata() or {})[METADATA_KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version = description["format_version"]
    except FileNotFoundError as error:
        raise FileError(f"{path} does not exist. Give a run's folder or its {MODEL_FILE}.") from error
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise FileError(f"{path} is damaged or is not a model from `hyperskin train` ({error}).") from error
    if version != FORMAT_VERSION:
        raise FileError(f"{path} has format version {version}. Upgrade hyperskin_lit to open it.")

    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    name = description["architecture"]
    if name not in Reconstructor.architectures:
        raise FileError(f"{path} is a {name!r} model. Import the module that defines it, or upgrade.")
    signature = description["signature"]
    signature.update({key: tuple(value) for key, value in signature.items() if isinstance(value, list)})
    with torch.random.fork_rng(devices=[]):
        model = Reconstructor.architectures[name](Signature(**signature), **description["settings"])
    model.load_state_dict(tensors)
    return model.eval().requires_grad_(False)
