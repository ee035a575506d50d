"""Copies of scans in which each point says which object it belongs to."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scan import Scan
from fewbox.io.folder import ScanFile
from fewbox.io.kinds import scans_in
from fewbox.io.names import (
    NameIndex,
    same_path,
)
from fewbox.io.reading import reading
from fewbox.io.records import Records
from fewbox.io.scans import write_ply
from fewbox.io.scans.writing import unit_notes
from fewbox.io.settings import UNSTATED


class MarkedScans:
    """A folder of marked scans. It replaces only what it wrote itself for the same scan."""

    def __init__(self, folder: Path, files: Iterable[ScanFile]) -> None:
        if folder.exists() and not folder.is_dir():
            raise FewboxError(f"{folder}: is a file; --marked names a folder")
        if any(same_path(folder, source) for source in {file.path.parent for file in files}):
            raise FewboxError(f"{folder}: holds the scans themselves; choose another folder for --marked")
        self._folder, self._records = folder, Records(folder)
        there = scans_in(folder, UNSTATED) if folder.is_dir() else []
        self._others = NameIndex((path for path in there if path.suffix != ".ply"), lambda path: [path.stem])

    def check_free(self, file: ScanFile) -> None:
        if other := self._others.get(file.name):
            raise FewboxError(f"{other}: would share its name with a marked scan; choose another --marked")
        self._records.check_replaceable(self._path(file), file.path)

    def add(self, file: ScanFile, scan: Scan, boxes: Boxes, point_ids: np.ndarray) -> None:
        """A point's `object_id` is its track's id, or else its box's number from 1. It is 0 for none."""
        numbers = np.arange(1, len(boxes) + 1) if boxes.ids is None else boxes.ids
        path, marks = self._path(file), np.append(numbers, 0)[point_ids]
        write_ply(path, scan.points, scan.colors, False, unit_notes(scan), scan.intensity, marks)
        with reading(path, "a file"):
            self._records.add(path, path.read_bytes(), file.path)

    def _path(self, file: ScanFile) -> Path:
        return self._folder / f"{file.name}.ply"
