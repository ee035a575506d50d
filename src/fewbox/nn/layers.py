"""Small layers that every part of the network uses."""

import copy
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from fewbox import ops

AnyModule = TypeVar("AnyModule", bound=nn.Module)


class Dense(nn.Module):
    """Linear, batch norm and ReLU on the last axis."""

    def __init__(self, inputs: int, outputs: int, relu: bool = True, bias: bool = False) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=bias)
        self.norm: nn.BatchNorm1d | None = nn.BatchNorm1d(outputs)
        self.relu = relu

    def forward(self, features: Tensor) -> Tensor:
        rows = self.linear(features.flatten(0, -2))
        if self.norm is not None:
            rows = self.norm(rows)
        return (rows.relu_() if self.relu else rows).view(*features.shape[:-1], -1)


def mlp(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(Dense(inputs, outputs) for inputs, outputs in pairwise(widths)))


def split_last(values: Tensor, parts: int) -> Tensor:
    """(..., n) to (..., parts, n / parts). With `unflatten`, an ONNX export would fix the leading sizes."""
    return values.reshape(*values.shape[:-1], parts, -1)


def fold_norms(module: AnyModule) -> AnyModule:
    """A copy in evaluation mode that computes the same with each batch norm merged into its linear layer."""
    folded = copy.deepcopy(module).eval()
    for layer in folded.modules():
        if isinstance(layer, Dense) and layer.norm is not None:
            layer.linear, layer.norm = fuse_linear_bn_eval(layer.linear, layer.norm), None
    return folded


class Pool(nn.Module):
    """max over neighbours j of (W f_j + P (x_j - c) / radius), with no work per (centre, neighbour) pair.

    The position term is linear, so it splits into one part per point and one per centre.
    """

    def __init__(self, inputs: int, outputs: int, radius: float, axes: int = 3) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.position = nn.Parameter(0.5 * torch.randn(axes, outputs))
        self.radius = radius

    def forward(self, features: Tensor, points: Tensor, centers: Tensor, neighbours: Tensor) -> Tensor:
        """(B, N, inputs) at (B, N, axes) points to (B, M, outputs) at (B, M, axes) centres."""
        # In-place steps act on whole tensors: on a view, each would cost its gradient several copies.
        values = self.linear(features.flatten(0, 1))
        # The two position terms nearly cancel, which bfloat16 is too coarse for.
        with torch.autocast(features.device.type, enabled=False):
            values = values.float().addmm_(points.flatten(0, 1), self.position, alpha=1 / self.radius)
            pooled = ops.gather_max(values.view(*points.shape[:2], -1), neighbours)
            return torch.addmm(
                pooled.flatten(0, 1), centers.flatten(0, 1), self.position, alpha=-1 / self.radius
            ).view_as(pooled)
