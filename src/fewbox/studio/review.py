"""Which detections still wait for a person, in what order, and how many objects that makes."""

import csv
import io
from collections.abc import Iterable

import numpy as np

from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import standing_as
from fewbox.io.labels import Labels, label_key
from fewbox.io.tables import text_cell
from fewbox.metrics import overlaps

_SAME_OBJECT = 0.25  # IoU with a label of the same class, as in AP25
_SAME_BOX = 0.5  # IoU with a rejected box, or with a label of another class


def unanswered(found: Boxes, labels: Labels) -> Boxes:
    """The detections that no label or negative answers yet, those of most doubt first."""
    answered = np.zeros(len(found), bool)
    for known, same_class, other_class in (
        (labels.boxes, _SAME_OBJECT, _SAME_BOX),
        (labels.negatives, _SAME_BOX, np.inf),
    ):
        enough = np.where(_keys(found)[:, None] == _keys(known), same_class, other_class)
        answered |= (overlaps(found, standing_as(known, found)) >= enough).any(1)
    waiting = found[~answered]
    return waiting[np.argsort(-doubt(waiting), kind="stable")]


def at_least(boxes: Boxes, min_score: float) -> Boxes:
    return boxes if boxes.scores is None else boxes[boxes.scores >= min_score]


def doubt(boxes: Boxes) -> np.ndarray:
    """1 at the score where `detect` starts to report a box, falling to 0 at scores of 0 and 1."""
    return np.interp(
        np.empty(0) if boxes.scores is None else boxes.scores, [0, DEFAULT_MIN_SCORE, 1], [0, 1, 0]
    )


def counts_table(scans: Iterable[tuple[str, Boxes, Boxes | None]]) -> bytes:
    """CSV from each scan's name, labels and open detections, which are None if it could not be searched.

    Every scan has a row for every class.
    """
    scans = list(scans)
    names = [name for _, *both in scans for boxes in both if boxes for name in boxes.labels]
    classes = {label_key(name): name for name in reversed(names)}
    table = io.StringIO()
    rows = csv.writer(table)
    rows.writerow(["scan", "class", "labelled", "detected", "total"])
    for name, labelled, found in scans:
        for key, label in sorted(classes.items()):
            counts = [int((_keys(boxes) == key).sum()) for boxes in (labelled, found) if boxes is not None]
            rest = ["", ""] if found is None else [sum(counts)]
            rows.writerow([text_cell(name), text_cell(label), *counts, *rest])
    return table.getvalue().encode("utf-8-sig", "replace")  # the mark tells Excel that it is UTF-8


def _keys(boxes: Boxes) -> np.ndarray:
    return np.array([label_key(label) for label in boxes.labels], object)
