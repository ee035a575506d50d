"""The overlap of boxes that need not share an up axis.

By the divergence theorem, the volume that a solid shares with the box |x| < w, |y| < h, |z| < d is the
integral of clamp(x, -w, w) dy dz over the part of its surface where |y| < h and |z| < d. As in `overlap`,
that is continuous, so faces that coincide need no care.
"""

import numpy as np

from fewbox.ops.jit import kernel
from fewbox.ops.overlap import ROUNDING

_MOST_CORNERS = 64  # a face has 4 and five cuts add one each, or a few where rounding makes it zigzag


def tilted_iou(centers: np.ndarray, halves: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(n,) IoU of pairs of boxes, each in the frame of its first box, which has (n, 3) half sizes.

    The second has its centre at (n, 3) `centers`, and the columns of (n, 3, 3) `edges` are its half edges.
    """
    shared = np.empty(len(centers))
    _shared_volumes(*(np.ascontiguousarray(part, np.float64) for part in (centers, halves, edges)), shared)
    shared = np.abs(shared)  # left-handed axes turn the surface inside out
    union = 8 * (halves.prod(1) + np.linalg.norm(edges, axis=1).prod(1)) - shared
    overlaps = np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)
    return np.where(overlaps > ROUNDING, np.minimum(overlaps, 1), 0)


@kernel
def _cut(polygon: np.ndarray, count: int, axis: int, sign: float, limit: float, result: np.ndarray) -> int:
    """Write the part of the polygon where sign x coordinate <= limit, and give its number of corners."""
    kept = 0
    for corner in range(count):
        before = corner - 1 if corner else count - 1
        was, now = sign * polygon[before, axis] - limit, sign * polygon[corner, axis] - limit
        if (was <= 0) != (now <= 0):
            share = was / (was - now)
            for k in range(3):
                result[kept, k] = polygon[before, k] + (polygon[corner, k] - polygon[before, k]) * share
            kept += 1
        if now <= 0:
            for k in range(3):
                result[kept, k] = polygon[corner, k]
            kept += 1
    return kept


@kernel
def _flux(polygon: np.ndarray, count: int, origin: float) -> float:
    """The integral of (x - origin) dy dz over a flat polygon."""
    total = 0.0
    for b in range(1, count - 1):
        twice_area = (polygon[b, 1] - polygon[0, 1]) * (polygon[b + 1, 2] - polygon[0, 2])
        twice_area -= (polygon[b, 2] - polygon[0, 2]) * (polygon[b + 1, 1] - polygon[0, 1])
        total += twice_area / 2 * ((polygon[0, 0] + polygon[b, 0] + polygon[b + 1, 0]) / 3 - origin)
    return total


@kernel
def _shared_volumes(centers: np.ndarray, halves: np.ndarray, edges: np.ndarray, shared: np.ndarray) -> None:
    face, spare = np.empty((_MOST_CORNERS, 3)), np.empty((_MOST_CORNERS, 3))
    for pair in range(len(centers)):
        shared[pair], w = 0, halves[pair, 0]
        for side in range(6):
            normal, sign = side >> 1, (side & 1) * 2 - 1
            for corner in range(4):  # counter-clockwise, seen from outside
                u, v = sign * (1, -1, -1, 1)[corner], (1, 1, -1, -1)[corner]
                for k in range(3):
                    along = u * edges[pair, k, (normal + 1) % 3] + v * edges[pair, k, (normal + 2) % 3]
                    face[corner, k] = centers[pair, k] + sign * edges[pair, k, normal] + along
            count, x = np.int64(4), np.int64(0)
            for axis in range(1, 3):
                count = _cut(face, count, axis, 1.0, halves[pair, axis], spare)
                count = _cut(spare, count, axis, -1.0, halves[pair, axis], face)
            # clamp(x) is x less whatever lies beyond w or before -w.
            shared[pair] += _flux(face, count, 0.0)
            shared[pair] -= _flux(spare, _cut(face, count, x, -1.0, -w, spare), w)
            shared[pair] -= _flux(spare, _cut(face, count, x, 1.0, -w, spare), -w)
