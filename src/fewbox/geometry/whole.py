"""A scan as the papers' network takes it: whole, unturned, and as a fixed number of its points."""

import numpy as np

from fewbox.geometry.sampling import as_floats, bounds, sample
from fewbox.geometry.tiles import Tile, prepare_points

WIDEST_ROOM = 12.0  # metres at the model's scale; a wider scan is taken in parts
FEWEST_POINTS = 32


def is_room_sized(points: np.ndarray, scale: float = 1.0) -> bool:
    low, high = bounds(sample(points, 512), 5)
    return bool((high - low).max() * scale <= WIDEST_ROOM)


def whole_scan(points: np.ndarray, count: int) -> list[Tile]:
    """One tile of `count` random points, or none for a scan that is too wide or next to empty."""
    if len(points) < FEWEST_POINTS or not is_room_sized(points):
        return []
    indices, origin = network_input(points, count, np.random.default_rng(0))
    everywhere = np.array([[-np.inf] * 3, [np.inf] * 3])
    return [Tile(as_floats(points).take(indices, axis=0).astype(np.float32), origin, 0.0, everywhere)]


def network_input(
    points: np.ndarray, count: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """As `prepare_points`; or `count` random points, drawn again only if there are too few."""
    if count is None:
        return prepare_points(points)
    return rng.choice(len(points), count, replace=len(points) < count), np.zeros(3, np.float32)
