"""A labelled folder as scenes, read when asked for, so that memory does not grow with the folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import find_frame
from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene
from fewbox.geometry.whole import is_room_sized
from fewbox.io.folder import ScanFile, list_scans_to_learn_from
from fewbox.io.labels import Labels, Spellings
from fewbox.training.batches import Sample
from fewbox.training.sources import View

CHECKED_SCANS = 8
WINDOW_REACH = np.array([3.6, 3.6, 2.6])  # at the model's scale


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
        if not self.classes:
            raise FewboxError(f"{folder}: no scan has a label file with a box in it")
        # One empty box is a labeller's slip, and real data sets have them. If all are, the labels do not fit.
        first = list(
            islice((at for at, labels in enumerate(self.labels) if len(labels.boxes)), CHECKED_SCANS)
        )
        scenes = (self.read(at, tuple(range(len(self.labels[at].boxes)))) for at in first)
        if not any(scene.boxes.contains(scene.points).any() for scene in scenes):
            raise FewboxError(
                f"{self.files[first[0]].label_path}: its boxes hold no points; are they in the scan's own "
                "coordinates and units?"
            )

    def check_scans(self, progress: Progress = silent) -> None:
        """For a run to call first, so that a scan which cannot be used does not stop it hours later."""
        for index, labels in enumerate(self.labels):
            self.read(index, tuple(range(len(labels.boxes))))
            progress("Checking scans", index + 1, len(self.files))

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


class Entry(NamedTuple):
    scan: int  # in the folder
    kept: tuple[int, ...]  # those of its boxes that count as labelled, in ascending order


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


def windowed(view: View, scene: Scene, rng: np.random.Generator) -> Sample:
    """The `view` of the scene or, if it is a whole floor, of a room-sized part."""
    if len(scene.points) and not is_room_sized(scene.points, scene.scale):
        on_object = len(scene.boxes) and rng.random() < 0.75
        center = rng.choice(scene.boxes.center if on_object else scene.points)
        reach = WINDOW_REACH / scene.scale
        scene = scene.around(center + reach * rng.uniform(-0.5, 0.5, 3) * (1, 1, 0), reach)
    return view(scene, rng)
