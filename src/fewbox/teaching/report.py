"""Warnings about doubtful examples, and the summary of how well each class is found."""

import logging

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from fewbox.teaching.calibration import ClassScores, best_threshold
from fewbox.teaching.plan import ClassGroup

logger = logging.getLogger(__name__)

FEW_POINTS, FEW_POINTS_OUTDOORS = 50, 6
ODD_SIZE = 2.5  # times larger or smaller than the class's median
FULLER_THAN = 0.5  # of each of a box's sides, that its points should span
ODD_COSINE = 0.25  # by which the cosine to another class passes that to its own
LISTED = 12
WELL_FOUND = 0.85  # of the examples
UNSURE = 1.4  # a factor either side of the threshold


def report_examples(group: ClassGroup) -> None:
    for name in group.classes:
        examples = [example for example in group.examples if example.label == name]
        if not examples:
            continue
        counts = ", ".join(
            [str(one.point_count) for one in examples[:LISTED]] + ["..."] * (len(examples) > LISTED)
        )
        sides = np.array([example.size.max() for example in examples])
        usual = float(np.median(sides))
        logger.info(
            "%s: %d example(s), about %.2g m long, with %s points.", name, len(examples), usual, counts
        )
        for example, side in zip(examples, sides, strict=True):
            spans = np.sort(np.ptp(example.points, axis=0) / example.size)
            if example.point_count < (FEW_POINTS if group.lidar is None else FEW_POINTS_OUTDOORS):
                logger.warning("Check %s: it holds only %d points.", example.name, example.point_count)
            elif len(examples) > 2 and max(side / usual, usual / side) > ODD_SIZE:
                logger.warning("Check %s: it is %.2g m long, unlike the rest.", example.name, side)
            elif spans[1] < FULLER_THAN and group.lidar is None:  # a far lidar sees little of a thing
                logger.warning("Check %s: most of the box is empty.", example.name)


def report_misfits(group: ClassGroup, embeddings: Tensor) -> None:
    """Name the examples that look far more like another class than like the rest of their own."""
    members = torch.tensor([[one.label == name for name in group.classes] for one in group.examples])
    if not len(members):
        return
    sums, counts = members.T.float() @ embeddings, members.sum(0)
    for example, own, embedding in zip(group.examples, members, embeddings, strict=True):
        likeness = normalize(sums - own[:, None] * embedding, dim=-1) @ embedding  # to all but itself
        likeness[counts - own.int() < 2] = -torch.inf
        if -torch.inf < likeness[own] < likeness.max() - ODD_COSINE:
            nearest = group.classes[int(likeness.argmax())]
            logger.warning("Check %s: it looks like the examples of %s.", example.name, nearest)


def report_recall(evidence: dict[str, ClassScores], tuned: bool) -> None:
    """How well each class's prototype finds the examples that it leaves out, and what more to label."""
    for name, one in evidence.items():
        if len(one.right) == 1:
            logger.info("%s: one example leaves none to test on. Label a few more.", name)
        elif len(one.right):
            threshold = best_threshold(one)
            found = int((one.right >= threshold).sum())
            unsure = int(
                ((one.unlabelled > threshold / UNSURE) & (one.unlabelled < threshold * UNSURE)).sum()
            )
            advice = "No more labels seem to be needed."
            if found < WELL_FOUND * len(one.right):
                advice = "Label more of the unusual, far or half hidden ones."
            elif unsure > (one.unlabelled >= threshold * UNSURE).sum() + found:
                advice = (
                    f"Accept or reject some of the {unsure} boxes in these scans that score near the default."
                )
            logger.info(
                "%s: finds %d of %d examples, each left out in turn%s. %s",
                *(name, found, len(one.right), ", before the fine-tune" * tuned, advice),
            )
