"""A folder's labels as the studio edits them: every change goes straight to the file."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame
from fewbox.io.folder import ScanFile, list_scans
from fewbox.io.labels import Labels, Spellings
from fewbox.io.labels.model import checked_boxes
from fewbox.io.reading import reading

Kind = Literal["label", "negative", "detection"]

_FIELDS = {"label": "boxes", "negative": "negatives"}
# Someone who has boxed a few objects has not said that there are no others.
_UNLABELLED = Labels(Boxes.empty(), complete=False)


@dataclass(frozen=True, eq=False)
class Mark:
    """One box on a scan. It is known by its value, so it stays valid while others come and go."""

    kind: Kind
    box: Boxes  # of length one, in the scan's frame

    @property
    def label(self) -> str:
        return self.box.labels[0]

    def place_in(self, boxes: Boxes) -> int | None:
        gaps = np.where(boxes.labels == self.label, _gaps(self.box, boxes), np.inf)
        return int(gaps.argmin()) if gaps.min(initial=np.inf) <= 1e-5 * self.box.size.max() else None

    def same_as(self, other: "Mark") -> bool:
        return self.kind == other.kind and self.place_in(other.box) is not None


@dataclass(frozen=True, eq=False)
class Change:
    file: ScanFile
    removed: Mark | None
    added: Mark | None
    frame: Frame  # of the scan

    @property
    def inverse(self) -> "Change":
        return replace(self, removed=self.added, added=self.removed)


class Project:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.files = list_scans(folder)
        if not self.files:
            raise FewboxError(f"{folder}: holds no scans")
        self.on_change: Callable[[], None] = lambda: None
        self._lock = threading.RLock()
        self._last_read: dict[str, Labels] = {}

    def read(self, file: ScanFile) -> Labels:
        with self._lock:
            labels = file.read_boxes() or _UNLABELLED
            if not labels.reviewed:  # they wait for review, and an edit to another box accepts none of them
                labels = replace(_UNLABELLED, detections=replace(labels.boxes, scores=labels.boxes.certainty))
            self._last_read[file.name] = labels
            return labels

    def glance(self, file: ScanFile) -> Labels:
        """The labels as last read: quick enough to ask of every scan. A damaged file counts as empty."""
        if file.name not in self._last_read:
            try:
                self.read(file)
            except FewboxError:  # reported when its scan is opened
                self._last_read[file.name] = _UNLABELLED
        return self._last_read[file.name]

    def classes(self) -> dict[str, int]:
        """How many labels each class has."""
        labels = [label for file in self.files for label in self.glance(file).boxes.labels]
        return dict(sorted(Counter(map(Spellings().spelt, labels)).items()))

    def spelt(self, labels: Iterable[str]) -> list[str]:
        """A name written another way is still the class that the folder already has."""
        return list(map(Spellings(self.classes()).spelt, labels))

    def apply(self, change: Change) -> Change:
        """Saves the change on top of whatever the file holds now, and gives it as the file then has it."""
        file, removed, added = change.file, change.removed, change.added
        with self._lock:
            labels, place = stood(self.read(file), change.frame), None
            if removed:
                boxes = _boxes_of(labels, removed.kind)
                place = removed.place_in(boxes)
                if place is None:
                    raise FewboxError(f"{file.name}: that box has just been changed elsewhere")
                labels = _with_boxes(labels, removed.kind, boxes[np.arange(len(boxes)) != place])
            if added:
                with reading(file.name, "a box"):  # or the whole file could not be read again
                    checked_boxes([added.label], added.box.rows)
                boxes = _boxes_of(labels, added.kind)
                if added.place_in(boxes) is not None:
                    raise FewboxError(f"{file.name}: that box is there already")
                place = len(boxes) if place is None else place
                labels = _with_boxes(
                    labels, added.kind, Boxes.join([boxes[:place], added.box, boxes[place:]])
                )
            labels = self._save(file, labels)
        if added:  # the file may round numbers and respell names
            boxes = _boxes_of(labels, added.kind)
            gaps = _gaps(added.box, boxes)
            added = Mark(added.kind, boxes[np.lexsort((boxes.labels != added.label, gaps))[:1]])
        return replace(change, added=added)

    def set_complete(self, file: ScanFile, complete: bool) -> None:
        with self._lock:
            self._save(file, replace(self.read(file), complete=complete))

    def _save(self, file: ScanFile, labels: Labels) -> Labels:
        file.save_labels(labels)
        labels = self.read(file)
        self.on_change()
        return labels


def stood(labels: Labels, frame: Frame) -> Labels:
    return replace(labels, boxes=frame.stood(labels.boxes), negatives=frame.stood(labels.negatives))


def marks_of(kind: Kind, boxes: Boxes) -> list[Mark]:
    return [Mark(kind, boxes[index : index + 1]) for index in range(len(boxes))]


def _boxes_of(labels: Labels, kind: Kind) -> Boxes:
    return getattr(labels, _FIELDS[kind])


def _with_boxes(labels: Labels, kind: Kind, boxes: Boxes) -> Labels:
    return replace(labels, boxes=boxes) if kind == "label" else replace(labels, negatives=boxes)


def _gaps(box: Boxes, boxes: Boxes) -> np.ndarray:
    return np.abs(boxes.corners - box.corners).max((1, 2), initial=0)
