"""Average precision as the indoor benchmarks define it. It needs no torch.

For each class, the detections of all scans are taken in order of falling score. Each claims the label of
its class that it overlaps most. It is a hit (a true positive) if their IoU is above the threshold and no
better detection has hit that label; there is no second choice. AP is the area under the precision envelope.
A detection that claims no label and lies on a box that is to be ignored counts neither way.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.ops.overlap import paired_iou
from fewbox.ops.tilted_overlap import tilted_iou

THRESHOLDS = (0.25, 0.5)
IGNORED_IOU = 0.1
_PAIRS_AT_ONCE = 1 << 19


class Curve(NamedTuple):
    """One class at one threshold. The arrays have an entry for each detection that counts, best first."""

    scores: np.ndarray
    precision: np.ndarray  # 0 to 1, of the detections so far
    recall: np.ndarray
    hits: np.ndarray  # bool
    labelled: int  # labels of the class

    @property
    def ap(self) -> float:
        """In percent."""
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        return 100 * float(envelope[self.hits].sum()) / self.labelled


class Matches(NamedTuple):
    """One scan at one threshold, in the order of its own boxes."""

    label: np.ndarray  # per detection, the label of its class that it overlaps most, or -1
    iou: np.ndarray  # per detection, that overlap
    hit: np.ndarray  # per detection, bool
    missed: np.ndarray  # per label, bool
    ignored: np.ndarray  # per detection, bool: neither a hit nor a false alarm


@dataclass(frozen=True, eq=False)
class Scores:
    classes: list[str]  # only those with labels, since AP is undefined without
    curves: dict[float, dict[str, Curve]]  # by threshold and class
    _pooled: dict[float, Matches]  # all scans end to end
    _starts: np.ndarray  # (scans + 1, 2) where each scan's labels and detections begin in them

    def ap(self, threshold: float, classes: Iterable[str] | None = None) -> float:
        """The mean in percent over those of the classes that have labels; NaN if none has."""
        curves = self.curves[threshold]
        values = [curves[name].ap for name in (curves if classes is None else classes) if name in curves]
        return sum(values) / len(values) if values else float("nan")

    def summary(self) -> dict[str, Any]:
        """`AP25`, `AP25_per_class`, `AP50` and `AP50_per_class`, to one decimal."""
        summary: dict[str, Any] = {}
        for threshold, curves in self.curves.items():
            key = f"AP{round(100 * threshold)}"
            summary[key] = round(self.ap(threshold), 1)
            summary[f"{key}_per_class"] = {name: round(curve.ap, 1) for name, curve in curves.items()}
        return summary

    def table(self) -> list[tuple[str, ...]]:
        """Headings, a row for each class, and the means."""
        rows = [("class", "boxes", *(f"AP{100 * threshold:.0f}" for threshold in self.curves))]
        for name in self.classes:
            curves = [of_classes[name] for of_classes in self.curves.values()]
            rows.append((name, str(curves[0].labelled), *(f"{curve.ap:.1f}" for curve in curves)))
        return [*rows, ("mean", "", *(f"{self.ap(threshold):.1f}" for threshold in self.curves))]

    def matches(self, scan: int, threshold: float = THRESHOLDS[0]) -> Matches:
        """What became of each box of the scan at that position in the lists."""
        labels, own = map(slice, *self._starts[scan : scan + 2])
        label, iou, hit, missed, ignored = self._pooled[threshold]
        label = np.maximum(label[own] - labels.start, -1)
        return Matches(label, iou[own], hit[own], missed[labels], ignored[own])


def score(
    targets: Sequence[Boxes],
    predictions: Sequence[Boxes],
    classes: Iterable[str] | None = None,
    ignore: Sequence[Boxes] = (),
    thresholds: Sequence[float] = THRESHOLDS,
) -> Scores:
    """Score each scan's detections against its labels. Of equal scores, the earlier detection ranks first.

    Detections without scores, such as corrected ones, count as certain. `ignore` has an entry for each scan.
    """
    counts = [(len(labels), len(boxes)) for labels, boxes in zip(targets, predictions, strict=True)]
    starts = np.cumsum([(0, 0), *counts], 0)
    labels, detections = Boxes.join(targets), Boxes.join(predictions)
    scores = np.concatenate([[], *(boxes.certainty for boxes in predictions)])
    numbers = {name: number for number, name in enumerate(sorted(set(labels.labels)))}
    target_classes, predicted_classes = (
        np.array([numbers.get(name, len(numbers)) for name in boxes.labels], np.int64)
        for boxes in (labels, detections)
    )
    scans, predicted_scans = (np.repeat(np.arange(len(counts)), sizes) for sizes in np.diff(starts, axis=0).T)
    groups, predicted_groups = (
        target_classes * len(counts) + scans,
        predicted_classes * len(counts) + predicted_scans,
    )
    best, iou = _best_labels(labels, groups, detections, predicted_groups)
    ignored_scans = np.repeat(np.arange(len(ignore)), [len(boxes) for boxes in ignore] or 0)
    on_ignored = _best_labels(Boxes.join(ignore), ignored_scans, detections, predicted_scans)[1] > IGNORED_IOU

    names = list(numbers) if classes is None else [name for name in classes if name in numbers]
    ranked = np.lexsort((-scores, predicted_classes))
    of_class = np.split(ranked, np.searchsorted(predicted_classes[ranked], np.arange(len(numbers)) + 1))
    labelled = np.bincount(target_classes)
    curves: dict[float, dict[str, Curve]] = {}
    pooled = {}
    for threshold in thresholds:
        claims = ranked[iou[ranked] > threshold]
        claimed, first = np.unique(best[claims], return_index=True)
        hit, missed = np.zeros(len(detections), bool), np.ones(len(labels), bool)
        hit[claims[first]], missed[claimed] = True, False
        ignored = on_ignored & (iou <= threshold)
        pooled[threshold], curves[threshold] = Matches(best, iou, hit, missed, ignored), {}
        for name in names:
            own, total = of_class[numbers[name]], int(labelled[numbers[name]])
            own = own[~ignored[own]]
            so_far = hit[own].cumsum()
            precision = so_far / np.arange(1, len(own) + 1)
            curves[threshold][name] = Curve(scores[own], precision, so_far / total, hit[own], total)
    return Scores(names, curves, pooled, starts)


def overlaps(first: Boxes, second: Boxes) -> np.ndarray:
    """(n, m) IoU of volumes, whatever the boxes' classes and tilts."""
    i, j = np.indices((len(first), len(second))).reshape(2, -1)
    return _paired(first, second, i, j).reshape(len(first), len(second))


def _paired(first: Boxes, second: Boxes, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    if first.rotation is None and second.rotation is None:
        return paired_iou(first.rows, second.rows, i, j)
    offsets = second.center[j] - first.center[i]
    near = np.linalg.norm(offsets, axis=1) < _radius(first)[i] + _radius(second)[j]
    a, b = first[i[near]], second[j[near]]
    into_first = a.axes.swapaxes(1, 2)
    centers = np.einsum("nij,nj->ni", into_first, offsets[near])
    iou = np.zeros(len(i))
    iou[near] = tilted_iou(centers, a.size / 2, into_first @ b.axes * b.size[:, None] / 2)
    return iou


def _radius(boxes: Boxes) -> np.ndarray:
    return np.linalg.norm(boxes.size, axis=1) / 2


def _best_labels(
    labels: Boxes, groups: np.ndarray, detections: Boxes, predicted_groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each detection, the first label of its group that it overlaps most, or -1, and their IoU."""
    best, iou = np.full(len(detections), -1), np.zeros(len(detections))
    if not len(labels) or not len(detections):
        return best, iou
    # Only labels within reach along the longest axis are tried. Complex numbers sort by group, then place.
    axis = np.ptp(labels.center, axis=0).argmax()
    keys = groups + 1j * labels.center[:, axis]
    order = np.argsort(keys)
    place, reach = detections.center[:, axis], _radius(detections) + _radius(labels).max()
    low, high = (
        np.searchsorted(keys[order], predicted_groups + 1j * (place + side * reach)) for side in (-1, 1)
    )
    asked = np.flatnonzero(high > low)
    cuts = np.flatnonzero(np.diff((high - low)[asked].cumsum() // _PAIRS_AT_ONCE)) + 1
    for batch in np.split(asked, cuts):
        counts = high[batch] - low[batch]
        firsts, query = counts.cumsum() - counts, np.repeat(np.arange(len(batch)), counts)
        candidates = order[np.arange(len(query)) + (low[batch] - firsts)[query]]
        values = _paired(detections[batch], labels, query, candidates)
        iou[batch] = np.maximum.reduceat(values, firsts)
        best[batch] = np.minimum.reduceat(
            np.where(values == iou[batch][query], candidates, len(labels)), firsts
        )
    return np.where(iou > 0, best, -1), iou
