"""A scripted person reviews ten boxes a round, and teaches again. Is the rest then found better?"""

import argparse
import logging
from dataclasses import replace

import numpy as np
import torch

from accuracy.tasks import Labelled, task_named
from accuracy.trials import RECIPES, detected, f1_scores, scored, taught
from fewbox import Boxes, Detector, metrics
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.io.labels import Labels

ROUNDS, VERDICTS = 3, 10
ACCEPTED_IOU = 0.5  # so a misplaced box on a true object is rejected
LEAST_REVIEWED = 0.3


def review(options: argparse.Namespace, job: tuple[str, str, int, int]) -> tuple[tuple, list[float]]:
    """F1 on the query at the default score, before the review of the pool and after each round."""
    name, recipe, shots, seed = job
    logging.disable(logging.WARNING)
    if options.jobs > 1:
        torch.set_num_threads(1)
    task, base = task_named(name, options.data), Detector.load(options.model, options.device)
    drawn = {id(scan): labels for scan, labels in task.draw_shots(shots, seed)}
    told = [(scan, drawn.get(id(scan), Labels(Boxes.empty()))) for scan, _ in task.pool]
    query, f1s = task.queries[name], []
    for _ in range(ROUNDS + 1):
        detector, _ = taught(base, told, RECIPES[recipe])
        curves = scored(query, detected(detector, query)).curves[0.25].values()
        f1s.append(float(np.mean([f1_scores(curve)[0] for curve in curves])))
        told = _with_verdicts(told, task.pool, detected(detector, told))
    return job, f1s


def _with_verdicts(told: Labelled, truth: Labelled, found: list[Boxes]) -> Labelled:
    """On the boxes nearest to the default score that have had none, as the studio offers them."""
    waiting = []
    for number, ((_, labels), (_, true), boxes) in enumerate(zip(told, truth, found, strict=True)):
        settled = metrics.overlaps(boxes, Boxes.join([labels.boxes, true.ignore])).max(1, initial=0) > 0.1
        waiting += [
            (number, boxes[[at]]) for at in np.flatnonzero(~settled & (boxes.scores >= LEAST_REVIEWED))
        ]
    told = list(told)
    for number, box in sorted(waiting, key=lambda one: abs(one[1].scores[0] - DEFAULT_MIN_SCORE))[:VERDICTS]:
        (scan, labels), true = told[number], truth[number][1].boxes
        right = metrics.overlaps(box, true[true.labels == box.labels[0]]).max(initial=0) >= ACCEPTED_IOU
        field = "boxes" if right else "negatives"
        told[number] = (
            scan,
            replace(labels, **{field: Boxes.join([getattr(labels, field), replace(box, scores=None)])}),
        )
    return told
