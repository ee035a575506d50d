"""The local ground, each point's height above it, and the points in which objects are sought.

Lengths are at the model's scale.
"""

import math
from typing import NamedTuple

import numpy as np

from fewbox.ops.jit import kernel

CELL = 0.35
# Cells either side. A minimum filter and then a smaller maximum filter pass under anything up to 2.4
# wide, and still follow slopes and kerbs. The wide minimum finds the floor behind beds and rows of cars.
LOWER, RAISE, WIDE = 3, 2, 9
PIT = 0.25  # a cell this far below all its neighbours holds a false return
PLATFORM = 0.4  # a flat surface this far above the wide minimum may be the top of an object
HIGHEST = 3.0  # greater heights say only that no ground was seen
HEIGHTS = 3  # numbers that `Ground.heights` gives for a point


class Band(NamedTuple):
    """The heights above the ground in which objects are sought."""

    clearance: float = 0.0  # ground with nothing this high on or beside it is dropped
    ceiling: float = math.inf  # higher points are dropped


class Ground(NamedTuple):
    corner: np.ndarray  # (2,) the first cell's numbers along x and y, in a grid with a corner at the origin
    local: np.ndarray  # (X, Y) z of the ground
    wide: np.ndarray  # (X, Y) the lowest z for some way round
    cut: np.ndarray  # (X, Y) bool: the column's points continue above the ceiling
    kept: np.ndarray  # the indices of the points in the band

    def heights(self, points: np.ndarray) -> np.ndarray:
        """(n, 3) for some of the same points: above `wide`, above `local`, and 1 in a cut column."""
        return _heights(points, self.corner, self.local, self.wide, self.cut)


def find_ground(points: np.ndarray, band: Band) -> Ground:
    """For one or more (N, 3) float32 points. Memory grows with the area that they span."""
    corner, cells, lowest = _lowest_in_cells(points)
    lowest = _without_pits(lowest)
    lowered = _minimum_filter(lowest, LOWER)
    local, wide = -_minimum_filter(-lowered, RAISE), _minimum_filter(lowered, WIDE - LOWER)
    cut, kept = _in_band(points, cells, local, wide, *map(float, band))
    return Ground(corner, local, wide, cut, kept)


@kernel
def _cell(coordinate: float) -> int:
    return math.floor(coordinate * (1 / CELL))


@kernel
def _lowest_in_cells(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The grid's corner, each point's flat cell number, and the lowest z in each cell. Edges are empty."""
    left = right = points[0, 0]
    front = back = points[0, 1]
    for i in range(len(points)):
        left, right = min(left, points[i, 0]), max(right, points[i, 0])
        front, back = min(front, points[i, 1]), max(back, points[i, 1])
    first_x, first_y = _cell(left) - 1, _cell(front) - 1
    rows, columns = _cell(right) - first_x + 2, _cell(back) - first_y + 2
    lowest, cells = np.full(rows * columns, np.inf, np.float32), np.empty(len(points), np.uint32)
    for i in range(len(points)):
        cells[i] = (_cell(points[i, 0]) - first_x) * columns + _cell(points[i, 1]) - first_y
        lowest[cells[i]] = min(lowest[cells[i]], points[i, 2])
    return np.array([first_x, first_y]), cells, lowest.reshape(rows, columns)


@kernel
def _without_pits(lowest: np.ndarray) -> np.ndarray:
    filled = lowest.copy()
    for x in range(1, len(lowest) - 1):
        for y in range(1, lowest.shape[1] - 1):
            if lowest[x, y] < np.inf:
                around, count = np.inf, 0
                for u in range(x - 1, x + 2):
                    for v in range(y - 1, y + 2):
                        if (u != x or v != y) and lowest[u, v] < np.inf:
                            around, count = min(around, lowest[u, v]), count + 1
                if count >= 5 and lowest[x, y] < around - PIT:
                    filled[x, y] = around
    return filled


@kernel
def _minimum_filter(grid: np.ndarray, reach: int) -> np.ndarray:
    """Over `reach` cells either side, in loops that the compiler turns into vector instructions."""
    rows, columns = grid.shape
    result, row = grid.copy(), np.full(columns + 2 * reach, np.inf, np.float32)
    for x in range(rows):
        middle, out = row[reach : reach + columns], result[x]
        for y in range(columns):
            middle[y] = out[y]
        for near in range(max(x - reach, 0), min(x + reach + 1, rows)):
            _lower(middle, grid[near])
        for shift in range(2 * reach + 1):
            _lower(out, row[shift : shift + columns])
    return result


@kernel(inline=True)
def _lower(values: np.ndarray, others: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = others[i] if others[i] < values[i] else values[i]


@kernel
def _in_band(
    points: np.ndarray,
    cells: np.ndarray,
    local: np.ndarray,
    wide: np.ndarray,
    clearance: float,
    ceiling: float,
) -> tuple[np.ndarray, np.ndarray]:
    """`Ground.cut` and `Ground.kept`."""
    ground, floor, columns = local.ravel(), wide.ravel(), local.shape[1]
    raised, cut = np.zeros(local.size, np.bool_), np.zeros(local.size, np.bool_)
    for i in range(len(points)):
        cell = cells[i]
        height = points[i, 2] - ground[cell]
        platform = ground[cell] - floor[cell] > PLATFORM and ceiling == np.inf
        raised[cell] |= (height <= ceiling) & ((height >= clearance) | (clearance == 0) | platform)
        cut[cell] |= (height > ceiling) & (height < ceiling + CELL)
    beside = np.zeros(local.size, np.bool_)
    for cell in np.flatnonzero(raised):
        for step in (-columns, 0, columns):
            beside[cell + step - 1] = beside[cell + step] = beside[cell + step + 1] = True
    kept, count = np.empty(len(points) + 1, np.int64), 0
    for i in range(len(points)):
        kept[count] = i
        count += beside[cells[i]] & (points[i, 2] - ground[cells[i]] <= ceiling)
    return cut.reshape(local.shape), kept[:count]


@kernel
def _heights(
    points: np.ndarray, corner: np.ndarray, local: np.ndarray, wide: np.ndarray, cut: np.ndarray
) -> np.ndarray:
    heights = np.empty((len(points), HEIGHTS), np.float32)
    for i in range(len(points)):
        x, y = _cell(points[i, 0]) - corner[0], _cell(points[i, 1]) - corner[1]
        heights[i, 0] = min(max(points[i, 2] - wide[x, y], 0), HIGHEST)
        heights[i, 1] = min(max(points[i, 2] - local[x, y], 0), HIGHEST)
        heights[i, 2] = cut[x, y]
    return heights
