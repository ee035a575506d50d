"""Nearest neighbours."""

import numpy as np
import torch
from torch import Tensor

from fewbox.ops.dispatch import backend_for, coordinates, each_scene, pieces, run
from fewbox.ops.jit import kernel
from fewbox.ops.rows import gather
from fewbox.ops.space import squared_distances
from fewbox.ops.tree import search_tree

_NEAREST = np.float32(1e-8)  # added to distances, so that a point that coincides has a finite weight


def three_nearest(fine: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor]:
    """The three nearest coarse points to each fine point, with weights for `interpolate`.

    Args:
        fine: (B, N, 3).
        coarse: (B, M, 3). With fewer than three, the spare slots have weight 0.

    Returns:
        (B, N, 3) indices, the lower winning a tie; and normalised 1 / distance weights, with no gradient.

    Example:
        >>> points = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [3, 0, 0]]])
        >>> three_nearest(points[:, 2:], points)[0].tolist()
        [[[2, 1, 0]]]
    """
    indices, squared = _search(coarse, fine, 3)
    if backend_for(squared) == "numba":
        each_scene(_weigh, (squared,))
        return indices, squared
    inverse = 1 / (squared.sqrt() + float(_NEAREST))
    return indices, inverse / inverse.sum(2, keepdim=True)


def nearest(
    queries: Tensor, sources: Tensor, query_mask: Tensor | None = None, source_mask: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The nearest source point to each query.

    Args:
        queries: (B, Q, 3).
        sources: (B, S, 3).
        query_mask: (B, Q) bool. A query that is false, or has no source, gets distance 0 and index 0.
        source_mask: (B, S) bool: which sources count.

    Returns:
        (B, Q) squared distances, with a gradient to both sets, and (B, Q) indices.

    Example:
        >>> points = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [3, 0, 0]]])
        >>> [part.tolist() for part in nearest(points[:, 2:], points[:, :2])]
        [[[4.0]], [[1]]]
    """
    indices = _search(_masked(sources, source_mask), _masked(queries, query_mask), 1)[0][..., 0]
    offsets = queries - gather(sources, indices)
    if query_mask is not None:
        offsets = offsets.where(query_mask[..., None], 0)
    if source_mask is not None:
        offsets = offsets.where(source_mask.any(1)[:, None, None], 0)
    return offsets.square().sum(2), indices


def _masked(points: Tensor, mask: Tensor | None) -> Tensor:
    return points if mask is None else points.detach().where(mask[..., None], torch.nan)


def _search(sources: Tensor, queries: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(B, Q, count) indices and squared distances, for a count of 1 or 3.

    Points that are not finite match nothing. A slot with no match has index 0 and an infinite distance.
    """
    return run(_plain, _on_cpu, "neighbours.search", *coordinates(sources, queries), count)


def _plain(sources: Tensor, queries: Tensor, count: int) -> tuple[Tensor, Tensor]:
    indices, distances = [], []
    for some in pieces(queries, sources.shape[1]):
        squared = squared_distances(some, sources).nan_to_num_(torch.inf, torch.inf)
        ranks = []
        for _ in range(count):
            ranks.append(squared.min(2, keepdim=True))
            squared.scatter_(2, ranks[-1].indices, torch.inf)
        indices.append(torch.cat([rank.indices for rank in ranks], 2))
        distances.append(torch.cat([rank.values for rank in ranks], 2))
    return torch.cat(indices, 1), torch.cat(distances, 1)


def _on_cpu(sources: Tensor, queries: Tensor, count: int) -> tuple[Tensor, Tensor]:
    squared = queries.new_full((*queries.shape[:2], count), torch.inf)
    indices = torch.zeros_like(squared, dtype=torch.int64)
    each_scene(search_tree, (queries, sources, indices, squared))
    return indices, squared


@kernel
def _weigh(squared: np.ndarray) -> None:
    """In place. PyTorch takes longer over rows of three than the search does."""
    for row in range(len(squared)):
        a = np.float32(1) / (np.sqrt(squared[row, 0]) + _NEAREST)
        b = np.float32(1) / (np.sqrt(squared[row, 1]) + _NEAREST)
        c = np.float32(1) / (np.sqrt(squared[row, 2]) + _NEAREST)
        squared[row, 0], squared[row, 1], squared[row, 2] = a / (a + b + c), b / (a + b + c), c / (a + b + c)
