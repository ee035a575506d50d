"""The compact backbone and voting on a fixed number of seeds, chosen by farthest point sampling."""

import torch
from torch import Tensor

from fewbox import ops
from fewbox.geometry.ground import HIGHEST
from fewbox.nn.compact import CompactBackbone
from fewbox.nn.neighbourhoods import Neighbourhoods, search_levels
from fewbox.nn.voting import GROUP_COUNT, GROUP_RADIUS, Proposals, Voting

FARTHEST_COUNTS = (2048, 1024, 256, 64)  # of each level, as in the papers
# The proposals come from the likeliest votes: at least, and at most, this many.
PROPOSALS = 128
FEWEST_VOTES, MOST_VOTES = 160, 640
LIKELY_LOGIT = -2.2  # a probability of 0.1
OUT_OF_REACH = 100.0  # metres


def farthest_neighbourhoods(points: Tensor) -> Neighbourhoods:
    """For (B, N, 3) rooms whose floor is at height zero."""
    order = ops.farthest_point_sample(points, FARTHEST_COUNTS[0])
    height = ops.gather(points, order)[..., 2:].clamp(0, HIGHEST)
    return search_levels(points, order, FARTHEST_COUNTS, torch.cat([height, height, 0 * height], -1))


class FarthestBackbone(CompactBackbone):
    neighbourhoods = staticmethod(farthest_neighbourhoods)


class FarthestVoting(Voting):
    def __init__(self, seed_width: int) -> None:
        super().__init__(seed_width, with_fronts=False)

    def forward(self, seeds: Tensor, features: Tensor, instance_ids: Tensor | None = None) -> Proposals:
        """For any number of scenes. Labels have no say in which seeds vote."""
        votes, foreground, inputs, positions = self.cast_votes(seeds, features, self.hidden(features))
        leaders, members = group_farthest(positions[..., 3:], foreground)
        centers, pooled, _ = self.pool_votes(inputs, positions, members)
        return Proposals(votes, foreground, leaders, members, centers, self.mix(pooled))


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
