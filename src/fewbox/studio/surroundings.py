"""The neighbourhood of a click, in patches, with floors and walls told from the things on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewbox.geometry.fit import fit_box
from fewbox.geometry.sampling import voxel_downsample
from fewbox.studio.opened import count_within, indices_within
from fewbox.studio.patches import NEIGHBOURS, Patches, find_patches

_REACHES = (0.05, 0.15, 0.45, 1.35, 4.0, 12.0)  # metres from the click
_USUAL_START = 2
# Of one neighbourhood. In a large scan, finding them takes much of the time that a click has.
_PATCH_POINTS, _PATCH_POINTS_IF_LARGE, _LARGE_SCAN = 9000, 6000, 1_000_000


@dataclass(frozen=True, eq=False)
class Surroundings:
    reach: float
    patches: Patches
    clicked: int  # the patch
    cut: np.ndarray  # (P,) bool: goes on beyond the reach
    background: np.ndarray  # (P,) bool: floors, table tops and walls

    @property
    def clicked_background(self) -> bool:
        return bool(self.background[self.clicked])

    def box_round(self, group: np.ndarray) -> np.ndarray:
        """(7,) for a (P,) mask of patches."""
        return fit_box(self.patches.points[group[self.patches.patch_ids]])


def widening(points: np.ndarray, spot: np.ndarray) -> Iterator[Surroundings]:
    """Ever wider and coarser, until the whole scan is in. Only a dense scan starts below a mug's size."""
    most = _PATCH_POINTS if len(points) < _LARGE_SCAN else _PATCH_POINTS_IF_LARGE
    first = sum(count_within(points, spot, reach) < 4 * most for reach in _REACHES[:_USUAL_START])
    for reach in _REACHES[first:]:
        near = _downsampled(points[indices_within(points, spot, reach, 5 * most)], reach, most)
        if len(near) > 4 * NEIGHBOURS:
            yield _segmented(near, spot, reach)
        if count_within(points, spot, reach) >= len(points):
            return


def _downsampled(points: np.ndarray, reach: float, most: int) -> np.ndarray:
    kept, voxel = points, reach / 90
    while len(kept) > most:
        kept = points[voxel_downsample(points, voxel)]
        voxel *= max(1.1, np.sqrt(len(kept) / most))
    return kept


def _segmented(points: np.ndarray, spot: np.ndarray, reach: float) -> Surroundings:
    patches = find_patches(points)
    clicked = patches.patch_ids[np.linalg.norm(points - spot, axis=1).argmin()]
    cut = (np.maximum(patches.high - spot, spot - patches.low) > reach - 2 * patches.spacing).any(1)
    heights, upness = patches.centers[:, 2], np.abs(patches.normals[:, 2])
    level, large = upness > 0.95, patches.sizes > 0.04 * len(points)
    ground = np.quantile(points[:, 2], 0.02)
    background = cut & large & (level | (upness < 0.15))
    background |= level & large & (heights < ground + 5 * patches.tolerance)
    # Shadows and noise break pieces off a floor.
    for height in [ground, *heights[background & level]]:
        low = patches.high[:, 2] < height + 4 * patches.tolerance
        background |= low & (np.abs(heights - height) < 2 * patches.tolerance)
    return Surroundings(reach, patches, clicked, cut, background)
