"""The controls beside the scan. They show state and decide nothing."""

import html
from typing import Any

import numpy as np
import viser
from viser import Icon

from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.io.folder import ScanFile
from fewbox.studio.editor import Editor
from fewbox.studio.opened import SHOWN_POINTS
from fewbox.studio.teacher import LOWEST_SCORE, Status
from fewbox.view.style import ALARM, FAINT_INK, Palette, hex_color, shortened


class Panel:
    def __init__(self, client: viser.ClientHandle, palette: Palette, first_class: str) -> None:
        gui: Any = client.gui  # mypy takes the values of viser's controls for read-only
        self._palette = palette
        self.files: dict[str, ScanFile] = {}  # by every entry that the list of scans has ever had
        self.scans = gui.add_dropdown("Scan", ["…"], hint="Page Up and Page Down step through the scans")
        self._note = gui.add_html("")
        with gui.add_folder("1  Label"):
            self.label = gui.add_text("Class", first_class, hint="The name that the next box gets")
            self._classes = gui.add_html("")
            self.history = gui.add_button_group("Edits", ["Undo", "Redo"], hint="Ctrl+Z, Ctrl+Shift+Z")
        with gui.add_folder("2  Teach"):
            self.teach = gui.add_button("Teach", icon=Icon.SCHOOL)
            self.cancel = gui.add_button("Cancel", color="gray", visible=False)
            self._progress = gui.add_progress_bar(0, visible=False)
            self._status = gui.add_html("")
        with gui.add_folder("3  Review"):
            self.score = gui.add_slider("Least score", LOWEST_SCORE, 1.0, 0.01, DEFAULT_MIN_SCORE)
            self.review = gui.add_button(
                "Review", icon=Icon.ZOOM_QUESTION, hint="The least sure detection (R)"
            )
        with gui.add_folder("Selected box", visible=False) as self._selection:
            self.accept = gui.add_button("Accept", color="green", icon=Icon.CHECK, hint="Make it a label (Y)")
            self.reject = gui.add_button(
                "Reject", color="red", icon=Icon.X, hint="Make it a negative example (N)"
            )
            self.name = gui.add_text("Name", "")
            self.rename = gui.add_button("Rename", visible=False)
            self.center = gui.add_vector3("Centre", (0, 0, 0), step=0.001, hint="In the scan's coordinates")
            self.size = gui.add_vector3("Size, m", (1, 1, 1), step=0.001, hint="Length, width and height")
            self.turn = gui.add_number("Turn, °", 0.0, step=0.5)
            self.other_fit = gui.add_button("Try another fit", color="gray", icon=Icon.REFRESH, hint="F")
            self.delete = gui.add_button("Delete", color="gray", icon=Icon.TRASH, hint="Delete")
        with gui.add_folder("This scan", expand_by_default=False):
            self.complete = gui.add_checkbox(
                "All boxed", False, hint="Every object of your classes here has a box"
            )
            self.paint = gui.add_dropdown("Show", ["Colour", "Height"])
            self.detail = gui.add_dropdown("Points", [f"{n * SHOWN_POINTS:,}" for n in (1, 4, 15)])
            self.point_size = gui.add_slider("Point size", 0.4, 3.0, 0.1, 1.0)
            self.ceiling = gui.add_checkbox("Ceiling", False)
        with gui.add_folder("Export", expand_by_default=False):
            self.export_model = gui.add_button("Download the model", color="gray", icon=Icon.DOWNLOAD)
            self.export_counts = gui.add_button("Download counts (CSV)", color="gray", icon=Icon.TABLE)

    @property
    def shown_points(self) -> int:
        return int(self.detail.value.replace(",", ""))

    def say(self, text: str, alarm: bool = False) -> None:
        self._note.content = _paragraph(html.escape(text), alarm)

    def show_status(self, status: Status) -> None:
        self.teach.visible, self.cancel.visible = not status.busy, status.busy
        self._progress.visible, self._progress.value = status.busy, 100 * status.share_done
        self._status.content = _paragraph(html.escape(status.text), status.failed)

    def show_folder(self, editor: Editor, current: ScanFile) -> None:
        entries, waiting = {}, 0
        for file in editor.by_doubt():
            counts = {
                "labelled": len(editor.project.glance(file).boxes),
                "to review": len(editor.waiting(file)),
            }
            entry = " · ".join([_printable(file.name), *(f"{n} {what}" for what, n in counts.items() if n)])
            entries[entry], waiting = file, waiting + counts["to review"]
        self.files |= entries
        if self.scans.options != tuple(entries):
            self.scans.options = tuple(entries)
        self.scans.value = next(entry for entry, file in entries.items() if file == current)
        classes = editor.project.classes()
        self._classes.content = _paragraph(" &ensp; ".join(map(self._legend_entry, classes.items())))
        self.teach.disabled = not classes
        self.export_model.disabled = editor.teacher.model is None
        unsearched = bool(editor.teacher.unsearched()) and not waiting
        idle = "Search all scans" if unsearched else "Nothing to review at this score"
        self.review.label = f"Review {waiting}, least sure first" if waiting else idle
        self.review.color = "gray" if unsearched else None
        self.review.disabled = not (waiting or unsearched)
        self.complete.value = bool(editor.project.glance(current).complete)

    def show_selection(self, editor: Editor, fields: bool) -> None:
        """With `fields` false, leaves alone what the user is typing."""
        mark = editor.selected
        self._selection.visible = mark is not None
        if mark is None:
            return
        self.accept.visible = self.reject.visible = mark.kind == "detection"
        self.delete.visible, self.other_fit.visible = mark.kind != "detection", editor.has_other_fit
        if fields:
            upright = editor.upright(mark)
            self.name.value = mark.label
            self.center.value, self.size.value = tuple(mark.box.center[0]), tuple(upright.size[0])
            self.turn.value = float(np.degrees(upright.yaw[0]))
        self.rename.visible = self.name.value != mark.label

    def _legend_entry(self, entry: tuple[str, int]) -> str:
        name, count = entry
        color = hex_color(self._palette[name])
        return f'<span style="color:{color}">■&nbsp;{count}&nbsp;{html.escape(shortened(name))}</span>'


def _printable(name: str) -> str:
    """A file's name may hold bytes that are no text at all."""
    return name.encode("utf-8", "backslashreplace").decode()


def _paragraph(markup: str, alarm: bool = False) -> str:
    color = hex_color(ALARM if alarm else FAINT_INK)
    style = f"padding:0 0.8em 0.6em;font-size:0.82em;overflow-wrap:anywhere;color:{color}"
    return f'<div style="{style}">{_printable(markup)}</div>' if markup else ""
