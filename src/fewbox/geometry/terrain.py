"""A terrain model, to measure heights from. Lengths are metres.

Its grid has a corner at the origin, and only points within about 40 m affect a place. So two windows of a
survey agree where they overlap, whatever the order of their points.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fewbox.geometry.sampling import corners
from fewbox.ops.jit import kernel

CELL = 2.0
WIDEST = 9  # cells either side, of a building or a canopy that hides the ground
# A cell is off the ground if an opening lowers it by this much, plus the slope times the opening's reach.
STEP, SLOPE = 0.3, 0.1
PIT = 1.0  # a cell this far below all its neighbours holds a false return


class Terrain(NamedTuple):
    corner: np.ndarray  # (2,) the first cell's numbers along x and y
    levels: np.ndarray  # (X, Y) z at the middle of each cell

    def at(self, points: np.ndarray) -> np.ndarray:
        """(N,) z of the ground under (N, 2+) points. Beyond the grid, that of its edge."""
        return _bilinear(np.ascontiguousarray(points), self.corner, self.levels)


def find_terrain(points: np.ndarray, is_ground: np.ndarray) -> Terrain:
    """For one or more (N, 3+) float64 points, and an (N,) mask of those that their file classes as ground.

    Where none is near, the ground is found by a simple morphological filter (Pingel et al., 2013).
    """
    corner, (lowest, classed) = _lowest_in_cells(points, is_ground)
    known = np.isfinite(classed[..., 0])
    unclassed = ~ndimage.maximum_filter(known, 2 * WIDEST + 1) & np.isfinite(lowest[..., 0])
    if unclassed.any():
        found = unclassed & _on_ground(lowest[..., 0])
        classed[found], known = lowest[found], known | found
    z, offsets = classed[..., 0], classed[..., 1:]
    levels = _filled(z, known)
    for _ in range(2):  # on a slope, a cell's lowest point lies below its middle
        slopes = np.stack(np.gradient(ndimage.uniform_filter(levels, 3, mode="nearest")), -1)
        levels = _filled(z - (slopes * offsets).sum(-1), known)
    return Terrain(corner, levels)


def _on_ground(lowest: np.ndarray) -> np.ndarray:
    """(X, Y) bool, with at least one cell set. Empty cells are infinite."""
    # Under a canopy, a true return is far below its next neighbours too. So look far, until that is gone.
    seen = np.isfinite(lowest) & ~_pits(lowest, 4)
    ground, last = seen.copy(), np.where(seen, lowest, np.inf)
    for reach in range(1, WIDEST + 1):
        lowered = ndimage.minimum_filter(last, 2 * reach + 1, mode="nearest")
        opened = ndimage.maximum_filter(np.where(seen, lowered, -np.inf), 2 * reach + 1, mode="nearest")
        ground &= last <= opened + STEP + SLOPE * reach * CELL
        last = np.where(seen, opened, np.inf)
    return ground & ~_pits(np.where(ground, lowest, np.inf), 2)


def _pits(lowest: np.ndarray, reach: int) -> np.ndarray:
    others = np.ones((2 * reach + 1,) * 2, bool)
    others[reach, reach] = False
    around = ndimage.minimum_filter(lowest, footprint=others, mode="constant", cval=np.inf)
    return np.isfinite(around) & (lowest < around - PIT)


def _filled(levels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Gaps take the nearest level, and are then smoothed."""
    nearest = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    filled = levels[tuple(nearest)]
    for _ in range(12):
        filled = np.where(known, levels, ndimage.uniform_filter(filled, 3, mode="nearest"))
    return filled


@kernel
def _lowest_in_cells(points: np.ndarray, is_ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The grid's corner, and (2, X, Y, 3): each cell's lowest point, and its lowest of the ground class.

    Each is its z, and its x and y in cells from the cell's middle. The grid is at least 2 by 2.
    """
    (left, front, _), (right, back, _) = corners(points)
    first_x, first_y = math.floor(left / CELL), math.floor(front / CELL)
    rows, columns = math.floor(right / CELL) - first_x + 2, math.floor(back / CELL) - first_y + 2
    lowest = np.zeros((2, rows, columns, 3))
    lowest[:, :, :, 0] = np.inf
    for i in range(len(points)):
        x, y, z = points[i, 0] / CELL - first_x, points[i, 1] / CELL - first_y, points[i, 2]
        u, v = int(x), int(y)
        for grid in range(2 if is_ground[i] else 1):
            if z <= lowest[grid, u, v, 0]:
                point, cell = (z, x - u - 0.5, y - v - 0.5), lowest[grid, u, v]
                if point < (cell[0], cell[1], cell[2]):  # ties go by position, not by order
                    cell[0], cell[1], cell[2] = point
    return np.array([first_x, first_y]), lowest


@kernel
def _bilinear(points: np.ndarray, corner: np.ndarray, levels: np.ndarray) -> np.ndarray:
    z, (rows, columns) = np.empty(len(points)), levels.shape
    for i in range(len(points)):
        x = min(max(points[i, 0] / CELL - corner[0] - 0.5, 0.0), rows - 1.0)
        y = min(max(points[i, 1] / CELL - corner[1] - 0.5, 0.0), columns - 1.0)
        u, v = min(int(x), rows - 2), min(int(y), columns - 2)
        near = levels[u, v] + (y - v) * (levels[u, v + 1] - levels[u, v])
        far = levels[u + 1, v] + (y - v) * (levels[u + 1, v + 1] - levels[u + 1, v])
        z[i] = near + (x - u) * (far - near)
    return z
