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
class Content:
    title: str
    cloud: DisplayCloud
    boxes: Boxes  # in the cloud's frame
    targets: Boxes

    @staticmethod
    def of(
        scan: Any, boxes: Boxes, targets: Boxes | None, up: str, units: str, most_points: int
    ) -> "Content":
        """`scan` is a path, an array or a `Scan`; the boxes are in its own frame."""
        scan = as_scan(scan)
        targets = Boxes.empty() if targets is None else targets
        frame = find_frame(scan, up, units, Boxes.join([boxes, targets]))
        boxes, targets = frame.boxes_to_model(boxes), frame.boxes_to_model(targets)
        cloud = make_cloud(scan, frame, most_points, Boxes.join([boxes, targets]))
        return Content(Path(scan.name).name, cloud, boxes, targets)

    @property
    def outline(self) -> np.ndarray:
        """(N, 3): the points that must be in sight."""
        corners = Boxes.join([self.boxes, self.targets]).corners.reshape(-1, 3)
        return np.concatenate([self.cloud.outline, corners])
