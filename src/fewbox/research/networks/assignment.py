"""Other rules by which seeds update the geometric prototypes: the soft ablation, and the released code's."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewbox import ops
from fewbox.nn.geometric_prototypes import GeometricPrototypes
from fewbox.nn.refining import Seeds

SOFT_TEMPERATURE = 0.1  # on cosines
SEEDS_PER_CLASS = 10  # of one scene, under the capped rule
CAPPED_ROUNDS = 6


class SoftPrototypes(GeometricPrototypes):
    def assign(self, similarity: Tensor, members: Tensor) -> Tensor:
        return assign_soft(similarity, members)


class CappedPrototypes(GeometricPrototypes):
    @torch.no_grad()
    def update_bank(self, features: Tensor, seeds: Seeds, prototypes: Tensor) -> None:
        assert seeds.targets is not None and seeds.instance_ids is not None
        foreground, classes = seeds.instance_ids >= 0, seeds.targets.classes
        seed_classes = classes.gather(1, seeds.instance_ids.clamp(min=0))
        chosen, members = first_of_each_class(foreground, seed_classes, classes.shape[1])
        sample = normalize(ops.gather(features, chosen).float(), dim=-1)
        weights = assign_capped((sample @ prototypes.T).float(), members, foreground.sum(1))
        self.bank.update(sample.flatten(0, 1), weights.flatten(0, 1))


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
