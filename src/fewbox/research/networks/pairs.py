"""A three-layer MLP and maximum over a ragged list of (centre, neighbour) pairs on a CPU.

It goes a cache-sized chunk at a time, and stores only the second layer's output before its norm. The
reference is `SetAbstraction.plain` in `fewbox.research.networks.set_abstraction`.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, reduce
from itertools import pairwise
from threading import Barrier
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from fewbox.research.networks import pair_kernels as loops

CHUNK_NUMBERS = 1 << 16  # in one hidden layer's activations


class Pairs(NamedTuple):
    """A batch's distinct pairs in one list, by centre."""

    sources: np.ndarray  # (P,) the neighbour's row in the table
    inputs: np.ndarray  # (P, 3 or 4) the offset from the centre, in radii, and perhaps one feature
    bounds: np.ndarray  # (M + 1,) centre m has pairs bounds[m] to bounds[m + 1]
    shares: np.ndarray  # (P,) each pair's part of the padded tensor that batch norm averages over


class Chunk(NamedTuple):
    centers: slice
    rows: slice  # of the pairs
    bounds: np.ndarray


class TwoLayers(torch.autograd.Function):
    """y = relu(table[sources] + inputs first^T) second^T, and the means of y and of its square."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, first: Tensor, second: Tensor, pairs: Pairs) -> tuple[Tensor, ...]:
        ctx.pairs, ctx.weights = pairs, _arrays(table, first.T, second)
        rows, across, onward = ctx.weights
        values = np.empty((len(pairs.sources), len(second)), np.float32)  # numpy asks for huge pages

        def work(chunk: Chunk, scratch: list[np.ndarray], *moments: np.ndarray) -> None:
            loops.first_layer(rows, pairs.sources[chunk.rows], pairs.inputs[chunk.rows], across, scratch[0])
            _product(scratch[0], onward.T, values[chunk.rows])
            loops.add_moments(values[chunk.rows], pairs.shares[chunk.rows], *moments)

        moments = _over_chunks(work, pairs, [len(first)], [(len(second),)] * 2)
        ctx.save_for_backward(output := torch.from_numpy(values))
        return output, *moments

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        pairs, (rows, across, onward) = ctx.pairs, ctx.weights
        values, of_values, *of_moments = _arrays(*ctx.saved_tensors, *gradients)

        def work(chunk: Chunk, scratch: list[np.ndarray], *totals: np.ndarray) -> None:
            (hidden, of_hidden, of_own), (of_table, of_first, of_second) = scratch, totals
            sources, inputs, at = pairs.sources[chunk.rows], pairs.inputs[chunk.rows], chunk.rows
            loops.first_layer(rows, sources, inputs, across, hidden)
            loops.moments_back(values[at], pairs.shares[at], of_values[at], *of_moments, of_own)
            _product(of_own.T, hidden, of_second, add=True)
            _product(of_own, onward, of_hidden)
            loops.first_layer_back(of_hidden, hidden, sources, of_table)
            _product(inputs.T, of_hidden, of_first, add=True)

        widths = [onward.shape[1], onward.shape[1], len(onward)]
        of_table, of_first, of_second = _over_chunks(work, pairs, widths, [one.shape for one in ctx.weights])
        return of_table, of_first.T, of_second, None


class PooledLayer(torch.autograd.Function):
    """With h = relu(scale y + shift): each centre's maximum of h weight^T, and the means of h and h h^T."""

    @staticmethod
    def forward(
        ctx: Any, values: Tensor, scale: Tensor, shift: Tensor, weight: Tensor, pairs: Pairs
    ) -> tuple[Tensor, ...]:
        given, scales, shifts, onward = _arrays(values, scale, shift, weight)
        pooled = np.empty((len(pairs.bounds) - 1, len(weight)), np.float32)
        ctx.pairs, ctx.winners = pairs, np.empty(pooled.shape, np.int32)
        ctx.save_for_backward(values, scale, shift, weight)
        width, no_offset = len(scale), np.zeros_like(scales)

        def work(chunk: Chunk, scratch: list[np.ndarray], mean: np.ndarray, squares: np.ndarray) -> None:
            hidden, weighted, products = scratch
            loops.rectify(given[chunk.rows], scales, shifts, hidden)
            _product(hidden, onward.T, products)
            loops.pool(products, chunk.bounds, pooled[chunk.centers])
            loops.find_winners(products, chunk.bounds, pooled[chunk.centers], ctx.winners[chunk.centers])
            loops.weigh(hidden, pairs.shares[chunk.rows], no_offset, weighted, mean)
            _product(weighted.T, hidden, squares, add=True)

        moments = _over_chunks(work, pairs, [width, width, len(weight)], [(width,), (width, width)])
        return torch.from_numpy(pooled), *moments

    @staticmethod
    @once_differentiable
    def backward(
        ctx: Any, of_pooled: Tensor, of_mean: Tensor, of_squares: Tensor
    ) -> tuple[Tensor | None, ...]:
        pairs, (given, scales, shifts, onward) = ctx.pairs, _arrays(*ctx.saved_tensors)
        of_maxima, offset, symmetric = _arrays(of_pooled, of_mean, of_squares + of_squares.T)
        of_values = np.empty_like(given)

        def work(chunk: Chunk, scratch: list[np.ndarray], *totals: np.ndarray) -> None:
            (hidden, through_moments), (of_scale, of_shift, of_weight, unused) = scratch, totals
            gradient, at = of_values[chunk.rows], chunk.centers
            loops.rectify(given[chunk.rows], scales, shifts, hidden)
            _product(hidden, symmetric, through_moments)
            loops.weigh(through_moments, pairs.shares[chunk.rows], offset, gradient, unused)
            loops.pool_back(hidden, onward, ctx.winners[at], of_maxima[at], gradient, of_weight)
            loops.rectify_back(gradient, given[chunk.rows], hidden, scales, of_scale, of_shift)

        shapes = [scales.shape, shifts.shape, onward.shape, offset.shape]
        return torch.from_numpy(of_values), *_over_chunks(work, pairs, [len(scales)] * 2, shapes)[:3], None


def pooled_mlp(table: Tensor, weights: list[Tensor], scale: Tensor, shift: Tensor, pairs: Pairs) -> Tensor:
    """The maxima of `TwoLayers` and then `PooledLayer`, with no gradient. Nothing leaves the cache."""
    rows, across, second, third, scales, shifts = _arrays(table, weights[0].T, *weights[1:], scale, shift)
    pooled = np.empty((len(pairs.bounds) - 1, len(third)), np.float32)

    def work(chunk: Chunk, scratch: list[np.ndarray]) -> None:
        one, values, two, products = scratch
        loops.first_layer(rows, pairs.sources[chunk.rows], pairs.inputs[chunk.rows], across, one)
        _product(one, second.T, values)
        loops.rectify(values, scales, shifts, two)
        _product(two, third.T, products)
        loops.pool(products, chunk.bounds, pooled[chunk.centers])

    _over_chunks(work, pairs, [rows.shape[1], len(second), len(second), len(third)], [])
    return torch.from_numpy(pooled)


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def _product(left: np.ndarray, right: np.ndarray, out: np.ndarray, add: bool = False) -> None:
    """By PyTorch's BLAS, since numpy's would start threads of its own."""
    torch.from_numpy(out).addmm_(torch.from_numpy(left), torch.from_numpy(right), beta=int(add))


def _over_chunks(
    work: Callable, pairs: Pairs, widths: list[int], shapes: list[tuple[int, ...]]
) -> list[Tensor]:
    """Call `work(chunk, scratch arrays of the widths, *totals of the shapes)` on each, and give the totals.

    Each thread has its own chunks and totals, so the result does not depend on their timing.
    """
    bounds, threads = pairs.bounds, torch.get_num_threads()
    starts = np.searchsorted(bounds, np.arange(0, bounds[-1], CHUNK_NUMBERS // widths[0]))
    cuts = np.unique([*starts, len(bounds) - 1]).tolist()
    chunks = [Chunk(slice(a, b), slice(bounds[a], bounds[b]), bounds[a : b + 1]) for a, b in pairwise(cuts)]
    longest = np.diff(bounds[cuts]).max()

    def share(first: int) -> list[np.ndarray]:
        scratch = [np.empty((longest, width), np.float32) for width in widths]
        totals = [np.zeros(shape, np.float32) for shape in shapes]
        for chunk in chunks[first::threads]:
            work(chunk, [array[: chunk.rows.stop - chunk.rows.start] for array in scratch], *totals)
        return totals

    parts = [share(0)] if threads == 1 else list(_team(os.getpid(), threads).map(share, range(threads)))
    return [torch.from_numpy(reduce(np.add, totals)) for totals in zip(*parts, strict=True)]


@cache
def _team(process: int, threads: int) -> ThreadPoolExecutor:
    """Threads in each of which PyTorch is serial. One team for each process, since none survives a fork."""
    team, all_started = ThreadPoolExecutor(threads, "fewbox-pairs"), Barrier(threads)

    def go_serial(_: int) -> None:
        all_started.wait()
        torch.get_num_threads()  # a thread's first such call would undo the next line
        torch.set_num_threads(1)

    list(team.map(go_serial, range(threads)))
    torch.set_num_threads(threads)  # the count that threads made from now on start with
    return team
