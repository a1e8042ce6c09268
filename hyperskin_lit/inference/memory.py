"""An image that is too large for the memory fails with a message, as any other bad input does."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from hyperskin_lit.errors import FileError
from hyperskin_lit.system.free_memory import free_memory

REMEDY = "Scale the image down, split it, or use a machine with more memory."


def check_memory(path: Path, floats: int) -> None:
    """Refuse an image that needs more floats than fit. Linux would grant them, and then kill the process."""
    needed, free = floats * torch.float32.itemsize, free_memory(torch.device("cpu"))
    if needed > free:
        raise FileError(
            f"{path} needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. {REMEDY}"
        )


@contextmanager
def within_memory(path: Path) -> Iterator[None]:
    """Report an allocation that fails in the block as the image's fault."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # torch has a class for this error only on a GPU.
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise FileError(f"{path}: It does not fit in memory. {REMEDY}") from error
        raise
