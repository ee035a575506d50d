"""Features at fine points, blended from those of nearby coarse ones."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from fewbox.errors import ArgumentError
from fewbox.ops.dispatch import backend_for, each_scene, run
from fewbox.ops.jit import kernel
from fewbox.ops.rows import check_range, gather, table_of_indices


def interpolate(features: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
    """Weighted sums of features, as in PointNet++'s feature propagation.

    Args:
        features: (B, M, C) at the coarse points.
        indices: (B, N, K) into them, as `three_nearest` gives.
        weights: (B, N, K).

    Returns:
        (B, N, C), with a gradient to `features` only.

    Example:
        >>> features, indices = torch.tensor([[[2.0], [4.0]]]), torch.tensor([[[0, 1]]])
        >>> interpolate(features, indices, torch.full((1, 1, 2), 0.5)).tolist()
        [[[3.0]]]
    """
    indices, weights = table_of_indices(indices, features), weights.detach()
    if weights.shape != indices.shape:
        raise ArgumentError(f"expected weights of shape {tuple(indices.shape)}, not {tuple(weights.shape)}")
    if backend_for(features) == "plain":
        return _plain(features, indices, weights).to(features.dtype)
    rows, weights = features.float().contiguous(), weights.float().contiguous()
    return _Blend.apply(rows, indices, weights).to(features.dtype)


class _Blend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, coarse: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(indices, weights)
        ctx.rows = coarse.shape[1]
        return run(_plain, _on_cpu, "interpolation.blend", coarse.detach(), indices, weights)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, of_fine: Tensor) -> tuple[Tensor, None, None]:
        arguments = of_fine.detach().contiguous(), *ctx.saved_tensors, ctx.rows
        return run(_plain_backward, _backward_on_cpu, "interpolation.unblend", *arguments), None, None


def _plain(coarse: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
    return (gather(coarse, indices) * weights[..., None]).sum(2)


def _plain_backward(of_fine: Tensor, indices: Tensor, weights: Tensor, rows: int) -> Tensor:
    shares = (of_fine[:, :, None] * weights[..., None]).flatten(1, 2)
    of_coarse = of_fine.new_zeros(len(of_fine), rows, of_fine.shape[2])
    return of_coarse.scatter_add_(1, indices.flatten(1)[..., None].expand_as(shares), shares)


def _on_cpu(coarse: Tensor, indices: Tensor, weights: Tensor) -> Tensor:
    fine = coarse.new_zeros(*indices.shape[:2], coarse.shape[2])
    each_scene(_blend, (coarse, fine, indices, weights), False)
    return fine


def _backward_on_cpu(of_fine: Tensor, indices: Tensor, weights: Tensor, rows: int) -> Tensor:
    of_coarse = of_fine.new_zeros(len(of_fine), rows, of_fine.shape[2])
    each_scene(_blend, (of_coarse, of_fine, indices, weights), True)
    return of_coarse


@kernel(fastmath=True)
def _blend(
    coarse: np.ndarray, fine: np.ndarray, indices: np.ndarray, weights: np.ndarray, back: bool
) -> None:
    """Add weighted rows of `coarse` to `fine` or, going back, those of `fine` to `coarse`."""
    check_range(indices, len(coarse))
    for point in range(len(indices)):
        for slot in range(indices.shape[1]):
            row, weight = np.uint64(indices[point, slot]), weights[point, slot]
            if back:
                for channel in range(fine.shape[1]):
                    coarse[row, channel] += weight * fine[point, channel]
            else:
                for channel in range(fine.shape[1]):
                    fine[point, channel] += weight * coarse[row, channel]
