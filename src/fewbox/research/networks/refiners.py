"""The product's refiners, with the released code's forms of them and the papers' ablations."""

import torch
from torch import Tensor, nn

from fewbox.nn import refiners
from fewbox.nn.attention import CrossAttention
from fewbox.nn.class_prototypes import Episode, ProposalRefiner
from fewbox.nn.geometric_prototypes import GeometricPrototypes
from fewbox.nn.refining import Refined, SeedRefiner
from fewbox.nn.settings import NetworkSettings
from fewbox.research.networks.assignment import CappedPrototypes, SoftPrototypes
from fewbox.research.networks.attention import ReleasedAttention
from fewbox.research.networks.class_vae import ClassVae
from fewbox.research.networks.support_tokens import SupportTokens

LEARNED_CLASS_PROTOTYPES = 24  # as many tokens as a 4-way, 5-shot episode has
ASSIGNMENTS = {"hard": GeometricPrototypes, "soft": SoftPrototypes, "capped": CappedPrototypes}


class LearnedPrototypes(SeedRefiner):
    """The "self-learning" ablation: prototypes are parameters, tied to no feature."""

    def __init__(self, attention: CrossAttention, count: int, width: int) -> None:
        super().__init__()
        self.prototypes = nn.Parameter(torch.randn(count, width))
        self.attention = attention

    def forward(self, features: Tensor, *context: object) -> Refined:
        return Refined(self.attention(features, self.prototypes[None]), {})


class LearnedClassPrototypes(ProposalRefiner):
    """The same ablation, for the prototype classifier."""

    def __init__(self, attention: CrossAttention, width: int) -> None:
        super().__init__()
        self.prototypes = nn.Parameter(torch.randn(LEARNED_CLASS_PROTOTYPES, width))
        self.attention = attention

    def refine(self, features: Tensor, episode: Episode) -> Tensor:
        return self.attention(features, self.prototypes[None])


def seed_refiner(settings: NetworkSettings, width: int) -> SeedRefiner:
    if settings.seed_refiner == "proto":
        bank = ASSIGNMENTS[settings.assignment]
        return bank(_attention(settings, width), settings.bank_size, width, settings.bank_momentum)
    if settings.seed_refiner == "learned":
        return LearnedPrototypes(_attention(settings, width), settings.bank_size, width)
    return refiners.seed_refiner(settings, width)


def proposal_refiner(settings: NetworkSettings, width: int) -> ProposalRefiner:
    if settings.proposal_refiner == "learned":
        return LearnedClassPrototypes(_attention(settings, width), width)
    return refiners.proposal_refiner(settings, width)


def linear_proposal_refiner(settings: NetworkSettings, width: int, class_count: int) -> nn.Module | None:
    """For the linear classifier. Called with (features, seeds, proposals, match), it gives `Refined`."""
    kind = settings.proposal_refiner
    if kind == "learned":
        return LearnedPrototypes(_attention(settings, width), LEARNED_CLASS_PROTOTYPES, width)
    if kind == "proto":
        return SupportTokens(width, class_count, settings.ways, settings.shots)
    return None if kind == "none" else ClassVae(width, class_count, kind == "vae")


def _attention(settings: NetworkSettings, width: int) -> CrossAttention:
    return ReleasedAttention(width) if settings.attention == "released" else CrossAttention(width, width)
