"""How many points lie in each box."""

import numpy as np

from fewbox.ops.footprint import over_footprint
from fewbox.ops.jit import kernel

BLOCK = 1024  # points between two looks at the count, so that the inner loop vectorises


def count_inside(points: np.ndarray, boxes: np.ndarray, enough: int) -> np.ndarray:
    """(n,) how many of the (N, 3) points lie in each of the (n, 7) upright boxes, up to `enough`."""
    return _count(np.ascontiguousarray(points.T, np.float32), np.ascontiguousarray(boxes, np.float32), enough)


@kernel(fastmath=True)
def _count(axes: np.ndarray, boxes: np.ndarray, enough: int) -> np.ndarray:
    counts = np.zeros(len(boxes), np.int64)
    for box in range(len(boxes)):
        center_x, center_y, center_z, length, width, height, yaw = boxes[box]
        cos, sin = np.cos(yaw), np.sin(yaw)
        for start in range(0, axes.shape[1], BLOCK):
            xs, ys, zs = (
                axes[0][start : start + BLOCK],
                axes[1][start : start + BLOCK],
                axes[2][start : start + BLOCK],
            )
            found = 0
            for i in range(len(xs)):
                x, y, z = xs[i] - center_x, ys[i] - center_y, zs[i] - center_z
                found += over_footprint(x, y, cos, sin, length, width) & (abs(z + z) <= height)
            counts[box] = min(counts[box] + found, enough)
            if counts[box] == enough:
                break
    return counts
