"""What rejected boxes and complete scans teach. A rejection says "not this box", and often no more."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fewbox import ops
from fewbox.geometry.boxes import Boxes
from fewbox.model.decoding import class_probabilities
from fewbox.model.rejections import SAME_BOX_IOU, Rejection, same_scan, signature
from fewbox.model.submodel import Submodel
from fewbox.teaching.candidates import Candidates
from fewbox.teaching.prototypes import NEARLY_ALL, examples_lead, left_out_cosines
from fewbox.teaching.support import LabelledScan

TOUCHING_IOU = 0.05
WRONG_OBJECT_IOU = 0.25  # another box on a wrong object is as wrong
LEAST_SCORE = 0.1  # of an unlabelled detection in a complete scan that is worth learning from
MOST_NEGATIVES = 32  # of a class
# An object is unlike a class if its cosine to the prototype is this far under nearly all the examples'.
UNLIKE = 0.05
OUTWEIGHS = 2.0  # logits
SAFETY = 2.5  # logits by which the examples must prefer their class to a negative


class Negative(NamedTuple):
    """An object that is not of a class, though the network took it for one."""

    label: str
    scan: LabelledScan
    box: np.ndarray  # (7,) in metres
    embedding: Tensor
    log_prior: float | None  # for it as a prototype; None where shape cannot tell it from the class


def find_negatives(
    submodel: Submodel, candidates: Sequence[Candidates], examples: dict[str, Tensor]
) -> list[Negative]:
    """`examples` holds each class's (n, width) embeddings."""
    negatives = []
    for name in submodel.shown:
        false = [one for found in candidates for one in _false_positives(submodel, found, name)]
        for _, scan, box, embedding in sorted(false, key=lambda one: -one[0])[:MOST_NEGATIVES]:
            log_prior = _harmless_prior(submodel, name, examples, embedding)
            negatives.append(Negative(name, scan, box, embedding, log_prior))
    return negatives


def _false_positives(
    submodel: Submodel, found: Candidates, name: str
) -> Iterator[tuple[float, LabelledScan, np.ndarray, Tensor]]:
    """False positives with their scores, less misplaced boxes on a labelled or better detected object."""
    objects = found.objects
    scores = (
        objects.objectness
        * class_probabilities(submodel, objects.embeddings)[:, submodel.classes.index(name)]
    )
    rejected = found.rejected[found.rejected.labels == name].rows
    on_label = (
        ops.box_iou(objects.boxes, found.labelled[found.labelled.labels == name].rows) > TOUCHING_IOU
    ).any(1)
    chosen = {}
    if found.scan.complete:
        best = ops.nms(objects.boxes, scores, WRONG_OBJECT_IOU)
        chosen = {int(at): objects.boxes[at] for at in best if scores[at] >= LEAST_SCORE}
    for box, overlaps in zip(rejected, ops.box_iou(rejected, objects.boxes), strict=True):
        # If a better detection touches the rejected box, that was only a misplaced duplicate.
        if (touching := overlaps > TOUCHING_IOU).any():
            at = int((scores * touching).argmax())
            if overlaps[at] >= WRONG_OBJECT_IOU:
                chosen[at] = box
    for at, box in chosen.items():
        if not on_label[at]:
            row = np.append(box[:6] / submodel.scale, box[6])
            yield float(scores[at]), found.scan, row, torch.from_numpy(objects.embeddings[at])


def _harmless_prior(
    submodel: Submodel, name: str, examples: dict[str, Tensor], negative: Tensor
) -> float | None:
    """The negative's log prior: enough to beat `name` on itself, but on no class's examples."""
    classifier = submodel.network.classifier
    sharpness, log_priors = classifier.log_sharpness.exp().item(), []
    for row, other in enumerate(submodel.shown):
        prototype = torch.nn.functional.normalize(classifier.bank.prototypes[row].cpu(), dim=0)
        own = examples[other] if len(examples[other]) else prototype[None]
        cosines, likeness = left_out_cosines(own).numpy(), float(negative @ prototype)
        if likeness > np.percentile(cosines, NEARLY_ALL) - UNLIKE:
            return None
        lead = float(examples_lead(submodel, own, negative[None])) - SAFETY
        enough = OUTWEIGHS - sharpness * (1 - likeness) if other == name else np.inf
        log_priors.append(float(classifier.log_priors[row]) + min(lead, enough))
    return float(min(log_priors))


def boxes_in(scan: LabelledScan, negatives: Sequence[Negative]) -> Boxes:
    """Those of the negatives that lie in the scan and differ from their class in shape."""
    own = [one for one in negatives if one.scan is scan and one.log_prior is not None]
    return Boxes.from_rows([one.box for one in own], [one.label for one in own])


def remembered(
    earlier: Sequence[Rejection],
    scans: Sequence[LabelledScan],
    names: Sequence[str],
    negatives: Sequence[Negative],
) -> tuple[Rejection, ...]:
    """The rejected boxes of these classes. A scan's new labels replace its earlier rejections."""
    kept = [one for one in earlier if one.label in names]
    for scan in scans:
        rejected = scan.negatives[np.isin(scan.negatives.labels, names)]
        if not len(rejected) and all(one.scan[0] != len(scan.scene.points) for one in kept):
            continue
        this, labelled = signature(scan.scene.points), scan.scene.boxes
        kept = [one for one in kept if not same_scan(one.scan, this)]
        wrong_objects = (ops.box_iou(rejected.rows, boxes_in(scan, negatives).rows) > SAME_BOX_IOU).any(1)
        on_labels = ops.box_iou(rejected.rows, labelled.rows) * (rejected.labels[:, None] == labelled.labels)
        for label, row, wrong, overlap in zip(
            rejected.labels, rejected.rows, wrong_objects, on_labels.max(1, initial=0), strict=True
        ):
            # Never suppress the user's own box, however much the rejected one overlaps it.
            iou = WRONG_OBJECT_IOU if wrong else max(SAME_BOX_IOU, (1 + overlap) / 2 * (overlap > 0.4))
            kept.append(Rejection(label, this, tuple(row.tolist()), float(iou)))
    return tuple(kept)
