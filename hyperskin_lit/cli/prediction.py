"""The work of `hyperskin predict`: read, reconstruct and write, each overlapping the others."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hyperskin_lit.allocator import reusing_memory
from hyperskin_lit.cubes import Cube, image_name, list_images, read_unit, write_cube, written_files
from hyperskin_lit.cubes.folders import ENVI_DATA, envi_header
from hyperskin_lit.errors import FileError, HyperskinError
from hyperskin_lit.networks import Reconstructor, load_model
from hyperskin_lit.networks.signature import Coding, recode
from hyperskin_lit.precision import best_device, has_fast_bf16
from hyperskin_lit.prefetch import read_ahead
from hyperskin_lit.progress import note, track


def plan_outputs(inputs: Sequence[Path], out: Path, suffix: str) -> dict[Path, Path]:
    """Map each input file to its output, refusing a plan in which one file would overwrite another."""
    files: dict[Path, Path] = {}
    for path in inputs:
        if not path.exists():
            raise FileError(f"{path} does not exist. Check the path.")
        found = list_images(path) if path.is_dir() else [path]
        if not found:
            raise FileError(f"{path} holds no images or cubes. Check the path.")
        for file in found:
            files.setdefault(_readable(file).resolve(), file)

    sources: dict[str, Path] = {}
    jobs = {}
    for file in files.values():
        target = jobs[file] = out / f"{image_name(file)}{suffix}"
        if (other := sources.setdefault(target.name.casefold(), file)) != file:
            raise FileError(f"{other} and {file} would both be written to {target}. Rename one.")
        if any(written.resolve() in files for written in written_files(target)):
            raise FileError(f"{target} would overwrite an input. Choose another --out.")
    return jobs


def _readable(file: Path) -> Path:
    """Name an ENVI pair by its header, however it was given."""
    return (envi_header(file) or file) if file.suffix.lower() in ENVI_DATA else file


def predict_files(
    model_file: Path, jobs: Mapping[Path, Path], coding: Coding | None, scale: float | None, bf16: bool
) -> list[str]:
    """Write a cube for each input, and return a message for each that failed."""
    device = best_device()
    model = load_model(model_file).to(device)
    if model.signature.synthetic:
        note("This model was trained on synthetic faces: its spectra say nothing about real skin.")
    if bf16 and not has_fast_bf16(device):
        note("This processor has no bf16 arithmetic, so the model runs in float32, which is faster here.")
        bf16 = False
    wavelengths = model.signature.output_wavelengths

    def read(path: Path) -> Tensor | HyperskinError:
        try:
            return _read_input(path, model, coding, scale)
        except HyperskinError as error:
            return error

    failures = []
    writing: Future[None] | None = None
    with ThreadPoolExecutor(max_workers=1) as writer, reusing_memory():
        for msi, (source, target) in zip(
            track(read_ahead(read, jobs), "Predicting", len(jobs)), jobs.items(), strict=True
        ):
            if isinstance(msi, HyperskinError):
                failures.append(str(msi))
                continue
            try:
                with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, enabled=bf16):
                    bands = model(msi[None].to(device))[0].cpu().permute(1, 2, 0).numpy()
            except HyperskinError as error:
                failures.append(f"{source}: {error}")
                continue
            if writing is not None:
                writing.result()
            cube = Cube(bands, None if wavelengths is None else np.array(wavelengths))
            writing = writer.submit(write_cube, target, cube)
        if writing is not None:
            writing.result()
    return failures


def _read_input(path: Path, model: Reconstructor, coding: Coding | None, scale: float | None) -> Tensor:
    signature = model.signature
    msi = torch.from_numpy(read_unit(path, scale=scale, usual_scale=signature.scale).data).permute(2, 0, 1)
    if len(msi) != signature.channels:
        raise FileError(f"{path} has {len(msi)} channels, but the model takes {signature.channels}.")
    if min(msi.shape[1:]) < model.stride:
        raise FileError(f"{path} is too small: the model needs {model.stride} pixels a side.")
    return recode(msi, coding or signature.coding_of(path), signature.coding)
