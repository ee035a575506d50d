"""What the network sees of a scan: nested voxel samples of the points above the ground.

Lengths are at the model's scale, where the objects sought measure from 0.25 to about 3.
"""

from typing import NamedTuple

import numpy as np

from fewbox import ops
from fewbox.geometry.ground import Band, find_ground

VOXEL = 0.04  # of the input points
LEVEL_VOXELS = (0.11, 0.16, 0.34, 0.7)  # of the backbone's levels; the second holds the seeds


class Levels(NamedTuple):
    indices: np.ndarray  # (n,) of the input points in the scan, coarsest first, so each level is a prefix
    counts: tuple[int, ...]  # of each level, finest first
    heights: np.ndarray  # (counts[0], 3) as `Ground.heights` gives them

    def where(self, kept: np.ndarray) -> "Levels":
        """Only the input points of the (n,) mask."""
        counts = tuple(int(np.count_nonzero(kept[:count])) for count in self.counts)
        return Levels(self.indices[kept], counts, self.heights[kept[: self.counts[0]]])


def find_levels(points: np.ndarray, band: Band) -> Levels:
    """Of one or more (N, 3) float32 points, whatever their order. All may be dropped as bare ground."""
    ground = find_ground(points, band)
    indices = ground.kept[ops.voxel_sample(points.take(ground.kept, axis=0), VOXEL)]
    level, shells = indices, []
    for side in LEVEL_VOXELS:
        chosen = np.zeros(len(level), bool)
        chosen[ops.voxel_sample(points.take(level, axis=0), side)] = True
        shells.append(level[~chosen])
        level = level[chosen]
    counts = len(indices) - np.cumsum([len(shell) for shell in shells])
    indices = np.concatenate([level, *reversed(shells)])
    return Levels(indices, tuple(counts.tolist()), ground.heights(points.take(indices[: counts[0]], axis=0)))
