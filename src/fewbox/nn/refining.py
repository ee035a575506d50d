"""What the refiners of seeds and of proposals take and give."""

from typing import NamedTuple

from torch import Tensor, nn

from fewbox.nn.targets import Targets

SEEDS_PER_ROOM = 1024


class Seeds(NamedTuple):
    points: Tensor  # (B, N, 3) the network's input
    positions: Tensor  # (B, S, 3)
    targets: Targets | None
    instance_ids: Tensor | None  # (B, S) int64, as in `Targets`, where those are given

    @property
    def rooms(self) -> int:
        """How many rooms' worth of seeds a row of the batch holds."""
        return max(1, self.positions.shape[1] // SEEDS_PER_ROOM)


class Refined(NamedTuple):
    features: Tensor
    losses: dict[str, Tensor]  # already weighted; empty outside training


class SeedRefiner(nn.Module):
    """The step between backbone and voting. This base class, as in VoteNet, changes nothing."""

    def forward(self, features: Tensor, seeds: Seeds) -> Refined:
        return Refined(features, {})


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Zero, with a gradient, where nothing has weight."""
    return (values * weights).sum() / weights.sum().clamp(min=1e-6)
