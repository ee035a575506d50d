"""PointNet++ as VoteNet configures it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewbox import ops
from fewbox.nn.layers import mlp
from fewbox.research.networks.set_abstraction import SetAbstraction


class Layer(NamedTuple):
    centers: int  # a prefix of the farthest-point order
    radius: float  # metres
    neighbours: int
    widths: tuple[int, int, int, int]  # the input's, without the three offsets, then each layer's


LAYERS = (
    Layer(2048, 0.2, 64, (1, 64, 64, 128)),
    Layer(1024, 0.4, 32, (128, 128, 128, 256)),
    Layer(512, 0.8, 16, (256, 128, 128, 256)),
    Layer(256, 1.2, 16, (256, 128, 128, 256)),
)
FLOOR_QUANTILE = 0.0099  # VoteNet's "0.99th percentile"


class Groups(NamedTuple):
    """All that the backbone needs of the input. It depends on no weight."""

    order: Tensor  # (B, 2048) indices of the input points, in farthest-point order
    sets: list[Tensor]  # the input points, then each layer's centres
    heights: Tensor  # (B, N, 1) above the floor
    neighbours: list[Tensor]  # per layer, (B, centres, count) indices into the set before
    up: list[tuple[Tensor, Tensor]]  # onto the third layer's centres, then the second's


class PointNet2(nn.Module):
    width = 256

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(SetAbstraction(layer.radius, *layer.widths) for layer in LAYERS)
        self.up = nn.ModuleList(mlp(2 * self.width, self.width, self.width) for _ in range(2))

    @staticmethod
    @torch.no_grad()
    def neighbourhoods(points: Tensor) -> Groups:
        """The index work on (B, N, 3) points in the model's frame."""
        with torch.autocast(points.device.type, enabled=False):
            order = ops.farthest_point_sample(points, LAYERS[0].centers)
            centers = ops.gather(points, order)
            # Farthest point sampling of a set in farthest-point order returns its first points.
            sets = [points, *(centers[:, : layer.centers].contiguous() for layer in LAYERS)]
            steps = zip(LAYERS, sets, sets[1:], strict=False)
            floor = points[..., 2:].kthvalue(int(FLOOR_QUANTILE * points.shape[1]) + 1, 1, True).values
            return Groups(
                order,
                sets,
                points[..., 2:] - floor,
                [ops.ball_query(fine, own, layer.radius, layer.neighbours) for layer, fine, own in steps],
                [ops.three_nearest(sets[3], sets[4]), ops.three_nearest(sets[2], sets[3])],
            )

    def forward(self, near: Groups) -> tuple[Tensor, Tensor]:
        """The seeds: their (B, S) indices among the input points, and their (B, S, width) features."""
        levels = [near.heights]
        for index, down in enumerate(self.down):
            levels.append(down(levels[-1], near.sets[index], near.sets[index + 1], near.neighbours[index]))
        features = levels[4]
        for up, skip, weights in zip(self.up, (levels[3], levels[2]), near.up, strict=True):
            features = up(torch.cat([ops.interpolate(features, *weights).to(skip.dtype), skip], -1))
        return near.order[:, : LAYERS[1].centers], features
