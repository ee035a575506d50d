"""For detectors that seek one class at a time."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from fewbox.geometry.scene import BACKGROUND
from fewbox.nn.refining import Seeds
from fewbox.research.networks.scored_boxes import ScoredBoxes


def only_class(seeds: Seeds, sought: Tensor) -> Seeds:
    """With each scene's objects turned to background, but for those of its (B,) sought class."""
    assert seeds.targets is not None and seeds.instance_ids is not None
    valid = seeds.targets.valid & (seeds.targets.classes == sought[:, None])

    def erased(instance_ids: Tensor) -> Tensor:
        return torch.where(
            (instance_ids < 0) | valid.gather(1, instance_ids.long().clamp(min=0)), instance_ids, BACKGROUND
        )

    targets = seeds.targets._replace(valid=valid, instance_ids=erased(seeds.targets.instance_ids))
    return seeds._replace(targets=targets, instance_ids=erased(seeds.instance_ids))


def as_class(predictions: ScoredBoxes, number: int) -> ScoredBoxes:
    """Whatever was found is of the class that was sought."""
    scores = np.zeros_like(predictions.scores)
    scores[:, number] = predictions.objectness
    return predictions._replace(scores=scores)


def join_predictions(searches: Sequence[Sequence[ScoredBoxes]]) -> list[ScoredBoxes]:
    """Several searches of the same scenes, as one."""
    return [
        ScoredBoxes(*map(np.concatenate, zip(*scene, strict=True))) for scene in zip(*searches, strict=True)
    ]
