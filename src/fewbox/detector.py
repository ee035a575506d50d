"""The public face: load, teach, detect, save."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fewbox.arguments import checked
from fewbox.detections import Detections
from fewbox.devices import keep_freed_memory, pick_device
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import find_frame
from fewbox.geometry.scan import Scan
from fewbox.geometry.tiles import best_of_overlapping
from fewbox.inference import find_classes, find_objects
from fewbox.io.labels import Spellings
from fewbox.io.scans import as_scan
from fewbox.lesson import Lesson
from fewbox.model_file import BUNDLED_MODEL, load_model, save_model
from fewbox.progress import Progress, silent
from fewbox.rejections import without_rejected
from fewbox.thresholds import DEFAULT_MIN_SCORE


class Detector:
    """Finds objects in scans. It never changes: `teach` returns a new one."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        keep_freed_memory()
        self.lessons = tuple(lessons)

    @classmethod
    @checked
    def load(cls, path: str | Path | None = None, device: str | torch.device = "auto") -> "Detector":
        """The model saved at `path`, or the bundled one."""
        chosen = pick_device(device)
        lessons = load_model(BUNDLED_MODEL if path is None else path)
        for lesson in lessons:
            lesson.network.to(chosen)
        return cls(lessons)

    @checked
    def save(self, path: str | Path) -> None:
        save_model(path, self.lessons)

    @property
    def classes(self) -> tuple[str, ...]:
        """Those that `detect` reports: the ones that were taught or, before any teaching, the base's."""
        taught = [lesson for lesson in self.lessons if lesson.pretrained is None] or self.lessons
        return tuple(dict.fromkeys(name for lesson in taught for name in lesson.shown))

    @property
    def all_classes(self) -> tuple[str, ...]:
        """Those that `detect` can be asked for."""
        return tuple(dict.fromkeys(name for lesson in self.lessons for name in lesson.shown))

    def choose_classes(self, names: str | Iterable[str] | None) -> tuple[str, ...]:
        """`names` as the model spells them. None stands for `classes`."""
        if names is None:
            return self.classes
        known = self.all_classes
        spelt = Spellings(known).spelt
        chosen = tuple(
            dict.fromkeys(spelt(str(name)) for name in ([names] if isinstance(names, str) else names))
        )
        if unknown := [name for name in chosen if name not in known]:
            raise FewboxError(f"the model has no class {unknown[0]!r}; it has {', '.join(known)}")
        return chosen

    @checked
    def detect(
        self,
        scan: str | Path | Scan | Any,
        min_score: float = DEFAULT_MIN_SCORE,
        up: str = "auto",
        units: str = "auto",
        progress: Progress = silent,
        classes: str | Iterable | None = None,
    ) -> Detections:
        """The objects in a file, a `Scan` or an (N, 3+) array, in its own coordinates and units."""
        if not 0 <= min_score <= 1:
            raise FewboxError(f"the least score must lie between 0 and 1, not {min_score}")
        chosen, scan = self.choose_classes(classes), as_scan(scan)
        measured = without_failed_returns(scan)
        taught_on = [one for lesson in self.lessons for one in lesson.taught_on]
        frame, parts = find_frame(measured, up, units, like=taught_on), []
        for lesson in self.lessons:
            if names := [name for name in lesson.shown if name in chosen]:
                points = frame.points_to_model(measured.points, lesson.scale)
                try:
                    boxes = find_classes(lesson, points, names, min_score, measured, progress)
                except FewboxError as error:
                    raise FewboxError(f"{scan.name}: {error}") from error
                parts.append(boxes.scaled(1 / lesson.scale))
        # Two lessons may share a name, for objects of two sizes.
        boxes = best_of_overlapping(Boxes.join(parts))
        rejections = [one for lesson in self.lessons for one in lesson.rejections]
        found = frame.boxes_to_scan(without_rejected(boxes, rejections, measured, frame))
        # With its axis and unit settled, `show` draws the scan as it was read here.
        return Detections(**vars(found), scan=replace(scan, given_up=frame.up, given_units=frame.units))

    def propose(self, points: np.ndarray, scale: float = 1.0, extent: str = "whole") -> Boxes:
        """Boxes round whatever `scale` makes as large as furniture, in (N, 3) upright points in metres."""
        return find_objects(self.lessons[0], (points * scale).astype(np.float32), extent).scaled(1 / scale)

    @checked
    def teach(
        self,
        folder: str | Path,
        instant: bool = False,
        steps: int | None = None,
        seed: int = 0,
        up: str = "auto",
        units: str = "auto",
        progress: Progress = silent,
    ) -> "Detector":
        """A detector that also finds the classes labelled in `folder`.

        `instant` only builds their prototypes. Otherwise a fine-tune follows, of `steps` if given.
        """
        from fewbox.teaching import Recipe, read_course, teach

        if seed < 0 or (steps or 0) < 0:
            raise FewboxError("the seed and the steps cannot be negative")
        course = read_course(folder, self.all_classes, up, units, progress)
        recipe = Recipe(steps=0 if instant else Recipe.steps if steps is None else steps)
        return Detector(teach(self.lessons, course, recipe, seed, progress))

    def __repr__(self) -> str:
        return f"<Detector of {', '.join(self.classes)}>"
