"""Which box each point belongs to, where labels have no masks."""

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.sampling import as_floats
from fewbox.geometry.scene import BACKGROUND
from fewbox.ops.footprint import over_footprint
from fewbox.ops.jit import kernel

MARGIN = 0.02  # of a box's longest side: noise puts some of an object's points just outside its box
SOLE = 0.015  # of the same: the layer at the bottom of a box, which holds what the object stands on


def owners_from_boxes(points: np.ndarray, boxes: Boxes) -> np.ndarray:
    """(N,) the smallest of the upright boxes that holds each point, or BACKGROUND."""
    return _owners(as_floats(points), boxes.rows, np.argsort(-boxes.size.prod(1), kind="stable"))


@kernel
def _owners(points: np.ndarray, rows: np.ndarray, largest_first: np.ndarray) -> np.ndarray:
    owners = np.full(len(points), BACKGROUND, np.int16)
    for box in largest_first:
        centre_x, centre_y, centre_z, length, width, height, yaw = rows[box]
        longest = max(length, width, height)
        margin, cos, sin = MARGIN * longest, np.cos(yaw), np.sin(yaw)
        bottom = min(SOLE * longest, 0.2 * height) - height / 2
        for i in range(len(points)):
            x, y, z = points[i, 0] - centre_x, points[i, 1] - centre_y, points[i, 2] - centre_z
            over = over_footprint(x, y, cos, sin, length + 2 * margin, width + 2 * margin)
            if over & (bottom <= z) & (z <= height / 2 + margin):
                owners[i] = box
    return owners
