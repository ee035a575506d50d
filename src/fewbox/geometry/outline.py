"""The box of an object of which a map gives only a point or a footprint.

Points are (N, 3) metres, with z above the terrain.
"""

import numpy as np
from scipy import ndimage

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.fit import fit_box

AIM = 1.0  # the object's top is sought this near to the mapped point
SKIRT = 0.3  # of its height; what is lower around it is ground or undergrowth
LOWEST = 0.2
CELLS_IN_HEIGHT = 30  # finer cells would make a peak of every branch


def box_over(points: np.ndarray, footprint: np.ndarray, height: float) -> np.ndarray:
    """(7,) from the ground up, for (5,) x, y, length, width and yaw. A NaN height is the highest point's."""
    x, y, length, width, yaw = footprint
    if np.isnan(height):
        column = Boxes.from_rows([x, y, 0, length, width, np.inf, yaw], [""])
        height = points[column.contains(points)[0], 2].max(initial=0)
    return np.array([x, y, height / 2, length, width, height, yaw])


def box_at(points: np.ndarray, place: np.ndarray, height: float) -> np.ndarray:
    """(7,) from the ground up, round the watershed of the surface model that holds the (2,) `place`.

    It is all zeros where nothing stands. A height that is not NaN leaves out what hangs over the object.
    """
    if not np.isnan(height):
        points = points[points[:, 2] <= 1.05 * height]
    offsets = points[:, :2] - place
    near = np.flatnonzero(np.hypot(*offsets.T) < AIM)
    if not len(near) or (top := points[near, 2].max()) < LOWEST:
        return np.zeros(7)
    reach = max(top / 2, 4.0)
    points = points[np.abs(offsets).max(1) < reach]
    cell = max(top / CELLS_IN_HEIGHT, 1.5 * 2 * reach / np.sqrt(len(points)))
    cells = tuple(((points[:, :2] - place + reach) // cell).astype(np.intp).T)
    surface = np.zeros((int(2 * reach // cell) + 1,) * 2)
    np.maximum.at(surface, cells, points[:, 2])
    peaks = _peak_above(ndimage.gaussian_filter(ndimage.grey_closing(surface, 3), 1))
    # The object's top: height, less a penalty on distance from the mapped point.
    aimed = points[:, 2] - top * np.hypot(*(points[:, :2] - place).T) / (4 * AIM)
    own = points[(peaks[cells] == peaks[cells][aimed.argmax()]) & (points[:, 2] > SKIRT * top)]
    if not len(own):
        return np.zeros(7)
    box, top = fit_box(own), own[:, 2].max()
    return np.array([*box[:2], top / 2, *np.maximum(box[3:5], 0.05), top, box[6]])


def _peak_above(surface: np.ndarray) -> np.ndarray:
    """For each cell, the flat number of the peak that its steepest ascent leads to."""
    order = surface.argsort(None, kind="stable")
    ranks = order.argsort().reshape(surface.shape)
    uphill = order[ndimage.maximum_filter(ranks, 3, mode="nearest")].ravel()
    while (uphill != (uphill := uphill[uphill])).any():
        pass
    return uphill.reshape(surface.shape)
