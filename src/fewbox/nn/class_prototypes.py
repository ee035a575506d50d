"""Class prototypes: episodes that draw them from support boxes, and scores by similarity to them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewbox.nn.attention import CrossAttention
from fewbox.nn.bank import PrototypeBank
from fewbox.nn.layers import Dense
from fewbox.nn.refining import Refined, Seeds
from fewbox.nn.targets import Match, Targets
from fewbox.nn.voting import Proposals

EMBEDDING_WIDTH = 96
MOMENTUM = 0.98  # low, since a rare class moves only in the batches that hold it
MOST_SHOTS = 5
SUPPORT_SHARE = 0.5  # of classes, whose prototype comes from a few boxes rather than from the bank
PRESENT_SHARE = 0.85  # of objects, that are offered their own class


class Episode(NamedTuple):
    prototypes: Tensor  # (1, C, EMBEDDING_WIDTH), unit length
    offered: Tensor | None = None  # (B, P, C) bool: the classes that each proposal chooses among; None is all
    support: Tensor | None = None  # (B, P) bool: the proposals that their class's prototype was drawn from


class ClassPrototypes(nn.Module):
    """Embeds proposals and scores them against one prototype a class, and against "none of these"."""

    log_priors: Tensor  # (C,) added to the logits

    def __init__(self, width: int, class_count: int) -> None:
        super().__init__()
        self.project = nn.Sequential(Dense(width, width), Dense(width, EMBEDDING_WIDTH, relu=False))
        self.bank = PrototypeBank(class_count, EMBEDDING_WIDTH, MOMENTUM)
        self.log_sharpness = nn.Parameter(torch.tensor(math.log(12.0)))
        self.threshold = nn.Parameter(torch.tensor(0.4))  # the cosine at which "none" is as likely
        self.register_buffer("log_priors", torch.zeros(class_count))

    def set_classes(self, prototypes: Tensor, updates: Tensor, log_priors: Tensor) -> None:
        self.bank.prototypes, self.bank.updates, self.log_priors = (
            part.to(self.log_priors) for part in (prototypes, updates, log_priors)
        )

    def favour_common_classes(self) -> None:
        """Set the priors by frequency: episodes hold few classes, and so overrate the rare ones."""
        seen = self.bank.updates.clamp(min=1).log()
        self.log_priors.copy_(seen - seen.median())

    def embed(self, features: Tensor) -> Tensor:
        return normalize(self.project(features).float(), dim=-1)

    def episode(self, embeddings: Tensor, match: Match | None, targets: Targets | None) -> Episode:
        """The stored prototypes; in training, a random few-shot task for each object of the batch."""
        stored = normalize(self.bank.prototypes, dim=-1)
        if not self.training or match is None or targets is None:
            return Episode(stored[None])
        scenes, boxes = targets.classes.shape
        row = match.box + boxes * torch.arange(scenes, device=stored.device)[:, None]  # (B, P) among objects
        sums = embeddings.new_zeros(scenes * boxes, EMBEDDING_WIDTH)
        sums = sums.index_add(0, row.flatten(), (embeddings * match.positive[..., None]).flatten(0, 1))
        objects = normalize(sums, dim=-1)
        classes = targets.classes.view(-1, 1) == torch.arange(len(stored), device=stored.device)
        found = classes & (sums != 0).any(1, keepdim=True)
        self.bank.update(objects, found)
        support = _draw_support(found)
        drawn = normalize((support.T.to(objects.dtype) @ objects).float(), dim=-1)
        prototypes = torch.where(support.any(0)[:, None], drawn, stored)
        return Episode(prototypes[None], _draw_ways(classes)[row], support.any(1)[row])

    def forward(self, embeddings: Tensor, episode: Episode) -> Tensor:
        """(B, P, C + 1) logits; the last is "none of these"."""
        with torch.autocast(embeddings.device.type, enabled=False):
            logits = (embeddings @ episode.prototypes.mT - self.threshold) * self.log_sharpness.exp()
            logits = logits + self.log_priors
        if episode.offered is not None:
            logits = logits.masked_fill(~episode.offered, -1e4)
        return nn.functional.pad(logits, (0, 1))


class ProposalRefiner(nn.Module):
    """The step between grouping and head. This base class, as in VoteNet, changes nothing."""

    def forward(
        self, embeddings: Tensor, episode: Episode, seeds: Seeds, proposals: Proposals, match: Match | None
    ) -> tuple[Refined, Tensor]:
        """The features for the box head, and the embeddings to classify."""
        return Refined(self.refine(proposals.features, episode), {}), embeddings

    def refine(self, features: Tensor, episode: Episode) -> Tensor:
        return features


class PrototypeHeadModule(ProposalRefiner):
    """The Prototypical Head Module: proposals attend to the class prototypes of their episode."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = CrossAttention(width, EMBEDDING_WIDTH)
        # A token in every episode, so that a proposal of no class has something to attend to.
        self.nothing = nn.Parameter(torch.randn(1, 1, EMBEDDING_WIDTH))

    def refine(self, features: Tensor, episode: Episode) -> Tensor:
        prototypes = episode.prototypes * EMBEDDING_WIDTH**0.5
        tokens = torch.cat([prototypes, self.nothing.expand(len(prototypes), -1, -1)], 1)
        offered = None if episode.offered is None else nn.functional.pad(episode.offered, (0, 1), value=True)
        return self.attention(features, tokens, offered)


def _draw_support(classes: Tensor) -> Tensor:
    """Of (n, C) one-hot objects, the first few of some classes. Each class keeps one as a query."""
    count, device = classes.shape[1], classes.device
    shots = torch.randint(1, MOST_SHOTS + 1, (count,), device=device).minimum(classes.sum(0) - 1)
    shots *= torch.rand(count, device=device) < SUPPORT_SHARE
    return classes & (classes.cumsum(0) <= shots)


def _draw_ways(own: Tensor) -> Tensor:
    """Which (n, C) classes each object is offered: mostly its own, and from hardly any to all of the rest."""
    objects, count = own.shape
    share = (count ** (1.3 * torch.rand(objects, 1, device=own.device) - 1)).clamp(max=1)
    probability = torch.where(own, share.clamp(min=PRESENT_SHARE), share)
    return torch.rand_like(probability) < probability
