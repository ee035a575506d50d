"""What the refiners of seeds and of proposals take and give."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewbox.nn.attention import CrossAttention
from fewbox.nn.targets import Targets

DROPOUT = 0.1
SEEDS_PER_ROOM = 1024


class Seeds(NamedTuple):
    points: Tensor  # (B, N, 3) the network's input
    positions: Tensor  # (B, S, 3)
    targets: Targets | None
    instance_ids: Tensor | None  # (B, S) int64, as Truth.owners, where the truth is given

    @property
    def rooms(self) -> int:
        """How many rooms' worth of seeds a row of the batch holds."""
        return max(1, self.positions.shape[1] // SEEDS_PER_ROOM)


class Refined(NamedTuple):
    features: Tensor
    losses: dict[str, Tensor]  # already weighted; empty outside training


class ReleasedAttention(CrossAttention):
    """The released Prototypical VoteNet's block: norm(features + dropout(attention))."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width)
        self.dropout = nn.Dropout(DROPOUT)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, features: Tensor, prototypes: Tensor, present: Tensor | None = None) -> Tensor:
        mixed = features + self.dropout(super().forward(features, prototypes, present) - features)
        return self.norm(mixed.flatten(0, 1)).view_as(mixed)


class LearnedPrototypes(nn.Module):
    """The "self-learning" ablation: prototypes are parameters, tied to no feature."""

    def __init__(self, attention: CrossAttention, count: int, width: int) -> None:
        super().__init__()
        self.prototypes = nn.Parameter(torch.randn(count, width))
        self.attention = attention

    def forward(self, features: Tensor, *context: object) -> Refined:
        return Refined(self.attention(features, self.prototypes[None]), {})


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Zero, with a gradient, where nothing has weight."""
    return (values * weights).sum() / weights.sum().clamp(min=1e-6)
