"""From what a network finds to scored boxes of the classes asked for. This is where a score is computed.

score = calibration(objectness x class probability x appearance x size)
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from fewbox.geometry.boxes import Boxes
from fewbox.model.appearance import apply_appearance
from fewbox.model.class_shape import apply_shape
from fewbox.model.submodel import Submodel
from fewbox.nn.predictions import Objects

Describe = Callable[[np.ndarray], np.ndarray]  # (n, 7) boxes to what `appearance.describe` gives


def decode(
    submodel: Submodel, found: Objects, names: Sequence[str], min_score: float, describe: Describe
) -> Boxes:
    """`names` are some of the submodel's. An object may get a box for each of them."""
    by_voxels, scores = submodel.network.settings.by_voxels, found.embeddings
    if by_voxels:  # a paper's network has classified already
        scores = found.objectness[:, None] * class_probabilities(submodel, found.embeddings)
    scores = scores[:, [submodel.classes.index(name) for name in submodel.shown]].astype(np.float64)
    least = np.array([recalibrated(min_score, -submodel.offsets.get(name, 0)) for name in submodel.shown])
    likely = scores.sum(1) >= least.min()
    found, scores = select(found, likely), scores[likely]
    if submodel.appearances:
        scores = apply_appearance(submodel.appearances, submodel.shown, scores, describe(found.boxes))
    if submodel.shapes:  # an object that two taught classes share is still one that the user wants
        scores *= (scores.sum(1) / scores.max(1, initial=1e-30))[:, None]
    parts = []
    for column in map(submodel.shown.index, names):
        name, likely = submodel.shown[column], scores[:, column] >= least[column]
        boxes, own = found.boxes[likely], scores[likely, column]
        if by_voxels and name in submodel.shapes:
            boxes, factors = apply_shape(submodel.shapes[name], select(found, likely))
            own *= factors
        own = recalibrated(own, submodel.offsets.get(name, 0))
        if (kept := own >= min_score).any():
            parts.append(Boxes.from_rows(boxes[kept], [name] * kept.sum(), own[kept]))
    return Boxes.join(parts)


@torch.no_grad()
def class_probabilities(submodel: Submodel, embeddings: np.ndarray) -> np.ndarray:
    """(n, C) for (n, width) embeddings."""
    classifier = submodel.folded.classifier
    tensor = torch.from_numpy(embeddings).to(classifier.log_priors)[None]
    return classifier(tensor, classifier.episode(tensor, None, None)).softmax(-1)[0, :, :-1].cpu().numpy()


def recalibrated(scores: Any, offset: Any) -> Any:
    """With `offset` added to their logits."""
    raised = scores * np.exp(offset)
    return raised / (raised + np.maximum(1 - scores, 0))


def select(found: Objects, kept: np.ndarray) -> Objects:
    return Objects._make(column[kept] for column in found)
