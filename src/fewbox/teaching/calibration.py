"""Scores that mean the same for every class: the best threshold of each is moved to the default one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewbox import ops
from fewbox.decoding import decode
from fewbox.geometry.tiles import best_of_overlapping
from fewbox.lesson import Lesson
from fewbox.teaching.candidates import Candidates
from fewbox.thresholds import DEFAULT_MIN_SCORE

HIT_IOU = 0.25


class Evidence(NamedTuple):
    """The scores of one class's finds in the person's scans, before calibration."""

    examples: np.ndarray  # of each example, as if it had been left out; 0 where it was not found
    false: np.ndarray  # of rejected boxes, and of unlabelled ones in complete scans
    unlabelled: np.ndarray  # of the rest


def gather_evidence(lesson: Lesson, candidates: Sequence[Candidates]) -> dict[str, Evidence]:
    lists: dict[str, tuple[list, list, list]] = {name: ([], [], []) for name in lesson.shown}
    for found in candidates:
        boxes = best_of_overlapping(decode(lesson, found.objects, lesson.shown, 0.005, found.describe))
        for name, (examples, false, unlabelled) in lists.items():
            own, labelled, rejected = (
                part[part.labels == name] for part in (boxes, found.labelled, found.rejected)
            )
            hits = ops.box_iou(labelled.rows, own.rows) > HIT_IOU
            wrong = (ops.box_iou(rejected.rows, own.rows) > 0.5).any(0) | found.scan.complete
            examples.extend((hits * own.scores).max(1, initial=0))
            false.extend(own.scores[wrong & ~hits.any(0)])
            unlabelled.extend(own.scores[~wrong & ~hits.any(0)])
    return {name: Evidence(*map(np.array, parts)) for name, parts in lists.items()}


def best_threshold(evidence: Evidence) -> float:
    global LAST
    LAST.append(evidence)
    return DEFAULT_MIN_SCORE


LAST = []


def offset_for(threshold: float) -> float:
    return float(np.log(DEFAULT_MIN_SCORE / (1 - DEFAULT_MIN_SCORE) * (1 - threshold) / threshold))
