"""A scan's sample and centroid, unaffected by the order of the points, by repeats and by outliers."""

from dataclasses import dataclass

import numpy as np

from fewbox.ops.jit import kernel

_SAMPLE = (2048, 65_536)  # a whole floor needs more points than a room for its patches to be flat
_HASHES = 2**62
_GAP = 8  # points this many times as far out as all the nearer ones are outliers
_FARTHEST = 1e15  # squares of distances must fit float32


@dataclass(frozen=True, eq=False)
class Inliers:
    points: np.ndarray  # (n, 3) float64, distinct, in an order of which every prefix is a random sample
    share: float  # of the scan's distinct points that were drawn
    middle: np.ndarray  # (3,) the median
    distances: np.ndarray  # (n,) of the points from the middle
    reach: np.ndarray  # (3,) the distances within which 50%, 90% and 99% of the points lie


def find_inliers(points: np.ndarray) -> Inliers:
    """Of (N, 3) contiguous floats. Points at 0, 0, 0 are left out: sensors put failed returns there."""
    few, share = _draw(points, _SAMPLE[0])
    if (wanted := min(int(len(few) / share) // 128, _SAMPLE[1])) > len(few):
        few, share = _draw(points, wanted)
    if not len(few):
        return Inliers(few, share, np.zeros(3), np.zeros(0), np.zeros(3))
    middle = np.sort(few.T)[:, len(few) // 2]
    offsets = (few - middle).clip(-_FARTHEST, _FARTHEST)
    distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    ranked, half = np.sort(distances), len(few) // 2
    gaps = np.flatnonzero(ranked[half + 1 :] > _GAP * ranked[half:-1])
    if len(gaps):
        ranked = ranked[: half + gaps[0] + 1]
        few, distances = few[distances <= ranked[-1]], distances[distances <= ranked[-1]]
    return Inliers(few, share, middle, distances, ranked[np.array([50, 90, 99]) * len(ranked) // 100])


def centroid(points: np.ndarray, inliers: Inliers) -> np.ndarray:
    """(3,) the mean of all points but outliers. Unlike any sample, it moves and turns with the scan."""
    radius = 20 * inliers.reach[1]
    return inliers.middle + _mean_offset(points, inliers.middle, radius) if radius > 0 else inliers.middle


def _draw(points: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """The `count` distinct points with the least hashes, and their rough share of all distinct ones."""
    share = 1.15 * count / max(len(points), 1)
    while True:
        indices, hashes = _hashed_below(points, int(min(share, 1) * _HASHES))
        order = hashes.argsort()
        order = order[np.diff(hashes[order], prepend=-1) > 0]
        if len(order) > count or share >= 1:
            drawn = points.take(indices[order[:count]], axis=0).astype(np.float64, copy=False)
            return drawn, float(hashes[order[count]] / _HASHES) if len(order) > count else 1.0
        share *= 1.3 * count / (len(order) + 1)


@kernel
def _hashed_below(points: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the points whose coordinates hash to less than `limit`, and those hashes."""
    indices, hashes = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    count, half = 0, np.uint64(32)
    for i in range(len(points)):
        mixed = np.uint64(0)
        for axis in range(3):
            mixed ^= np.float64(points[i, axis]).view(np.uint64)
            mixed = (mixed ^ mixed >> half) * np.uint64(0x9E3779B97F4A7C15)
        hashed = np.int64((mixed ^ mixed >> half) * np.uint64(0x2545F4914F6CDD1D) >> np.uint64(2))
        if hashed < limit and (points[i, 0] != 0 or points[i, 1] != 0 or points[i, 2] != 0):
            indices[count], hashes[count] = i, hashed
            count += 1
    return indices[:count], hashes[:count]


@kernel
def _mean_offset(points: np.ndarray, middle: np.ndarray, radius: float) -> np.ndarray:
    """Of the points within `radius`. It sums whole numbers, since a sum of floats depends on their order."""
    steps = 2.0**32
    per_unit = steps / radius
    middle_x, middle_y, middle_z = middle
    sum_x = sum_y = sum_z = count = 0
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        dx, dy, dz = (x - middle_x) * per_unit, (y - middle_y) * per_unit, (z - middle_z) * per_unit
        if dx * dx + dy * dy + dz * dz <= steps * steps and (x != 0 or y != 0 or z != 0):
            sum_x, sum_y, sum_z = sum_x + int(dx), sum_y + int(dy), sum_z + int(dz)
            count += 1
    return np.array([sum_x, sum_y, sum_z]) / (count * per_unit)
