"""Cutting a scan into overlapping tiles, to bound the memory that one pass takes.

Lengths are at the model's scale.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewbox import ops
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.sampling import corners, sample, within
from fewbox.geometry.storeys import storey_cuts

MERGE_IOU = 0.25
MAX_REACH = 1e5  # farther from the origin, float32 is coarser than a centimetre
MAX_AREA = 1e8  # each tile costs milliseconds however empty it is, so more would take many minutes
FEWEST_POINTS = 32  # a tile with fewer is skipped
EVERYWHERE = np.array([[-np.inf] * 3, [np.inf] * 3])
_SLACK = 0.25  # two tiles may each place a centre just over their border
_PLOT, _AREA_POINTS = 250.0, 8192  # the area is counted in squares of this side, from so many points


class Tile(NamedTuple):
    points: np.ndarray  # (n, 3) float32, in the scan
    indices: np.ndarray  # (n,) ascending, among the points that were cut
    region: np.ndarray  # (2, 3) low and high corners of the region whose boxes it keeps, by centre

    def owns(self, centers: np.ndarray) -> np.ndarray:
        """(n,) bool for (n, 3) centres."""
        return ((centers >= self.region[0] - _SLACK) & (centers <= self.region[1] + _SLACK)).all(1)

    def between(self, axis: int, low: float, high: float, margin: float) -> "Tile":
        along = self.points[:, axis]
        kept = np.flatnonzero((along >= low - margin) & (along < high + margin))
        region = self.region.copy()
        region[:, axis] = max(low, region[0, axis]), min(high, region[1, axis])
        return Tile(self.points.take(kept, axis=0), self.indices[kept], region)


def whole_tile(points: np.ndarray) -> Tile:
    """All of the (N, 3) float32 points, but for outliers too far away to compute with."""
    kept = within(points, np.full(3, -MAX_REACH), np.full(3, MAX_REACH))
    if len(kept) < len(points) / 2:
        raise FewboxError(
            f"reaches over {MAX_REACH / 1000:.0f} km at the model's scale; check --units, or split it"
        )
    if len(kept) < len(points):
        points = points.take(kept, axis=0)
    if _covers_too_much(points):
        raise FewboxError(
            f"covers over {MAX_AREA / 1e6:.0f} square km at the model's scale; check --units, or split it"
        )
    return Tile(points, kept, EVERYWHERE)


def _covers_too_much(points: np.ndarray) -> bool:
    if len(points) < FEWEST_POINTS * MAX_AREA / _PLOT**2:  # too few to fill that many tiles
        return False
    plan = sample(points, _AREA_POINTS) * np.array([1, 1, 0], points.dtype)
    return len(ops.voxel_sample(plan, _PLOT)) * _PLOT**2 > MAX_AREA


def cut_tiles(tile: Tile, margin: float, widest: float, most_points: float = np.inf) -> Iterator[Tile]:
    """Halve the tile until its parts are small enough. Each reaches `margin` beyond its region."""
    waiting = [tile]
    while waiting:
        tile = waiting.pop()
        if len(tile.points) < FEWEST_POINTS or (tile.region[0] > tile.region[1]).any():
            continue
        low, high = corners(tile.points)
        axis = int(high[1] - low[1] > high[0] - low[0])
        width, middle = high[axis] - low[axis], (low[axis] + high[axis]) / 2
        if width <= widest and (len(tile.points) <= most_points or width <= 4 * margin):
            yield tile
        else:
            waiting += tile.between(axis, middle, np.inf, margin), tile.between(axis, -np.inf, middle, margin)


def storeys(tile: Tile) -> list[Tile]:
    """A tile for each floor that lies over another, since a column has only one ground."""
    cuts = storey_cuts(tile.points)
    return [tile.between(2, *span, 0.0) for span in pairwise([-np.inf, *cuts, np.inf])] if cuts else [tile]


def best_of_overlapping(boxes: Boxes) -> Boxes:
    """Non-maximum suppression of upright boxes within each label. The best comes first."""
    if not len(boxes):
        return replace(boxes, scores=np.zeros(0))
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(label, len(numbers)) for label in boxes.labels])
    return boxes[ops.nms(boxes.rows, boxes.scores, MERGE_IOU, groups)]
