"""Where one storey ends and the next begins. Lengths are at the model's scale."""

import numpy as np

from fewbox import ops
from fewbox.geometry.sampling import bounds, corners

_STEP = 0.1
_LOWEST_STOREY = 2.1
_THICKEST_SLAB = 1.2  # from a ceiling up to the floor that lies on it
_HIGHEST_BUILDING = 2000.0
_LOWEST_CONTENT = 0.7  # a level surface with nothing this far above it is a ceiling


def storey_cuts(points: np.ndarray) -> list[float]:
    """The heights just under each floor of the (N, 3) points that lies over another."""
    if not len(points) or np.ptp(corners(points)[:, 2]) < _LOWEST_STOREY + _THICKEST_SLAB:
        return []
    points = points.take(ops.voxel_sample(points, 2 * _STEP), axis=0)
    (bottom,), (top,) = bounds(points[:, 2:], len(points) // 500)
    if not _LOWEST_STOREY + _THICKEST_SLAB <= top - bottom <= _HIGHEST_BUILDING:
        return []
    steps = int((top - bottom) / _STEP) + 3
    counts = np.bincount(
        ((points[:, 2] - bottom) / _STEP + 1.5).clip(0, steps + 1).astype(np.intp), minlength=steps
    )
    layers = counts[:-1] + counts[1:]  # layer i is centred on step i - 1/2, and holds a surface whole
    padded = np.pad(layers, 1)
    peaks = (layers >= padded[:-2]) & (layers > padded[2:])
    # Walls put as many points in every layer. A floor stands far above that, and is one of the widest.
    peaks &= (layers >= 3 * np.median(layers[layers > 0])) & (layers >= layers.max() / 4)
    sizes, levels = layers[peaks], bottom + (np.flatnonzero(peaks) - 0.5) * _STEP

    cuts, floor = [], bottom
    while (above := levels[levels >= floor + _LOWEST_STOREY]).size:
        slab = (levels >= above[0]) & (levels <= above[0] + _THICKEST_SLAB)
        floor = levels[slab & (sizes >= sizes[slab].max() / 2)][-1]  # desks and beds cover less than half
        if _carries_a_storey(points, floor, sizes[slab].max()):
            cuts.append(float(floor - 1.5 * _STEP))
    return cuts


def _carries_a_storey(points: np.ndarray, level: float, size: int) -> bool:
    """Whether things lie above a surface of `size` points, unlike a ceiling, and below, unlike a terrace."""
    rise = points[:, 2] - level
    content = (rise > _LOWEST_CONTENT) & (rise < _LOWEST_STOREY)
    if content.sum() < size / 20:
        return False
    columns = np.floor(points[:, :2] - points[:, :2].min(0)).astype(np.int64) @ (1 << 20, 1)
    surface = np.unique(columns[np.abs(rise) < _STEP])
    over, under = (np.isin(surface, columns[part]).mean() for part in (content, rise < -_THICKEST_SLAB))
    return bool(over > 0.2 and under > 0.5)
