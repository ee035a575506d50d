"""What the fine-tune calls each object: the user's, the rejected, and the simulator's."""

from torch.nn.functional import normalize

from fewbox.lesson import Lesson
from fewbox.nn.truth import ANY_CLASS, NOT_CLASS
from fewbox.simulate import NAMED_KINDS, VAGUE_KINDS, SimulationSettings, kind_names
from fewbox.teaching.backdrops import simulated_label
from fewbox.teaching.own_scenes import rejected_label
from fewbox.teaching.plan import Topic
from fewbox.teaching.prototypes import can_take_prototypes
from fewbox.teaching.recipe import Recipe


def class_numbering(lesson: Lesson, parent: Lesson, topic: Topic, recipe: Recipe) -> dict[str, int]:
    """Labels to `Truth.classes`. A simulated kind that the lesson has no prototype for goes by likeness."""
    rows = {name: row for row, name in enumerate(lesson.classes)}
    kinds = dict.fromkeys((*kind_names(SimulationSettings(setting="outdoors")), *VAGUE_KINDS), ANY_CLASS)
    if can_take_prototypes(parent):
        old, new = (normalize(one.network.classifier.bank.prototypes.cpu()) for one in (parent, lesson))
        cosines, nearest = (old @ new[: len(topic.classes)].T).max(1)
        for kind, cosine, row in zip(parent.classes, cosines.tolist(), nearest.tolist(), strict=True):
            kinds[kind] = row if cosine >= recipe.same else ANY_CLASS
    # A person's "drum" need not be the simulator's, unless it is a class that the base reports.
    namesakes = set(topic.classes) - (set(topic.known) & set(NAMED_KINDS))
    kinds |= {kind: rows[kind] for kind in kinds if kind in rows and kind not in namesakes}
    numbers = {simulated_label(kind): row for kind, row in kinds.items()}
    for name in topic.classes:
        numbers |= {name: rows[name], rejected_label(name): NOT_CLASS - rows[name]}
    return numbers
