"""The Prototypical Vote Module: seeds attend to a bank of local shapes that all classes share."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from fewbox import ops
from fewbox.nn.attention import CrossAttention
from fewbox.nn.bank import PrototypeBank
from fewbox.nn.refining import Refined, Seeds

BANK_STRIDE = 4  # one seed in so many is enough to move the bank
SOFT_TEMPERATURE = 0.1  # on cosines
SEEDS_PER_CLASS = 10  # of one scene, under the capped rule
CAPPED_ROUNDS = 6


class GeometricPrototypes(nn.Module):
    def __init__(
        self, attention: CrossAttention, count: int, width: int, momentum: float, assignment: str
    ) -> None:
        super().__init__()
        self.bank = PrototypeBank(count, width, momentum)
        self.attention = attention
        self.assignment = assignment

    def forward(self, features: Tensor, seeds: Seeds) -> Refined:
        """Refine (B, S, width) seed features. In training, the seeds on objects then move the bank."""
        prototypes = normalize(self.bank.prototypes, dim=-1)
        if self.training and seeds.targets is not None:
            self._move_bank(features.detach(), seeds, prototypes)
        # Entries of about unit size, like those of the features.
        return Refined(self.attention(features, prototypes[None] * prototypes.shape[1] ** 0.5), {})

    def nearest(self, features: Tensor) -> Tensor:
        """The (B, S) prototype that each seed is most like."""
        return (features @ normalize(self.bank.prototypes, dim=-1).T).argmax(-1)

    @torch.no_grad()
    def _move_bank(self, features: Tensor, seeds: Seeds, prototypes: Tensor) -> None:
        assert seeds.targets is not None and seeds.instance_ids is not None
        if self.assignment == "capped":
            foreground, classes = seeds.instance_ids >= 0, seeds.targets.classes
            chosen, members = first_of_each_class(
                foreground, classes.gather(1, seeds.instance_ids.clamp(min=0)), classes.shape[1]
            )
            sample = normalize(ops.gather(features, chosen).float(), dim=-1)
            weights = assign_capped((sample @ prototypes.T).float(), members, foreground.sum(1))
            self.bank.update(sample.flatten(0, 1), weights.flatten(0, 1))
            return
        sample = normalize(features[:, ::BANK_STRIDE].flatten(0, 1), dim=-1)
        members = seeds.instance_ids[:, ::BANK_STRIDE].flatten() >= 0
        assign = assign_soft if self.assignment == "soft" else assign_hard
        self.bank.update(sample, assign(sample @ prototypes.T, members))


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


def assign_soft(similarity: Tensor, members: Tensor) -> Tensor:
    """(n, K) weights that share each member among all prototypes by its similarity to them."""
    return (similarity.float() / SOFT_TEMPERATURE).softmax(1) * members[:, None]


def first_of_each_class(foreground: Tensor, classes: Tensor, class_count: int) -> tuple[Tensor, Tensor]:
    """The (B, n) indices of a scene's first few foreground seeds of each class, and which are not padding."""
    first = foreground & (_rank_among_equals(classes.masked_fill(~foreground, -(2**20))) < SEEDS_PER_CLASS)
    members, chosen = first.sort(descending=True, stable=True)
    return chosen[:, : SEEDS_PER_CLASS * class_count], members[:, : SEEDS_PER_CLASS * class_count]


def assign_capped(similarity: Tensor, members: Tensor, foreground_counts: Tensor) -> Tensor:
    """(B, n, K) weights: each of the (B, n) `members` goes to its best prototype that has room.

    The released code walks the seeds one by one. Here all seeds apply at once, the earliest win, and the
    rest try their next choice, so that a GPU never waits for the host.
    """
    places, waiting = foreground_counts[:, None, None] // similarity.shape[-1] + 1, members.clone()
    weights = torch.zeros_like(similarity)
    for _ in range(CAPPED_ROUNDS):
        room = places - weights.sum(1, keepdim=True)
        choice = similarity.masked_fill(room <= 0, -torch.inf).argmax(-1, keepdim=True)
        applied = torch.zeros_like(weights).scatter_(-1, choice, waiting[..., None].to(weights.dtype))
        admitted = applied * (applied.cumsum(1) <= room)
        weights += admitted
        waiting &= admitted.sum(-1) == 0
    return weights


def _rank_among_equals(keys: Tensor) -> Tensor:
    """For each of the (B, S) keys, how many equal ones come before it in its row."""
    ordered, order = keys.sort(stable=True)
    ranks = torch.arange(keys.shape[1], device=keys.device) - torch.searchsorted(ordered, ordered)
    return torch.empty_like(ranks).scatter_(1, order, ranks)
