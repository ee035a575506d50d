"""Sharing work among PyTorch's own threads.

After each operation they spin for some milliseconds in wait for the next, so the threads of another pool
would have to fight them for the cores.
"""

import ctypes
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

_Work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_FIRST_PROCESS = os.getpid()  # OpenMP's threads do not survive a fork, and a child would wait for them


def in_parallel(job: Callable[[int], Result], count: int) -> list[Result]:
    """[job(0), ..., job(count - 1)]. Jobs overlap where they release the GIL, as kernels and numpy do."""
    import torch

    threads = torch.get_num_threads()
    if min(count, threads) < 2 or os.getpid() != _FIRST_PROCESS or (start := _openmp()) is None:
        return [job(number) for number in range(count)]
    waiting, results = iter(range(count)), {}
    errors: dict[int, BaseException] = {}

    def work(_: Any) -> None:
        number = count
        try:
            for number in waiting:
                results[number] = job(number)
                if errors:
                    break
        except BaseException as error:  # it cannot pass through C
            errors[number] = error

    start(_Work(work), None, threads, 0)
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(count)]


@cache
def _openmp() -> Any:
    """The call behind `#pragma omp parallel` in the runtime that PyTorch is linked to; None on Windows."""
    import torch

    library = next(Path(torch.__file__).with_name("lib").glob("libtorch_python.*"), None)
    start = getattr(ctypes.CDLL(str(library)), "GOMP_parallel", None) if library else None
    if start is not None:
        start.argtypes, start.restype = (_Work, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint), None
    return start
