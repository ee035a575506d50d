"""What one person does to the labels: add, change, review and undo. It knows nothing of the screen."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile
from fewbox.io.labels import label_key
from fewbox.studio.annotations import Annotation, Kind, annotations_of, joined, reshaped
from fewbox.studio.fitting import fit_boxes
from fewbox.studio.project import Change, Conflict
from fewbox.studio.review import class_keys, one_for_each_object, uncertainty
from fewbox.studio.sizes import with_size
from fewbox.studio.teacher import Teacher

Edit = list[Change]  # one step of undo
Located = tuple[ScanFile, Annotation]


class Editor:
    def __init__(self, teacher: Teacher, min_score: float) -> None:
        self.teacher, self.project, self.scans = teacher, teacher.project, teacher.scans
        self.min_score = min_score
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._fits = ("", np.empty((0, 7)))  # the id of the last box that was fitted, and its other fits
        self._skipped: set[tuple[str, str]] = set()  # scan names and ids

    def annotations(self, file: ScanFile) -> list[Annotation]:
        labels = self.project.cached(file)
        return [
            *annotations_of("label", labels.boxes),
            *annotations_of("detection", self.waiting(file)),
            *annotations_of("negative", labels.negatives),
        ]

    def find(self, file: ScanFile, id: str) -> Annotation:
        if found := next((one for one in self.annotations(file) if one.id == id), None):
            return found
        raise Conflict(f"{file.name}: that box has just been changed elsewhere")

    def waiting(self, file: ScanFile) -> Boxes:
        """The detections to review, best first."""
        found = self.teacher.unreviewed(file)
        return found[found.certainty >= self.min_score] if len(found) else found

    def unfinished(self) -> list[ScanFile]:
        project = self.project
        return [file for file in project.files if not (project.cached(file).complete or project.fault(file))]

    def queue(self, files: Iterable[ScanFile]) -> list[Located]:
        """Their detections to review, best first."""
        found = [(file, one) for file in files for one in annotations_of("detection", self.waiting(file))]
        return sorted(found, key=lambda pair: -pair[1].box.certainty[0])

    def least_certain(self, skip: tuple[str, str] | None = None) -> Located | None:
        """Of the whole folder. Those that were skipped come round again last."""
        self._skipped |= {skip} if skip else set()
        queue = self.queue(self.unfinished())
        if not (fresh := [(file, one) for file, one in queue if (file.name, one.id) not in self._skipped]):
            self._skipped, fresh = set(), queue
        return max(fresh, key=lambda pair: uncertainty(pair[1].box)[0], default=None)

    def add(self, file: ScanFile, point: np.ndarray, label: str, force: bool = False) -> Annotation | None:
        """Boxes the object at an upright point. The ground or a wall gets a box only by `force`."""
        label = self._spelling(label)
        if not len(fits := self._fit(file, point, label, force)):
            return None
        box = self.scans.open(file).frame.boxes_to_scan(Boxes.from_rows(fits[0], [label]))
        added = self._swap(file, None, Annotation("label", box))
        self._fits = (added.id, fits)
        return added

    def refit(self, file: ScanFile, old: Annotation) -> Annotation:
        """The next fit for the same click or, for any other box, the best one for the points in it."""
        row = self.upright(file, old)
        if self._fits[0] == old.id:
            fits = np.roll(self._fits[1], -1, axis=0)
        else:
            points = self.scans.open(file).points_in(Boxes.from_rows(row, [""]))
            if not len(points):
                raise FewboxError("The box holds no points to fit it to.")
            high = points[points[:, 2] >= np.median(points[:, 2])]  # clear of the ground
            middle = high[np.linalg.norm(high - high.mean(0), axis=1).argmin()]
            fits = self._fit(file, middle.astype(np.float64), old.label, True)
        if np.allclose(fits[0], row, atol=1e-5) and len(fits := np.roll(fits, -1, axis=0)) == 1:
            raise FewboxError("There is no other fit for this object.")
        new = self.reshape(file, old, fits[0])
        self._fits = (new.id, fits)
        return new

    def upright(self, file: ScanFile, annotation: Annotation) -> np.ndarray:
        """(7,) centre, size and yaw in the model's frame."""
        return self.scans.open(file).frame.boxes_to_model(annotation.box).rows[0]

    def reshape(self, file: ScanFile, old: Annotation, row: np.ndarray) -> Annotation:
        row = np.array([*row[:6], np.arctan2(np.sin(row[6]), np.cos(row[6]))])
        return self._correct(file, old, replace(old, box=reshaped(old.box, row, self.scans.open(file).frame)))

    def move_to(self, file: ScanFile, old: Annotation, center: np.ndarray) -> Annotation:
        """`center` is in the scan's own coordinates."""
        return self._correct(file, old, replace(old, box=replace(old.box, center=center[None])))

    def give_usual_size(self, file: ScanFile, old: Annotation) -> Annotation:
        row, opened = self.upright(file, old), self.scans.open(file)
        sizes = self._class_sizes(file, old.label)
        if not len(sizes := sizes[~np.isclose(sizes, row[3:6], rtol=1e-6).all(1)]):
            raise FewboxError(f"There is no other {old.label} to take a size from.")
        return self.reshape(file, old, with_size(row, np.median(sizes, axis=0), opened.origin))

    def rename(self, file: ScanFile, old: Annotation, label: str) -> Annotation:
        """Names that differ only in case or spacing are one class, so such a change respells it all."""
        label = " ".join(label.split())
        if label_key(label) != label_key(old.label):
            return self._correct(file, old, old.renamed(self._spelling(label)))
        changes = []
        for other in self.project.files:
            saved = [one for one in self.annotations(other) if one.kind != "detection" and one.label != label]
            swaps = [(one, one.renamed(label)) for one in saved if label_key(one.label) == label_key(label)]
            changes += [Change(other, tuple(swaps))] if swaps else []
        new = old.renamed(label)
        if old.kind == "detection":
            new = new.as_kind("label")
            changes.append(Change(file, ((None, new),), self.scans.open(file).frame))
        self._commit(changes)
        return new

    def paste(self, file: ScanFile, boxes: Boxes) -> Annotation:
        """Labels, in the scan's coordinates. A copy that would lie on its original goes beside it."""
        frame = self.scans.open(file).frame
        there = annotations_of("label", frame.stood(self.project.cached(file).boxes))
        copies = []
        for copy in annotations_of("label", frame.stood(replace(boxes, scores=None))):
            while copy.index_in(there) is not None:
                copy = replace(copy, box=copy.box.moved(1.2 * copy.box.size[0, 1] * copy.box.axes[0, :, 1]))
            there.append(copy)
            copies.append((None, copy))
        return self._last_added(self._commit([Change(file, tuple(copies), frame)]))

    def delete(self, file: ScanFile, old: Annotation) -> None:
        if old.kind == "detection":  # it is in no file, and would come back
            self.decide([(file, old)], "negative")
        else:
            self._commit([Change(file, ((old, None),), self.scans.open(file).frame)])

    def decide(self, detections: Iterable[Located], kind: Kind) -> int:
        """Makes labels or negatives of detections that are best first, as one edit. Gives their number."""
        by_file: dict[ScanFile, list[Annotation]] = {}
        for file, one in detections:
            by_file.setdefault(file, []).append(one)
        changes = []
        for file, found in by_file.items():
            if kind == "label":
                found = [found[at] for at in one_for_each_object(joined(found))]
            labels = self.project.cached(file)
            # Most folders are z-up, and then their scans need not be read.
            turned = any(one.rotation is not None for one in (found[0].box, labels.boxes, labels.negatives))
            frame = self.scans.open(file).frame if turned else None
            changes.append(Change(file, tuple((None, one.as_kind(kind)) for one in found), frame))
        return sum(len(change.swaps) for change in self._commit(changes))

    def set_complete(self, file: ScanFile, complete: bool) -> None:
        self.scans.open(file)  # nobody has seen all of a damaged scan
        if (before := self.project.read(file).complete) != complete:
            self._commit([Change(file, complete=(before, complete))])

    def undo(self) -> Edit:
        return self._revert(self.done, self.undone)

    def redo(self) -> Edit:
        return self._revert(self.undone, self.done)

    def _revert(self, source: list[Edit], target: list[Edit]) -> Edit:
        """What could not be saved stays in the history. What was changed elsewhere leaves it."""
        changes, applied = source.pop() if source else [], Edit()
        try:
            while changes:
                applied.append(self.project.apply(changes[-1].inverse))
                changes.pop()
        except Conflict:
            changes.pop()
            raise
        finally:
            source += [changes] if changes else []
            target += [applied] if applied else []
        return applied

    def _commit(self, changes: Edit) -> Edit:
        """Should one file fail, those before it can still be undone."""
        applied = Edit()
        try:
            applied.extend(map(self.project.apply, changes))
        finally:
            if applied:
                self.done.append(applied)
                self.undone.clear()
        return applied

    def _correct(self, file: ScanFile, old: Annotation, new: Annotation) -> Annotation:
        """A corrected detection becomes a label."""
        if old.kind == "detection":
            return self._swap(file, None, new.as_kind("label"))
        return old if new.id == old.id else self._swap(file, old, new)

    def _swap(self, file: ScanFile, old: Annotation | None, new: Annotation) -> Annotation:
        return self._last_added(self._commit([Change(file, ((old, new),), self.scans.open(file).frame)]))

    @staticmethod
    def _last_added(edit: Edit) -> Annotation:
        return next(new for _, new in reversed(edit[-1].swaps) if new)

    def _fit(self, file: ScanFile, point: np.ndarray, label: str, force: bool) -> np.ndarray:
        opened, found = self.scans.open(file), self.teacher.unreviewed(file)
        found = opened.frame.boxes_to_model(found[class_keys(found) == label_key(label)])
        return fit_boxes(opened, point, self.teacher.base, self._class_sizes(file, label), found, force)

    def _class_sizes(self, file: ScanFile, label: str) -> np.ndarray:
        """(n, 3) metres, of the folder's labels of that class, taken to be in the units of `file`."""
        labelled = [boxes for other in self.project.files if len(boxes := self.project.cached(other).boxes)]
        boxes = Boxes.join(list(map(self.scans.open(file).frame.boxes_to_model, labelled)))
        return boxes.size[class_keys(boxes) == label_key(label)]

    def _spelling(self, typed: str) -> str:
        if not typed.strip():
            raise FewboxError("Type a class name first.")
        return self.project.spelt([" ".join(typed.split())])[0]
