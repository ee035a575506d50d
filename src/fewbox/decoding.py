"""From what a network finds to scored boxes of the classes asked for. This is where a score is computed.

score = calibration(objectness x class probability x appearance x size)
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np
import torch

from fewbox.appearance import apply_appearance
from fewbox.class_shape import apply_shape
from fewbox.geometry.boxes import Boxes
from fewbox.lesson import Lesson
from fewbox.nn.guesses import Guesses, Objects

Found = TypeVar("Found", bound=Objects | Guesses)
Describe = Callable[[np.ndarray], np.ndarray]  # (n, 7) boxes to what `appearance.describe` gives


def decode(
    lesson: Lesson, found: Objects | Guesses, names: Sequence[str], min_score: float, describe: Describe
) -> Boxes:
    """`names` are some of the lesson's. An object may get a box for each of them."""
    if isinstance(found, Objects):
        scores = found.objectness[:, None] * class_probabilities(lesson, found.embeddings)
    else:
        scores = found.scores
    scores = scores[:, [lesson.classes.index(name) for name in lesson.shown]].astype(np.float64)
    least = np.array([recalibrated(min_score, -lesson.offsets.get(name, 0)) for name in lesson.shown])
    likely = scores.sum(1) >= least.min()
    found, scores = select(found, likely), scores[likely]
    if lesson.appearances:
        scores = apply_appearance(lesson.appearances, lesson.shown, scores, describe(found.boxes))
    if lesson.shapes:  # an object that two taught classes share is still one that the person wants
        scores *= (scores.sum(1) / scores.max(1, initial=1e-30))[:, None]
    parts = []
    for column in map(lesson.shown.index, names):
        name, likely = lesson.shown[column], scores[:, column] >= least[column]
        boxes, own = found.boxes[likely], scores[likely, column]
        if isinstance(found, Objects) and name in lesson.shapes:
            boxes, factors = apply_shape(lesson.shapes[name], select(found, likely))
            own *= factors
        own = recalibrated(own, lesson.offsets.get(name, 0))
        if (kept := own >= min_score).any():
            parts.append(Boxes.from_rows(boxes[kept], [name] * kept.sum(), own[kept]))
    return Boxes.join(parts)


@torch.no_grad()
def class_probabilities(lesson: Lesson, embeddings: np.ndarray) -> np.ndarray:
    """(n, C) for (n, width) embeddings."""
    classifier = lesson.folded.classifier
    tensor = torch.from_numpy(embeddings).to(classifier.log_priors)[None]
    return classifier(tensor, classifier.episode(tensor, None, None)).softmax(-1)[0, :, :-1].cpu().numpy()


def recalibrated(scores: Any, offset: Any) -> Any:
    """With `offset` added to their logits."""
    raised = scores * np.exp(offset)
    return raised / (raised + np.maximum(1 - scores, 0))


def select(found: Found, kept: np.ndarray) -> Found:
    return cast(Found, type(found)(*(column[kept] for column in found)))
