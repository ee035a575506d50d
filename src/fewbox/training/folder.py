"""A labelled folder as scenes, read when asked for, so that memory does not grow with the folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import find_frame
from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene, working_scale
from fewbox.io.folder import ScanFile, list_scans_to_learn_from
from fewbox.io.labels import Labels, Spellings

CHECKED_SCANS = 8
SCANS_FOR_SCALE = 16


class Entry(NamedTuple):
    scan: int  # in the folder
    kept: tuple[int, ...]  # those of its boxes that count as labelled, in ascending order


class LabelledFolder:
    """The scans that have a label file. A file with no boxes says that its scan holds none."""

    def __init__(self, folder: str | Path, up: str = "auto", units: str = "auto") -> None:
        self.path, self.up, self.units = Path(folder), up, units
        self.files: list[ScanFile] = []
        self.labels: list[Labels] = []
        spellings = Spellings()
        digest = hashlib.sha256(f"{up} {units}".encode())
        for file in list_scans_to_learn_from(folder):
            if (labels := file.read_labels()) is None:
                continue
            self.files.append(file)
            self.labels.append(spellings.unified(labels))
            described = file.name, file.path.stat().st_size, labels.complete, labels.boxes.labels.tolist()
            digest.update(ascii(described).encode() + labels.boxes.rows.tobytes())
        self.classes = tuple(sorted({name for labels in self.labels for name in labels.boxes.labels}))
        self.fingerprint = digest.hexdigest()
        self.entries = [Entry(at, tuple(range(len(one.boxes)))) for at, one in enumerate(self.labels)]
        if not self.classes:
            raise FewboxError(f"{folder}: no scan has a label file with a box in it")
        # Real data sets have a few empty boxes. If all are empty, the labels do not fit the scans.
        first = [entry for entry in self.entries if entry.kept][:CHECKED_SCANS]
        scenes = (self.read(*entry) for entry in first)
        if not any(scene.boxes.contains(scene.points).any() for scene in scenes):
            raise FewboxError(
                f"{self.files[first[0].scan].label_path}: its boxes hold no points; are they in the "
                "scan's own coordinates and units?"
            )

    def check_scans(self, progress: Progress = silent) -> None:
        """For a run to call first, so that a scan which cannot be used does not stop it hours later."""
        for entry in self.entries:
            self.read(*entry)
            progress("Checking scans", entry.scan + 1, len(self.files))

    def scale_for(self, entries: Sequence[Entry]) -> float:
        """The factor that brings these scans' boxes to the size that the network works at."""
        entries = [entry for entry in entries if entry.kept]
        sizes = [
            self.read(*entry).boxes.size for entry in entries[:: max(1, len(entries) // SCANS_FOR_SCALE)]
        ]
        return working_scale(np.concatenate([np.zeros((0, 3)), *sizes]))

    def read(self, index: int, kept: tuple[int, ...]) -> Scene:
        """The scan with only the `kept` ones of its boxes. The others have no effect on the result."""
        file, labels = self.files[index], self.labels[index]
        scan, boxes = without_failed_returns(file.read_scan()), labels.boxes[np.array(kept, int)]
        frame = find_frame(scan, self.up, self.units, boxes)
        points, boxes = frame.points_to_model(scan.points), frame.boxes_to_model(boxes)
        instance_ids = instance_ids_from_boxes(points, boxes)
        if labels.complete is False:
            instance_ids[instance_ids == BACKGROUND] = UNKNOWN
        return Scene(str(file.path), points, boxes, instance_ids)


@dataclass(frozen=True, eq=False)
class FolderScenes(Sequence[Scene]):
    folder: LabelledFolder
    entries: Sequence[Entry]
    scale: float = 1.0

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        return replace(self.folder.read(*self.entries[index]), scale=self.scale)

    def labels(self, entry: Entry) -> list[str]:
        return self.folder.labels[entry.scan].boxes.labels[list(entry.kept)].tolist()
