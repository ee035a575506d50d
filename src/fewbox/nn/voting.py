"""Seeds vote for the centres of their objects, and votes that agree become proposals."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewbox import ops
from fewbox.nn.layers import Dense, Pool, mlp

GROUP_RADIUS, GROUP_COUNT = 0.25, 32
VOTE_VOXEL = 0.16  # the likely votes of each voxel make one proposal
POSSIBLE_LOGIT = -3.0  # a probability of 0.05
FEWEST_VOTERS = 4
SEEDS_PER_PROPOSAL, FEWEST_PROPOSALS = 12, 128  # in training, where a random choice bounds the cost
FRONT_GAIN = 2.0


class Proposals(NamedTuple):
    """The fields that may be None are those that some networks of `fewbox.research` lack or add."""

    votes: Tensor  # (B, S, 3)
    foreground: Tensor | None  # (B, S) logits that a seed lies on an object
    leaders: Tensor  # (B, P) the seed whose vote each proposal was grouped around
    members: Tensor  # (B, P, K) the seeds of each proposal, padded with repeats
    centers: Tensor  # (B, P, 3)
    features: Tensor  # (B, P, width)
    member_features: Tensor | None = None  # (B, P, K, width) before pooling
    frontness: Tensor | None = None  # (B, S) logits that a seed lies in the front half of its object
    fronts: Tensor | None = None  # (B, P, 2) the way that each proposal faces; its length is the confidence


class Voting(nn.Module):
    width = 160

    def __init__(self, seed_width: int, with_fronts: bool = True) -> None:
        super().__init__()
        self.hidden = mlp(seed_width, seed_width)
        self.vote = nn.Linear(seed_width, 4)
        if with_fronts:
            self.frontness = nn.Linear(seed_width, 1)
        self.describe = Dense(seed_width + 3, seed_width)
        # Pooling where the seeds lie gives the object's extent; where their votes lie, how well they agree.
        self.pool = Pool(seed_width, self.width, radius=0.5, axes=6)
        self.mix = mlp(self.width, self.width, self.width)

    def forward(self, seeds: Tensor, features: Tensor, instance_ids: Tensor | None = None) -> Proposals:
        """From (1, S, 3) seeds and their (1, S, seed_width) features. Seeds on labelled objects all vote."""
        hidden = self.hidden(features)
        votes, foreground, inputs, positions = self.cast_votes(seeds, features, hidden)
        voters = _voters(foreground[0], instance_ids)
        inputs, positions = inputs.index_select(1, voters), positions.index_select(1, voters)
        most = max(FEWEST_PROPOSALS, seeds.shape[1] // SEEDS_PER_PROPOSAL) if self.training else None
        kept_votes = positions[..., 3:]
        leaders = ops.voxel_sample(kept_votes[0], VOTE_VOXEL)[None, :most]
        members = ops.ball_query(kept_votes, ops.gather(kept_votes, leaders), GROUP_RADIUS, GROUP_COUNT)
        centers, pooled, distinct = self.pool_votes(inputs, positions, members)
        leaders, members, frontness = voters[leaders], voters[members], self.frontness(hidden).float()
        # Whether a part is a bonnet or a backrest does not depend on the heading, so it is quickly learned.
        offsets = (ops.gather(seeds, members) - centers[:, :, None])[..., :2] * distinct[..., None]
        lengths = offsets.norm(dim=-1).sum(2)[..., None] + 1e-3
        fronts = FRONT_GAIN * (ops.gather(frontness, members) * offsets).sum(2) / lengths
        return Proposals(
            votes, foreground, leaders, members, centers, self.mix(pooled), None, frontness[..., 0], fronts
        )

    def cast_votes(self, seeds: Tensor, features: Tensor, hidden: Tensor) -> tuple[Tensor, ...]:
        """Votes and foreground logits; then each seed's input to the pooling, and its (B, S, 6) position."""
        offsets, foreground = self.vote(hidden).float().split([3, 1], -1)
        votes, foreground = seeds + offsets, foreground[..., 0]
        inputs = torch.cat([hidden + features, offsets.detach().to(hidden.dtype)], -1)
        # The ops refuse NaN, but a diverged run should stop at the check on its loss.
        return votes, foreground, inputs, torch.cat([seeds, votes.detach().nan_to_num(0, 0, 0)], -1)

    def pool_votes(self, inputs: Tensor, positions: Tensor, members: Tensor) -> tuple[Tensor, ...]:
        """Each group's mean vote and pooled features, and which of its (B, P, K) members are not padding."""
        distinct = members != members[..., :1]
        distinct[..., 0] = True
        votes = ops.gather(positions[..., 3:], members) * distinct[..., None]
        centers = votes.sum(2) / distinct.sum(2, keepdim=True)
        pooled = self.pool(self.describe(inputs), positions, centers.repeat(1, 1, 2), members)
        return centers, pooled, distinct


@torch.no_grad()
def _voters(foreground: Tensor, instance_ids: Tensor | None) -> Tensor:
    """The indices of those of one scene's seeds that may lie on an object. There are always some."""
    possible = foreground > POSSIBLE_LOGIT
    possible[foreground.topk(min(FEWEST_VOTERS, len(foreground))).indices] = True
    return (possible if instance_ids is None else possible | (instance_ids[0] >= 0)).nonzero()[:, 0]
