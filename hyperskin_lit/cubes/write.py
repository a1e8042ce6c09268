"""Write a cube in the format that the file's suffix names."""

from importlib import import_module
from pathlib import Path

import numpy as np

from hyperskin_lit.cubes.cube import Cube
from hyperskin_lit.cubes.folders import written_data
from hyperskin_lit.errors import FileError

FORMATS = {"mat": ".mat", "envi": ".hdr", "tiff": ".tif", "npy": ".npy"}
WRITERS = {".mat": "hdf5", ".hdr": "envi", ".tif": "tiff", ".tiff": "tiff", ".npy": "npy"}


def write_cube(path: Path, cube: Cube) -> None:
    """Write a cube whole or not at all, holding one band or row of it at a time."""
    writer = WRITERS.get(path.suffix.lower())
    if writer is None:
        raise FileError(f"{path} has no suffix that can be written. Use one of {', '.join(WRITERS)}.")
    name = cube.data.dtype.name
    dtype = np.dtype("float32" if name in ("bool", "int8", "float16") else name)  # not every format has these
    import_module(f"{__package__}.{writer}").write(path, cube, dtype)


def written_files(path: Path) -> list[Path]:
    """Return every file that `write_cube(path, ...)` creates."""
    return [path, written_data(path)] if path.suffix.lower() == FORMATS["envi"] else [path]
