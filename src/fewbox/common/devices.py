"""Where the work runs."""

from functools import cache

import torch

from fewbox.errors import FewboxError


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
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and _has_avx512_bfloat16()


@cache
def _has_avx512_bfloat16() -> bool:
    from llvmlite.binding import get_host_cpu_features  # numba's compiler

    try:
        return get_host_cpu_features().get("avx512bf16", False)
    except RuntimeError:  # LLVM cannot list this host's features
        return False
