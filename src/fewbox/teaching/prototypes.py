"""A new lesson with no gradient step: the parent's network, with the examples' embeddings as prototypes."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewbox.errors import FewboxError
from fewbox.lesson import Lesson
from fewbox.nn.class_prototypes import ClassPrototypes
from fewbox.nn.network import Network
from fewbox.teaching.plan import Topic

MOST_REMEMBERED = 5.0  # the number of examples that an earlier prototype counts for
# Against "none of these". The base's middling kind has 0, and its commonest nearly 3.
NEW_LOG_PRIOR = 3.0
NEARLY_ALL = 10  # a percentile
RIVAL_SAFETY = 1.0  # logits by which the examples must prefer their class to a rival
LONE_COSINE = 0.8  # what to expect between one example and another of its class
SAME_THING = 0.9  # a rival with this cosine to an example would halve that example's own score


def can_take_prototypes(lesson: Lesson) -> bool:
    return isinstance(getattr(lesson.network, "classifier", None), ClassPrototypes)


def with_new_head(lesson: Lesson, topic: Topic, seed: int) -> Lesson:
    """For a network with a linear classifier: one that scores by prototypes, on the same backbone."""
    if lesson.network.settings.is_comparison:
        raise FewboxError("a model of this comparison method cannot be taught; start from another")
    old = lesson.network
    changes = {"head": "prior-free", "classifier": "prototype", "proposal_refiner": "none", "points": None}
    settings = replace(old.settings, **changes, oriented=True)  # type: ignore[arg-type]
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        network = Network(settings, len(topic.classes))
    kept = ["backbone", "seed_refiner"] + ["voting", "head"] * (old.settings.head == "prior-free")
    for name in kept:  # the new one may have more outputs
        if getattr(old, name) is not None:
            getattr(network, name).load_state_dict(getattr(old, name).state_dict(), strict=False)
    network.to(next(old.parameters()).device)
    return Lesson(network, topic.classes, topic.classes, topic.scale, band=topic.band)


def imprint(parent: Lesson, topic: Topic, embeddings: Tensor, twin: float) -> Lesson:
    """`embeddings` (n, width) are the topic's examples.

    The parent's other classes stay as unreported rivals, so that a known kind is not taken for a new one.
    A twin of a new class goes. Indoors all go with it, since its many near kin, such as the jars and bowls
    of a cup, would take the class's objects.
    """
    bank = parent.network.classifier.bank
    old, old_counts = normalize(bank.prototypes.cpu(), dim=-1), bank.updates.cpu()
    members = torch.tensor([[one.label == name for one in topic.examples] for name in topic.classes]).float()
    sums, counts = members @ embeddings, members.sum(1)
    for name in topic.known:
        row, old_row = topic.classes.index(name), parent.classes.index(name)
        remembered = old_counts[old_row].clamp(1, MOST_REMEMBERED)
        sums[row] += remembered * old[old_row]
        counts[row] += remembered
    new = normalize(sums, dim=-1)

    old_priors = parent.network.classifier.log_priors.cpu()
    rivals = [row for row, name in enumerate(parent.classes) if name not in topic.classes]
    twins = (old @ new.T).max(1).values >= twin
    if topic.known:
        rivals = [row for row in rivals if not (embeddings @ old[row] >= SAME_THING).any()]
    else:
        rivals = [row for row in rivals if not (twins[row] if topic.lidar else twins.any())]
    names = [*topic.classes, *(parent.classes[row] for row in rivals)]
    priors = [
        old_priors[parent.classes.index(name)] if name in topic.known else NEW_LOG_PRIOR
        for name in topic.classes
    ]
    rival_priors = old_priors[rivals]
    for prior, own in zip(priors, topic.by_class(embeddings).values(), strict=True):
        if len(own) and not topic.known:
            rival_priors = rival_priors.minimum(
                prior + examples_lead(parent, own, old[rivals]) - RIVAL_SAFETY
            )
    network = copy.deepcopy(parent.network)
    network.classifier.set_classes(
        torch.cat([new, old[rivals]]),
        torch.cat([counts, old_counts[rivals]]),
        torch.cat([torch.tensor(priors), rival_priors]),
    )
    return Lesson(network, tuple(names), topic.classes, topic.scale, band=topic.band)


def with_competitors(lesson: Lesson, competitors: Sequence[tuple[Tensor, float]]) -> Lesson:
    """With more prototypes and their log priors, which are never reported. It takes over the network."""
    embeddings, log_priors = [one for one, _ in competitors], [one for _, one in competitors]
    classifier, count = lesson.network.classifier, len(lesson.classes)
    classifier.set_classes(
        torch.vstack([classifier.bank.prototypes.cpu(), *embeddings]),
        torch.cat([classifier.bank.updates.cpu(), torch.ones(len(embeddings))]),
        torch.cat([classifier.log_priors.cpu(), torch.tensor(log_priors)]),
    )
    names = (f"rejected\n{count + number}" for number in range(len(embeddings)))
    return replace(lesson, classes=(*lesson.classes, *names))


def examples_lead(lesson: Lesson, examples: Tensor, others: Tensor) -> Tensor:
    """(m,) logits by which nearly all of a class's examples prefer its prototype to each of m others."""
    leads = (left_out_cosines(examples)[:, None] - examples @ others.T).numpy()
    lead = torch.from_numpy(np.percentile(leads, NEARLY_ALL, axis=0)).float()
    return lesson.network.classifier.log_sharpness.exp().item() * lead


def left_out_cosines(embeddings: Tensor) -> Tensor:
    """Of each of a class's (n, width) examples to the prototype of the others."""
    if len(embeddings) == 1:
        return torch.tensor([LONE_COSINE])
    return (normalize(embeddings.sum(0) - embeddings, dim=-1) * embeddings).sum(1)
