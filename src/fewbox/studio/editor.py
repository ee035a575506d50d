"""What one person does to the labels: select, add, change, judge and undo. It knows nothing of the screen."""

from dataclasses import replace

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile
from fewbox.studio.fitting import fits_at
from fewbox.studio.opened import OpenScan, box_at, box_on_ray
from fewbox.studio.project import Change, Kind, Mark, marks_of, stood
from fewbox.studio.review import at_least, doubt
from fewbox.studio.teacher import Teacher


class Editor:
    def __init__(self, teacher: Teacher, min_score: float) -> None:
        self.teacher, self.project, self.min_score = teacher, teacher.project, min_score
        self.opened: OpenScan | None = None
        self.selected: Mark | None = None
        self.done: list[Change] = []
        self.undone: list[Change] = []
        self._fits: tuple[Mark | None, np.ndarray] = (None, np.empty((0, 7)))  # a clicked box and its rivals
        self._skipped: list[tuple[ScanFile, Mark]] = []

    @property
    def scan(self) -> OpenScan:
        if self.opened is None:
            raise FewboxError("No scan is open.")
        return self.opened

    def marks(self) -> list[Mark]:
        """Everything drawn on the open scan."""
        if self.opened is None:
            return []
        labels = stood(self.project.glance(self.opened.file), self.opened.frame)
        return (
            marks_of("label", labels.boxes)
            + marks_of("detection", self.waiting(self.opened.file))
            + marks_of("negative", labels.negatives)
        )

    def waiting(self, file: ScanFile) -> Boxes:
        return at_least(self.teacher.open_cases(file), self.min_score)

    def by_doubt(self) -> list[ScanFile]:
        """The scans, with the one that holds the most doubtful detection first."""
        return sorted(self.project.files, key=lambda file: -doubt(self.waiting(file)).max(initial=-1))

    def upright(self, mark: Mark) -> Boxes:
        return self.scan.frame.boxes_to_model(mark.box)

    def click(self, origin: np.ndarray, direction: np.ndarray, label: str, always_add: bool = False) -> bool:
        """Selects the box under the ray, or else boxes the object there. False if there is neither."""
        point, marks = self.scan.point_on_ray(origin, direction), self.marks()
        boxes = Boxes.join([self.upright(mark) for mark in marks])
        hit = box_on_ray(boxes, origin, direction) if point is None else box_at(boxes, point)
        self.selected = None if hit is None or always_add else marks[hit]
        if self.selected is None and point is not None:
            fits = fits_at(self.scan.points, point, self.teacher.base, always_add)
            if len(fits):
                self._change(None, self._label_at(fits[0], self._spelling(label)))
                self._fits = (self.selected, fits)
        return self.selected is not None

    @property
    def has_other_fit(self) -> bool:
        clicked, fits = self._fits
        return bool(len(fits) > 1 and clicked and self.selected and clicked.same_as(self.selected))

    def other_fit(self) -> None:
        if self.has_other_fit:
            fits = np.roll(self._fits[1], -1, axis=0)
            self.reshape(fits[0])
            self._fits = (self.selected, fits)

    def reshape(self, row: np.ndarray) -> None:
        """Gives the selected box an upright centre, size and yaw. A corrected detection becomes a label."""
        if self.selected and not np.allclose(row, self.upright(self.selected).rows[0], rtol=0, atol=1e-6):
            self._replace(self.selected, self._label_at(row, self.selected.label).box)

    def rename(self, label: str) -> None:
        if self.selected and (label := self._spelling(label)) != self.selected.label:
            self._replace(self.selected, replace(self.selected.box, labels=np.array([label], object)))

    def delete(self) -> None:
        if self.selected and self.selected.kind != "detection":
            self._change(self.selected, None)

    def judge(self, verdict: Kind) -> bool:
        """Makes the selected detection a label or a negative. False if none is selected."""
        if not self.selected or self.selected.kind != "detection":
            return False
        self._change(None, Mark(verdict, replace(self.selected.box, scores=None)))
        return True

    def next_case(self) -> tuple[ScanFile, Mark] | None:
        """The detection of most doubt in any scan. Those that were passed over come round again last."""
        if self.selected and self.selected.kind == "detection":
            self._skipped.append((self.scan.file, self.selected))
        cases = []
        for file in self.project.files:
            skipped = [mark for where, mark in self._skipped if where == file]
            for mark in marks_of("detection", self.waiting(file)[: len(skipped) + 1]):
                if not any(map(mark.same_as, skipped)):
                    cases.append((file, mark))
        if not cases and self._skipped:
            self._skipped, self.selected = [], None
            return self.next_case()
        return max(cases, key=lambda case: doubt(case[1].box)[0], default=None)

    def undo(self) -> Change | None:
        return self._revert(self.done, self.undone)

    def redo(self) -> Change | None:
        return self._revert(self.undone, self.done)

    def _revert(self, source: list[Change], target: list[Change]) -> Change | None:
        if not source:
            return None
        target.append(self.project.apply(source.pop().inverse))
        return target[-1]

    def _replace(self, old: Mark, box: Boxes) -> None:
        kind: Kind = "label" if old.kind == "detection" else old.kind
        self._change(None if old.kind == "detection" else old, Mark(kind, replace(box, scores=None)))

    def _change(self, removed: Mark | None, added: Mark | None) -> None:
        self.done.append(self.project.apply(Change(self.scan.file, removed, added, self.scan.frame)))
        self.undone.clear()
        self.selected = self.done[-1].added

    def _label_at(self, row: np.ndarray, label: str) -> Mark:
        return Mark("label", self.scan.frame.boxes_to_scan(Boxes.from_rows(row, [label])))

    def _spelling(self, typed: str) -> str:
        if not typed.strip():
            raise FewboxError("Type a class name first.")
        return self.project.spelt([" ".join(typed.split())])[0]
