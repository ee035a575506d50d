"""Voxel downsampling that does not depend on the order of the points. Arrays need no torch."""

from typing import Any

import numpy as np

from fewbox.ops.dispatch import backend_for
from fewbox.ops.jit import kernel

# Positions are whole numbers of 2**-13 voxels, so that every form of the operation rounds alike.
_STEP_BITS = 13
_STEPS = 1 << _STEP_BITS
_CELL_BITS = 21  # three cell numbers fit one integer; cells 2**21 apart share a key
_CELLS = 1 << _CELL_BITS
_CHUNK = 4096  # points between two checks of how full the table is


def voxel_sample(points: Any, side: float) -> Any:
    """The point nearest to the centre of each voxel, whatever the order of the points.

    Args:
        points: (N, 3) finite array or tensor.
        side: Of a voxel. The grid has a corner at the origin.

    Returns:
        Indices, as an array or a tensor like `points`. The voxels come in a scrambled order that depends only
        on their positions, so any prefix is an even sample.

    Example:
        >>> voxel_sample(np.array([[0.1, 0.1, 0.1], [0.5, 0.5, 0.4]]), 1.0).tolist()
        [1]
    """
    if not side > 0 or points.ndim != 2 or points.shape[1] != 3:
        raise ValueError(f"expected (N, 3) points and a positive side, not {tuple(points.shape)} and {side}")
    if not hasattr(points, "detach"):
        return _on_cpu(points, side)
    if backend_for(points) == "numba":
        return points.new_empty(0).long().new_tensor(_on_cpu(points.detach().numpy(), side))
    return _plain(points.detach(), side)  # two sorts, which a GPU does well


def _key_and_rank(x: Any, y: Any, z: Any) -> tuple[Any, Any]:
    """For a position in steps: a scrambled name of its voxel, and a number that is least at the centre."""
    a, b, c = (x >> _STEP_BITS) % _CELLS, (y >> _STEP_BITS) % _CELLS, (z >> _STEP_BITS) % _CELLS
    # Each round can be undone, so no two cells collide. None overflows, which numba leaves undefined.
    for _ in range(3):
        a, b, c = b, c, a ^ (b * 0x9E3779B97F + c * 0xC13FA9A903 >> 19) % _CELLS
    key = (c * _CELLS + b) * _CELLS + a
    x, y, z = x % _STEPS, y % _STEPS, z % _STEPS
    half = _STEPS // 2
    squared = (x - half) * (x - half) + (y - half) * (y - half) + (z - half) * (z - half)
    return key, ((squared * _STEPS + x) * _STEPS + y) * 2 + z // half


_compiled_key_and_rank = kernel(_key_and_rank, inline=True)


def _plain(points: Any, side: float) -> Any:
    keys, ranks = _key_and_rank(*(points.double() * (_STEPS / side)).floor().long().unbind(1))
    by_rank = ranks.argsort(stable=True)
    keys, by_key = keys[by_rank].sort(stable=True)
    first = keys != keys.roll(1, 0)
    first[:1] = True
    return by_rank[by_key[first]]


def _on_cpu(points: np.ndarray, side: float) -> np.ndarray:
    keys, indices = _best_in_voxels(np.ascontiguousarray(points), _STEPS / side)
    return indices[keys.argsort()]


@kernel
def _best_in_voxels(points: np.ndarray, steps_per_unit: float) -> tuple[np.ndarray, np.ndarray]:
    """A hash table of rows (key, rank, 1 + index), which grows with the voxels and not with the points."""
    slots = 64
    while slots < min(2 * len(points), 16 * _CHUNK):
        slots *= 2
    table, used = np.zeros((slots, 3), np.int64), 0
    for start in range(0, len(points), _CHUNK):
        stop = min(start + _CHUNK, len(points))
        if 2 * (used + stop - start) > len(table):
            old, table = table, np.zeros((4 * len(table), 3), np.int64)
            for row in range(len(old)):
                if old[row, 2]:
                    _offer(table, old[row, 0], old[row, 1], old[row, 2])
        used += _offer_points(table, points, start, stop, steps_per_unit)
    keys, indices, count = np.empty(used + 1, np.int64), np.empty(used + 1, np.int64), 0
    for row in range(len(table)):
        keys[count], indices[count] = table[row, 0], table[row, 2] - 1
        count += table[row, 2] != 0
    return keys[:used], indices[:used]


@kernel
def _offer_points(table: np.ndarray, points: np.ndarray, start: int, stop: int, steps_per_unit: float) -> int:
    added = 0
    for i in range(start, stop):
        x = np.int64(np.floor(points[i, 0] * steps_per_unit))
        y = np.int64(np.floor(points[i, 1] * steps_per_unit))
        z = np.int64(np.floor(points[i, 2] * steps_per_unit))
        key, rank = _compiled_key_and_rank(x, y, z)
        added += _offer(table, key, rank, i + 1)
    return added


@kernel(inline=True)
def _offer(table: np.ndarray, key: int, rank: int, number: int) -> bool:
    """Whether the voxel is new."""
    slot = key >> 32 & (len(table) - 1)
    while table[slot, 2] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    new = table[slot, 2] == 0
    if new or rank < table[slot, 1]:
        table[slot, 0], table[slot, 1], table[slot, 2] = key, rank, number
    return new
