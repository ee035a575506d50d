"""What a picture or a page shows: one scan, its boxes and perhaps the true ones, all upright."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import find_frame
from fewbox.io.scans import as_scan
from fewbox.view.cloud import DisplayCloud, make_cloud


@dataclass(frozen=True, eq=False)
class Subject:
    title: str
    cloud: DisplayCloud
    boxes: Boxes  # in the cloud's frame
    truth: Boxes

    @staticmethod
    def of(scan: Any, boxes: Boxes, truth: Boxes | None, up: str, units: str, most_points: int) -> "Subject":
        """`scan` is a path, an array or a `Scan`; the boxes are in its own frame."""
        scan = as_scan(scan)
        truth = Boxes.empty() if truth is None else truth
        frame = find_frame(scan, up, units, Boxes.join([boxes, truth]))
        boxes, truth = frame.boxes_to_model(boxes), frame.boxes_to_model(truth)
        cloud = make_cloud(scan, frame, most_points, Boxes.join([boxes, truth]))
        return Subject(Path(scan.name).name, cloud, boxes, truth)

    @property
    def outline(self) -> np.ndarray:
        """(N, 3): the points that must be in sight."""
        corners = Boxes.join([self.boxes, self.truth]).corners.reshape(-1, 3)
        return np.concatenate([self.cloud.outline, corners])
