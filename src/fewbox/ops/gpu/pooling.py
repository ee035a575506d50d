"""The maximum over neighbours, and its gradient."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from fewbox.ops.gpu.common import CHANNELS, ROWS, launch, load_indices, own_tile, tiles


def pool(values: Tensor, neighbours: Tensor, with_winners: bool) -> tuple[Tensor, ...]:
    (batch, total, width), (_, centers, count) = values.shape, neighbours.shape
    pooled = values.new_empty(batch, centers, width)
    winners = torch.empty(pooled.shape if with_winners else 1, dtype=torch.int32, device=values.device)
    arguments = values, neighbours, pooled, winners, total, centers, count, width
    launch(_pool, tiles(pooled), *arguments, WINNERS=with_winners, ROWS=ROWS, CHANNELS=CHANNELS)
    return (pooled, winners)[: 1 + with_winners]


def unpool(of_pooled: Tensor, winners: Tensor, total: int) -> Tensor:
    batch, centers, width = winners.shape
    of_values = of_pooled.new_zeros(batch, total, width)
    arguments = of_pooled, winners, of_values, total, centers, width
    launch(_unpool, tiles(winners), *arguments, ROWS=ROWS, CHANNELS=CHANNELS)
    return of_values


@triton.jit(do_not_specialize=["total", "centers", "count"])
def _pool(
    values,
    neighbours,
    pooled,
    winners,
    total,
    centers,
    count,
    width,
    WINNERS: tl.constexpr,
    ROWS: tl.constexpr,
    CHANNELS: tl.constexpr,
):
    scene, rows, present, channels, inside = own_tile(centers, width, ROWS, CHANNELS)
    source = load_indices(neighbours + rows * count, present, total)
    best = tl.load(values + (scene * total + source) * width + channels, mask=inside, other=0.0)
    winner = source + tl.zeros([ROWS, CHANNELS], tl.int32)
    for slot in range(1, count):
        source = load_indices(neighbours + rows * count + slot, present, total)
        new = tl.load(values + (scene * total + source) * width + channels, mask=inside, other=0.0)
        if WINNERS:
            winner = tl.where(new > best, source, winner)
        best = tl.where(new > best, new, best)
    tl.store(pooled + rows * width + channels, best, mask=inside)
    if WINNERS:
        tl.store(winners + rows * width + channels, winner, mask=inside)


@triton.jit(do_not_specialize=["total", "centers"])
def _unpool(of_pooled, winners, of_values, total, centers, width, ROWS: tl.constexpr, CHANNELS: tl.constexpr):
    scene, rows, _, channels, inside = own_tile(centers, width, ROWS, CHANNELS)
    winner = tl.load(winners + rows * width + channels, mask=inside, other=0)
    gradient = tl.load(of_pooled + rows * width + channels, mask=inside, other=0.0)
    tl.atomic_add(
        of_values + (scene * total + winner) * width + channels, gradient, mask=inside, sem="relaxed"
    )
