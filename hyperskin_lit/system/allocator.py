"""Keep freed memory for the next tensor of a loop.

glibc hands every large block back to the kernel, which must then fault in and zero the next one
page by page. For tiles and training steps that costs as much as the arithmetic.
"""

import ctypes
import platform

LARGE_VALUES = 2**24
"""For an image with more values than this, saving memory matters more than saving time."""

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD = -1, -2, -3  # From malloc.h.
_MEGABYTE = 2**20

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """From now on, reuse freed blocks of up to 256 MB. Other C libraries are left alone."""
    if _glibc is not None:
        _glibc.mallopt(_MMAP_THRESHOLD, 256 * _MEGABYTE)
        _glibc.mallopt(_TRIM_THRESHOLD, 1024 * _MEGABYTE)
        _glibc.mallopt(_TOP_PAD, 64 * _MEGABYTE)  # At 64, other threads keep their heaps too.


def return_freed_memory() -> None:
    """Hand every free page back to the kernel now."""
    if _glibc is not None:
        _glibc.malloc_trim(0)
