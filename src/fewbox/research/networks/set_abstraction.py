"""PointNet++'s layer: a three-layer MLP on every (centre, neighbour) pair, then the maximum per centre."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from fewbox import ops
from fewbox.nn.layers import Dense, mlp
from fewbox.research.networks.pair_kernels import input_moments, list_pairs
from fewbox.research.networks.pairs import Pairs, PooledLayer, TwoLayers, pooled_mlp

Statistics = tuple[Tensor, Tensor]  # mean and variance


class SetAbstraction(nn.Module):
    def __init__(self, radius: float, inputs: int, *widths: int) -> None:
        super().__init__()
        self.layers = mlp(3 + inputs, *widths)
        self.radius = radius

    def forward(self, features: Tensor, points: Tensor, centers: Tensor, neighbours: Tensor) -> Tensor:
        """(B, N, inputs) at (B, N, 3) points to (B, M, width), by a ball query's (B, M, K) neighbours."""
        if features.device.type != "cpu":
            return self.per_pair(features, points, centers, neighbours).max(2).values
        arrays = (part.detach().numpy() for part in (points, centers, neighbours))
        sources, offsets, bounds, repeats = list_pairs(*arrays, self.radius)
        pairs = Pairs(sources, offsets, bounds, repeats / np.float32(neighbours.numel()))
        with torch.autocast("cpu", enabled=False):
            pooled = self._pooled(features.flatten(0, 1).float(), pairs, neighbours.numel())
        return pooled.view(*centers.shape[:2], -1)

    def plain(self, features: Tensor, points: Tensor, centers: Tensor, neighbours: Tensor) -> Tensor:
        """(B, M, K, width) before the maximum, as the layer is defined."""
        offsets = (ops.gather(points, neighbours) - centers[:, :, None]) / self.radius
        return self.layers(torch.cat([offsets.to(features.dtype), ops.gather(features, neighbours)], -1))

    def per_pair(self, features: Tensor, points: Tensor, centers: Tensor, neighbours: Tensor) -> Tensor:
        """`plain`, with the first layer's share of the features once a point. Gradients reach positions."""
        first, second, third = cast(Iterable[Dense], self.layers)
        offsets = (ops.gather(points, neighbours) - centers[:, :, None]) / self.radius
        table = linear(features, first.linear.weight[:, 3:], first.linear.bias)
        rows = (ops.gather(table, neighbours) + linear(offsets, first.linear.weight[:, :3])).flatten(0, 2)
        rows = rows if first.norm is None else first.norm(rows)
        return third(second(rows.relu_())).view(*neighbours.shape, -1)

    def _pooled(self, features: Tensor, pairs: Pairs, slots: int) -> Tensor:
        """The same function with no padded pair, and the first layer's share of the features once a point.

        The first and last norms' statistics follow from the moments of their layers' inputs, so neither
        layer's output is ever stored. The last norm comes after the maximum, and only its sign before.
        """
        first, second, third = cast(Iterable[Dense], self.layers)
        weight = first.linear.weight
        if features.shape[1] == 1 and not features.requires_grad:  # a height is cheaper to copy to each pair
            inputs = np.column_stack([pairs.inputs, features.numpy()[pairs.sources]])
            pairs = pairs._replace(sources=np.zeros_like(pairs.sources), inputs=inputs)
            table = weight.new_zeros(1, len(weight))
        else:
            weight, table = weight[:, :3], features @ weight[:, 3:].T
        scale, shift = _affine(
            first, _first_statistics(table, weight, pairs) if _measures(first) else None, slots
        )
        table, weight = torch.addcmul(shift, table, scale), weight * scale[:, None]
        signs = torch.where(_affine(third, None, slots)[0] < 0, -1.0, 1.0)
        last = third.linear.weight * signs[:, None]
        if not (torch.is_grad_enabled() or _measures(second) or _measures(third)):
            weights = [weight, second.linear.weight, last]
            maxima, statistics = pooled_mlp(table, weights, *_affine(second, None, slots), pairs), None
        else:
            values, mean, squares = TwoLayers.apply(table, weight, second.linear.weight, pairs)
            scale, shift = _affine(second, (mean, squares - mean.square()), slots)
            maxima, *moments = PooledLayer.apply(values, scale, shift, last, pairs)
            statistics = _statistics(third.linear.weight, *moments)
        scale, shift = _affine(third, statistics, slots)
        return torch.addcmul(shift, maxima, scale * signs).relu_()


def _measures(layer: Dense) -> bool:
    """Whether the layer's norm uses the batch's own statistics."""
    return layer.norm is not None and layer.norm.training


def _statistics(weight: Tensor, mean: Tensor, products: Tensor) -> Statistics:
    """Those of weight x, from the means of x and of x x^T."""
    return weight @ mean, ((weight @ (products - mean.outer(mean))) * weight).sum(1)


def _first_statistics(table: Tensor, weight: Tensor, pairs: Pairs) -> Statistics:
    """Those of table[sources] + inputs weight^T, without forming it."""
    sums, products = map(
        torch.from_numpy, input_moments(pairs.sources, pairs.inputs, pairs.shares, len(table))
    )
    shares, sums = sums[:, 0].float(), sums[:, 1:].float()
    mean, variance = _statistics(weight, sums.sum(0), products.float())
    table_mean = shares @ table
    centered = table - table_mean
    return mean + table_mean, variance + 2 * ((centered.T @ sums) * weight).sum(
        1
    ) + shares @ centered.square()


def _affine(layer: Dense, statistics: Statistics | None, slots: int) -> tuple[Tensor, Tensor]:
    """The scale and shift that the layer's norm applies. In training, given statistics move its own."""
    norm = layer.norm
    if norm is None:
        return torch.ones_like(layer.linear.bias), layer.linear.bias
    assert norm.running_mean is not None and norm.running_var is not None and norm.momentum is not None
    mean, variance = norm.running_mean, norm.running_var
    if statistics is not None and norm.training:
        mean.lerp_(statistics[0].detach(), norm.momentum)
        variance.lerp_(statistics[1].detach() * slots / (slots - 1), norm.momentum)
        mean, variance = statistics
    scale = norm.weight * (variance.clamp(min=0) + norm.eps).rsqrt()
    return scale, norm.bias - mean * scale
