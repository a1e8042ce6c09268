"""HDF5 files, MATLAB v7.3 among them. MATLAB stores its axes in reverse: band, column, row."""

import io
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hyperskin_lit.cubes.arrays import Array, Index, deferred, in_blocks, in_memory, raw, windowed
from hyperskin_lit.cubes.cube import REAL_KINDS
from hyperskin_lit.cubes.stored import Stored
from hyperskin_lit.cubes.strips import PREDICTED, Output, slices
from hyperskin_lit.cubes.variables import WAVELENGTH_NAME, Request, find_cube, with_folded_pixels
from hyperskin_lit.system.files import atomic

# 116 bytes of text, an empty subsystem offset, the version and the byte-order mark.
MATLAB_HEADER = b"MATLAB 7.3 MAT-file, Platform: hyperskin_lit, HDF5 schema 1.00 .".ljust(116)
MATLAB_HEADER += bytes(8) + b"\x00\x02IM"
MATLAB_CLASSES = {"float32": "single", "float64": "double"}
CHUNK_ROWS = 128
BLOCK_VALUES = 2**24  # A writer holds one chunk of every band, so a wide image has chunks of fewer rows.
SMALL_BYTES = 2**28  # Up to this size, compressed values are decoded once and kept.
SMALL_CHUNK = 2**14  # values; HDF5 walks through smaller chunks faster than Python does
NO_DATA_NAMES = ("_fillvalue", "missing_value", "data_ignore_value", "nodata")


def read(path: Path, request: Request) -> Stored:
    """Open the image of an HDF5 file. Wavelengths may be a data set or an attribute."""
    with h5py.File(path, "r", locking=False) as file:
        names: list[str] = []
        file.visit(names.append)
        nodes = {name: file[name] for name in names if not name.startswith("#")}  # MATLAB's #refs#
        matlab = path.suffix.lower() == ".mat" or any("MATLAB_class" in node.attrs for node in nodes.values())
        arrays = {name: _array(path, node) for name, node in nodes.items() if _is_numeric(node)}
        variables = {name: array.reversed() if matlab else array for name, array in arrays.items()}
        for name, node in {"": file, **nodes}.items():
            for key in filter(WAVELENGTH_NAME.match, node.attrs):
                if (values := np.asarray(node.attrs[key])).dtype.kind in REAL_KINDS:
                    variables[f"{name}/{key}"] = in_memory(values)
        found = with_folded_pixels(variables) if matlab else variables
        name, stored = find_cube(path, found, request, bands_last=matlab)
        if name not in nodes:
            return stored
        return replace(stored, predicted=PREDICTED in nodes[name].attrs, **_packing(nodes[name].attrs))


def _packing(attributes: h5py.AttributeManager) -> dict[str, Any]:
    """Read netCDF's attributes. There `scale_factor` multiplies, but NEON's, which is 10000, divides."""
    known = ("scale_factor", "add_offset", *NO_DATA_NAMES)
    numbers = {key.lower(): float(np.ravel(attributes[key])[0]) for key in attributes if key.lower() in known}
    factor = numbers.get("scale_factor", 1)
    return {
        "scale" if factor > 1 else "gain": factor,
        "offset": numbers.get("add_offset", 0),
        "no_data": next((numbers[key] for key in NO_DATA_NAMES if key in numbers), None),
    }


def _is_numeric(node: h5py.HLObject) -> bool:
    return (
        isinstance(node, h5py.Dataset)
        and node.shape is not None
        and node.dtype.kind in REAL_KINDS
        and node.attrs.get("MATLAB_class") != b"char"
        and "MATLAB_empty" not in node.attrs
    )


def _array(path: Path, dataset: h5py.Dataset) -> Array:
    """Read plain values straight from the file, since HDF5 is slow at windows and takes one at a time."""
    shape, dtype, chunks = dataset.shape, dataset.dtype, dataset.chunks
    filtered = dataset.id.get_create_plist().get_nfilters()
    if len(shape) == 3 and not filtered and dataset.id.get_type() == h5py.h5t.py_create(dtype):
        if dataset.id.get_storage_size() and (offset := dataset.id.get_offset()) is not None:
            return raw(path, dtype, shape, offset)
        if chunks and math.prod(chunks) >= SMALL_CHUNK:
            starts: dict[tuple[int, ...], int] = {}
            dataset.id.chunk_iter(lambda chunk: starts.update({chunk.chunk_offset: chunk.byte_offset}))
            if len(starts) == math.prod(-(-side // step) for side, step in zip(shape, chunks, strict=True)):
                return in_blocks(path, dtype, shape, chunks, starts.__getitem__)
    load = partial(_load, path, dataset.name)
    return deferred(shape, load) if dataset.nbytes <= SMALL_BYTES else windowed(shape, load)


def _load(path: Path, name: str, index: Index = ()) -> np.ndarray:
    with h5py.File(path, "r", locking=False) as file:
        return np.asarray(file[name][index])


class _Patient(io.FileIO):
    """A file that keeps its first error for `check`.

    After a failed write, HDF5 goes on calling the file while the exception is pending, which Python
    turns into a SystemError. So the file never raises into HDF5.
    """

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and self.error is None:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0

    def check(self) -> None:
        if self.error is not None:
            raise self.error


def write(path: Path, output: Output) -> None:
    """Write a MATLAB v7.3 file whose only variable is `cube`.

    MATLAB stores columns, so a strip of rows would be scattered all over the file. A cube that comes in
    several strips is therefore stored in chunks of rows.
    """
    (height, width, bands), dtype = output.shape, output.dtype
    first = next(output.strips)[1]
    most = min(CHUNK_ROWS, math.ceil(BLOCK_VALUES / (width * bands)))
    rows = height if len(first) == height else math.ceil(height / math.ceil(height / most))
    blocks = _regrouped(chain(iter([first]), (strip for _, strip in output.strips)), rows)
    del first
    with atomic(path) as partial_path, _Patient(partial_path, "w+") as stream:
        with h5py.File(stream, "w", userblock_size=512) as file:
            chunks = None if rows == height else (1, width, rows)
            dataset = file.create_dataset("cube", (bands, width, height), dtype, chunks=chunks)
            dataset.attrs["MATLAB_class"] = np.bytes_(MATLAB_CLASSES.get(dtype.name, dtype.name))
            if output.wavelengths is not None:
                dataset.attrs["wavelengths"] = output.wavelengths
            if output.gaps:
                dataset.attrs["missing_value"] = np.nan
            if output.predicted:
                dataset.attrs[PREDICTED] = 1
            for number, block in enumerate(blocks):
                for band, values in enumerate(slices(block.T, dtype)):
                    if chunks is None:
                        dataset[band] = values
                    else:
                        dataset.id.write_direct_chunk((band, 0, number * rows), values)
                stream.check()
        stream.seek(0)
        stream.write(MATLAB_HEADER)
        stream.check()


def _regrouped(strips: Iterator[np.ndarray], rows: int) -> Iterator[np.ndarray]:
    """Yield blocks of `rows` rows, the last one padded. A block is valid until the next is asked for."""
    block, held = None, 0
    for strip in strips:
        while len(strip):
            part, strip = strip[: rows - held], strip[rows - held :]
            if len(part) == rows:
                yield part
                continue
            if block is None:
                block = np.zeros_like(part, shape=(rows, *part.shape[1:]))
            block[held : held + len(part)] = part
            held = (held + len(part)) % rows
            if not held:
                yield block
    if block is not None and held:
        yield block
