"""Ball query."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from fewbox.errors import ArgumentError
from fewbox.ops.dispatch import coordinates, each_scene, pieces, run
from fewbox.ops.jit import kernel
from fewbox.ops.lanes import WIDTH, below, bits, first_bit
from fewbox.ops.space import squared_distances, squared_to_points


def ball_query(points: Tensor, centres: Tensor, radius: float, count: int) -> Tensor:
    """The first `count` points, in index order, that are nearer than `radius` to each centre.

    Args:
        points: (B, N, 3).
        centres: (B, M, 3).
        radius: In the points' unit. A point exactly this far away is outside.
        count: The slots for each centre.

    Returns:
        (B, M, count) indices. Spare slots repeat the first hit; with no hit, all are 0.

    Example:
        >>> points = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [3, 0, 0]]])
        >>> ball_query(points, points[:, :1], 2.0, 3).tolist()
        [[[0, 1, 0]]]
    """
    if not (hasattr(radius, "__float__") and radius >= 0 and hasattr(count, "__index__") and count > 0):
        raise ArgumentError(
            f"expected a radius of at least 0 and a positive count, not {radius!r} and {count!r}"
        )
    limit = float(np.float32(radius) * np.float32(radius))
    return run(_plain, _on_cpu, "ball.query", *coordinates(points, centres), limit, count)


def _plain(points: Tensor, centers: Tensor, limit: float, count: int) -> Tensor:
    total = points.shape[1]
    order = torch.arange(total, device=points.device, dtype=torch.int32)
    found = [
        order.where(squared_distances(some, points) < limit, total).topk(min(count, total), largest=False)[0]
        for some in pieces(centers, total)
    ]
    hits = pad(torch.cat(found, 1).long(), (0, max(count - total, 0)), value=total)
    return hits.where(hits < total, hits[..., :1] % total)


def _on_cpu(points: Tensor, centers: Tensor, limit: float, count: int) -> Tensor:
    hits = points.new_empty(*centers.shape[:2], count, dtype=torch.int64)
    side = 1 << max(2, (centers.shape[1].bit_length() + 2) // 3)
    each_scene(_query, (points, centers, hits), np.float32(limit), side)
    return hits


@kernel
def _step(coordinate: float, per_cell: float) -> int:
    scaled = coordinate * per_cell
    return math.floor((scaled if scaled < 1e15 else 1e15) if scaled > -1e15 else -1e15)


@kernel
def _query(points: np.ndarray, centers: np.ndarray, hits: np.ndarray, limit: float, side: int) -> None:
    """List each centre in the grid cells that its ball touches, then pass the points through in order.

    Cells are a ball wide, so a ball touches two along each axis. The grid wraps round after `side` cells,
    so its size does not depend on the scene's extent.
    """
    total, count, wrap = len(centers), hits.shape[1], side - 1
    reach = min(max(math.sqrt(np.float64(limit)) * 1.0001, 1e-18), 1e30)
    per_cell = 0.5 / reach
    cells, starts = np.empty(8 * total, np.int64), np.empty(side * side * side + 2, np.int64)
    for cell in range(len(starts)):
        starts[cell] = 0
    for center in range(total):
        i = _step(centers[center, 0] - reach, per_cell)
        j = _step(centers[center, 1] - reach, per_cell)
        k = _step(centers[center, 2] - reach, per_cell)
        for corner in range(8):
            cell = ((i + (corner >> 2) & wrap) * side + (j + (corner >> 1 & 1) & wrap)) * side
            cell += k + (corner & 1) & wrap
            cells[8 * center + corner] = cell
            starts[np.uint64(cell + 2)] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    table, center_of = np.empty((3, 8 * total + WIDTH), np.float32), np.empty(8 * total, np.int64)
    filled = np.empty(total, np.int64)
    for center in range(total):
        filled[center] = hits[center, 0] = 0
        x, y, z = centers[center, 0], centers[center, 1], centers[center, 2]
        for corner in range(8):
            after = np.uint64(cells[8 * center + corner] + 1)
            slot = np.uint64(starts[after])
            starts[after] += 1
            table[0, slot], table[1, slot], table[2, slot], center_of[slot] = x, y, z, center

    point_cells = np.empty(len(points), np.int64)
    for index in range(len(points)):
        i = _step(np.float64(points[index, 0]), per_cell) & wrap
        j = _step(np.float64(points[index, 1]), per_cell) & wrap
        point_cells[index] = (i * side + j) * side + (_step(np.float64(points[index, 2]), per_cell) & wrap)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        start, stop = starts[np.uint64(point_cells[index])], starts[np.uint64(point_cells[index] + 1)]
        while start < stop:
            inside = bits(below(squared_to_points(table, start, x, y, z), limit))
            inside &= (1 << min(stop - start, WIDTH)) - 1
            while inside:
                slot = np.uint64(start + first_bit(inside))
                inside &= inside - 1
                listed = np.uint64(center_of[slot])
                if filled[listed] < count:
                    hits[listed, np.uint64(filled[listed])] = index
                    filled[listed] += 1
                else:
                    table[0, slot] = np.nan  # full, so later points need not look
            start += WIDTH
    for center in range(total):
        first = hits[center, 0]
        for spare in range(filled[center], count):
            hits[center, np.uint64(spare)] = first
