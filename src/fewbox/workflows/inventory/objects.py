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
    """The objects of a survey, in its own coordinates and units. An object's id is its index plus one.

    Attributes:
        boxes: Upright boxes, each from its foot up.
        feet: `(n, 3)` where each object meets the ground.
        point_counts: `(n,)` the points in each box, without ground points.
        sources: `(n,)` the name of the file with most of each object's points.
        system: The coordinate reference system and its units.
        failures: An error for each file or chunk that is missing from the result.

    Example:
        ```python
        trees = fewbox.take_inventory("tiles/", "trees.gpkg", "trees.safetensors")
        tall = trees.feet[trees.boxes.size[:, 2] > 20]
        ```
    """

    boxes: Boxes
    feet: np.ndarray
    point_counts: np.ndarray
    sources: np.ndarray
    system: System
    failures: list[FewboxError]

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def footprints(self) -> np.ndarray:
        """(n, 4, 2) corners, counter-clockwise."""
        return self.boxes.corners[:, :4, :2]

    def table(self) -> dict[str, np.ndarray]:
        """The output file's columns, by name. `heading` is in degrees clockwise from grid north.

        Example:
            ```python
            pandas.DataFrame(trees.table())
            ```
        """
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


def deduplicate(boxes: Boxes, feet: np.ndarray) -> np.ndarray:
    """Non-maximum suppression across chunk borders: the kept indices, from north to south."""
    if not len(boxes):
        return np.empty(0, np.intp)
    classes = np.unique(boxes.labels.astype(str), return_inverse=True)[1]
    kept = ops.nms(boxes.moved(-boxes.center[0]).rows, boxes.scores, MERGE_IOU, classes)
    return kept[np.lexsort((feet[kept, 0], -feet[kept, 1]))]
