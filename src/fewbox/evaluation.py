"""Scoring a labelled folder: pairing its labels with detections, whatever their spelling and frame."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fewbox import metrics
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile, read_all_labels
from fewbox.io.labels import Labels, Spellings
from fewbox.io.settings import UNSTATED, FileSettings
from fewbox.io.sources import list_label_files, list_source, matcher
from fewbox.thresholds import AP_MIN_SCORE

# In a scan that is only partly labelled, a detection is judged if it overlaps a person's box this much.
TOUCHING_IOU = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Truth:
    labels: dict[str, Labels]  # by the scan's name
    scans: dict[str, ScanFile]  # of those that are there


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Parallel lists of exactly what was scored."""

    names: list[str]
    truth: list[Boxes]
    found: list[Boxes]
    scores: metrics.Scores


def read_truth(folder: Path, settings: FileSettings = UNSTATED) -> Truth:
    listing = list_source(folder, settings)
    labels = read_all_labels(listing, settings)
    if not any(len(entry.boxes) for entry in labels.values()):
        raise FewboxError(f"{folder}: holds no labelled boxes to score against")
    _note([scan.name for scan in listing.scans if scan.name not in labels], "left out, with no label file")
    return Truth(labels, {scan.name: scan for scan in listing.scans if scan.name in labels})


def read_detections(source: Path, truth: Truth) -> dict[str, Boxes]:
    """By the names that `truth` has for the scans."""
    listed, match = read_all_labels(list_label_files(source)), matcher(list(truth.labels))
    found: dict[str, Boxes] = {}
    for name, entry in listed.items():
        if (scan := match(name)) is not None:
            if scan in found:
                raise FewboxError(f"{source}: holds two sets of detections for {scan}")
            found[scan] = entry.boxes
    if not found:
        example = next(iter(truth.labels))
        raise FewboxError(f"{source}: holds no detections for any labelled scan, such as {example}.json")
    scores = np.concatenate([boxes.certainty for boxes in found.values()])
    if len(scores) and 10 * AP_MIN_SCORE < scores.min() < 1:
        log.warning(
            "no box scores under %.2f; for the model's full AP, detect with --min-score 0.01", scores.min()
        )
    _note(
        [name for name in truth.labels if name not in found], "scored as finding nothing, with no detections"
    )
    return found


def evaluate(truth: Mapping[str, Labels], found: Mapping[str, Boxes]) -> Evaluation:
    spelling = _spellings(truth.values(), found.values())
    labelled, detected, unjudged = [], [], 0
    for name, labels in truth.items():
        boxes = _respelled(found.get(name, Boxes.empty()), spelling)
        labelled.append(_standing_as(_respelled(labels.boxes, spelling), boxes))
        if labels.complete is False:
            negatives = _standing_as(_respelled(labels.negatives, spelling), boxes)
            known = Boxes.join([labelled[-1], negatives])
            touching = (metrics.overlaps(boxes, known) > TOUCHING_IOU).any(1)
            boxes, unjudged = boxes[touching], unjudged + int((~touching).sum())
        detected.append(boxes)
    if unjudged:
        partial = sum(labels.complete is False for labels in truth.values())
        log.warning(
            '%d of the scans say "complete": false, so %d detections away from any box in them count neither'
            " way, and AP may be too high",
            *(partial, unjudged),
        )
    scores = metrics.score(labelled, detected)
    named = {spelling[name] for boxes in found.values() for name in set(boxes.labels)}
    if named and named.isdisjoint(scores.classes):
        log.warning("no labelled class (%s) is among those found (%s)", *map(_some, (scores.classes, named)))
    return Evaluation(list(truth), labelled, detected, scores)


def _spellings(truth: Iterable[Labels], found: Iterable[Boxes]) -> dict[str, str]:
    """For each class name, the labels' most common spelling of it."""
    truth = list(truth)
    counts = Counter(name for labels in truth for name in labels.boxes.labels)
    others = {
        name for boxes in [*found, *(labels.negatives for labels in truth)] for name in set(boxes.labels)
    }
    names = [name for name, _ in counts.most_common()] + sorted(others)
    spelling = dict(zip(names, map(Spellings().spelt, names), strict=True))
    for name, usual in spelling.items():
        if name != usual:
            log.info("%r counts as %r", name, usual)
    return spelling


def _respelled(boxes: Boxes, spelling: Mapping[str, str]) -> Boxes:
    if all(spelling[name] == name for name in set(boxes.labels)):
        return boxes
    return replace(boxes, labels=np.array([spelling[name] for name in boxes.labels], object))


def _standing_as(labels: Boxes, found: Boxes) -> Boxes:
    if found.rotation is None:  # which spares the import of the kernels
        return labels
    from fewbox.geometry.frame import standing_as

    return standing_as(labels, found)


def _note(names: Sequence[str], what: str) -> None:
    if names:
        log.warning("%s: %s", what, _some(names))


def _some(names: Iterable[str]) -> str:
    listed = sorted(names)
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5} more" if len(listed) > 5 else "")
