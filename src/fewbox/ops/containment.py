"""Points in upright boxes. A box is a row of centre, full size and yaw; its faces count as inside."""

import numpy as np

from fewbox.ops.jit import kernel

BLOCK = 1024  # points between two checks of the count, so that the inner loop vectorises


@kernel(inline=True)
def in_box(x: float, y: float, z: float, cos: float, sin: float, size: tuple[float, float, float]) -> bool:
    """Whether an offset from a box's centre is inside it. It has no branch, so that loops vectorise."""
    along, across = cos * x + sin * y, cos * y - sin * x
    return (abs(along + along) <= size[0]) & (abs(across + across) <= size[1]) & (abs(z + z) <= size[2])


@kernel
def points_in_box(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    """(N,) bool for (N, 3) points and one (7,) box."""
    x, y, z, length, width, height, yaw = box
    cos, sin, size = np.cos(yaw), np.sin(yaw), (length, width, height)
    inside = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        inside[i] = in_box(points[i, 0] - x, points[i, 1] - y, points[i, 2] - z, cos, sin, size)
    return inside


def count_inside(points: np.ndarray, boxes: np.ndarray, enough: int) -> np.ndarray:
    """(n,) how many of the (N, 3) points lie in each of the (n, 7) boxes, up to `enough`."""
    return _count(np.ascontiguousarray(points.T, np.float32), np.ascontiguousarray(boxes, np.float32), enough)


@kernel(fastmath=True)
def _count(axes: np.ndarray, boxes: np.ndarray, enough: int) -> np.ndarray:
    counts = np.zeros(len(boxes), np.int64)
    for box in range(len(boxes)):
        x, y, z, length, width, height, yaw = boxes[box]
        cos, sin, size = np.cos(yaw), np.sin(yaw), (length, width, height)
        for start in range(0, axes.shape[1], BLOCK):
            stop, found = start + BLOCK, 0
            xs, ys, zs = axes[0][start:stop], axes[1][start:stop], axes[2][start:stop]
            for i in range(len(xs)):
                found += in_box(xs[i] - x, ys[i] - y, zs[i] - z, cos, sin, size)
            counts[box] = min(counts[box] + found, enough)
            if counts[box] == enough:
                break
    return counts
