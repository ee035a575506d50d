"""Which form of an operation runs, and how a CPU kernel covers a batch. It does not import torch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, Literal

from fewbox.errors import ArgumentError
from fewbox.ops.threads import in_parallel

if TYPE_CHECKING:
    from torch import Tensor

Backend = Literal["plain", "numba", "triton"]

_SMALL_SCENE = 1024  # numbers; handing less to another thread costs more than it saves
_PAIRS_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 26}

_forced: Backend | None = None


@contextmanager
def forced(backend: Backend) -> Iterator[None]:
    """Use one backend in the whole process, as tests and benchmarks need to."""
    global _forced
    before, _forced = _forced, backend
    try:
        yield
    finally:
        _forced = before


def plain_twins() -> AbstractContextManager[None]:
    """A context in which every operation runs as its reference implementation in plain PyTorch.

    Example:
        >>> import torch, fewbox.ops
        >>> with plain_twins():
        ...     indices = fewbox.ops.farthest_point_sample(torch.rand(1, 100, 3), 8)
    """
    return forced("plain")


def backend_for(tensor: Tensor) -> Backend:
    """Kernels compute in float32, so float64 uses plain PyTorch, as do empty tensors and other devices."""
    if tensor.element_size() == 8 or not tensor.numel():
        return "plain"
    return _forced or ("numba" if tensor.is_cpu else "triton" if tensor.is_cuda else "plain")


def run(reference: Callable, on_cpu: Callable, gpu_name: str, *arguments: Any) -> Any:
    """Call the form that suits the first argument. All three take the same arguments; none has a gradient."""
    backend = backend_for(arguments[0])
    if backend == "triton":
        from fewbox.ops.gpu import run_checked

        return run_checked(gpu_name, reference, *arguments)
    return (on_cpu if backend == "numba" else reference)(*arguments)


def check_tensors(*values: Any) -> None:
    for value in values:
        if not hasattr(value, "element_size"):
            raise ArgumentError(f"expected a torch tensor, not {type(value).__name__}")


def coordinates(*clouds: Tensor) -> list[Tensor]:
    """(B, any, 3) tensors as the kernels take them: contiguous, detached, float32 unless one is float64."""
    check_tensors(*clouds)
    first = clouds[0]
    if any(cloud.ndim != 3 or cloud.shape[2] != 3 or cloud.shape[0] != first.shape[0] for cloud in clouds):
        raise ArgumentError(f"expected (B, N, 3) points, not {[tuple(cloud.shape) for cloud in clouds]}")
    if not first.shape[1]:
        raise ArgumentError("expected at least one point in each scene")
    wide = any(cloud.element_size() == 8 for cloud in clouds)
    return [(cloud.double() if wide else cloud.float()).detach().contiguous() for cloud in clouds]


def pieces(tensor: Tensor, cost: int) -> tuple[Tensor, ...]:
    """Split axis 1 so that plain PyTorch's temporaries, of `cost` numbers per scene and row, stay small."""
    limit = _PAIRS_AT_ONCE.get(tensor.device.type, _PAIRS_AT_ONCE["cpu"])
    return tensor.split(max(1, limit // max(1, len(tensor) * cost)), 1)


def each_scene(kernel: Callable, tensors: tuple[Tensor, ...], *settings: Any) -> None:
    """Call `kernel(*arrays of one scene, *settings)` for every scene, on as many threads as torch uses."""
    arrays = [tensor.numpy() for tensor in tensors]

    def one(scene: int) -> None:
        kernel(*[array[scene] for array in arrays], *settings)

    if arrays[0].size >= _SMALL_SCENE * len(arrays[0]):
        in_parallel(one, len(arrays[0]))
    else:
        for scene in range(len(arrays[0])):
            one(scene)
