"""The colour and intensity of those classes that shape alone cannot tell from something else."""

from collections.abc import Sequence

import numpy as np
from torch.nn.functional import normalize

from fewbox.model.appearance import USUAL_SPREAD, Appearance, fit_appearance
from fewbox.model.submodel import Submodel
from fewbox.teaching.negatives import Negative
from fewbox.teaching.plan import ClassGroup
from fewbox.teaching.support import LabelledScan, SupportSet

SAME_SHAPE = 0.8  # the cosine between two prototypes
FEWEST_AGAINST_NEGATIVES = 3  # examples; fewer do not show how much a class's colour varies


def class_appearances(
    submodel: Submodel, group: ClassGroup, support: SupportSet, negatives: Sequence[Negative]
) -> dict[str, Appearance]:
    prototypes = normalize(submodel.network.classifier.bank.prototypes[: len(group.classes)].cpu())
    appearances = {}
    for name, cosines in zip(group.classes, prototypes @ prototypes.T, strict=True):
        lookalikes = [
            other
            for other, cosine in zip(group.classes, cosines, strict=True)
            if other != name and cosine > SAME_SHAPE
        ]
        boxes = [
            (support.scans[one.scan], np.array([*one.center, *one.size, one.yaw]))
            for one in group.examples
            if one.label == name and one.scan is not None
        ]
        rejected = [(one.scan, one.box) for one in negatives if one.label == name]
        rejected = rejected if len(boxes) >= FEWEST_AGAINST_NEGATIVES else []
        if boxes and (lookalikes or rejected):
            examples, others = _described(boxes), _described(rejected)
            if np.isfinite(examples).any():
                appearances[name] = fit_appearance(examples, lookalikes, others)
    return appearances


def _described(boxes: Sequence[tuple[LabelledScan, np.ndarray]]) -> np.ndarray:
    """(n, 6), in any order."""
    scans = dict.fromkeys(scan for scan, _ in boxes)
    parts = [scan.describe(np.array([box for own, box in boxes if own is scan])) for scan in scans]
    return np.vstack([np.zeros((0, len(USUAL_SPREAD))), *parts])
