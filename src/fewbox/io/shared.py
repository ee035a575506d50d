"""Label files that label many scans: Datumaro's, a Supervisely episode's, a labels.csv or a labels.json."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import Labels, read_label_file
from fewbox.io.labels.model import SHARED_STEMS
from fewbox.io.names import (
    NameIndex,
    flat_names,
    match_table_names,
    name_key,
)
from fewbox.io.scans.formats import (
    TEXT_SUFFIXES,
)
from fewbox.io.settings import FileSettings

Entries = dict[str, Labels]  # by the name or the path that a file gives each scan


def is_shared(path: Path) -> bool:
    return path.absolute().parent.name == "annotations" or name_key(path.stem) in SHARED_STEMS


class SharedFiles:
    """Reads each file once, however many folders of scans it labels."""

    def __init__(self, settings: FileSettings) -> None:
        self.settings = settings
        self._read: dict[Path, Entries | None] = {}
        self._unmatched: dict[Path, list[str]] = {}

    def read(self, path: Path) -> Entries | None:
        """None if the file is damaged."""
        if path not in self._read:
            try:
                self._read[path] = read_label_file(path, self.settings)
            except FewboxError:
                self._read[path] = None
        return self._read[path]

    def entries(
        self, files: list[Path], scans: Mapping[str, Path], inner: tuple[str, ...]
    ) -> tuple[dict[str, list[tuple[Path, Labels]]], list[Path]]:
        """Each scan's entries in the files; and the damaged files, which could label any scan."""
        found, damaged = defaultdict(list), []
        for path in reversed([path for path in files if (path.stem,) == inner[:1]] or files):
            if (entries := self.read(path)) is None:
                damaged.append(path)
                continue
            if path.suffix.lower() in TEXT_SUFFIXES:
                matched, self._unmatched[path] = by_scan(entries, scans)
            else:
                matched = _by_path(entries, scans, inner)
            for name, labels in matched.items():
                found[name].append((path, labels))
        return found, damaged

    def unmatched_rows(self) -> Iterator[tuple[Path, str]]:
        """For each table, the first name in it that matches no scan."""
        return ((path, names[0]) for path, names in self._unmatched.items() if names)


def by_scan(entries: Entries, scans: Mapping[str, Path]) -> tuple[Entries, list[str]]:
    """A table's entries by their scan's name, and the names that match no scan."""
    names, matched = match_table_names(entries, scans), Entries()
    for entry, name in names.items():
        labels = entries[entry]
        if name in matched:
            labels = replace(labels, boxes=Boxes.join([matched[name].boxes, labels.boxes]))
        matched[name] = labels
    return matched, [entry for entry in entries if entry not in names]


def _by_path(entries: Entries, scans: Mapping[str, Path], inner: tuple[str, ...]) -> Entries:
    """Each scan gets the entry that has its path below the subset's folder, which is the first of `inner`."""
    folder = "".join(f"{name}/" for name in inner[1:])
    if not folder:  # someone may have moved the scans up from the subfolders that the entries name
        home = next(iter(scans.values())).parent
        moved = (entry for entry in entries if not os.path.isdir(home / os.path.dirname(entry)))
        entries = flat_names({entry: entries[entry] for entry in moved}) | entries
    index = NameIndex(entries, lambda entry: [entry])
    found = {name: index.get(folder + name, folder + path.name) for name, path in scans.items()}
    return {name: entries[entry] for name, entry in found.items() if entry is not None}
