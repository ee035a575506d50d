"""The Chamfer distance between sets of points."""

from torch import Tensor

from fewbox.ops.neighbours import nearest


def chamfer(
    first: Tensor, second: Tensor, first_mask: Tensor | None = None, second_mask: Tensor | None = None
) -> Tensor:
    """The mean squared distance from each set to the nearest point of the other, summed over both ways.

    Args:
        first: (B, N, 3).
        second: (B, M, 3).
        first_mask: (B, N) bool: which points count, for sets of uneven size.
        second_mask: (B, M) likewise.

    Returns:
        (B,) distances, with a gradient to both sets. 0 where either set is empty.

    Example:
        >>> import torch
        >>> chamfer(torch.zeros(1, 4, 3), torch.ones(1, 2, 3)).tolist()
        [6.0]
    """
    return _one_way(first, second, first_mask, second_mask) + _one_way(second, first, second_mask, first_mask)


def _one_way(
    queries: Tensor, sources: Tensor, query_mask: Tensor | None, source_mask: Tensor | None
) -> Tensor:
    total = nearest(queries, sources, query_mask, source_mask)[0].sum(1)
    return total / (queries.shape[1] if query_mask is None else query_mask.sum(1).clamp(min=1))
