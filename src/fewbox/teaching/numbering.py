"""What the fine-tune calls each object: the user's, the rejected, and the simulator's."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import normalize

from fewbox.lesson import Lesson
from fewbox.nn.truth import ANY_CLASS, NOT_CLASS, OTHER_CLASS
from fewbox.simulate import NAMED_KINDS, SimulationSettings, kind_names
from fewbox.teaching.backdrops import simulated_label
from fewbox.teaching.own_scenes import rejected_label
from fewbox.teaching.plan import Topic
from fewbox.teaching.prototypes import can_take_prototypes

SHARPNESS = 20.0  # logits for each unit of cosine


@dataclass(frozen=True)
class Numbering:
    """A few examples cannot say whether a simulated kind that is much like them is the same thing.

    So such a twin is called by their name only some of the time, the more often the more alike they are.
    Its shapes then widen the class, and yet score below those that the person showed.
    """

    fixed: dict[str, int]
    twins: dict[str, np.ndarray]  # the chance of each new class, then of none

    def draw(self, rng: np.random.Generator) -> dict[str, int]:
        """Labels to `Truth.classes`, for one batch."""
        drawn = {}
        for label, chances in self.twins.items():
            row = int(np.searchsorted(chances.cumsum(), rng.random()))
            drawn[label] = row if row < len(chances) - 1 else OTHER_CLASS
        return self.fixed | drawn


def class_numbering(lesson: Lesson, parent: Lesson, topic: Topic, kinship: float | None) -> Numbering:
    rows = {name: row for row, name in enumerate(lesson.classes)}
    # A person's "drum" need not be the simulator's, unless it is a class that the base reports.
    namesakes = set(topic.classes) - (set(topic.known) & set(NAMED_KINDS))
    simulated = kind_names(SimulationSettings(setting="outdoors"))
    kinds = {kind: ANY_CLASS if kind in namesakes else rows.get(kind, ANY_CLASS) for kind in simulated}
    fixed = {simulated_label(kind): row for kind, row in kinds.items()}
    for name in topic.classes:
        fixed |= {name: rows[name], rejected_label(name): NOT_CLASS - rows[name]}
    if kinship is None or not can_take_prototypes(parent):
        return Numbering(fixed, {})

    old, new = (normalize(one.network.classifier.bank.prototypes.cpu().double()) for one in (parent, lesson))
    cosines = torch.nn.functional.pad(old @ new[: len(topic.classes)].T, (0, 1), value=kinship)
    chances = dict(zip(parent.classes, (SHARPNESS * cosines).softmax(1).numpy(), strict=True))
    unsure = (kind for kind, row in kinds.items() if row == ANY_CLASS and kind in chances)
    return Numbering(fixed, {simulated_label(kind): chances[kind] for kind in unsure})
