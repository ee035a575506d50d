"""Placeholders for missing measurements: many copies of one point such as 0, 0, 0, or a z such as -9999."""

import numpy as np

from fewbox.geometry.sampling import sample
from fewbox.geometry.scan import Scan

_SAMPLE, _FEWEST = 2048, 6  # points; rarer placeholders are treated as outliers
_MIX = np.sqrt([0.02, 0.03, 0.05])  # hashes a point to one float without overflow
_LEAST_SENTINEL = 999


def without_failed_returns(scan: Scan) -> Scan:
    """The scan itself where it has none."""
    kept = measured_points(scan)
    return scan if kept is None else scan.subset(kept)


def measured_points(scan: Scan) -> np.ndarray | None:
    """(N,) bool, false for failed returns. None where it has none."""
    few = sample(scan.points, _SAMPLE).astype(np.float64)
    if len(few) < _FEWEST:
        return None
    repeated = _repeated(few)
    rest = few[~(few[:, None] == repeated).all(2).any(1)] if len(repeated) else few
    heights = _sentinels(rest[:, 2])
    if not len(repeated) and not len(heights):
        return None
    x, y, z = scan.points.T
    kept = ~np.isin(z, heights)
    for point in repeated:
        kept &= (x != point[0]) | (y != point[1]) | (z != point[2])
    return kept


def _repeated(points: np.ndarray) -> np.ndarray:
    """(n, 3) points repeated far more often than the median, since a scan may hold every point many times."""
    keys = points @ _MIX
    distinct, counts = np.unique(keys, return_counts=True)
    if counts.max() < _FEWEST:
        return points[:0]
    frequent = distinct[counts >= _FEWEST * np.median(counts)]
    return points[[(keys == key).argmax() for key in frequent]]


def _sentinels(heights: np.ndarray) -> list[float]:
    """A raster's empty cells keep their x and y, and get one height that is far from all the others."""
    found = []
    for value in (heights.min(), heights.max()):
        if abs(value) >= _LEAST_SENTINEL and _FEWEST <= (same := heights == value).sum() < len(heights):
            others = heights[~same]
            if np.abs(others / 2 - value / 2).min() > max(_LEAST_SENTINEL / 4, np.ptp(others / 2)):
                found.append(value)
    return found
