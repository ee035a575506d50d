"""The layers that GroupFree and 3DETR share, narrowed to the width of the compact voting."""

import torch
from torch import Tensor, nn

from fewbox import ops
from fewbox.nn.attention import attend
from fewbox.nn.refining import Seeds
from fewbox.nn.voting import Proposals, Voting

WIDTH, HEADS, DECODER_LAYERS = Voting.width, 4, 3
QUERIES = 128
KEYS = 512  # the seeds that are attended to: a prefix of the farthest-point order
FREQUENCY = 2.0  # radians a metre, the spread of the Fourier features'
MEMBER_RADIUS, MEMBER_COUNT = 0.5, 16  # the seeds around a query, whose points CP-VAE rebuilds


class FourierPlaces(nn.Module):
    """(B, n, 3) positions to (B, n, WIDTH) codes, whose dot product falls with distance."""

    frequencies: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("frequencies", FREQUENCY * torch.randn(3, WIDTH // 2))

    def forward(self, positions: Tensor) -> Tensor:
        with torch.autocast(positions.device.type, enabled=False):
            phases = positions @ self.frequencies
        return torch.cat([phases.sin(), phases.cos()], -1)


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        # With equal weights a query starts by attending to what is near and alike. A short run could not
        # afford to learn that.
        nn.init.xavier_uniform_(self.query.weight)
        self.key.load_state_dict(self.query.state_dict())

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        parts = self.query(queries), self.key(keys), self.value(values)
        mixed = attend(*(x.unflatten(-1, (HEADS, -1)).transpose(1, 2) for x in parts))
        return self.out(mixed.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    """Self-attention, then in a decoder attention to the seeds, then an MLP; each a pre-norm residual."""

    def __init__(self, decoder: bool) -> None:
        super().__init__()
        self.norm, self.within = nn.LayerNorm(WIDTH), Attention()
        if decoder:
            self.across_norm, self.across = nn.LayerNorm(WIDTH), Attention()
        widen, narrow = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.LayerNorm(WIDTH), widen, nn.ReLU(), narrow)

    def forward(self, features: Tensor, places: Tensor, *keys_and_values: Tensor) -> Tensor:
        normed = self.norm(features)
        placed = normed + places
        features = features + self.within(placed, placed, normed)
        if keys_and_values:
            features = features + self.across(self.across_norm(features) + places, *keys_and_values)
        return features + self.mlp(features)


def as_proposals(seeds: Seeds, leaders: Tensor, stages: list[Tensor]) -> Proposals:
    """The queries at the (B, QUERIES) leading seeds, once for each stage's (B, QUERIES, WIDTH) features."""
    centers, count = ops.gather(seeds.positions, leaders), len(stages)
    members = ops.ball_query(seeds.positions, centers, MEMBER_RADIUS, MEMBER_COUNT).repeat(1, count, 1)
    leaders, centers = leaders.repeat(1, count), centers.repeat(1, count, 1)
    return Proposals(seeds.positions, None, leaders, members, centers, torch.cat(stages, 1))
