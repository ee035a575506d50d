"""Whether a scan leans or its ground slopes. Walls, poles and trunks are vertical on any ground."""

import numpy as np

from fewbox.geometry.frame.patches import Patches
from fewbox.ops.jit import kernel

_POINTS = 2048
_STEEPEST = np.cos(np.radians(37))  # ground
_WIDEST_ROOM, _NARROWEST_SITE = 15, 5  # metres
_CANOPY = 0.3  # the median roughness of a scan that is mostly foliage
_CONE = np.radians(3.5)


def only_slopes(patches: Patches, lean: np.ndarray, axis: np.ndarray, width: float, outdoors: float) -> bool:
    """Whether `axis` is up, though the surfaces suggest `lean`.

    `width` is the scan's in metres, and `outdoors` the chance that it was made there.
    """
    if patches.is_on_map(axis):  # georeferenced scans are level
        return True
    if lean @ axis < _STEEPEST or width < _NARROWEST_SITE:
        return False
    points = np.ascontiguousarray(
        (patches.points[:_POINTS] - patches.points[0]).T / patches.width, np.float32
    )
    if width > _WIDEST_ROOM or outdoors > 0.5:
        # From the air, a canopy hides what is straight below it, so other directions outvote the true one.
        # Hence foliage proves no lean, and a lean must outvote the directions on both sides of it.
        if np.median(patches.roughness) > _CANOPY:
            return True
        beyond = 2 * (lean @ axis) * lean - axis
        return not all(_outvotes(points, lean, other, 1.3) for other in (axis, beyond))
    # Floors are level, so indoors the lean is kept unless the axis clearly wins.
    return _outvotes(points, axis, lean, 2.5)


def _outvotes(points: np.ndarray, first: np.ndarray, second: np.ndarray, ratio: float) -> bool:
    """Whether `first` has `ratio` times the votes of `second`, and leads by three standard deviations."""
    won, lost = _votes(points, first.astype(np.float32), second.astype(np.float32))
    return won > ratio * lost and won - lost > 3 * (won + lost) ** 0.5


@kernel(fastmath=True)
def _votes(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[int, int]:
    """How many of the (3, n) points have more others straight above and below them if `first` is up, and
    how many if `second` is. Points of bare ground have none either way."""
    x, y, z = points[0], points[1], points[2]
    along_first = x * first[0] + y * first[1] + z * first[2]
    along_second = x * second[0] + y * second[1] + z * second[2]
    cone = np.float32(np.cos(_CONE) ** 2)
    for_first = for_second = 0
    for i in range(len(x)):
        lead = np.float32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            least = cone * (dx * dx + dy * dy + dz * dz)
            rise_first, rise_second = along_first[j] - along_first[i], along_second[j] - along_second[i]
            lead += np.float32(rise_first**2 > least) - np.float32(rise_second**2 > least)
        for_first, for_second = for_first + int(lead > 0), for_second + int(lead < 0)
    return for_first, for_second
