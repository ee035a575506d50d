"""Seeds vote for the centres of their objects, and votes that agree become proposals."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fewbox import ops
from fewbox.nn.layers import Dense, Pool, mlp

GROUP_RADIUS, GROUP_COUNT = 0.25, 32
# With any number of seeds, the likely votes of each voxel make one proposal.
VOTE_VOXEL = 0.16
POSSIBLE_LOGIT = -3.0  # a chance of one in twenty
FEWEST_VOTERS = 4
SEEDS_PER_PROPOSAL = 12  # in training, where a random choice bounds the cost
# With a fixed number, the proposals come from the likeliest votes: at least, and at most, this many.
PROPOSALS = 128
FEWEST_VOTES, MOST_VOTES = 160, 640
LIKELY_LOGIT = -2.2  # a chance of one in ten
FRONT_GAIN = 2.0
OUT_OF_REACH = 100.0  # metres


class Proposals(NamedTuple):
    votes: Tensor  # (B, S, 3)
    foreground: Tensor | None  # (B, S) logits that a seed lies on an object; VoteNet has none
    leaders: Tensor  # (B, P) the seed whose vote each proposal was grouped around
    members: Tensor  # (B, P, K) the seeds of each proposal, padded with repeats
    centers: Tensor  # (B, P, 3)
    features: Tensor  # (B, P, width)
    member_features: Tensor | None = None  # (B, P, K, width) before pooling, where the voting has them
    # Where it goes by voxels: (B, S) logits that a seed lies in the front half of its object, and from
    # those (B, P, 2) the way that each proposal faces. The longer, the surer.
    frontness: Tensor | None = None
    fronts: Tensor | None = None


class Voting(nn.Module):
    width = 160

    def __init__(self, seed_width: int, by_voxels: bool = False) -> None:
        super().__init__()
        self.by_voxels = by_voxels
        self.hidden = mlp(seed_width, seed_width)
        self.vote = nn.Linear(seed_width, 4)
        self.frontness = nn.Linear(seed_width, 1) if by_voxels else None
        self.describe = Dense(seed_width + 3, seed_width)
        # Pooling where the seeds lie gives the object's extent; where their votes lie, how well they agree.
        self.pool = Pool(seed_width, self.width, radius=0.5, axes=6)
        self.mix = mlp(self.width, self.width, self.width)

    def forward(self, seeds: Tensor, features: Tensor, on_objects: Tensor | None = None) -> Proposals:
        """From (B, S, 3) seeds and their (B, S, seed_width) features. Seeds known to be `on_objects` vote."""
        hidden = self.hidden(features)
        offsets, foreground = self.vote(hidden).float().split([3, 1], -1)
        votes, foreground = seeds + offsets, foreground[..., 0]
        described = torch.cat([hidden + features, offsets.detach().to(hidden.dtype)], -1)
        # A diverged run must reach the check on its loss.
        places = torch.cat([seeds, votes.detach().nan_to_num(0, 0, 0)], -1)
        if self.by_voxels:
            voters = _voters(foreground[0], on_objects)
            described, places = described.index_select(1, voters), places.index_select(1, voters)
            most = max(PROPOSALS, seeds.shape[1] // SEEDS_PER_PROPOSAL) if self.training else None
            leaders, members = group_by_voxel(places[..., 3:], most)
        else:
            leaders, members = group_farthest(places[..., 3:], foreground)
        distinct = members != members[..., :1]
        distinct[..., 0] = True
        agreed = ops.gather(places[..., 3:], members) * distinct[..., None]
        centers = agreed.sum(2) / distinct.sum(2, keepdim=True)
        pooled = self.pool(self.describe(described), places, centers.repeat(1, 1, 2), members)
        if self.frontness is None:
            return Proposals(votes, foreground, leaders, members, centers, self.mix(pooled))
        leaders, members, frontness = voters[leaders], voters[members], self.frontness(hidden).float()
        # A part's being a bonnet or a backrest does not depend on the heading, so it is quickly learned.
        arms = (ops.gather(seeds, members) - centers[:, :, None])[..., :2] * distinct[..., None]
        lengths = arms.norm(dim=-1).sum(2)[..., None] + 1e-3
        fronts = FRONT_GAIN * (ops.gather(frontness, members) * arms).sum(2) / lengths
        return Proposals(
            votes, foreground, leaders, members, centers, self.mix(pooled), None, frontness[..., 0], fronts
        )


@torch.no_grad()
def _voters(foreground: Tensor, on_objects: Tensor | None) -> Tensor:
    """The indices of those of one scene's seeds that may lie on an object. There are always some."""
    possible = foreground > POSSIBLE_LOGIT
    possible[foreground.topk(min(FEWEST_VOTERS, len(foreground))).indices] = True
    return (possible if on_objects is None else possible | on_objects[0]).nonzero()[:, 0]


@torch.no_grad()
def group_by_voxel(votes: Tensor, most: int | None) -> tuple[Tensor, Tensor]:
    """The leaders and members of `Proposals`, among (1, n, 3) votes."""
    leaders = ops.voxel_sample(votes[0], VOTE_VOXEL)[None, :most]
    return leaders, ops.ball_query(votes, ops.gather(votes, leaders), GROUP_RADIUS, GROUP_COUNT)


@torch.no_grad()
def group_farthest(votes: Tensor, foreground: Tensor) -> tuple[Tensor, Tensor]:
    """The leaders and members of `Proposals`, among (B, S, 3) votes."""
    logits, best = foreground.topk(MOST_VOTES)
    likely = logits > LIKELY_LOGIT
    likely[:, :FEWEST_VOTES] = True
    # Unlikely votes stand in as copies of the best one, which sampling then passes over.
    candidates = torch.where(likely, best, best[:, :1])
    leaders = candidates.gather(1, ops.farthest_point_sample(ops.gather(votes, candidates), PROPOSALS))
    # Grouping in the seeds' own order spreads a proposal's members evenly over its object.
    eligible = torch.zeros_like(foreground, dtype=torch.bool).scatter_(1, candidates, True)
    reachable = torch.where(eligible[..., None], votes, OUT_OF_REACH)
    return leaders, ops.ball_query(reachable, ops.gather(votes, leaders), GROUP_RADIUS, GROUP_COUNT)
