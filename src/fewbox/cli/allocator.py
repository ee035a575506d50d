"""Tuning glibc's allocator. It holds for the whole process, so a program does it, not the library."""

import ctypes
import os
import platform


def keep_freed_memory(of_any_size: bool = False) -> None:
    """Stop glibc from handing each pass's tensors back to the system, only to fault them in again."""
    if platform.libc_ver()[0] != "glibc":
        return
    # The numbers of malloc.h. No higher threshold for mmap is allowed.
    options = [(-1, "TRIM_THRESHOLD", 1 << 30), (-3, "MMAP_THRESHOLD", 32 << 20)]
    for number, name, value in options + [(-4, "MMAP_MAX", 0)] * of_any_size:
        ctypes.CDLL(None).mallopt(number, value)
        os.environ[f"MALLOC_{name}_"] = str(value)  # for the processes that this one starts
