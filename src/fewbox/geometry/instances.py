"""Which box each point belongs to, where labels have no masks."""

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.sampling import as_floats
from fewbox.geometry.scene import BACKGROUND
from fewbox.ops.containment import in_box
from fewbox.ops.jit import kernel

MARGIN = 0.02  # of a box's longest side: noise puts some of an object's points just outside its box
SOLE = 0.015  # of the same: the layer at the bottom of a box, which holds what the object stands on
SIDE = 32  # cells of the grid over the boxes, so that each point is tested against few of them


def instance_ids_from_boxes(points: np.ndarray, boxes: Boxes) -> np.ndarray:
    """(N,) the smallest of the upright boxes that holds each point, or BACKGROUND."""
    if not len(boxes):
        return np.full(len(points), BACKGROUND, np.int16)
    order = np.argsort(-boxes.size.prod(1), kind="stable")[::-1]
    x, y, z, length, width, height, yaw = boxes.rows.astype(np.float64)[order].T
    longest = np.maximum(np.maximum(length, width), height)
    length, width = length + 2 * MARGIN * longest, width + 2 * MARGIN * longest
    bottom, top = np.minimum(SOLE * longest, 0.2 * height) - height / 2, height / 2 + MARGIN * longest
    z, height = z + (bottom + top) / 2, top - bottom
    table = np.column_stack([x, y, z, np.cos(yaw), np.sin(yaw), length, width, height])
    reach = 0.51 * np.hypot(length, width)[:, None]
    low, high = table[:, :2] - reach, table[:, :2] + reach
    corner = low.min(0)
    per_metre = (SIDE - 0.5) / (high.max(0) - corner + 1e-9)
    cells = np.hstack([(low - corner) * per_metre, (high - corner) * per_metre]).astype(np.int64)
    return _instance_ids(as_floats(points), table, order.astype(np.int16), cells, corner, per_metre)


@kernel
def _instance_ids(
    points: np.ndarray,
    table: np.ndarray,
    numbers: np.ndarray,
    cells: np.ndarray,
    corner: np.ndarray,
    per_metre: np.ndarray,
) -> np.ndarray:
    """The number of the first row that holds each point. `cells` are each row's first x, y and last x, y."""
    counts, listed = np.zeros((SIDE, SIDE), np.int64), np.empty((SIDE, SIDE, len(table)), np.int16)
    for row in range(len(table)):
        for u in range(cells[row, 0], cells[row, 2] + 1):
            for v in range(cells[row, 1], cells[row, 3] + 1):
                listed[u, v, counts[u, v]] = row
                counts[u, v] += 1
    instance_ids = np.full(len(points), BACKGROUND, np.int16)
    for i in range(len(points)):
        along, across = (points[i, 0] - corner[0]) * per_metre[0], (points[i, 1] - corner[1]) * per_metre[1]
        if not (0 <= along < SIDE and 0 <= across < SIDE):
            continue
        u, v = int(along), int(across)
        for slot in range(counts[u, v]):
            row = listed[u, v, slot]
            x, y, z = points[i, 0] - table[row, 0], points[i, 1] - table[row, 1], points[i, 2] - table[row, 2]
            if in_box(x, y, z, table[row, 3], table[row, 4], (table[row, 5], table[row, 6], table[row, 7])):
                instance_ids[i] = numbers[row]
                break
    return instance_ids
