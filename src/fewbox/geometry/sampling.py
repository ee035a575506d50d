"""Choosing points by index, by voxel and by region, and moving them between frames."""

import numpy as np

from fewbox.ops.jit import kernel

_GOLDEN = 0.6180339887498949
_CELL_BITS = 21  # three cell numbers fit one integer; cells 2**21 apart share a key


def voxel_downsample(points: np.ndarray, voxel: float) -> np.ndarray:
    """The ascending indices of the first of the (N, 3) points in each cube of side `voxel`.

    The result depends on the points' order but not on their origin. `ops.voxel_sample` is the reverse.
    """
    return np.flatnonzero(_first_in_voxel(as_floats(points), voxel))


def shuffled_voxel_downsample(points: np.ndarray, voxel: float, count: int) -> np.ndarray:
    """Up to `count` of the indices of `voxel_downsample`, shuffled."""
    return _shuffled(_first_in_voxel(as_floats(points), voxel), len(points), count)


def sample(points: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` of the points, in a fixed order of which every prefix is spread over the whole array."""
    return points[_shuffled(np.ones(1, np.bool_), len(points), count)]


def bounds(points: np.ndarray, trim: int) -> tuple[np.ndarray, np.ndarray]:
    """The low and high float64 corners of one or more points, less the `trim` outermost on each side."""
    ranked = points.T.copy()
    ranked.sort()
    trim = min(trim, (len(points) - 1) // 2)
    return ranked[:, trim].astype(np.float64), ranked[:, -1 - trim].astype(np.float64)


def as_floats(points: np.ndarray) -> np.ndarray:
    """The points in a form that kernels take, without a copy where they already have it."""
    return np.ascontiguousarray(points, np.float32 if points.dtype == np.float32 else np.float64)


@kernel
def _shuffled(allowed: np.ndarray, total: int, count: int) -> np.ndarray:
    """Up to `count` allowed indices below `total`. The last entry of `allowed` stands for all beyond it.

    The order runs over the next power of two, so a few points more or less leave the rest as it was.
    """
    period = 1
    while period < total:
        period *= 2
    stride = int(period * _GOLDEN) | 1
    chosen = np.empty(min(count, total), np.int64)
    found, index = 0, period // 3
    for _ in range(period):
        if found == len(chosen):
            break
        index = (index + stride) & (period - 1)
        chosen[found] = index
        found += (index < total) & allowed[min(index, len(allowed) - 1)]
    return chosen[:found]


@kernel
def _first_in_voxel(points: np.ndarray, voxel: float) -> np.ndarray:
    """(N,) bool. The grid is anchored at one of the points, so moving the scan does not change the choice."""
    first = np.zeros(len(points), np.bool_)
    if not len(points):
        return first
    anchor = points[_inner_point(points)]
    anchor_x, anchor_y, anchor_z = np.float64(anchor[0]), np.float64(anchor[1]), np.float64(anchor[2])
    per_unit = 1 / voxel
    phase = 2.0 ** (_CELL_BITS - 1) + _GOLDEN  # irrational, to keep rounded coordinates off the cells' faces
    mask = (1 << _CELL_BITS) - 1
    # A slot holds a block of 4 x 4 x 4 cells, one bit each, which keeps the table in the cache.
    table = np.zeros((4096, 2), np.int64)
    blocks = start = 0
    while start < len(points):
        if 2 * blocks > len(table) - 1024:
            table = _grown(table)
        for i in range(start, min(start + 512, len(points))):
            x, y, z = points[i, 0] - anchor_x, points[i, 1] - anchor_y, points[i, 2] - anchor_z
            cell_x = np.int64(per_unit * x + phase) & mask
            cell_y = np.int64(per_unit * y + phase) & mask
            cell_z = np.int64(per_unit * z + phase) & mask
            key = 1 + ((cell_x >> 2) << 2 * _CELL_BITS | (cell_y >> 2) << _CELL_BITS | cell_z >> 2)
            bit = 1 << ((cell_x & 3) << 4 | (cell_y & 3) << 2 | cell_z & 3)
            slot = _first_slot(key, len(table))
            while table[slot, 0] != key:
                if table[slot, 0] == 0:
                    table[slot, 0] = key
                    blocks += 1
                else:
                    slot = (slot + 1) & (len(table) - 1)
            first[i] = table[slot, 1] & bit == 0
            table[slot, 1] |= bit
        start += 512
    return first


@kernel
def _inner_point(points: np.ndarray) -> int:
    """The index of a point that is not an outlier: the medoid of a few."""
    few = _shuffled(np.ones(1, np.bool_), len(points), 7)
    inner, least = few[0], np.inf
    for i in few:
        total = 0.0
        for j in few:
            x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
            total += np.sqrt(x * x + y * y + z * z)
        if total < least:
            inner, least = i, total
    return inner


@kernel
def _first_slot(key: int, slots: int) -> int:
    mixed = (key ^ key >> 29) * 0x2545F4914F6CDD1D
    return mixed >> 32 & (slots - 1)


@kernel
def _grown(table: np.ndarray) -> np.ndarray:
    grown = np.zeros((4 * len(table), 2), np.int64)
    for old in range(len(table)):
        if table[old, 0]:
            slot = _first_slot(table[old, 0], len(grown))
            while grown[slot, 0]:
                slot = (slot + 1) & (len(grown) - 1)
            grown[slot, 0], grown[slot, 1] = table[old, 0], table[old, 1]
    return grown


@kernel
def change_frame(points: np.ndarray, origin: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """float32 `(points - origin) @ matrix.T`, worked out in float64 with no array in between."""
    changed = np.empty((len(points), 3), np.float32)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix[0], matrix[1], matrix[2]
    origin_x, origin_y, origin_z = origin
    for i in range(len(points)):
        x, y, z = points[i, 0] - origin_x, points[i, 1] - origin_y, points[i, 2] - origin_z
        changed[i, 0] = xx * x + xy * y + xz * z
        changed[i, 1] = yx * x + yy * y + yz * z
        changed[i, 2] = zx * x + zy * y + zz * z
    return changed


@kernel
def corners(points: np.ndarray) -> np.ndarray:
    """(2, 3) the low and high corners of one or more points."""
    left, front, bottom = right, back, top = points[0, 0], points[0, 1], points[0, 2]
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        left, front, bottom = min(left, x), min(front, y), min(bottom, z)
        right, back, top = max(right, x), max(back, y), max(top, z)
    return np.array([[left, front, bottom], [right, back, top]], np.float64)


@kernel
def within(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The indices of the points between two corners."""
    kept = np.empty(len(points) + 1, np.int64)
    count = 0
    (left, front, bottom), (right, back, top) = low, high
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        kept[count] = i
        count += (left <= x) & (x <= right) & (front <= y) & (y <= back) & (bottom <= z) & (z <= top)
    return kept[:count]
