"""Which object each point of a survey belongs to."""

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.io.survey.windows import overlap
from fewbox.workflows.inventory.sorting import SortedTile

_MOST_BOXES = 1000  # at a time, which keeps few in each cell of the grid that they are looked up in


def bounding_windows(boxes: Boxes) -> np.ndarray:
    """(n, 2, 2) windows that hold all their points."""
    reach = (0.5 * np.hypot(boxes.size[:, 0], boxes.size[:, 1]) + 0.04 * boxes.size.max(1))[:, None]
    return np.stack([boxes.center[:, :2] - reach, boxes.center[:, :2] + reach], 1)


def members(points: np.ndarray, boxes: Boxes) -> np.ndarray:
    """(N,) the smallest box that holds each of the (N, 3+) points, or -1, however many boxes there are."""
    if not len(points):
        return np.empty(0, np.intp)
    window = np.array([[points[:, 0].min(), points[:, 1].min()], [points[:, 0].max(), points[:, 1].max()]])
    near, axis = np.flatnonzero(overlap(bounding_windows(boxes), window)), np.ptp(window, axis=0).argmax()
    numbers, boxes = np.append(near, -1), boxes[near]
    first = points[:, axis] < window[:, axis].mean() if len(near) > _MOST_BOXES else None
    if first is None or not first.any():
        return numbers[instance_ids_from_boxes(points[:, :3], boxes)]
    instance_ids = np.empty(len(points), np.intp)
    for half in (first, ~first):
        instance_ids[half] = numbers[members(points[half], boxes)]
    return instance_ids


def count_members(tile: SortedTile, boxes: Boxes) -> np.ndarray:
    """(n,) the tile's points in each box, apart from those that it classes as ground."""
    counts = np.zeros(len(boxes) + 1, np.int64)
    for rows in tile.pieces():
        counts += np.bincount(
            members(rows.compress(rows[:, 3] == 0, axis=0), boxes) + 1, minlength=len(counts)
        )
    return counts[1:]
