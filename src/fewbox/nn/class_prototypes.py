"""Class prototypes: episodes that draw them from support boxes, and scores by similarity to them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewbox.nn.attention import CrossAttention
from fewbox.nn.bank import PrototypeBank
from fewbox.nn.layers import Dense
from fewbox.nn.truth import Match

EMBEDDING_WIDTH = 96
MOMENTUM = 0.98  # low, since a rare class moves only in the batches that hold it
MOST_SHOTS = 5
SUPPORT_SHARE = 0.5  # of classes, whose prototype comes from a few boxes rather than from the bank
PRESENT_SHARE = 0.85  # of a scene's own classes, that its episode offers


class Episode(NamedTuple):
    prototypes: Tensor  # (1 or B, C, EMBEDDING_WIDTH), unit length
    offered: Tensor | None  # (B, C) bool: the classes that each scene chooses among; None is all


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
        """Episodes offer few rivals at a time. Among all of them, rare lookalikes would take too much."""
        seen = self.bank.updates.clamp(min=1).log()
        self.log_priors.copy_(seen - seen.median())

    def embed(self, features: Tensor) -> Tensor:
        return normalize(self.project(features).float(), dim=-1)

    def episode(self, embeddings: Tensor, match: Match | None) -> Episode:
        """The stored prototypes; in training, a random few-shot task for each scene of the batch."""
        stored = normalize(self.bank.prototypes, dim=-1)
        if not self.training or match is None:
            return Episode(stored[None], None)
        objects, classes = _objects(embeddings, match, len(stored))
        self.bank.update(objects.flatten(0, 1), classes.flatten(0, 1))
        return Episode(_draw_prototypes(objects, classes, stored), _draw_ways(classes.any(1)))

    def forward(self, embeddings: Tensor, episode: Episode) -> Tensor:
        """(B, P, C + 1) logits; the last is "none of these"."""
        with torch.autocast(embeddings.device.type, enabled=False):
            logits = (embeddings @ episode.prototypes.mT - self.threshold) * self.log_sharpness.exp()
            logits = logits + self.log_priors
        if episode.offered is not None:
            logits = logits.masked_fill(~episode.offered[:, None], -1e4)
        return nn.functional.pad(logits, (0, 1))


class PrototypeHeadModule(nn.Module):
    """The Prototypical Head Module: proposals attend to the class prototypes of their episode."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = CrossAttention(width, EMBEDDING_WIDTH)
        # Always on offer, so that a proposal like no class has something to attend to.
        self.nothing = nn.Parameter(torch.randn(1, 1, EMBEDDING_WIDTH))

    def forward(self, features: Tensor, episode: Episode) -> Tensor:
        prototypes = episode.prototypes * EMBEDDING_WIDTH**0.5
        tokens = torch.cat([prototypes, self.nothing.expand(len(prototypes), -1, -1)], 1)
        offered = None if episode.offered is None else nn.functional.pad(episode.offered, (0, 1), value=True)
        return self.attention(features, tokens, offered)


def _objects(embeddings: Tensor, match: Match, class_count: int) -> tuple[Tensor, Tensor]:
    """One embedding a labelled object, held by its first positive proposal.

    Returns the (B, P, width) means over each object's positives, and (B, P, C) one-hot classes
    that are all false for every other proposal.
    """
    same = (match.box[:, :, None] == match.box[:, None]) & match.positive[:, None]
    first = match.positive & ~same.tril(-1).any(-1)
    objects = normalize((same.to(embeddings.dtype) @ embeddings).float(), dim=-1)
    one_hot = match.classes[..., None] == torch.arange(class_count, device=embeddings.device)
    return objects, one_hot & first[..., None]


def _draw_prototypes(objects: Tensor, classes: Tensor, stored: Tensor) -> Tensor:
    """(B, C, width). Even scenes take their support boxes from the odd ones, and the reverse."""
    device = objects.device
    halves = []
    for half in (1, 0):
        members = classes[half::2].flatten(0, 1)  # (n, C)
        shots = torch.randint(1, MOST_SHOTS + 1, (len(stored),), device=device)
        shots *= torch.rand(len(stored), device=device) < SUPPORT_SHARE
        support = members & (members.cumsum(0) <= shots)
        drawn = normalize((support.T.to(objects.dtype) @ objects[half::2].flatten(0, 1)).float(), dim=-1)
        halves.append(torch.where(support.any(0)[:, None], drawn, stored))
    return torch.stack(halves).repeat((len(objects) + 1) // 2, 1, 1)[: len(objects)]


def _draw_ways(present: Tensor) -> Tensor:
    """Which (B, C) classes each scene is offered: most of its own, and from hardly any to all of the rest."""
    scenes, count = present.shape
    share = (count ** (1.3 * torch.rand(scenes, 1, device=present.device) - 1)).clamp(max=1)
    chance = torch.where(present, share.clamp(min=PRESENT_SHARE), share)
    return torch.rand_like(chance) < chance
