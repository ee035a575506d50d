"""Point operations on batched, channels-last tensors, with int64 indices.

Each is defined by a reference implementation in plain PyTorch, which runs on any device. CPUs have numba
kernels; for CUDA devices, `gpu/` has Triton kernels of all but the overlaps of boxes and voxel sampling.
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
_MODULES = {
    "ball": ["ball_query"],
    "dispatch": ["plain_twins"],
    "distance": ["chamfer"],
    "interpolation": ["interpolate"],
    "neighbours": ["nearest", "three_nearest"],
    "overlap": ["box_iou", "nms"],
    "pooling": ["gather_max"],
    "rows": ["gather"],
    "sampling": ["farthest_point_sample"],
    "shape": ["local_shape"],
    "voxels": ["voxel_sample"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"fewbox.ops.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'fewbox.ops' has no attribute {name!r}")
