"""The result: each object of a survey once."""

from dataclasses import dataclass

import numpy as np

from fewbox import ops
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.tiles import MERGE_IOU
from fewbox.io.survey.systems import System


@dataclass(frozen=True, eq=False)
class Inventory:
    """In the survey's own coordinates and units. An object's id is its index plus one."""

    boxes: Boxes  # upright, each from its foot up
    feet: np.ndarray  # (n, 3)
    point_counts: np.ndarray  # (n,)
    sources: np.ndarray  # (n,) the name of the file with most of its points
    system: System
    failures: list[FewboxError]  # of the files or chunks that are missing from it

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def footprints(self) -> np.ndarray:
        """(n, 4, 2) corners, counter-clockwise."""
        return self.boxes.corners[:, :4, :2]

    def table(self) -> dict[str, np.ndarray]:
        """The columns of the output. The heading is in degrees clockwise from grid north."""
        (x, y, z), (length, width, height) = self.feet.round(3).T, self.boxes.size.round(3).T
        return {
            "id": np.arange(1, len(self) + 1),
            "class": self.boxes.labels,
            "score": self.boxes.certainty.round(3),
            "x": x,
            "y": y,
            "z": z,
            "height": height,
            "length": length,
            "width": width,
            "heading": ((90 - np.degrees(self.boxes.yaw)) % 360).round(1) % 360,
            "points": self.point_counts,
            "source": self.sources,
        }


def each_once(boxes: Boxes, feet: np.ndarray) -> np.ndarray:
    """The indices of the boxes that no better one repeats across a seam, from north to south."""
    if not len(boxes):
        return np.empty(0, np.intp)
    classes = np.unique(boxes.labels.astype(str), return_inverse=True)[1]
    kept = ops.nms(boxes.moved(-boxes.center[0]).rows, boxes.scores, MERGE_IOU, classes)
    return kept[np.lexsort((feet[kept, 0], -feet[kept, 1]))]
