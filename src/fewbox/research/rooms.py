"""A room as the papers' networks take it: whole, and as no more than a fixed number of its points."""

import numpy as np

from fewbox.geometry.levels import VOXEL
from fewbox.geometry.sampling import bounds, sample, shuffled_voxel_downsample

WIDEST_ROOM = 12.0  # metres at the model's scale; a wider scan is taken in parts
MOST_POINTS = 12_288
_SURVEY_POINTS = 1024  # enough to find the floor by


def is_room_sized(points: np.ndarray, scale: float = 1.0) -> bool:
    low, high = bounds(sample(points, 512), 5)
    return bool((high - low).max() * scale <= WIDEST_ROOM)


def prepare_points(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the compact network sees of (N, 3) upright points: `points[indices] - origin`."""
    indices = shuffled_voxel_downsample(points, VOXEL, MOST_POINTS)
    if not len(indices):
        return indices, np.zeros(3, np.float32)
    few = points.take(indices[:_SURVEY_POINTS], axis=0)
    low, high = bounds(few, len(few) // 100)
    return indices, np.array([(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2]], np.float32)


def network_input(
    points: np.ndarray, count: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """As `prepare_points`; or `count` random points, drawn again only if there are too few."""
    if count is None:
        return prepare_points(points)
    return rng.choice(len(points), count, replace=len(points) < count), np.zeros(3, np.float32)
