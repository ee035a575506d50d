"""Which detections still wait for a person, and in what order."""

import numpy as np

from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import standing_as
from fewbox.io.labels import Labels, label_key
from fewbox.metrics import overlaps

_SAME_OBJECT = 0.25  # IoU with a label of the same class, as in AP25
_SAME_BOX = 0.5  # IoU with a rejected box, or with a label of another class


def unreviewed(found: Boxes, labels: Labels) -> Boxes:
    """The detections that no label or negative covers yet, best first."""
    covered = _covers(labels.boxes, found, _SAME_OBJECT, _SAME_BOX).any(1)
    waiting = found[~covered & ~_covers(labels.negatives, found, _SAME_BOX, np.inf).any(1)]
    return waiting[np.argsort(-waiting.certainty, kind="stable")]


def one_for_each_object(found: Boxes) -> np.ndarray:
    """The indices to accept of detections that are best first: an object may have one of each class."""
    covers, kept = _covers(found, found, _SAME_OBJECT, _SAME_BOX), np.zeros(len(found), bool)
    for at in range(len(found)):
        kept[at] = not covers[at, kept].any()
    return np.flatnonzero(kept)


def uncertainty(boxes: Boxes) -> np.ndarray:
    """1 at the score where `detect` starts to report a box, falling to 0 at scores of 0 and 1."""
    return np.interp(boxes.certainty, [0, DEFAULT_MIN_SCORE, 1], [0, 1, 0])


def class_keys(boxes: Boxes) -> np.ndarray:
    return np.array([label_key(label) for label in boxes.labels], object)


def _covers(known: Boxes, found: Boxes, same_class: float, other_class: float) -> np.ndarray:
    """(found, known) bool, given the IoU that it takes."""
    enough = np.where(class_keys(found)[:, None] == class_keys(known), same_class, other_class)
    return overlaps(found, standing_as(known, found)) >= enough
