"""A new submodel with no gradient step: the parent's network, with the examples' embeddings as prototypes."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewbox.errors import FewboxError
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.nn.class_prototypes import ClassPrototypes
from fewbox.teaching.plan import ClassGroup

MOST_REMEMBERED = 5.0  # the number of examples that an earlier prototype counts for
# Against "none of these". The base's middling kind has 0, and its commonest nearly 3.
NEW_LOG_PRIOR = 3.0
NEARLY_ALL = 10  # a percentile
COMPETITOR_SAFETY = 1.0  # logits by which the examples must prefer their class to a rival
LONE_COSINE = 0.8  # what to expect between one example and another of its class
SAME_THING = 0.9  # a rival with this cosine to an example would halve that example's own score


def can_take_prototypes(submodel: Submodel) -> bool:
    return isinstance(getattr(submodel.network, "classifier", None), ClassPrototypes)


def with_new_head(submodel: Submodel, group: ClassGroup, seed: int) -> Submodel:
    """For a network with a linear classifier: one that scores by prototypes, on the same backbone."""
    if submodel.network.settings.is_comparison:
        raise FewboxError("a model of this comparison method cannot be taught; start from another")
    old = submodel.network
    changes = {"head": "prior-free", "classifier": "prototype", "proposal_refiner": "none", "points": None}
    settings = replace(old.settings, **changes, oriented=True)  # type: ignore[arg-type]
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        network = build_network(settings, len(group.classes))
    kept = ["backbone", "seed_refiner"] + ["voting", "head"] * (old.settings.head == "prior-free")
    for name in kept:  # the new one may have more outputs
        if getattr(old, name) is not None:
            getattr(network, name).load_state_dict(getattr(old, name).state_dict(), strict=False)
    network.to(next(old.parameters()).device)
    return Submodel(network, group.classes, group.classes, group.scale, band=group.band)


def imprint(parent: Submodel, group: ClassGroup, embeddings: Tensor, twin: float) -> Submodel:
    """`embeddings` (n, width) are the topic's examples.

    The parent's other classes stay as unreported rivals, so that a known kind is not taken for a new one.
    A twin of a new class goes. Indoors all go with it, since its many near kin, such as the jars and bowls
    of a cup, would take the class's objects.
    """
    bank = parent.network.classifier.bank
    old, old_counts = normalize(bank.prototypes.cpu(), dim=-1), bank.updates.cpu()
    members = torch.tensor([[one.label == name for one in group.examples] for name in group.classes]).float()
    sums, counts = members @ embeddings, members.sum(1)
    for name in group.known:
        row, old_row = group.classes.index(name), parent.classes.index(name)
        remembered = old_counts[old_row].clamp(1, MOST_REMEMBERED)
        sums[row] += remembered * old[old_row]
        counts[row] += remembered
    new = normalize(sums, dim=-1)

    old_priors = parent.network.classifier.log_priors.cpu()
    competitors = [row for row, name in enumerate(parent.classes) if name not in group.classes]
    twins = (old @ new.T).max(1).values >= twin
    if group.known:
        competitors = [row for row in competitors if not (embeddings @ old[row] >= SAME_THING).any()]
    else:
        competitors = [row for row in competitors if not (twins[row] if group.lidar else twins.any())]
    names = [*group.classes, *(parent.classes[row] for row in competitors)]
    priors = [
        old_priors[parent.classes.index(name)] if name in group.known else NEW_LOG_PRIOR
        for name in group.classes
    ]
    competitor_priors = old_priors[competitors]
    for prior, own in zip(priors, group.by_class(embeddings).values(), strict=True):
        if len(own) and not group.known:
            competitor_priors = competitor_priors.minimum(
                prior + examples_lead(parent, own, old[competitors]) - COMPETITOR_SAFETY
            )
    network = copy.deepcopy(parent.network)
    network.classifier.set_classes(
        torch.cat([new, old[competitors]]),
        torch.cat([counts, old_counts[competitors]]),
        torch.cat([torch.tensor(priors), competitor_priors]),
    )
    return Submodel(network, tuple(names), group.classes, group.scale, band=group.band)


def with_competitors(submodel: Submodel, competitors: Sequence[tuple[Tensor, float]]) -> Submodel:
    """With more prototypes and their log priors, which are never reported. It takes over the network."""
    embeddings, log_priors = [one for one, _ in competitors], [one for _, one in competitors]
    classifier, count = submodel.network.classifier, len(submodel.classes)
    classifier.set_classes(
        torch.vstack([classifier.bank.prototypes.cpu(), *embeddings]),
        torch.cat([classifier.bank.updates.cpu(), torch.ones(len(embeddings))]),
        torch.cat([classifier.log_priors.cpu(), torch.tensor(log_priors)]),
    )
    names = (f"rejected\n{count + number}" for number in range(len(embeddings)))
    return replace(submodel, classes=(*submodel.classes, *names))


def examples_lead(submodel: Submodel, examples: Tensor, others: Tensor) -> Tensor:
    """(m,) logits by which nearly all of a class's examples prefer its prototype to each of m others."""
    leads = (left_out_cosines(examples)[:, None] - examples @ others.T).numpy()
    lead = torch.from_numpy(np.percentile(leads, NEARLY_ALL, axis=0)).float()
    return submodel.network.classifier.log_sharpness.exp().item() * lead


def left_out_cosines(embeddings: Tensor) -> Tensor:
    """Of each of a class's (n, width) examples to the prototype of the others."""
    if len(embeddings) == 1:
        return torch.tensor([LONE_COSINE])
    return (normalize(embeddings.sum(0) - embeddings, dim=-1) * embeddings).sum(1)
