"""Predict many files: read, reconstruct and write, each overlapping the others."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, groupby, repeat, takewhile
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from PIL import Image

from hyperskin_lit.cubes import write_strips, written_files
from hyperskin_lit.cubes.folders import BOUNDS_FOLDER
from hyperskin_lit.errors import FileError, HyperskinError
from hyperskin_lit.inference.memory import within_memory
from hyperskin_lit.inference.predict import Reconstruction, check_bounded
from hyperskin_lit.inference.predict_inputs import Input, plan_outputs
from hyperskin_lit.inference.predict_reading import Reading, Shot, inputs_for, read_shot
from hyperskin_lit.networks import Reconstructor, Signature
from hyperskin_lit.networks.skin import SkinModel
from hyperskin_lit.system.allocator import LARGE_VALUES
from hyperskin_lit.system.files import atomic
from hyperskin_lit.system.outputs import Outputs
from hyperskin_lit.system.precision import has_fast_bf16, named_device
from hyperskin_lit.system.prefetch import read_ahead
from hyperskin_lit.system.progress import note, track

type Piece = tuple[Input, Reconstruction | np.ndarray | str]


class Outcome(NamedTuple):
    """The cubes that were written, the doubts about them, and a message for each input that failed."""

    cubes: list[Path]
    doubts: list[str]
    failures: list[str]


def predict_files(
    model: Reconstructor,
    paths: Sequence[Path],
    out: Path,
    reading: Reading,
    *,
    infrared: Path | None = None,
    suffix: str = ".mat",
    device: str = "auto",
    bf16: bool = False,
    uncertainty: bool = False,
    overwrite: bool = False,
) -> Outcome:
    """Write a cube in `out` for each image among `paths`. A bad image does not stop the others."""
    if uncertainty:
        check_bounded(model)

    def files_of(cube: Path) -> list[Path]:
        masks = [mask_file(cube)] * isinstance(model, SkinModel)
        return [*written_files(cube), *masks, *[uncertainty_file(cube)] * uncertainty]

    jobs = plan_outputs(inputs_for(model, paths, infrared, reading), out, suffix, files_of)
    outputs = Outputs(out, "predict", overwrite)
    outputs.check(file for target in jobs.values() for file in files_of(target))
    earlier = set(outputs.written())
    model = model.to(named_device(device))
    for text in _cautions(model.signature, reading):
        note(text)

    outcome, pieces = Outcome([], [], []), _pieces(model, jobs, reading, uncertainty, bf16)
    # The model runs in another thread, one piece ahead of this one, which writes.
    ahead = cast(Iterator[Piece], takewhile(bool, read_ahead(lambda _: next(pieces, None), repeat(None))))
    for source, own in track(groupby(ahead, itemgetter(0)), "Predicting", len(jobs)):
        results, target = map(_result, own), jobs[source]
        try:
            work = next(results)
            with within_memory(source.path):
                write_strips(
                    target, work.shape, results, work.wavelengths, gaps=work.gaps is not None, predicted=True
                )
        except HyperskinError as error:
            outcome.failures.append(str(error))
            continue
        outputs.record(written_files(target))
        for file, image in (mask_file(target), work.mask), (uncertainty_file(target), work.uncertainty):
            if image is not None:
                _write_image(file, image)
                outputs.record([file])
            elif file in earlier:
                file.unlink()  # It belonged to the cube that has just been replaced.
        outcome.cubes.append(target)
        outcome.doubts.extend(work.doubts())
    return outcome


def _cautions(signature: Signature, reading: Reading) -> Iterator[str]:
    if signature.synthetic:
        yield "This model was trained on synthetic faces: its spectra say nothing about real skin."
    if signature.photos and signature.photo_matrix is not None and reading.coding is None:
        yield (
            "This model was trained on untagged photos that are not sRGB, and takes untagged photos as "
            "those. For an ordinary photo with no colour profile, add --coding srgb."
        )


def _pieces(
    model: Reconstructor, sources: Collection[Input], reading: Reading, uncertainty: bool, bf16: bool
) -> Iterator[Piece]:
    """Yield each image's `Reconstruction` and then its strips, each paired with the image's `Input`.

    Where an image fails, its last piece is the message that says why.
    """
    device = next(model.parameters()).device
    if bf16 and not has_fast_bf16(device):
        note("This processor has no bf16 arithmetic, so the model runs in float32, which is faster here.")
        bf16 = False

    def read(source: Input) -> Shot | str:
        try:
            with within_memory(source.path):
                return read_shot(model, source, reading)
        except HyperskinError as error:
            return str(error)

    def results(source: Input, shot: Shot | str) -> Iterator[Piece]:
        if isinstance(shot, str):
            yield source, shot
            return
        try:
            with within_memory(source.path), torch.autocast(device.type, torch.bfloat16, enabled=bf16):
                work = Reconstruction(shot, uncertainty)
                yield from zip(repeat(source), chain([work], work.strips))
        except HyperskinError as error:
            yield source, f"{source.path}: {str(error).removeprefix(f'{source.path}: ')}"

    shots = read_ahead(read, sources, lambda shot: isinstance(shot, Shot) and shot.msi.numel() > LARGE_VALUES)
    return chain.from_iterable(map(results, sources, shots))


def _result(piece: Piece) -> Any:
    """Raise a failure in the thread that writes, so that the cube which was begun is dropped."""
    if isinstance(piece[1], str):
        raise FileError(piece[1])
    return piece[1]


def _write_image(path: Path, image: np.ndarray) -> None:
    with atomic(path) as partial:
        Image.fromarray(image.astype("uint8") * 255 if image.dtype == bool else image).save(partial)


def mask_file(cube: Path) -> Path:
    """Return where the mask of a predicted cube is written."""
    return cube.parent / "masks" / f"{cube.stem}.png"


def uncertainty_file(cube: Path) -> Path:
    """Return where the bound on a predicted cube's error is written."""
    return cube.parent / BOUNDS_FOLDER / f"{cube.stem}.tif"
