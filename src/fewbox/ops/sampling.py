"""Farthest point sampling."""

import numpy as np
import torch
from torch import Tensor

from fewbox.errors import ArgumentError
from fewbox.ops.dispatch import coordinates, each_scene, run
from fewbox.ops.jit import kernel
from fewbox.ops.lanes import (
    WIDTH,
    below,
    bits,
    equal,
    first_bit,
    greater,
    greatest,
    lesser,
    load,
    spread,
    store,
)
from fewbox.ops.rows import gather
from fewbox.ops.space import enclose, in_morton_order, squared_distances, squared_to_boxes, squared_to_points

_BUCKET = 128  # points that share a bounding box
_WORD = 64  # mask bits that are gathered before a loop over them, which saves mispredicted branches


def farthest_point_sample(points: Tensor, count: int) -> Tensor:
    """Starts at index 0, then always takes the point farthest from those taken before.

    Args:
        points: (B, N, 3). Points that are not finite are skipped.
        count: How many to take.

    Returns:
        (B, count) indices. The lowest wins a tie, so once every distinct point is taken the rest are 0.

    Example:
        >>> points = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [3, 0, 0]]])
        >>> farthest_point_sample(points, 2).tolist()
        [[0, 2]]
    """
    if not (hasattr(count, "__index__") and count >= 0):
        raise ArgumentError(f"expected a whole number of points, not {count!r}")
    return run(_plain, _on_cpu, "sampling.sample", *coordinates(points), count)


def _plain(points: Tensor, count: int) -> Tensor:
    chosen = points.new_zeros(len(points), count, dtype=torch.int64)
    distances = torch.where(points.isfinite().all(2), torch.inf, -1).to(points.dtype)
    for step in range(1, count):
        latest = gather(points, chosen[:, step - 1 : step])
        distances = distances.fmin(squared_distances(latest, points)[:, 0])
        chosen[:, step] = distances.argmax(1)
    return chosen


def _on_cpu(points: Tensor, count: int) -> Tensor:
    chosen = points.new_zeros(len(points), count, dtype=torch.int64)
    each_scene(_sample, (points, chosen))
    return chosen


@kernel
def _sample(points: np.ndarray, chosen: np.ndarray) -> None:
    """A new sample can only bring a bucket's points nearer if its box is nearer than its farthest point."""
    table, indices = in_morton_order(points, np.int64(_BUCKET))
    buckets = table.shape[1] // _BUCKET
    if not buckets:
        return
    slots = (buckets + _WORD - 1) // _WORD * _WORD
    boxes, zero = np.empty((6, slots), np.float32), np.int64(0)
    enclose(table, zero, buckets, np.int64(_BUCKET), boxes, zero, slots)
    distances, farthest = np.empty((1, table.shape[1]), np.float32), np.empty((1, slots), np.float32)
    for slot in range(table.shape[1]):
        distances[0, slot] = np.inf if slot < len(indices) else -1
    for bucket in range(slots):
        farthest[0, bucket] = np.inf if bucket < buckets else -1

    latest, top = 0, np.float32(np.inf)
    for step in range(1, len(chosen)):
        if top > 0:
            x, y, z = points[latest, 0], points[latest, 1], points[latest, 2]
            tops = spread(-1)
            for group in range(0, slots, _WORD):
                near = 0
                for lane in range(0, _WORD, WIDTH):
                    gaps = squared_to_boxes(boxes, group + lane, x, y, z)
                    near |= bits(below(gaps, load(farthest, 0, group + lane))) << lane
                while near:
                    bucket = group + first_bit(near)
                    near &= near - 1
                    most = spread(-1)
                    for lane in range(0, _BUCKET, WIDTH):
                        start = bucket * _BUCKET + lane
                        nearer = lesser(squared_to_points(table, start, x, y, z), load(distances, 0, start))
                        store(distances, 0, start, nearer)
                        most = greater(nearer, most)
                    farthest[0, bucket] = greatest(most)
            for group in range(0, slots, WIDTH):
                tops = greater(load(farthest, 0, group), tops)
            top, latest = greatest(tops), len(points)
            for group in range(0, slots, _WORD):
                tied = _equal_bits(farthest, group, top)
                while tied:
                    first = (group + first_bit(tied)) * _BUCKET
                    tied &= tied - 1
                    for start in range(first, first + _BUCKET, _WORD):
                        found = _equal_bits(distances, start, top)
                        while found:
                            latest = min(latest, indices[start + first_bit(found)])
                            found &= found - 1
        chosen[step] = latest


@kernel
def _equal_bits(row: np.ndarray, start: int, value: float) -> int:
    found = 0
    for lane in range(0, _WORD, WIDTH):
        found |= bits(equal(load(row, 0, start + lane), value)) << lane
    return found
