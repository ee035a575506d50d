"""The Prototypical Vote Module: seeds attend to a bank of local shapes that all classes share."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewbox.nn.attention import CrossAttention
from fewbox.nn.bank import PrototypeBank
from fewbox.nn.refining import Refined, SeedRefiner, Seeds

BANK_STRIDE = 4  # one seed in so many is enough to move the bank


class GeometricPrototypes(SeedRefiner):
    def __init__(self, attention: CrossAttention, count: int, width: int, momentum: float) -> None:
        super().__init__()
        self.bank = PrototypeBank(count, width, momentum)
        self.attention = attention

    def forward(self, features: Tensor, seeds: Seeds) -> Refined:
        """Refine (B, S, width) seed features. In training, the seeds on objects then move the bank."""
        prototypes = normalize(self.bank.prototypes, dim=-1)
        if self.training and seeds.targets is not None:
            self.update_bank(features.detach(), seeds, prototypes)
        # Entries of about unit size, like those of the features.
        return Refined(self.attention(features, prototypes[None] * prototypes.shape[1] ** 0.5), {})

    def nearest(self, features: Tensor) -> Tensor:
        """The (B, S) prototype that each seed is most like."""
        return (features @ normalize(self.bank.prototypes, dim=-1).T).argmax(-1)

    @torch.no_grad()
    def update_bank(self, features: Tensor, seeds: Seeds, prototypes: Tensor) -> None:
        assert seeds.instance_ids is not None
        sample = normalize(features[:, ::BANK_STRIDE].flatten(0, 1), dim=-1)
        members = seeds.instance_ids[:, ::BANK_STRIDE].flatten() >= 0
        self.bank.update(sample, self.assign(sample @ prototypes.T, members))

    def assign(self, similarity: Tensor, members: Tensor) -> Tensor:
        return assign_hard(similarity, members)


def assign_hard(similarity: Tensor, members: Tensor) -> Tensor:
    """(n, K) weights that give each of the (n,) `members` to its most similar prototype.

    A prototype that wins nothing takes the member most like it. Otherwise the first few to move
    would win every feature from then on.
    """
    weights = torch.zeros_like(similarity).scatter_(1, similarity.argmax(1, keepdim=True), 1)
    weights *= members[:, None]
    favourite = similarity.masked_fill(~members[:, None], -torch.inf).argmax(0, keepdim=True)
    idle = (weights.sum(0, keepdim=True) == 0) & members.any()
    return weights.scatter_add_(0, favourite, idle.to(weights.dtype))
