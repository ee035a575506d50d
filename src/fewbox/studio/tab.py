"""One browser tab: each request that its page can make. An edit answers with what to select and to say."""

import threading
from base64 import b64encode
from collections.abc import Callable
from typing import Any

import numpy as np

from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile
from fewbox.studio import export, points, state
from fewbox.studio.annotations import Annotation
from fewbox.studio.editor import Edit, Editor, Located
from fewbox.studio.state import Json
from fewbox.studio.teacher import Teacher
from fewbox.view.style import Palette

SHEET_CARDS = 48
_CARD_POINTS, _CLOSE_UP_POINTS = 3000, 20_000

# Edits run one at a time, in the order in which the page sends them. Queries do not wait for them.
EDITS: dict[str, Callable[..., Json]] = {}
QUERIES: dict[str, Callable[..., Json | bytes]] = {}


def _listed_in(requests: dict[str, Any]) -> Callable[[Any], Any]:
    return lambda method: requests.setdefault(method.__name__, method)


edit, query = _listed_in(EDITS), _listed_in(QUERIES)


class Tab:
    def __init__(self, teacher: Teacher, palette: Palette) -> None:
        self.editor, self.teacher, self.project = Editor(teacher, DEFAULT_MIN_SCORE), teacher, teacher.project
        self.file: ScanFile | None = None  # the scan on screen
        self._palette, self._copied, self._lock = palette, Boxes.empty(), threading.Lock()

    def answer(self, name: str, request: Json) -> Json | bytes:
        """`request` holds the page's `scan`, `frame` and `minScore`, and the method's `arguments`."""
        self.editor.min_score = float(request["minScore"])
        if name in QUERIES:
            return QUERIES[name](self, request["scan"], **request["arguments"])
        with self._lock:
            self.file = file = self.project.file_named(request["scan"])
            if request["frame"] and request["frame"] != self.editor.scans.open(file).frame_key:
                raise FewboxError(f"{file.name}: the scan has changed since it was drawn")
            answer = EDITS[name](self, file, **request["arguments"])
            answer |= {"canUndo": bool(self.editor.done), "canRedo": bool(self.editor.undone)}
            if answer.get("goTo", file.name) != file.name or self.project.fault(file):
                return answer
            return answer | state.boxes_state(self.editor, file, self._palette)

    @query
    def status(self, scan: str | None, version: int | None) -> Json:
        now = self.project.version
        folder = {} if version == now else {"folder": state.folder_state(self.editor, self._palette)}
        return {"version": now, "job": state.job_state(self.editor)} | folder

    @query
    def overview(self, scan: str, mode: str, count: int, ceiling: bool) -> bytes:
        return points.overview_points(
            self.editor.scans.open(self.project.file_named(scan)), mode, count, ceiling
        )

    @query
    def detail(
        self, scan: str, mode: str, count: int, ceiling: bool, center: list[float], reach: float
    ) -> bytes:
        opened = self.editor.scans.open(self.project.file_named(scan))
        return points.detail_points(opened, mode, count, ceiling, _numbers(center, 3), float(reach))

    @query
    def close_up(self, scan: str, mode: str, row: list[float]) -> bytes:
        opened = self.editor.scans.open(self.project.file_named(scan))
        return points.close_up_points(opened, mode, _CLOSE_UP_POINTS, Boxes.from_rows(_numbers(row, 7), [""]))

    @query
    def sheet(self, scan: str, mode: str, everywhere: bool) -> Json:
        """The best detections that wait, each with the points round it."""
        queue = self._queue(self.project.file_named(scan), everywhere)
        cards: list[Json] = [{} for _ in queue[:SHEET_CARDS]]
        for at in sorted(range(len(cards)), key=lambda at: queue[at][0].name):  # each scan is opened once
            file, one = queue[at]
            opened = self.editor.scans.open(file)
            near = points.close_up_points(opened, mode, _CARD_POINTS, opened.frame.boxes_to_model(one.box))
            cards[at] = state.described([one], opened.frame, self._palette)[0]
            cards[at] |= {"scan": file.name, "points": b64encode(near).decode()}
        return {"cards": cards, "waiting": len(queue)}

    @query
    def download(self, scan: str, what: str, detections: bool) -> bytes:
        """`what` is "model", "counts", "table" or a label format."""
        if what == "model":
            return export.model_file(self.editor)
        if what == "counts":
            return export.counts_table(export.counted(self.editor))
        scans = export.exported_labels(self.editor, detections)
        return (
            export.boxes_table(scans) if what == "table" else export.label_archive(self.editor, scans, what)
        )

    @query
    def job(self, scan: str, what: str) -> Json:
        {"teach": self.teacher.teach, "search": self.teacher.search, "cancel": self.teacher.cancel}[what]()
        return {}

    @edit
    def open(self, file: ScanFile) -> Json:
        self.project.read(file)
        return {"scan": state.scan_state(self.editor.scans.open(file))}

    @edit
    def refresh(self, file: ScanFile) -> Json:
        return {"frame": self.editor.scans.open(file).frame_key}

    @edit
    def add(self, file: ScanFile, point: list[float], label: str, force: bool) -> Json:
        added = self.editor.add(file, _numbers(point, 3), label, force)
        return _saved(added) if added else {"say": "No object there. Shift-click puts a box on anything."}

    @edit
    def reshape(self, file: ScanFile, id: str, row: list[float]) -> Json:
        return _saved(self.editor.reshape(file, self.editor.find(file, id), _numbers(row, 7)))

    @edit
    def set_number(self, file: ScanFile, id: str, index: int, value: float) -> Json:
        """One of the seven: the centre in the scan's coordinates, the size in metres, the yaw in radians."""
        old = self.editor.find(file, id)
        row = np.array([*old.box.center[0], *self.editor.upright(file, old)[3:]])
        row[index] = value
        if index < 3:
            return _saved(self.editor.move_to(file, old, row[:3]))
        return _saved(
            self.editor.reshape(file, old, np.array([*self.editor.upright(file, old)[:3], *row[3:]]))
        )

    @edit
    def rename(self, file: ScanFile, id: str, label: str) -> Json:
        return _saved(self.editor.rename(file, self.editor.find(file, id), label))

    @edit
    def refit(self, file: ScanFile, id: str) -> Json:
        return _saved(self.editor.refit(file, self.editor.find(file, id)))

    @edit
    def usual_size(self, file: ScanFile, id: str) -> Json:
        return _saved(self.editor.give_usual_size(file, self.editor.find(file, id)))

    @edit
    def delete(self, file: ScanFile, id: str) -> Json:
        self.editor.delete(file, self.editor.find(file, id))
        return {"say": "Deleted."}

    @edit
    def copy(self, file: ScanFile, id: str | None = None) -> Json:
        """One box, or all the scan's labels."""
        self._copied = self.editor.find(file, id).box if id else self.project.cached(file).boxes
        return {"say": f"Copied {_boxes(len(self._copied))}."}

    @edit
    def paste(self, file: ScanFile) -> Json:
        if not len(self._copied):
            raise FewboxError("Copy a box first.")
        return _saved(self.editor.paste(file, self._copied))

    @edit
    def review(self, file: ScanFile, id: str | None = None) -> Json:
        """Goes to the least certain detection, and skips the one with `id`."""
        if found := self.editor.least_certain((file.name, id) if id else None):
            return {"goTo": found[0].name, "select": found[1].id, "zoom": True}
        return {"select": None, "say": "Nothing is left to review at this score. Lower it, or teach again."}

    @edit
    def decide(self, file: ScanFile, id: str, accept: bool) -> Json:
        if (one := self.editor.find(file, id)).kind != "detection":
            raise FewboxError("That box is no detection.")
        self.editor.decide([(file, one)], "label" if accept else "negative")
        return {"select": None, "say": "Accepted." if accept else "Rejected."}

    @edit
    def decide_many(self, file: ScanFile, cards: list[list[str]], accept: bool) -> Json:
        """`cards` are scan names and ids."""
        wanted = set(map(tuple, cards))
        files = {self.project.file_named(name) for name, _ in cards}
        chosen = [(other, one) for other, one in self.editor.queue(files) if (other.name, one.id) in wanted]
        if len(chosen) < len(wanted):
            raise FewboxError("Some of those detections have changed meanwhile, so nothing was saved.")
        count = self.editor.decide(chosen, "label" if accept else "negative")
        return {"say": f"{'Accepted' if accept else 'Rejected'} {_boxes(count)}."}

    @edit
    def accept_all(self, file: ScanFile, everywhere: bool) -> Json:
        count = self.editor.decide(self._queue(file, everywhere), "label")
        left = len(self.teacher.unsearched()) if everywhere and self.teacher.model else 0
        return {"say": f"Accepted {_boxes(count)}." + f" {left} scans are yet to be searched." * bool(left)}

    @edit
    def set_done(self, file: ScanFile, done: bool, advance: bool = False) -> Json:
        self.editor.set_complete(file, done)
        if not advance:
            return {"say": "Saved."}
        at, unfinished = self.project.files.index(file), set(self.editor.unfinished())
        rest = [other for other in self.project.files[at:] + self.project.files[:at] if other in unfinished]
        return (
            {"goTo": rest[0].name, "say": f"{file.name} is done."} if rest else {"say": "Every scan is done."}
        )

    @edit
    def undo(self, file: ScanFile) -> Json:
        return _reverted(self.editor.undo(), "Undone.", "undo")

    @edit
    def redo(self, file: ScanFile) -> Json:
        return _reverted(self.editor.redo(), "Redone.", "redo")

    def _queue(self, file: ScanFile, everywhere: bool) -> list[Located]:
        return self.editor.queue(self.editor.unfinished() if everywhere else [file])


def _saved(annotation: Annotation) -> Json:
    return {"select": annotation.id, "say": "Saved."}


def _reverted(changes: Edit, done: str, verb: str) -> Json:
    if len(changes) != 1:
        return {"say": done if changes else f"There is nothing to {verb}."}
    added = [new.id for _, new in changes[0].swaps if new]
    return {"goTo": changes[0].file.name, "select": added[0] if len(added) == 1 else None, "say": done}


def _boxes(count: int) -> str:
    return f"{count} box{'es' * (count != 1)}"


def _numbers(values: list[float], count: int) -> np.ndarray:
    array = np.array(values, np.float64)
    if array.shape != (count,) or not np.isfinite(array).all():
        raise FewboxError(f"Expected {count} finite numbers.")
    return array
