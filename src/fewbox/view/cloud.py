"""The points that are drawn of a scan: upright, downsampled, and with any ceiling removed."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import Frame
from fewbox.geometry.sampling import sample, voxel_downsample
from fewbox.geometry.scan import Scan
from fewbox.view.style import height_colors

_LOWEST_CEILING = 1.9  # metres
_WALL_HEIGHT = 1.4  # metres; a scan this tall is seen from steeply above, over its walls
_PLAN_CELLS = 32


@dataclass(frozen=True, eq=False)
class DisplayCloud:
    points: np.ndarray  # (N, 3) float32 in the model's frame; every prefix is spread over the scan
    own_colors: np.ndarray | None  # (N, 3) uint8
    toward_viewer: float  # radians about z: the side from which the scan is best seen
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # (N,) in the scan, where known

    @cached_property
    def colors(self) -> np.ndarray:
        """(N, 3) uint8: the scan's own, or else by height."""
        if self.own_colors is None:
            return height_colors(self.points)
        # Gamma lifts the dark colours that indoor cameras give.
        return (255 * np.linspace(0, 1, 256) ** 0.8).astype(np.uint8)[self.own_colors]

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3): the low and high corner of all but outliers."""
        return _bounds(self.points)

    @property
    def outline(self) -> np.ndarray:
        """Some points, none an outlier, that span the scan."""
        some, (low, high) = self.points[:5000], self.bounds
        typical = some[((some >= low) & (some <= high)).all(1)]
        return typical if len(typical) else self.bounds

    @property
    def best_angles(self) -> tuple[float, float]:
        """The azimuth and elevation of the first view, in radians."""
        walled = np.ptp(self.bounds[:, 2]) > _WALL_HEIGHT
        return self.toward_viewer + 0.45, float(np.radians(55 if walled else 36))

    @cached_property
    def spacing(self) -> np.ndarray:
        """(N,) metres: the radius of a disc at each point that leaves few holes in a surface."""
        if len(self.points) < 5:
            return np.full(len(self.points), 0.01)
        gaps = KDTree(self.points, balanced_tree=False).query(self.points, [5])[0][:, 0]
        return np.minimum(gaps, 1.8 * np.median(gaps)) * 0.8


def make_cloud(
    scan: Scan, frame: Frame, most_points: int, keep: Boxes | None = None, ceiling: bool = False
) -> DisplayCloud:
    """`keep` holds boxes of the model's frame whose points stay even where the ceiling goes."""
    scan = without_failed_returns(scan)
    chosen = sample(np.arange(len(scan.points)), 4 * most_points)
    points = frame.points_to_model(scan.points[chosen])
    if not ceiling:
        shown = points[:, 2] <= _below_ceiling(points[:20_000])
        if keep is not None:
            shown[~shown] = _inside_any(keep, points[~shown])
        chosen, points = chosen[shown], points[shown]
    toward_viewer = _toward_sensor(points[:20_000])
    even = _even_out(points, most_points)
    chosen, points = chosen[even], points[even]
    colors = None if scan.colors is None else scan.colors[chosen]
    plain = colors is None or not (colors != colors[:1]).any()
    return DisplayCloud(points, None if plain else colors, toward_viewer, chosen)


def _inside_any(boxes: Boxes, points: np.ndarray) -> np.ndarray:
    inside = np.zeros(len(points), bool)
    for index in np.flatnonzero(boxes.center[:, 2] + boxes.size[:, 2] / 2 > points[:, 2].min(initial=np.inf)):
        inside |= boxes[index : index + 1].contains(points)[0]
    return inside


def _bounds(points: np.ndarray) -> np.ndarray:
    if not len(points):
        return np.array([[-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]])
    return np.quantile(points[:20_000], [0.002, 0.998], axis=0).astype(np.float64)


def _span(points: np.ndarray) -> float:
    low, high = _bounds(points)
    return max(float((high - low).max()), 1e-3)


def _even_out(points: np.ndarray, most_points: int) -> np.ndarray:
    """Indices after voxel downsampling to `most_points`, which removes points from dense regions first."""
    kept, voxel = np.arange(len(points)), _span(points) / np.sqrt(most_points) / 2
    while len(kept) > most_points:
        kept, voxel = kept[voxel_downsample(points[kept], voxel)], voxel * 1.3
    return kept


def _below_ceiling(points: np.ndarray) -> float:
    """The height to cut at: infinite unless the top of the scan roofs over a good part of its plan."""
    low, high = _bounds(points)
    height = high[2] - low[2]
    if height < _LOWEST_CEILING:
        return np.inf
    cell = _span(points) / _PLAN_CELLS
    plan = points * [1, 1, 0]
    roofed = len(voxel_downsample(plan[points[:, 2] > high[2] - 0.2 * height], cell))
    return low[2] + 0.72 * height if roofed > 0.3 * len(voxel_downsample(plan, cell)) else np.inf


def _toward_sensor(points: np.ndarray) -> float:
    """Points crowd toward the sensor, and the surfaces that it saw face it."""
    if len(points) < 100:
        return -np.pi / 2
    offset = points.mean(0) - points[voxel_downsample(points, _span(points) / _PLAN_CELLS)].mean(0)
    return float(np.arctan2(offset[1], offset[0]))
