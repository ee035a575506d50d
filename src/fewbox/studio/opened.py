"""The scans that are open in the studio: upright, in metres, and quick to take samples of."""

import threading
from collections import OrderedDict
from functools import cached_property

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import Frame, find_frame
from fewbox.geometry.sampling import sample, within
from fewbox.geometry.scan import Scan
from fewbox.geometry.terrain import CELL as TERRAIN_CELL
from fewbox.geometry.terrain import Terrain, find_terrain
from fewbox.io.folder import ScanFile
from fewbox.studio.project import Project, Stamp, stamp
from fewbox.teaching.lidar import outdoor_lidar
from fewbox.view.cloud import DisplayCloud, make_cloud

SHOWN_POINTS = 100_000  # unless asked for more
_TERRAIN_POINTS = 400_000
_WIDEST_TERRAIN = 4000.0  # metres; strays must not size its grid
_CACHED_POINTS, _CACHED_SCANS = 12_000_000, 32


class OpenScan:
    def __init__(self, scan: Scan, frame: Frame, labelled: Boxes | None = None) -> None:
        """The points of `labelled` boxes are shown even where the ceiling is not."""
        self.scan, self.frame, self._kept = scan, frame, labelled and frame.boxes_to_model(labelled)
        self.order = sample(np.arange(len(scan.points)), len(scan.points))
        # (N, 3) float32 in that order, of which every prefix is spread over the scan.
        self.points = frame.points_to_model(scan.points)[self.order]
        self.origin = frame.points_to_model(np.zeros((1, 3)))[0]  # of the file: where a lidar mostly is
        self._overviews: dict[tuple[int, bool], DisplayCloud] = {}

    @property
    def frame_key(self) -> str:
        """Differs where upright coordinates would mean another place in the file."""
        return f"{self.frame.units} {self.frame.origin.tolist()} {self.frame.rotation.tolist()}"

    @cached_property
    def outdoors(self) -> bool:
        return outdoor_lidar(self.points, self.origin) is not None

    @cached_property
    def terrain(self) -> Terrain:
        some = self.points[:_TERRAIN_POINTS].astype(np.float64)
        some = some[np.abs(some - np.quantile(some, 0.5, 0, method="lower")).max(1) < _WIDEST_TERRAIN / 2]
        # Reflections off cars and wet roads lie under the ground, so each cell loses its lowest few points.
        cells = (some[:, :2] // TERRAIN_CELL).astype(np.int64) @ (1 << 30, 1)
        order = np.lexsort((some[:, 2], cells))
        _, starts, counts = np.unique(cells[order], return_index=True, return_counts=True)
        some = some[order[starts + counts // 8]]
        return find_terrain(some, np.zeros(len(some), bool))

    def points_in(self, box: Boxes, wanted: int = 5000) -> np.ndarray:
        """Of one upright box."""
        near = self.points[
            indices_within(self.points, box.center[0], np.ptp(box.corners[0], axis=0) / 2, wanted)
        ]
        return near[box.contains(near)[0]]

    def overview(self, count: int = SHOWN_POINTS, ceiling: bool = False) -> DisplayCloud:
        key = count, ceiling or self.outdoors  # or a forest would lose its canopy
        if key not in self._overviews:
            self._overviews[key] = make_cloud(self.scan, self.frame, count, self._kept, key[1])
        return self._overviews[key]


def indices_within(
    points: np.ndarray, center: np.ndarray, reach: float | np.ndarray, wanted: int
) -> np.ndarray:
    """About `wanted` of the shuffled points in a cuboid, or all there are. It reads no more than it must."""
    enough = int(len(points) * wanted / max(count_within(points, center, reach), wanted))
    return within(points[:enough], center - reach, center + reach)


def count_within(points: np.ndarray, center: np.ndarray, reach: float | np.ndarray) -> float:
    """An estimate, from the first of the shuffled points."""
    some = points[:50_000]
    return len(within(some, center - reach, center + reach)) * len(points) / len(some)


class OpenScans:
    """Keeps the scans that were last used, and tells the project which are damaged."""

    def __init__(self, project: Project, up: str, units: str) -> None:
        self.project, self.up, self.units = project, up, units
        self._cache: OrderedDict[str, tuple[Stamp, OpenScan]] = OrderedDict()
        self._lock = threading.Lock()

    def open(self, file: ScanFile) -> OpenScan:
        now = stamp(file.path)
        with self._lock:
            if file.name in self._cache and self._cache[file.name][0] == now:
                self._cache.move_to_end(file.name)
                return self._cache[file.name][1]
        opened = OpenScan(*self.read(file), self.project.cached(file).boxes)
        with self._lock:
            self._cache[file.name] = (now, opened)
            self._cache.move_to_end(file.name)
            while len(self._cache) > 2 and self._is_full():
                self._cache.popitem(last=False)
        return opened

    def read(self, file: ScanFile) -> tuple[Scan, Frame]:
        now = stamp(file.path)
        try:
            scan = without_failed_returns(file.read_scan())
            if not len(scan.points):
                raise FewboxError(f"{file.path}: holds no points")
            frame = find_frame(scan, self.up, self.units, self.project.cached(file).boxes)
        except FewboxError as error:
            self.project.note_check(file, now, str(error))
            raise
        self.project.note_check(file, now, "")
        return scan, frame

    def _is_full(self) -> bool:
        points = sum(len(opened.points) for _, opened in self._cache.values())
        return points > _CACHED_POINTS or len(self._cache) > _CACHED_SCANS
