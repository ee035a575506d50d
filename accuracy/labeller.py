"""How many actions it takes to label a folder in the studio, with its model and without.

    python -m accuracy.labeller DATA/street/query [--instant]

Both scripted labellers start with no labels and finish the scans in order. They click each object that has no
box, and drag until its IoU with the supplied box is 0.5. The assisted one also teaches whenever a class
reaches 3 or 15 boxes, and then accepts the right detections of the whole folder from the sheet.

One action is one click, key press or drag. A drag in a close-up sets the position, the heading, a face or a
corner exactly. Choosing a class and "done, next" are one each. Moving the camera and waiting are free.
"""

import argparse
import logging
import tempfile
from collections import Counter
from itertools import combinations, product
from pathlib import Path

import numpy as np

from fewbox import Boxes, Detector
from fewbox.geometry.boxes import yaw_rotation
from fewbox.io.folder import ScanFile, list_scans
from fewbox.metrics import overlaps
from fewbox.model.class_shape import turned_to
from fewbox.ops import box_iou
from fewbox.studio.annotations import Annotation
from fewbox.studio.editor import Editor
from fewbox.studio.tab import SHEET_CARDS
from speed.clicks import boxes_of, point_to_click, teacher_on_copies

RIGHT_IOU = 0.5
TEACH_AT = (3, 15)  # boxes of a class
LEAST_SCORE = 0.2
MOST_DRAGS = 8


def best_drag(row: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The (7,) box after the one drag that brings it nearest to the target."""
    target = turned_to(target[None], row[6:])[0]
    axes = yaw_rotation(row[6])
    offset = (target[:3] - row[:3]) @ axes
    options = [np.append(row[:6], target[6])]
    for view in map(list, combinations(range(3), 2)):
        options.append(np.array([*row[:3] + axes[:, view] @ offset[view], *row[3:]]))
        for sides in product((-1, 0, 1), repeat=2):
            faces = np.array([-row[3:6], row[3:6]]) / 2
            for axis, side in zip(view, sides, strict=True):
                if side:
                    faces[int(side > 0), axis] = offset[axis] + side * target[3 + axis] / 2
            if (faces[1] > faces[0]).all():
                options.append(np.array([*row[:3] + axes @ faces.mean(0), *faces[1] - faces[0], row[6]]))
    return options[box_iou(np.array(options), target[None])[:, 0].argmax()]


def clicks_to_select(wanted: np.ndarray) -> int:
    """Of a sheet's cards: one by one, or a run from the first (all: one key) and then the exceptions."""
    runs = (
        (2 - (end == len(wanted))) + (~wanted[:end]).sum() + wanted[end:].sum()
        for end in range(1, len(wanted) + 1)
    )
    return int(min(wanted.sum(), *runs))


class Labeller:
    def __init__(self, editor: Editor, targets: dict[str, Boxes]) -> None:
        self.editor, self.targets, self.actions = editor, targets, Counter[str]()
        self._class, self._taught = "", set[tuple[str, int]]()

    def is_boxed(self, file: ScanFile) -> np.ndarray:
        """For each of the scan's targets."""
        return self._matches(self.editor.project.cached(file).boxes, file).any(0)

    def finish(self, file: ScanFile) -> None:
        editor, targets = self.editor, self.targets[file.name]
        opened = editor.scans.open(file)
        for index in sorted(
            np.flatnonzero(~self.is_boxed(file)), key=lambda at: targets.labels[at] != self._class
        ):
            point = point_to_click(opened, targets, index, np.random.default_rng(index))
            box, target = (
                self._click(file, point, targets.labels[index]),
                opened.frame.boxes_to_model(targets).rows[index],
            )
            for _ in range(MOST_DRAGS):
                if not self._matches(box.box, file)[0, index]:
                    box = editor.reshape(file, box, best_drag(editor.upright(file, box), target))
                    self.actions["drag"] += 1
            if box.kind == "detection":
                editor.decide([(file, box)], "label")
                self.actions["review"] += 1
        editor.set_complete(file, True)
        self.actions["done, next"] += 1

    def teach_if_due(self) -> None:
        editor = self.editor
        due = {
            (name, at) for name, count in editor.project.classes().items() for at in TEACH_AT if count >= at
        }
        if due <= self._taught or not editor.unfinished():
            return
        self.actions["teach"] += 1 + (not self._taught)  # the first time, the least score is set too
        self._taught = due
        editor.teacher.teach()
        editor.teacher.wait()
        assert not editor.teacher.status.failed, editor.teacher.status
        cards = editor.queue(editor.unfinished())[:SHEET_CARDS]
        wanted = np.array(
            [(self._matches(one.box, file)[0] & ~self.is_boxed(file)).any() for file, one in cards], bool
        )
        self.actions["review"] += 2  # opening and closing the sheet
        if wanted.any():
            editor.decide([card for card, right in zip(cards, wanted, strict=True) if right], "label")
            self.actions["review"] += clicks_to_select(wanted) + 1

    def f1(self) -> float:
        project = self.editor.project
        found = sum(int(self.is_boxed(file).sum()) for file in project.files)
        return 2 * found / (sum(project.classes().values()) + sum(map(len, self.targets.values())))

    def _click(self, file: ScanFile, point: np.ndarray, label: str) -> Annotation:
        """It selects a detection of that class, or else is a Shift-click."""
        editor = self.editor
        self.actions["click"] += 1
        for _, one in editor.queue([file]):
            if (
                one.label == label
                and editor.scans.open(file).frame.boxes_to_model(one.box).contains(point[None]).any()
            ):
                return one
        self.actions["class"] += label != self._class
        self._class = label
        added = editor.add(file, point, label, force=True)
        assert added
        return added

    def _matches(self, boxes: Boxes, file: ScanFile) -> np.ndarray:
        targets = self.targets[file.name]
        return (overlaps(boxes, targets) >= RIGHT_IOU) & (boxes.labels[:, None] == targets.labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a fully labelled folder")
    parser.add_argument("--instant", action="store_true", help="skip the fine-tunes")
    options, base = parser.parse_args(), Detector.load()
    logging.disable(logging.WARNING)
    files, totals = list_scans(options.data), []
    for way in ("unaided", "assisted"):
        with tempfile.TemporaryDirectory() as folder:
            teacher = teacher_on_copies(files, Path(folder), base)
            teacher.steps = 0 if options.instant else None
            labeller = Labeller(Editor(teacher, LEAST_SCORE), {file.name: boxes_of(file) for file in files})
            for file in teacher.project.files:
                labeller.finish(file)
                if way == "assisted":
                    labeller.teach_if_due()
            totals.append(labeller.actions.total())
            print(
                f"{way}: F1 {labeller.f1():.2f} in {totals[-1]} actions {dict(labeller.actions)}", flush=True
            )
    without_steps = (totals[1] - len(files)) / (totals[0] - len(files))
    print(
        f'assisted takes {totals[1] / totals[0]:.0%} of the actions; {without_steps:.0%} without "done, next"'
    )


if __name__ == "__main__":
    main()
