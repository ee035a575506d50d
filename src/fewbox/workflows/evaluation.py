"""Scoring a labelled folder: pairing its labels with detections by scan name and class name."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fewbox import metrics
from fewbox.common.thresholds import AP_MIN_SCORE
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import UNREVIEWED, ScanFile, read_all_labels, short_list, warn_of
from fewbox.io.labels import Labels, Spellings
from fewbox.io.labels.model import UNSCORED
from fewbox.io.labels.native import as_labels
from fewbox.io.names import (
    match_names,
)
from fewbox.io.reading import Refusal, reading
from fewbox.io.settings import UNSTATED, FileSettings
from fewbox.io.sources import list_label_files, list_source

# In a scan that is only partly labelled, a detection is scored only if it overlaps a person's box this much.
TOUCHING_IOU = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class GroundTruth:
    labels: dict[str, Labels]  # by the scan's name
    scans: dict[str, ScanFile]  # those whose files exist


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Parallel lists of exactly what was scored."""

    names: list[str]
    targets: list[Boxes]
    predictions: list[Boxes]
    scores: metrics.Scores
    caveat: str = ""  # why the scores may be too high

    def summary(self) -> dict[str, Any]:
        return self.scores.summary() | {"scans": len(self.names)}


def evaluate(truth: Any, found: Any, iou: float | Sequence[float] = metrics.THRESHOLDS) -> dict[str, Any]:
    """Measure average precision (AP), as `fewbox evaluate --json` does.

    Args:
        truth: The labels: a folder, a dict by scan name, a list with an entry for each scan, or one scan's
            entry. An entry is `Boxes`, a list of dicts as in a label file, or a whole label file's dict.
        found: The detections, in any of the same forms. Detect with `min_score=0.01` for the full AP.
        iou: One IoU threshold, or several.

    Returns:
        For each threshold, the mean AP in percent (`AP25`) and a dict of each class's (`AP25_per_class`);
        and the number of `scans`.

    Example:
        ```python
        print(fewbox.evaluate("labelled/", "found/")["AP25"])
        ```
    """
    with reading("iou", "a number or a list of numbers"):
        thresholds = np.array(iou, float).ravel().tolist()
        if not thresholds or not all(0 <= threshold < 1 for threshold in thresholds):
            raise Refusal(f"must be from 0 to below 1, not {iou}")
    if isinstance(truth, str | PathLike):
        labelled = read_ground_truth(Path(truth)).labels
    else:
        labelled = _from_memory(truth, "truth")
        if not any(len(labels.boxes) for labels in labelled.values()):
            raise FewboxError("truth: holds no labelled boxes to score against")
    if isinstance(found, str | PathLike):
        return compare(labelled, read_detections(Path(found), list(labelled)), thresholds).summary()
    listed = _from_memory(found, "found")
    if not _is_by_name(found):
        if len(listed) != len(labelled):
            raise FewboxError(f"found: has {len(listed)} scans where the truth has {len(labelled)}")
        listed = dict(zip(labelled, listed.values(), strict=True))
    return compare(labelled, _by_labelled_scan(listed, list(labelled), "found"), thresholds).summary()


def _is_by_name(scans: Any) -> bool:
    return isinstance(scans, Mapping) and "boxes" not in scans


def _from_memory(scans: Any, argument: str) -> dict[str, Labels]:
    with reading(argument, "a folder, or boxes for each scan"):
        if not _is_by_name(scans):
            entries = [scans] if isinstance(scans, Boxes | Labels | Mapping) else list(scans)
            of_one_scan = all(isinstance(entry, Mapping) and "boxes" not in entry for entry in entries)
            scans = dict(enumerate([entries] if of_one_scan else entries))
        return {str(name): as_labels(entry) for name, entry in scans.items()}


def read_ground_truth(folder: Path, settings: FileSettings = UNSTATED) -> GroundTruth:
    listing = list_source(folder, settings)
    read = read_all_labels(listing, settings)
    labels = {name: entry for name, entry in read.items() if entry.reviewed}
    unreviewed = {name for name, entry in read.items() if not entry.reviewed and len(entry.boxes)}
    if not any(len(entry.boxes) for entry in labels.values()):
        cause = f": {UNREVIEWED}" if unreviewed else ""
        raise FewboxError(f"{folder}: holds no labelled boxes to score against{cause}")
    warn_of(unreviewed, f"left out, as {UNREVIEWED}")
    warn_of(
        {scan.name for scan in listing.scans} - labels.keys() - unreviewed, "left out, with no label file"
    )
    return GroundTruth(labels, {scan.name: scan for scan in listing.scans if scan.name in labels})


def read_detections(source: Path, names: Sequence[str]) -> dict[str, Boxes]:
    """By the `names` that the labels have for the scans."""
    return _by_labelled_scan(read_all_labels(list_label_files(source)), names, source)


def _by_labelled_scan(
    listed: Mapping[str, Labels], names: Sequence[str], source: Path | str
) -> dict[str, Boxes]:
    predictions: dict[str, Boxes] = {}
    for name, scan in match_names(listed, names).items():
        if scan in predictions:
            raise FewboxError(f"{source}: holds two sets of detections for {scan}")
        predictions[scan] = listed[name].boxes
    if not predictions:
        raise FewboxError(f"{source}: holds no detections for any labelled scan, such as {names[0]}.json")
    scores = np.concatenate([boxes.certainty for boxes in predictions.values()])
    if len(scores) and 10 * AP_MIN_SCORE < scores.min() < UNSCORED:
        log.warning(
            "no box scores under %.2f; for the model's full AP, detect with --min-score 0.01", scores.min()
        )
    warn_of(
        [name for name in names if name not in predictions], "scored as finding nothing, with no detections"
    )
    return predictions


def compare(
    targets: Mapping[str, Labels],
    predictions: Mapping[str, Boxes],
    thresholds: Sequence[float] = metrics.THRESHOLDS,
) -> Evaluation:
    spelling = _spellings(targets.values(), predictions.values())
    labelled, detected, ignore, skipped = [], [], [], 0
    for name, labels in targets.items():
        boxes = _respelled(predictions.get(name, Boxes.empty()), spelling)
        labelled.append(_standing_as(_respelled(labels.boxes, spelling), boxes))
        ignore.append(_standing_as(labels.ignore, boxes))
        if labels.complete is False:
            negatives = _standing_as(_respelled(labels.negatives, spelling), boxes)
            known = Boxes.join([labelled[-1], negatives])
            touching = (metrics.overlaps(boxes, known) > TOUCHING_IOU).any(1)
            boxes, skipped = boxes[touching], skipped + int((~touching).sum())
        detected.append(boxes)
    caveat = ""
    if skipped:
        partial = sum(labels.complete is False for labels in targets.values())
        caveat = (
            f'{partial} of the scans say "complete": false, so {skipped} detections away from any box'
            " in them count neither way, and AP may be too high"
        )
        log.warning("%s", caveat)
    scores = metrics.score(labelled, detected, ignore=ignore, thresholds=thresholds)
    _check_ranked(list(targets), detected, scores)
    named = {spelling[name] for boxes in predictions.values() for name in set(boxes.labels)}
    if named and named.isdisjoint(scores.classes):
        log.warning(
            "no labelled class (%s) is among those found (%s)", *map(short_list, (scores.classes, named))
        )
    return Evaluation(list(targets), labelled, detected, scores, caveat)


def _check_ranked(names: Sequence[str], predictions: Sequence[Boxes], scores: metrics.Scores) -> None:
    """Raises if AP would depend on the order of unscored boxes: if some are hits and some are not."""
    unscored = [
        np.full(len(one), True) if one.scores is None else one.scores == UNSCORED for one in predictions
    ]
    lacking = [at for at, mask in enumerate(unscored) if mask.any()]
    for threshold in scores.curves:
        is_hit: dict[str, bool] = {}
        for at in lacking:
            matches = scores.matches(at, threshold)
            counted = unscored[at] & ~matches.ignored
            for label, hit in zip(predictions[at].labels[counted], matches.hit[counted], strict=True):
                if is_hit.setdefault(label, hit) != hit:
                    raise FewboxError(
                        f"the detections for {names[at]} have no score, so AP would depend on the order of"
                        " their lines; give each a score, in a format that holds one"
                    )
    warn_of([names[at] for at in lacking], "detections with no score count as certain")


def _spellings(targets: Iterable[Labels], predictions: Iterable[Boxes]) -> dict[str, str]:
    """For each class name, the labels' most common spelling of it."""
    targets = list(targets)
    counts = Counter(name for labels in targets for name in labels.boxes.labels)
    others = {
        name
        for boxes in [*predictions, *(labels.negatives for labels in targets)]
        for name in set(boxes.labels)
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


def _standing_as(labels: Boxes, predictions: Boxes) -> Boxes:
    if predictions.rotation is None:  # this avoids importing numba
        return labels
    from fewbox.geometry.frame import standing_as

    return standing_as(labels, predictions)
