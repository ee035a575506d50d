"""A new submodel with no gradient step: the parent's network, with the examples' embeddings as prototypes."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewbox.errors import FewboxError
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.nn.class_prototypes import ClassPrototypes
from fewbox.nn.network import Network
from fewbox.teaching.plan import ClassGroup

MOST_REMEMBERED = 5.0  # the number of examples that an earlier prototype counts for
NEW_LOG_PRIOR = 3.0  # against "none of these"; the base's median kind has 0, and its commonest nearly 3
NEARLY_ALL = 10  # the percentile of the examples that may be ignored as outliers
COMPETITOR_MARGIN = 1.0  # logits by which the examples must prefer their class to a competitor
RELATED_COSINE = 0.5
ONE_SHOT_COSINE = 0.8  # what to expect between a single example and another object of its class
SAME_OBJECT_COSINE = 0.9  # a competitor this close to an example would halve that example's score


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


def imprint(parent: Submodel, group: ClassGroup, embeddings: Tensor, synonym_cosine: float) -> Submodel:
    """Weight imprinting: a class's prototype is the mean of its examples' (n, width) `embeddings`.

    The parent's other prototypes stay as unreported competitors, so that a car is not taken for a tent.
    """
    classifier, examples = parent.network.classifier, group.by_class(embeddings)
    old = normalize(classifier.bank.prototypes.cpu(), dim=-1)
    old_counts, old_priors = classifier.bank.updates.cpu(), classifier.log_priors.cpu()
    sums = torch.stack([own.sum(0) for own in examples.values()])
    counts = torch.tensor([float(len(own)) for own in examples.values()])
    priors = torch.full_like(counts, NEW_LOG_PRIOR)
    for name in group.known:
        row, old_row = group.classes.index(name), parent.classes.index(name)
        remembered = old_counts[old_row].clamp(1, MOST_REMEMBERED)
        sums[row] += remembered * old[old_row]
        counts[row] += remembered
        priors[row] = old_priors[old_row]
    new = normalize(sums, dim=-1)

    cosines = (old @ new.T).max(1).values
    if group.known:
        kept = ~(embeddings @ old.T >= SAME_OBJECT_COSINE).any(0)
    else:
        # Indoors, a kind has many close relatives, such as the jars and bowls of a cup. If a new class is
        # such a kind by another name, they would take its objects.
        has_relatives = group.lidar is None and cosines.max() >= synonym_cosine
        kept = cosines < (RELATED_COSINE if has_relatives else synonym_cosine)
        for own in examples.values():
            old_priors = old_priors.minimum(
                NEW_LOG_PRIOR + examples_lead(parent, own, old) - COMPETITOR_MARGIN
            )
    kept[[row for row, name in enumerate(parent.classes) if name in group.classes]] = False
    names = (*group.classes, *compress(parent.classes, kept))
    network = copy.deepcopy(parent.network)
    network.classifier.set_classes(
        torch.cat([new, old[kept]]),
        torch.cat([counts, old_counts[kept]]),
        torch.cat([priors, old_priors[kept]]),
    )
    return Submodel(network, names, group.classes, group.scale, band=group.band)


def add_negative_prototypes(network: Network, negatives: Sequence[tuple[Tensor, float]]) -> None:
    """Append these embeddings, with their log priors, as competitors that have no class name."""
    classifier = network.classifier
    classifier.set_classes(
        torch.vstack([classifier.bank.prototypes.cpu(), *(embedding for embedding, _ in negatives)]),
        torch.cat([classifier.bank.updates.cpu(), torch.ones(len(negatives))]),
        torch.cat([classifier.log_priors.cpu(), torch.tensor([log_prior for _, log_prior in negatives])]),
    )


def examples_lead(submodel: Submodel, examples: Tensor, others: Tensor) -> Tensor:
    """(m,) logits by which nearly all of a class's examples prefer its prototype to each of m others."""
    leads = (left_out_cosines(examples)[:, None] - examples @ others.T).numpy()
    lead = torch.from_numpy(np.percentile(leads, NEARLY_ALL, axis=0)).float()
    return submodel.network.classifier.log_sharpness.exp().item() * lead


def left_out_cosines(embeddings: Tensor) -> Tensor:
    """Of each of a class's (n, width) examples to the prototype of the others."""
    if len(embeddings) == 1:
        return torch.tensor([ONE_SHOT_COSINE])
    return (normalize(embeddings.sum(0) - embeddings, dim=-1) * embeddings).sum(1)
