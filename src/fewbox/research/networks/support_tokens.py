"""The Prototypical Head Module as released: proposals attend to tokens made from K boxes of each class."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewbox.nn.refining import Refined, Seeds
from fewbox.nn.targets import Match
from fewbox.nn.voting import Proposals
from fewbox.research.networks.attention import ReleasedAttention


class SupportTokens(nn.Module):
    tokens: Tensor  # (ways, tokens a class, width): those of the support set, which detection uses
    filler: Tensor  # (width,) stands in for a class that has no box to offer

    def __init__(self, width: int, class_count: int, ways: int, shots: int) -> None:
        super().__init__()
        self.attention = ReleasedAttention(width)
        self.class_count, self.ways, self.shots = class_count, min(ways, class_count), shots
        self.register_buffer("filler", normalize(torch.rand(width), dim=0))
        self.register_buffer("tokens", self.filler.repeat(self.ways, shots + (shots > 1), 1))
        self.episodic = True  # the second stage trains on the support set's tokens instead

    def forward(self, features: Tensor, seeds: Seeds, proposals: Proposals, match: Match | None) -> Refined:
        if self.training and self.episodic and seeds.targets is not None:
            tokens = self.episode(*instance_features(proposals, seeds))
        else:
            tokens = self.tokens[None]
        return Refined(self.attention(features, tokens.flatten(1, 2) * tokens.shape[-1] ** 0.5), {})

    @torch.no_grad()
    def episode(self, instances: Tensor, classes: Tensor) -> Tensor:
        """(B, ways, tokens a class, width) from the batch's (B, G, width) instances of (B, G) classes.

        A scene is offered its own classes first, then the batch's. Their instances come from the other
        scenes, or from itself where those have none.
        """
        scenes, device = len(classes), classes.device
        of_class = classes.flatten() == torch.arange(self.class_count, device=device)[:, None]  # (C, B G)
        own = torch.eye(scenes, dtype=torch.bool, device=device)[:, None, :, None]
        own = own.expand(-1, -1, -1, classes.shape[1]).flatten(2)  # (B, 1, B G)
        inside, outside = of_class & own, of_class & ~own
        members = torch.where(outside.any(-1, keepdim=True), outside, inside)
        priority = 2 * inside.any(-1) + members.any(-1)
        ways = priority.sort(descending=True, stable=True).indices[:, : self.ways]
        members = members.gather(1, ways[..., None].expand(-1, -1, members.shape[-1]))
        return self._tokens(instances.flatten(0, 1), members)

    @torch.no_grad()
    def remember(self, instances: Tensor, classes: Tensor, supported: Tensor) -> None:
        """Store the tokens of the (ways,) `supported` classes, from (n, width) instances of (n,) classes."""
        self.tokens.copy_(self._tokens(instances, classes == supported[:, None]))

    def _tokens(self, instances: Tensor, members: Tensor) -> Tensor:
        """From (..., n) members: the first K, cycled if fewer, after their mean if K > 1; unit length."""
        counts = members.cumsum(-1)
        ranks = torch.arange(self.shots, device=counts.device) % counts[..., -1:].clamp(min=1) + 1
        chosen = instances[torch.searchsorted(counts, ranks).clamp(max=len(instances) - 1)]
        if self.shots > 1:
            chosen = torch.cat([chosen.mean(-2, keepdim=True), chosen], -2)
        return torch.where(counts[..., -1:, None] > 0, normalize(chosen, dim=-1), self.filler)


@torch.no_grad()
def instance_features(proposals: Proposals, seeds: Seeds) -> tuple[Tensor, Tensor]:
    """(B, G, width) maxima over the grouped votes of each box's seeds, and (B, G) classes; -1 with none."""
    assert seeds.targets is not None and seeds.instance_ids is not None
    if proposals.member_features is None:  # the compact grouping has no feature per vote
        features, voters = proposals.features.float(), proposals.leaders
    else:
        features, voters = proposals.member_features.flatten(1, 2).float(), proposals.members.flatten(1)
    scenes, boxes = seeds.targets.valid.shape
    instance_ids = seeds.instance_ids.gather(1, voters)
    instance_ids = instance_ids.masked_fill(instance_ids < 0, boxes)  # a spare row collects the background
    maxima = features.new_zeros(scenes, boxes + 1, features.shape[-1])  # features come from a ReLU
    maxima.scatter_reduce_(1, instance_ids[..., None].expand_as(features), features, "amax")
    seen = instance_ids.new_zeros(scenes, boxes + 1, dtype=torch.bool).scatter_(1, instance_ids, True)[:, :-1]
    return maxima[:, :-1], seeds.targets.classes.masked_fill(~(seen & seeds.targets.valid), -1)
