"""The neighbourhood of a click, in patches, with floors and walls told from the things on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewbox.geometry.fit import fit_box
from fewbox.geometry.sampling import voxel_downsample, within
from fewbox.studio.patches import NEIGHBOURS, Patches, find_patches

_REACHES = (0.05, 0.15, 0.45, 1.35, 4.0, 12.0)  # metres from the click
_USUAL_START = 2
_PATCH_POINTS = 9000


@dataclass(frozen=True, eq=False)
class Surroundings:
    reach: float
    patches: Patches
    clicked: int  # the patch
    cut: np.ndarray  # (P,) bool: goes on beyond the reach
    backdrop: np.ndarray  # (P,) bool: floors, table tops and walls

    @property
    def clicked_backdrop(self) -> bool:
        return bool(self.backdrop[self.clicked])

    def box_round(self, group: np.ndarray) -> np.ndarray:
        """(7,) for a (P,) mask of patches."""
        return fit_box(self.patches.points[group[self.patches.owner]])


def widening(points: np.ndarray, spot: np.ndarray) -> Iterator[Surroundings]:
    """Ever wider and coarser, until the whole scan is in. Only a dense scan starts below a mug's size."""
    first = sum(_count_within(points, spot, reach) < 4 * _PATCH_POINTS for reach in _REACHES[:_USUAL_START])
    for reach in _REACHES[first:]:
        near = _thinned(points_within(points, spot, reach, 5 * _PATCH_POINTS), reach)
        if len(near) > 4 * NEIGHBOURS:
            yield _survey(near, spot, reach)
        if _count_within(points, spot, reach) >= len(points):
            return


def points_within(points: np.ndarray, spot: np.ndarray, reach: float, wanted: int) -> np.ndarray:
    """About `wanted` of the shuffled points in a cube, or all there are. It reads no more than it must."""
    enough = points[: int(len(points) * wanted / max(_count_within(points, spot, reach), wanted))]
    return enough[within(enough, spot - reach, spot + reach)]


def _count_within(points: np.ndarray, spot: np.ndarray, reach: float) -> float:
    """An estimate, from the first of the shuffled points."""
    some = points[:50_000]
    return len(within(some, spot - reach, spot + reach)) * len(points) / len(some)


def _thinned(points: np.ndarray, reach: float) -> np.ndarray:
    kept, voxel = points, reach / 90
    while len(kept) > _PATCH_POINTS:
        kept = points[voxel_downsample(points, voxel)]
        voxel *= max(1.1, np.sqrt(len(kept) / _PATCH_POINTS))
    return kept


def _survey(points: np.ndarray, spot: np.ndarray, reach: float) -> Surroundings:
    patches = find_patches(points)
    clicked = patches.owner[np.linalg.norm(points - spot, axis=1).argmin()]
    cut = (np.maximum(patches.high - spot, spot - patches.low) > reach - 2 * patches.spacing).any(1)
    heights, upness = patches.centers[:, 2], np.abs(patches.normals[:, 2])
    level, large = upness > 0.95, patches.sizes > 0.04 * len(points)
    ground = np.quantile(points[:, 2], 0.02)
    backdrop = cut & large & (level | (upness < 0.15))
    backdrop |= level & large & (heights < ground + 5 * patches.tolerance)
    # Shadows and noise break pieces off a floor.
    for height in [ground, *heights[backdrop & level]]:
        low = patches.high[:, 2] < height + 4 * patches.tolerance
        backdrop |= low & (np.abs(heights - height) < 2 * patches.tolerance)
    return Surroundings(reach, patches, clicked, cut, backdrop)
