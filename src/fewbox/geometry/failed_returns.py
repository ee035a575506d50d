"""Points that stand for no measurement: a pile at one place such as 0, 0, 0, or a height such as -9999."""

import numpy as np

from fewbox.geometry.sampling import sample
from fewbox.geometry.scan import Scan

_SAMPLE, _FEWEST = 2048, 6  # points; what is rarer than that is left to the handling of strays
_MIX = np.sqrt([0.02, 0.03, 0.05])  # one number for each point, which cannot overflow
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
    piles = _piles(few)
    rest = few[~(few[:, None] == piles).all(2).any(1)] if len(piles) else few
    heights = _sentinels(rest[:, 2])
    if not len(piles) and not len(heights):
        return None
    x, y, z = scan.points.T
    kept = ~np.isin(z, heights)
    for pile in piles:
        kept &= (x != pile[0]) | (y != pile[1]) | (z != pile[2])
    return kept


def _piles(points: np.ndarray) -> np.ndarray:
    """(n, 3) places with far more points than is usual, since a whole scan may have been saved many times."""
    keys = points @ _MIX
    distinct, counts = np.unique(keys, return_counts=True)
    if counts.max() < _FEWEST:
        return points[:0]
    piled = distinct[counts >= _FEWEST * np.median(counts)]
    return points[[(keys == key).argmax() for key in piled]]


def _sentinels(heights: np.ndarray) -> list[float]:
    """A raster's empty cells keep their x and y, and get one height that is far from all the others."""
    found = []
    for value in (heights.min(), heights.max()):
        if abs(value) >= _LEAST_SENTINEL and _FEWEST <= (same := heights == value).sum() < len(heights):
            others = heights[~same]
            if np.abs(others / 2 - value / 2).min() > max(_LEAST_SENTINEL / 4, np.ptp(others / 2)):
                found.append(value)
    return found
