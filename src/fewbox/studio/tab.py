"""One browser tab: turns its events into edits, one after another, and redraws it."""

import logging
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import viser

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile
from fewbox.studio.editor import Editor
from fewbox.studio.handles import Handles
from fewbox.studio.opened import OpenScan
from fewbox.studio.panel import Panel
from fewbox.studio.project import Change, Kind
from fewbox.studio.review import counts_table
from fewbox.studio.stage import Drawing, Stage
from fewbox.studio.teacher import Teacher
from fewbox.view.style import Palette

logger = logging.getLogger(__name__)

_HINTS = {
    None: "Type a class, then click an object to box it. Drag to turn, right-drag to slide, scroll to zoom.",
    "label": "Saved. Arrows resize the box, the tile slides it and the arc turns it.",
    "detection": "Is this right? Accept it, reject it, or correct it by dragging or renaming.",
    "negative": "Rejected: the next Teach learns that this is not one.",
}
_NOTHING_THERE = "No object there. Shift-click puts a box on anything."
_SURROUNDINGS = 3.0  # how many times its own size is in sight round a box under review


class Tab:
    def __init__(
        self,
        client: viser.ClientHandle,
        teacher: Teacher,
        palette: Palette,
        open_scan: Callable[[ScanFile, bool, int], OpenScan],
        first: ScanFile,
    ) -> None:
        self._client, self._teacher, self._open_scan, self._file = client, teacher, open_scan, first
        self._worker = ThreadPoolExecutor(1)
        self._panel = Panel(client, palette, next(iter(teacher.project.classes()), ""))
        self._editor = Editor(teacher, self._panel.score.value)
        self._stage, self._handles = Stage(client, palette), Handles(client, self._dragged)
        self._remark: tuple[str, bool] | None = None  # what to say in place of the hint, and if it is a fault
        self._filled_from: Any = None  # the selection that the fields show
        self._stale = False
        self._connect()
        self._do(self._open, first)

    def close(self) -> None:
        """Edits that have arrived are still saved."""
        self._worker.shutdown(wait=False)

    def show_status(self) -> None:
        self._panel.show_status(self._teacher.status)

    def refresh_soon(self) -> None:
        if not self._stale:
            self._stale = True
            with suppress(RuntimeError):  # the tab has just closed
                self._worker.submit(self._guarded, self._refresh_if_stale)

    def _connect(self) -> None:
        panel, editor, teacher = self._panel, self._editor, self._teacher
        accept, reject = partial(self._judge, "label"), partial(self._judge, "negative")
        for button, action in (
            (panel.teach, teacher.teach),
            (panel.cancel, teacher.cancel),
            (panel.review, self._review),
            (panel.accept, accept),
            (panel.reject, reject),
            (panel.rename, lambda: editor.rename(panel.name.value)),
            (panel.other_fit, editor.other_fit),
            (panel.delete, editor.delete),
            (panel.export_model, self._export_model),
            (panel.export_counts, self._export_counts),
        ):
            button.on_click(self._handler(action))
        panel.history.on_click(
            self._handler(lambda word: self._revert(editor.undo if word == "Undo" else editor.redo), _value)
        )
        inputs: list[tuple[Any, Callable]] = [
            (panel.scans, lambda entry: self._open(panel.files[entry])),
            (panel.score, partial(setattr, editor, "min_score")),
            (panel.name, lambda _: None),
            (panel.center, partial(self._typed, "centre")),
            (panel.size, partial(self._typed, "size")),
            (panel.turn, partial(self._typed, "turn")),
            (panel.complete, lambda ticked: teacher.project.set_complete(self._file, ticked)),
            (panel.paint, lambda _: self._show_points()),
            (panel.point_size, lambda _: self._show_points()),
            (panel.detail, lambda _: self._open(self._file, aim=False)),
            (panel.ceiling, lambda _: self._open(self._file, aim=False)),
        ]
        for field, action in inputs:
            field.on_update(self._handler(action, _value))
        keys: list[tuple[str, Any, Any, Callable]] = [
            ("Accept the detection", "Y", None, accept),
            ("Reject the detection", "N", None, reject),
            ("Review the next detection", "R", None, self._review),
            ("Try another fit", "F", None, editor.other_fit),
            ("Delete the box", "delete", None, editor.delete),
            ("Select nothing", "escape", None, partial(setattr, editor, "selected", None)),
            ("Undo", "Z", "cmd/ctrl", partial(self._revert, editor.undo)),
            ("Redo", "Z", "cmd/ctrl+shift", partial(self._revert, editor.redo)),
            ("Next scan", "pagedown", None, partial(self._step, 1)),
            ("Previous scan", "pageup", None, partial(self._step, -1)),
        ]
        for title, key, modifier, action in keys:
            self._client.gui.add_command(title, hotkey=key, modifier=modifier).on_trigger(
                self._handler(action)
            )
        click = self._handler(self._click, lambda event: event)
        self._client.scene.on_click()(click)
        self._client.scene.on_click(modifier="shift")(click)

    def _handler(self, action: Callable, read: Callable | None = None) -> Callable:
        # A coroutine, since viser keeps only those in order.
        async def handle(event: Any) -> None:
            if event.client is not None:  # and not a value that the studio set itself
                self._do(action, *([read(event)] if read else []))

        return handle

    def _do(self, action: Callable, *arguments: Any) -> None:
        def run() -> None:
            self._remark = None
            self._guarded(action, *arguments)
            self._guarded(self._refresh)

        self._worker.submit(run)

    def _guarded(self, action: Callable, *arguments: Any) -> None:
        try:
            action(*arguments)
        except Exception as error:
            if not isinstance(error, FewboxError):
                logger.exception("The studio could not do that")
            self._remark = (str(error), True)
            self._panel.say(*self._remark)

    def _refresh_if_stale(self) -> None:
        if self._stale:
            self._refresh()

    def _refresh(self) -> None:
        self._stale = False
        editor, opened = self._editor, self._editor.opened
        if opened:
            self._guarded(self._teacher.find, opened.file, opened.scan)
        marks = editor.marks()
        place = next(
            (i for i, mark in enumerate(marks) if editor.selected and mark.same_as(editor.selected)), None
        )
        if place is None:
            editor.selected = None
        boxes = [editor.upright(mark) for mark in marks]
        with self._client.atomic():
            self._stage.draw(Drawing(boxes, [mark.kind for mark in marks], place))
            self._handles.attach(None if place is None else boxes[place].rows[0])
            self._panel.show_selection(editor, fields=editor.selected is not self._filled_from)
            self._filled_from = editor.selected
            self._panel.show_folder(editor, self._file)
            self._panel.say(
                *self._remark or (_HINTS[editor.selected.kind if editor.selected else None], False)
            )
            self.show_status()
        self._client.flush()

    def _open(self, file: ScanFile, aim: bool = True) -> None:
        self._file, self._editor.opened, self._editor.selected = file, None, None
        self._panel.say(f"Opening {file.path.name} …")
        try:
            self._editor.opened = opened = self._open_scan(
                file, self._panel.ceiling.value, self._panel.shown_points
            )
            if aim:
                self._stage.look_at(opened.cloud.outline, opened.cloud.best_angles)
        finally:
            self._show_points()

    def _step(self, step: int) -> None:
        files = self._editor.by_doubt()
        self._open(files[(files.index(self._file) + step) % len(files)])

    def _show_points(self) -> None:
        self._stage.show_points(
            self._editor.opened, self._panel.paint.value == "Height", self._panel.point_size.value
        )

    def _click(self, event: viser.SceneClickEvent) -> None:
        origin, direction = np.array(event.ray_origin), np.array(event.ray_direction)
        label, was_selected = self._panel.label.value, self._editor.selected is not None
        hit = self._editor.click(
            origin, direction / np.linalg.norm(direction), label, event.modifier == "shift"
        )
        if not hit and not was_selected:
            self._remark = (_NOTHING_THERE, False)

    def _dragged(self, row: np.ndarray, ended: bool) -> None:
        if ended:
            self._do(self._editor.reshape, row)
        else:
            self._stage.outline(Boxes.from_rows(row, [""]), "label")

    def _typed(self, field: str, value: Any) -> None:
        editor = self._editor
        if editor.selected is None or (field == "size" and min(value) <= 0):  # as on the way to "0.5"
            return
        row = editor.upright(editor.selected).rows[0]
        if field == "centre":
            row[:3] = editor.scan.frame.points_to_model(np.array([value], float))[0]
        elif field == "size":
            row[3:6] = value
        else:
            row[6] = np.radians((value + 180) % 360 - 180)
        editor.reshape(row)
        self._filled_from = editor.selected

    def _revert(self, step: Callable[[], Change | None]) -> None:
        if change := step():
            if change.file != self._file:
                self._open(change.file)
            self._editor.selected = change.added

    def _judge(self, verdict: Kind) -> None:
        if self._editor.judge(verdict):
            self._editor.selected = None
            self._next_case()

    def _review(self) -> None:
        if not self._next_case() and self._teacher.unsearched():
            self._remark = None
            self._teacher.search()

    def _next_case(self) -> bool:
        case = self._editor.next_case()
        if case is None:
            self._remark = ("Nothing is left to review at this score. Lower it, or teach again.", False)
            return False
        file, mark = case
        angles = self._stage.angles if file == self._file else None
        if file != self._file:
            self._open(file, aim=False)
        self._editor.selected, box = mark, self._editor.upright(mark)
        surroundings = Boxes.from_rows([*box.center[0], *[_SURROUNDINGS * box.size.max() / 2] * 3, 0], [""])
        self._stage.look_at(surroundings.corners[0], angles or self._editor.scan.cloud.best_angles)
        return True

    def _export_model(self) -> None:
        if self._teacher.model:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "model.safetensors")
                self._teacher.model.detector.save(path)
                self._client.send_file_download(path.name, path.read_bytes(), save_immediately=True)

    def _export_counts(self) -> None:
        def send() -> None:
            unsearched = self._teacher.unsearched() if self._teacher.model else []
            table = counts_table(
                (
                    file.name,
                    project.read(file).boxes,
                    None if file in unsearched else self._editor.waiting(file),
                )
                for file in project.files
            )
            self._client.send_file_download("counts.csv", table, save_immediately=True)

        project = self._teacher.project
        if self._teacher.model and self._teacher.unsearched():
            self._teacher.search(then=send)
        else:
            send()


def _value(event: Any) -> Any:
    return event.target.value
