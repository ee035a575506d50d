"""A folder's scans and labels as the studio edits them: every change goes straight to the file."""

import os
import re
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame
from fewbox.io.folder import ScanFile, list_scans
from fewbox.io.labels import Labels, Spellings
from fewbox.io.labels.model import checked_boxes
from fewbox.io.reading import reading
from fewbox.studio.annotations import Annotation, Kind, annotations_of, joined

_LISTS: dict[Kind, str] = {"label": "boxes", "negative": "negatives"}
# Someone who has boxed a few objects has not said that there are no others.
_UNLABELLED = Labels(Boxes.empty(), complete=False)

Stamp = tuple[int, int] | None  # a file's time and size
Swap = tuple[Annotation | None, Annotation | None]  # the box to remove, and the one to put in its place


class Conflict(FewboxError):
    """The file no longer holds what a change expects."""


@dataclass(frozen=True, eq=False)
class Change:
    """What one edit does to one scan."""

    file: ScanFile
    swaps: tuple[Swap, ...] = ()
    frame: Frame | None = None  # of the scan; needed where boxes with and without a rotation may meet
    complete: tuple[bool | None, bool | None] | None = None  # before and after

    @property
    def inverse(self) -> "Change":
        swaps = tuple((new, old) for old, new in reversed(self.swaps))
        return replace(self, swaps=swaps, complete=self.complete and self.complete[::-1])


class Project:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.version = 0  # grows whenever a page would show something else
        self._lock = threading.RLock()
        self._labels: dict[str, tuple[Stamp, Labels]] = {}
        self._label_faults: dict[str, str] = {}
        self._scan_faults: dict[str, tuple[Stamp, str]] = {}
        self._list()
        if not self.files:
            raise FewboxError(f"{folder}: holds no scans")

    def changed(self) -> None:
        self.version += 1

    def file_named(self, name: str) -> ScanFile:
        if name not in self._by_name:
            raise FewboxError(f"{name}: is no longer in the folder")
        return self._by_name[name]

    def read(self, file: ScanFile) -> Labels:
        with self._lock:
            now = stamp(file.current_label_path)
            try:
                labels = file.read_boxes() or _UNLABELLED
            except FewboxError as error:
                self._labels[file.name], self._label_faults[file.name] = (now, _UNLABELLED), str(error)
                raise
            if not labels.reviewed:  # they wait for review, and an edit to another box accepts none of them
                labels = replace(_UNLABELLED, detections=replace(labels.boxes, scores=labels.boxes.certainty))
            self._labels[file.name] = (now, labels)
            self._label_faults.pop(file.name, None)
            return labels

    def cached(self, file: ScanFile) -> Labels:
        """The labels as last read: quick enough to ask of every scan. A damaged file counts as empty."""
        if file.name not in self._labels:
            with suppress(FewboxError):
                self.read(file)
        return self._labels[file.name][1]

    def fault(self, file: ScanFile) -> str:
        """Why the scan or its label file could not be read, if so."""
        return self._scan_faults.get(file.name, (None, ""))[1] or self._label_faults.get(file.name, "")

    def is_checked(self, file: ScanFile) -> bool:
        return file.name in self._scan_faults

    def note_check(self, file: ScanFile, checked: Stamp, fault: str) -> None:
        before, self._scan_faults[file.name] = self.fault(file), (checked, fault)
        if self.fault(file) != before:
            self.changed()

    def refresh(self) -> None:
        """Notices the files that other programs have added, removed or changed."""
        known = [file for file in self.files if file.name in self._labels]
        stale = {file for file in known if self._labels[file.name][0] != stamp(file.current_label_path)}
        # The labels in a file for many scans are read only when the folder is listed.
        if self._entries() != self._listed or any(file.shared for file in stale):
            self._list()
        for file in self.files:
            if file in stale:
                with suppress(FewboxError):
                    self.read(file)
                self.changed()
            if self.is_checked(file) and self._scan_faults[file.name][0] != stamp(file.path):
                del self._scan_faults[file.name]
                self.changed()

    def classes(self) -> dict[str, int]:
        """How many labels each class has."""
        counts, spelt = Counter[str](), Spellings().spelt
        for file in self.files:
            counts.update(map(spelt, self.cached(file).boxes.labels))
        return dict(sorted(counts.items()))

    def spelt(self, labels: Iterable[str]) -> list[str]:
        """A name written another way is still the class that the folder already has."""
        return list(map(Spellings(self.classes()).spelt, labels))

    def apply(self, change: Change) -> Change:
        """Saves the change on top of whatever the file holds now, and gives it as the file then has it."""
        file, stand = change.file, change.frame.stood if change.frame else lambda boxes: boxes
        with self._lock:
            labels, extras = self.read(file), file.read_extra_keys()
            lists = {
                kind: annotations_of(kind, stand(getattr(labels, name)), extras.get(name))
                for kind, name in _LISTS.items()
            }
            swaps = [
                _swap(file, lists, *(one and replace(one, box=stand(one.box)) for one in swap))
                for swap in change.swaps
            ]
            labels = replace(labels, boxes=joined(lists["label"]), negatives=joined(lists["negative"]))
            extras = {name: [one.extras for one in lists[kind]] for kind, name in _LISTS.items()}
            file.save_labels(
                replace(labels, complete=change.complete[1]) if change.complete else labels, extras
            )
            saved = self.read(file)
            self.changed()

        def as_saved(new: Annotation) -> Annotation:  # the file may round numbers and tidy names
            at = lists[new.kind].index(new)
            return replace(new, box=getattr(saved, _LISTS[new.kind])[at : at + 1])

        return replace(change, swaps=tuple((old, new and as_saved(new)) for old, new in swaps))

    def _list(self) -> None:
        self.files = sorted(list_scans(self.folder), key=lambda file: natural_key(file.name))
        self._by_name = {file.name: file for file in self.files}
        self._listed = self._entries()
        self._labels = {name: one for name, one in self._labels.items() if name in self._by_name}
        self.changed()

    def _entries(self) -> set[str]:
        """What the folders hold, but for hidden files and the label files that the studio itself adds."""
        labels = {str(path) for file in self.files for path in (file.label_path, file.own_label_path)}
        folders = {self.folder} | {
            path.parent for file in self.files for path in (file.path, file.label_path)
        }
        entries: set[str] = set()
        for folder in folders:
            with suppress(OSError):
                entries.update(str(folder / name) for name in os.listdir(folder) if not name.startswith("."))
        return entries - labels


def _swap(
    file: ScanFile, lists: dict[Kind, list[Annotation]], old: Annotation | None, new: Annotation | None
) -> Swap:
    """Changes `lists`. Gives the pair with the extra keys that the file had, for undo to restore."""
    at = None
    if old:
        if (at := old.index_in(lists[old.kind])) is None:
            raise Conflict(f"{file.name}: that box has just been changed elsewhere")
        old = lists[old.kind].pop(at)
    if new:
        with reading(file.name, "a box"):  # or the whole file could not be read again
            checked_boxes([new.label], new.box.rows)
        if new.index_in(lists[new.kind]) is not None:
            raise Conflict(f"{file.name}: that box is there already")
        new = replace(new, extras=old.extras) if old else new
        lists[new.kind].insert(len(lists[new.kind]) if at is None else at, new)
    return old, new


def natural_key(name: str) -> list[str | int]:
    """Puts scan2 before scan10."""
    return [int(part) if at % 2 else part.casefold() for at, part in enumerate(re.split(r"(\d+)", name))]


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
