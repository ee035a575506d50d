"""Rows of each scene by index."""

import numpy as np
from torch import Tensor

from fewbox.errors import ArgumentError
from fewbox.ops.dispatch import check_tensors
from fewbox.ops.jit import kernel


def gather(values: Tensor, indices: Tensor) -> Tensor:
    """Rows of each scene by index.

    Args:
        values: (B, N, C).
        indices: (B, ...) into them.

    Returns:
        (B, ..., C), with a gradient.

    Example:
        >>> import torch
        >>> gather(torch.tensor([[[1.0], [5.0]]]), torch.tensor([[1, 0]])).tolist()
        [[[5.0], [1.0]]]
    """
    check_tensors(values, indices)
    width = values.shape[2]
    return values.gather(1, indices.flatten(1)[..., None].expand(-1, -1, width)).view(*indices.shape, width)


def table_of_indices(indices: Tensor, values: Tensor) -> Tensor:
    """(B, M, K) indices into (B, N, C) values, as the kernels take them."""
    if values.ndim != 3 or indices.ndim != 3 or indices.shape[0] != values.shape[0] or not indices.shape[2]:
        shapes = f"{tuple(values.shape)} and {tuple(indices.shape)}"
        raise ArgumentError(f"expected (B, N, C) values and (B, M, K) indices, not {shapes}")
    return indices.long().contiguous()


@kernel
def check_range(indices: np.ndarray, rows: int) -> None:
    """Kernels read memory unchecked, so they call this first on (M, K) indices from outside."""
    signs, flat = 0, indices.reshape(indices.size)
    for slot in range(len(flat)):
        signs |= flat[slot] | (rows - 1 - flat[slot])
    if signs < 0:
        raise IndexError("an index is out of range")
