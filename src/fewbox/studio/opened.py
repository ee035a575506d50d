"""A scan that is open in the studio, and what a click on it hits."""

from dataclasses import dataclass

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import Frame, find_frame
from fewbox.geometry.sampling import sample
from fewbox.geometry.scan import Scan
from fewbox.io.folder import ScanFile
from fewbox.view.cloud import DisplayCloud, make_cloud
from fewbox.view.sky import daylight

SHOWN_POINTS = 100_000  # unless asked for more: even a browser with no graphics card keeps up
_NEAR_MISS = 0.006  # radians, or about five pixels


@dataclass(frozen=True, eq=False)
class OpenScan:
    file: ScanFile
    scan: Scan
    frame: Frame
    points: np.ndarray  # (N, 3) float32, upright and shuffled: all of them, which boxes are fitted to
    cloud: DisplayCloud  # the ones on screen
    light: np.ndarray

    @staticmethod
    def read(
        file: ScanFile, labelled: Boxes, up: str, units: str, ceiling: bool = False, shown: int = SHOWN_POINTS
    ) -> "OpenScan":
        scan = without_failed_returns(file.read_scan())
        frame = find_frame(scan, up, units, labelled)
        cloud = make_cloud(scan, frame, shown, frame.boxes_to_model(labelled), ceiling)
        points = sample(frame.points_to_model(scan.points), len(scan.points))
        return OpenScan(file, scan, frame, points, cloud, daylight(cloud))

    def point_on_ray(self, origin: np.ndarray, direction: np.ndarray) -> np.ndarray | None:
        """The shown point that a ray of unit direction hits first, or only just misses."""
        offsets = self.cloud.points - origin.astype(np.float32)
        depth = offsets @ direction.astype(np.float32)
        offsets -= depth[:, None] * direction.astype(np.float32)
        aside = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        # A generous disc, so that the click does not slip through a hole onto what lies behind.
        hit = np.flatnonzero((depth > 0) & (aside < np.maximum(1.3 * self.cloud.spacing, _NEAR_MISS * depth)))
        if not len(hit):
            return None
        first = hit[depth[hit].argmin()]
        surface = hit[
            depth[hit] < depth[first] + 4 * max(self.cloud.spacing[first], _NEAR_MISS * depth[first])
        ]
        return self.cloud.points[surface[aside[surface].argmin()]].astype(np.float64)


def box_at(boxes: Boxes, point: np.ndarray) -> int | None:
    """The smallest box that holds the point."""
    inside = boxes.contains(point[None], margin=1e-3)[:, 0]
    return _least(np.where(inside, boxes.size.prod(1), np.inf))


def box_on_ray(boxes: Boxes, origin: np.ndarray, direction: np.ndarray) -> int | None:
    """The first box that the ray enters."""
    start = np.einsum("ni,nij->nj", origin - boxes.center, boxes.axes)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = (np.array([-boxes.size, boxes.size]) / 2 - start) / (direction @ boxes.axes)
    enters, leaves = crossings.min(0).max(1), crossings.max(0).min(1)
    return _least(np.where((enters > 0) & (enters <= leaves), enters, np.inf))


def _least(costs: np.ndarray) -> int | None:
    return int(costs.argmin()) if np.isfinite(costs).any() else None
