"""Point operations on batched, channels-last tensors, with int64 indices.

A plain PyTorch twin defines each, and runs on any device. CPUs have numba kernels; for CUDA devices, `gpu/`
has Triton kernels of all but the overlaps of boxes and voxel sampling.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewbox.ops.ball import ball_query
    from fewbox.ops.dispatch import plain_twins
    from fewbox.ops.distance import chamfer
    from fewbox.ops.interpolation import interpolate
    from fewbox.ops.neighbours import nearest, three_nearest
    from fewbox.ops.overlap import box_iou, nms
    from fewbox.ops.pooling import gather_max
    from fewbox.ops.rows import gather
    from fewbox.ops.sampling import farthest_point_sample
    from fewbox.ops.shape import local_shape
    from fewbox.ops.voxels import voxel_sample

__all__ = [
    "ball_query",
    "box_iou",
    "chamfer",
    "farthest_point_sample",
    "gather",
    "gather_max",
    "interpolate",
    "local_shape",
    "nearest",
    "nms",
    "plain_twins",
    "three_nearest",
    "voxel_sample",
]

# Imported on first use, so that `jit` and the kernels on plain arrays do not wait for torch.
_HOMES = {
    "ball_query": "ball",
    "box_iou": "overlap",
    "chamfer": "distance",
    "farthest_point_sample": "sampling",
    "gather": "rows",
    "gather_max": "pooling",
    "interpolate": "interpolation",
    "local_shape": "shape",
    "nearest": "neighbours",
    "nms": "overlap",
    "plain_twins": "dispatch",
    "three_nearest": "neighbours",
    "voxel_sample": "voxels",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewbox.ops' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"fewbox.ops.{_HOMES[name]}"), name)
    return globals()[name]
