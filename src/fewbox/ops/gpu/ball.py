"""Ball query: each thread takes centres, and all pass through the points together."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from fewbox.ops.gpu.common import launch, load_point, load_points, own_rows, squared_length

_BLOCK = 128


def query(points: Tensor, centers: Tensor, limit: float, count: int) -> Tensor:
    batch, balls, _ = centers.shape
    hits = points.new_empty(batch, balls, count, dtype=torch.int64)
    grid = (batch * triton.cdiv(balls, _BLOCK),)
    launch(
        _query, grid, points, centers, hits, limit, points.shape[1], balls, count, BLOCK=_BLOCK, num_warps=2
    )
    return hits


@triton.jit(do_not_specialize=["total", "balls", "count"])
def _query(points, centers, hits, limit, total, balls, count, BLOCK: tl.constexpr):
    scene, rows, present = own_rows(balls, BLOCK)
    xs, ys, zs = load_points(centers, rows, present)
    slots = hits + rows * count
    filled = tl.where(present, 0, count)
    first = tl.zeros([BLOCK], tl.int32) + total
    points += scene * total * 3
    for index in range(total):
        x, y, z = load_point(points + 3 * index)
        hit = (squared_length(xs - x, ys - y, zs - z) < limit) & (filled < count)
        tl.store(slots + filled, index, mask=hit)
        first = tl.where(hit, tl.minimum(first, index), first)
        filled += hit.to(tl.int32)
    first = tl.where(first < total, first, 0)
    for slot in range(count):
        tl.store(slots + slot, first.to(tl.int64), mask=slot >= filled)
