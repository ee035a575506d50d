"""The maximum over each centre's neighbours, without gathering them first."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from fewbox.ops.dispatch import backend_for, each_scene, pieces, run
from fewbox.ops.jit import kernel
from fewbox.ops.lanes import WIDTH, below, greater, load, spread, store, where
from fewbox.ops.rows import check_range, gather, table_of_indices

_EXACT_IN_FLOAT = 1 << 24  # the CPU kernel carries row numbers in float lanes


def gather_max(values: Tensor, neighbours: Tensor) -> Tensor:
    """The maximum of each channel over each centre's neighbours.

    Args:
        values: (B, N, C).
        neighbours: (B, M, K) indices into them.

    Returns:
        (B, M, C). The gradient goes to the first neighbour that holds the maximum.

    Example:
        >>> gather_max(torch.tensor([[[1.0], [5.0], [3.0]]]), torch.tensor([[[0, 2]]])).tolist()
        [[[3.0]]]
    """
    neighbours = table_of_indices(neighbours, values)
    if backend_for(values) == "plain":
        return values.gather(1, _plain(values.detach(), neighbours, True)[1].long())
    rows = values.float().contiguous()
    if rows.requires_grad and torch.is_grad_enabled():
        return _GatherMax.apply(rows, neighbours).to(values.dtype)
    return run(_plain, _on_cpu, "pooling.pool", rows.detach(), neighbours, False)[0].to(values.dtype)


class _GatherMax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, neighbours: Tensor) -> Tensor:
        pooled, winners = run(_plain, _on_cpu, "pooling.pool", values.detach(), neighbours, True)
        ctx.save_for_backward(winners)
        ctx.rows = values.shape[1]
        return pooled

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, of_pooled: Tensor) -> tuple[Tensor, None]:
        arguments = of_pooled.detach().contiguous(), *ctx.saved_tensors, ctx.rows
        return run(_plain_backward, _backward_on_cpu, "pooling.unpool", *arguments), None


def _plain(values: Tensor, neighbours: Tensor, with_winners: bool) -> tuple[Tensor, ...]:
    """The maxima and, if asked, the (B, M, C) int32 rows that they came from."""
    pooled, winners = [], []
    for some in pieces(neighbours, neighbours.shape[2] * values.shape[2]):
        best, slots = gather(values, some).max(2)
        pooled.append(best)
        winners.append(some.gather(2, slots).int())
    return (torch.cat(pooled, 1), torch.cat(winners, 1))[: 1 + with_winners]


def _plain_backward(of_pooled: Tensor, winners: Tensor, rows: int) -> Tensor:
    of_values = of_pooled.new_zeros(len(winners), rows, winners.shape[2])
    return of_values.scatter_add_(1, winners.long(), of_pooled)


def _on_cpu(values: Tensor, neighbours: Tensor, with_winners: bool) -> tuple[Tensor, ...]:
    batch, rows, width = values.shape
    if width < WIDTH or rows > _EXACT_IN_FLOAT:
        return _plain(values, neighbours, with_winners)
    pooled = values.new_empty(batch, neighbours.shape[1], width)
    if not with_winners:
        each_scene(_pool, (values, neighbours, pooled))
        return (pooled,)
    winners = torch.empty_like(pooled, dtype=torch.int32)
    each_scene(_pool_with_winners, (values, neighbours, pooled, winners))
    return pooled, winners


def _backward_on_cpu(of_pooled: Tensor, winners: Tensor, rows: int) -> Tensor:
    of_values = of_pooled.new_empty(len(winners), rows, winners.shape[2])
    each_scene(_unpool, (of_pooled, winners, of_values))
    return of_values


@kernel
def _pool(values: np.ndarray, neighbours: np.ndarray, pooled: np.ndarray) -> None:
    check_range(neighbours, len(values))
    last = values.shape[1] - WIDTH  # the last run of channels overlaps the one before, if need be
    for center in range(len(neighbours)):
        for start in range(0, values.shape[1], 2 * WIDTH):
            left, right = min(start, last), min(start + WIDTH, last)
            row = neighbours[center, 0]
            best_left, best_right = load(values, row, left), load(values, row, right)
            for slot in range(1, neighbours.shape[1]):
                row = neighbours[center, np.uint64(slot)]
                best_left = greater(load(values, row, left), best_left)
                best_right = greater(load(values, row, right), best_right)
            store(pooled, center, left, best_left)
            store(pooled, center, right, best_right)


@kernel
def _pool_with_winners(
    values: np.ndarray, neighbours: np.ndarray, pooled: np.ndarray, winners: np.ndarray
) -> None:
    check_range(neighbours, len(values))
    width, count = values.shape[1], neighbours.shape[1]
    numbers, won = np.empty((1, count), np.float32), np.empty((1, width), np.float32)
    for center in range(len(neighbours)):
        for slot in range(count):
            numbers[0, slot] = neighbours[center, slot]
        for start in range(0, width, WIDTH):
            column = min(start, width - WIDTH)
            best, winner = load(values, neighbours[center, 0], column), spread(numbers[0, 0])
            for slot in range(count):
                new = load(values, neighbours[center, slot], column)
                winner, best = where(below(best, new), numbers[0, slot], winner), greater(new, best)
            store(pooled, center, column, best)
            store(won, 0, column, winner)
        for channel in range(width):
            winners[center, channel] = won[0, channel]


@kernel
def _unpool(of_pooled: np.ndarray, winners: np.ndarray, of_values: np.ndarray) -> None:
    for row in range(len(of_values)):
        for channel in range(of_values.shape[1]):
            of_values[row, channel] = 0
    for center in range(len(winners)):
        for channel in range(winners.shape[1]):
            of_values[np.uint64(winners[center, channel]), channel] += of_pooled[center, channel]
