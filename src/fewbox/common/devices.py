"""Where the work runs."""

import ctypes
import platform
from functools import cache

import torch

from fewbox.errors import FewboxError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4  # glibc's malloc.h


def pick_device(name: str | torch.device = "auto") -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FewboxError(f"cannot use the device {str(name)!r}: {str(error).splitlines()[0]}") from error


def multiplies_bfloat16(device: torch.device) -> bool:
    """Whether it has instructions for that. Where it has none, bfloat16 is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
    )


@cache
def keep_freed_memory(of_any_size: bool = False) -> None:
    """Stop glibc from handing each step's tensors back to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # the most that it allows
        if of_any_size:
            mallopt(_M_MMAP_MAX, 0)
