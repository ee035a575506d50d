"""Triton kernels, which need no CUDA toolkit, behind a check against the reference implementations.

Each module has functions with the arguments and results of the references that they replace.
"""

import logging
from collections.abc import Callable
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

logger = logging.getLogger(__name__)

_CHECKED_SCENES = 2
_TOLERANCE = 2e-3  # of the largest value, for sums taken in another order; indices must be equal

_passed: set[tuple] = set()
given_up: dict[tuple[str, torch.device], str] = {}  # the kernels whose references now run instead, and why


def run_checked(name: str, reference: Callable, *arguments: Any) -> Any:
    """Run the kernel `module.function`, or its reference if on this device it has failed or differed.

    The comparison waits for the device, but only once for each order of magnitude of the sizes.
    """
    device = arguments[0].device
    if (name, device) not in given_up:
        try:
            module, function = name.split(".")
            kernel = getattr(import_module(f"{__name__}.{module}"), function)
            variant = name, device, *map(_magnitude, arguments)
            if variant not in _passed:
                _compare(kernel, reference, arguments)
                _passed.add(variant)
            return kernel(*arguments)
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # Triton may be missing, or lack a C compiler or support for the card
            reason = given_up[name, device] = f"{type(error).__name__}: {' '.join(str(error).split())[-300:]}"
            logger.warning(
                "Plain PyTorch replaces the %s kernel on %s, and is slower. %s", name, device, reason
            )
    return reference(*arguments)


def _magnitude(argument: Any) -> Any:
    if isinstance(argument, Tensor):
        return tuple(size.bit_length() for size in argument.shape[1:])
    return argument.bit_length() if isinstance(argument, int) else None


def _compare(kernel: Callable, reference: Callable, arguments: tuple) -> None:
    some = [a[:_CHECKED_SCENES].nan_to_num(0, 0, 0) if isinstance(a, Tensor) else a for a in arguments]
    results = (
        result if isinstance(result, tuple) else (result,) for result in (kernel(*some), reference(*some))
    )
    for got, expected in zip(*results, strict=True):
        slack = 0.0
        if expected.is_floating_point() and expected.numel():
            slack = _TOLERANCE * float(expected.nan_to_num(0, 0, 0).abs().max())
        torch.testing.assert_close(got, expected, rtol=0, atol=slack, equal_nan=True)
