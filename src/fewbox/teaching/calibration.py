"""Score calibration: shift each class's logits so that its best threshold becomes the default score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fewbox import ops
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.geometry.tiles import best_of_overlapping
from fewbox.model.decoding import class_probabilities, decode, recalibrated
from fewbox.model.rejections import SAME_BOX_IOU
from fewbox.model.submodel import Submodel
from fewbox.teaching.candidates import Candidates
from fewbox.teaching.prototypes import left_out_cosines

HIT_IOU = 0.25
LEAST_SCORE = 0.005
# An unlabelled detection is as likely right as wrong at this share of its class's typical score, and the odds
# rise with this power of the score.
EVEN_SHARE, STEEPNESS = 0.6, 7.0
USUAL_SCORES = np.array(
    [0.55, 0.3, 0.1, 0.03]
)  # pseudo-detections, as a prior for classes with few real ones
THRESHOLDS = np.geomspace(0.02, 0.8, 60)
BLUR = 0.2  # in the log of a score: how much it would differ in another scan of the same object
PLATEAU = 0.015  # thresholds within about this much of the best F1 are averaged


class ClassScores(NamedTuple):
    """The scores of one class's detections, before calibration."""

    right: np.ndarray  # of each labelled object; 0 where it was not found
    wrong: np.ndarray  # of rejected boxes, and of unlabelled ones in complete scans
    unlabelled: np.ndarray  # of the rest


def class_scores(
    submodel: Submodel, candidates: Sequence[Candidates], examples: dict[str, Tensor]
) -> dict[str, ClassScores]:
    """An object among a class's (n, width) `examples` is scored as if its prototype had left it out."""
    lists: dict[str, tuple[list, list, list]] = {name: ([], [], []) for name in submodel.shown}
    for found in candidates:
        boxes = best_of_overlapping(
            decode(submodel, found.objects, submodel.shown, LEAST_SCORE, found.describe)
        )
        for name, (right, wrong, unlabelled) in lists.items():
            own, labelled, rejected = (
                part[part.labels == name] for part in (boxes, found.labelled, found.rejected)
            )
            hits = ops.box_iou(labelled.rows, own.rows) > HIT_IOU
            scores = (hits * own.scores).max(1, initial=0)
            if len(examples.get(name, ())) and scores.any():
                nearest = ops.box_iou(labelled.rows, found.objects.boxes).argmax(1)
                scores *= _left_out_factors(submodel, name, examples[name], found.objects.embeddings[nearest])
            false = (ops.box_iou(rejected.rows, own.rows) > SAME_BOX_IOU).any(0) | found.scan.complete
            right.extend(scores)
            wrong.extend(own.scores[false & ~hits.any(0)])
            unlabelled.extend(own.scores[~false & ~hits.any(0)])
    return {name: ClassScores(*map(np.array, parts)) for name, parts in lists.items()}


def _left_out_factors(submodel: Submodel, name: str, examples: Tensor, embeddings: np.ndarray) -> np.ndarray:
    """By how much the class's probability falls for each of (m, width) objects, without its own example."""
    gains = examples @ torch.nn.functional.normalize(examples.sum(0), dim=0) - left_out_cosines(examples)
    logits = submodel.network.classifier.log_sharpness.exp().item() * gains.numpy()
    chances = class_probabilities(submodel, embeddings)[:, submodel.classes.index(name)].clip(1e-6, 1 - 1e-6)
    return recalibrated(chances, -logits[(embeddings @ examples.numpy().T).argmax(1)]) / chances


def best_threshold(evidence: ClassScores) -> float:
    """The threshold with the highest expected F1. It hardly depends on which detections are labelled."""
    unsure = np.concatenate([evidence.unlabelled, USUAL_SCORES])
    scores = np.concatenate([evidence.right, unsure, evidence.wrong]).clip(min=1e-4)
    odds = (unsure / (EVEN_SHARE * np.average(scores, weights=scores**4))) ** STEEPNESS
    chances = np.concatenate([np.ones(len(evidence.right)), odds / (1 + odds), np.zeros(len(evidence.wrong))])
    kept = 1 / (1 + (THRESHOLDS[:, None] / scores) ** (1.7 / BLUR))
    f1 = 2 * kept @ chances / (kept.sum(1) + chances.sum())
    return float(np.exp(np.average(np.log(THRESHOLDS), weights=np.exp((f1 - f1.max()) / PLATEAU))))


def offset_for(threshold: float) -> float:
    """The logits that take this score to the default one."""
    return float(np.log(DEFAULT_MIN_SCORE / (1 - DEFAULT_MIN_SCORE) * (1 - threshold) / threshold))
