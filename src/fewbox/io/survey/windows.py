"""The points in a window of a survey, as heights above its terrain. Teaching and searching both use it."""

from collections.abc import Iterable

import numpy as np

from fewbox import ops
from fewbox.geometry.scan import Scan
from fewbox.geometry.terrain import Terrain, find_terrain

MOST_POINTS = 6_000_000  # in a window; beyond that it is voxel downsampled as it is read


def grown(window: np.ndarray, margin: float) -> np.ndarray:
    """A window is (2, 2): the low and the high x and y."""
    return window + np.array([[-margin], [margin]])


def overlap(bounds: np.ndarray, window: np.ndarray) -> np.ndarray:
    """(...) bool for (..., 2, 2) windows."""
    return ((bounds[..., 0, :] < window[1]) & (bounds[..., 1, :] >= window[0])).all(-1)


def inside(points: np.ndarray, window: np.ndarray) -> np.ndarray:
    """(N,) bool for (N, 2+) points. Two windows that touch share none."""
    x, y = points[:, 0], points[:, 1]
    return (x >= window[0, 0]) & (x < window[1, 0]) & (y >= window[0, 1]) & (y < window[1, 1])


def gather(pieces: Iterable[np.ndarray], window: np.ndarray, voxel: float) -> np.ndarray:
    """The rows in the window or, if there are too many, one for each voxel, whatever their order."""
    kept, total, waiting = [], 0, 0
    for rows in pieces:
        kept.append(rows if (mask := inside(rows, window)).all() else rows.compress(mask, axis=0))
        total, waiting = total + len(kept[-1]), waiting + len(kept[-1])
        if waiting > MOST_POINTS:
            kept, waiting = [_voxel_downsample(np.concatenate(kept), voxel)], 0
    rows = np.concatenate(kept) if kept else np.empty((0, 4))
    return _voxel_downsample(rows, voxel) if total > MOST_POINTS and waiting else rows


def above_terrain(rows: np.ndarray, name: str) -> tuple[Scan, Terrain]:
    """For one or more rows, as a `Tile` gives them. The scan is in metres, with the ground at z = 0."""
    terrain, points = find_terrain(rows, rows[:, 3] > 0), rows[:, :3].copy()
    points[:, 2] -= terrain.at(rows)
    intensity = rows[:, 4].astype(np.float32) if rows[:, 4:5].any() else None
    brightest = rows[:, 5:].max(initial=0)
    colors = (rows[:, 5:] / (256 if brightest > 255 else 1)).astype(np.uint8) if brightest else None
    return Scan(points, colors, intensity, name, up="z", units="m"), terrain


def _voxel_downsample(rows: np.ndarray, voxel: float) -> np.ndarray:
    return rows.take(ops.voxel_sample(rows[:, :3], voxel), axis=0)
