"""The one numba decorator. Importing it does not import torch."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.core import event

logger = logging.getLogger(__name__)

# Every fast-math flag but the two that assume away NaN and infinity, which kernels rely on.
_FAST_MATHS = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable | None = None, *, fastmath: bool = False, inline: bool = False) -> Any:
    """Compile on first call and cache the result: `@kernel` or `@kernel(fastmath=True)`.

    Kernels are serial, since numba's thread pools do not survive the fork of a loader's workers, and they
    release the GIL, so threads can share them. Division by zero gives inf or NaN, as in numpy.
    The cache lies beside the source or, where that is read-only, in the user's cache folder. It notices
    edits to the kernel's own file only. `inline` suits small helpers that take arrays.
    """
    if function is None:
        return partial(kernel, fastmath=fastmath, inline=inline)
    decorate = partial(
        numba.njit,
        nogil=True,
        error_model="numpy",
        fastmath=_FAST_MATHS if fastmath else False,
        inline="always" if inline else "never",
        no_cfunc_wrapper=True,
    )
    try:
        return decorate(cache=True)(function)
    except RuntimeError:  # no folder is writable, as in a read-only container
        return decorate(cache=False)(function)


class _CompileNotice(event.Listener):
    """Numba raises this event only when it finds nothing in the cache."""

    given = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("fewbox."):
            self.given = True
            logger.info("Compiling the point kernels for this machine. Later runs reuse them.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
