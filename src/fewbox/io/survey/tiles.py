"""The LAS files of a survey: their headers, and their points in pieces of bounded size."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import laspy
import numpy as np
from laspy import DecompressionSelection as Layers
from laspy.copc import Bounds, load_octree_for_query

from fewbox.errors import FewboxError
from fewbox.geometry.frame import check_frame_names, metres_along_axes
from fewbox.io.kinds import files_in
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans.las import ALL_LAYERS, check_points, open_las, usable
from fewbox.io.scans.limits import check_whole
from fewbox.io.survey.systems import System, common_system, given_system, stated_system

SUFFIXES = (".las", ".laz")
PIECE = 1 << 20  # points
GROUND_CLASS = 2
FARTHEST = 1e8  # metres from the origin; no map reaches that far
STRAY = 1000.0  # metres outside a header's bounds, which are often a little out of date
_SHAPE_LAYERS = Layers.XY_RETURNS_CHANNEL | Layers.Z | Layers.CLASSIFICATION | Layers.FLAGS

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Tile:
    """Its points come as rows of x, y, z and 1 for ground; with `appearance`, also intensity and RGB."""

    path: Path
    count: int
    bounds: np.ndarray  # (2, 2) the low and high x and y that its header states, in metres
    scales: np.ndarray  # (3,) from the file's integers to metres
    offsets: np.ndarray  # (3,) metres
    is_copc: bool
    appearance: bool = False

    @contextmanager
    def opened(self, layers: Layers = ALL_LAYERS) -> Iterator[laspy.LasReader]:
        with reading(self.path, "a LAS file"), open_las(self.path, layers) as reader:
            check_points(self.path, reader.header)
            yield reader

    def integers(self) -> Iterator[np.ndarray]:
        """(n, 4 or 8) int32 rows, with x, y and z as the file stores them."""
        with self.opened(self._layers) as reader:
            found = 0
            for records in reader.chunk_iterator(PIECE):
                found += len(records)
                self._check_bounds(records)
                yield self._rows(records)
            check_whole(found, self.count)

    def in_metres(self, integers: np.ndarray) -> np.ndarray:
        rest = integers.shape[1] - 3
        rows = integers * np.r_[self.scales, np.ones(rest)]
        rows += np.r_[self.offsets, np.zeros(rest)]
        return rows

    def nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """The (n, 2, 2) bounds and (n,) point counts of a COPC file's octree."""
        with self.opened(), laspy.CopcReader.open(self.path) as reader:
            nodes = load_octree_for_query(reader.source, reader.copc_info, reader.root_page)
            nodes = [node for node in nodes if node.point_count]
            check_whole(sum(node.point_count for node in nodes), self.count)
            bounds = np.array([[node.bounds.mins[:2], node.bounds.maxs[:2]] for node in nodes])
            bounds = (bounds * (self.scales / reader.header.scales)[:2]).clip(*self.bounds)
            return bounds, np.array([node.point_count for node in nodes])

    def window(self, window: np.ndarray) -> np.ndarray:
        """The rows of a COPC file in a (2, 2) window that overlaps it, and maybe a few more."""
        with (
            reading(self.path, "a COPC file"),
            laspy.CopcReader.open(self.path, decompression_selection=self._layers) as reader,
        ):
            near = window.clip(*self.bounds) + np.array([[-0.01], [0.01]])
            records = reader.query(Bounds(*near * (reader.header.scales / self.scales)[:2]))
            return self.in_metres(self._rows(records))

    def _check_bounds(self, records: laspy.ScaleAwarePointRecord) -> None:
        """LAZ has no checksum. Damage that it decodes scatters the points far and wide."""
        ends = np.array([[end(records.X), end(records.Y)] for end in (np.min, np.max)])
        ends = ends * self.scales[:2] + self.offsets[:2]
        stated = self.bounds if self.bounds.any() else ends  # some writers leave them at zero
        if not (np.abs(ends - ends.clip(*stated)).max() < STRAY and np.abs(ends).max() < FARTHEST):
            raise Refusal("damaged: has points far outside the bounds that its header states")

    @property
    def _layers(self) -> Layers:
        return _SHAPE_LAYERS | Layers.INTENSITY | Layers.RGB if self.appearance else _SHAPE_LAYERS

    def _rows(self, records: laspy.ScaleAwarePointRecord) -> np.ndarray:
        rows = np.zeros((len(records), 8 if self.appearance else 4), np.int32)
        rows[:, 3] = np.asarray(records.classification) == GROUND_CLASS
        for column, name in enumerate(("X", "Y", "Z", "", "intensity", "red", "green", "blue")):
            if column < rows.shape[1] and name in records.point_format.dimension_names:
                rows[:, column] = records[name]
        return rows if (kept := usable(records)).all() else rows[kept]


@dataclass(frozen=True, eq=False)
class Survey:
    tiles: list[Tile]
    system: System

    @property
    def metres(self) -> np.ndarray:
        """(3,) in a unit of x, y and z."""
        return metres_along_axes(self.system.units or "m")


def read_survey(folder: Path, crs: str | None, units: str, on_error: Callable[[FewboxError], None]) -> Survey:
    """From the headers alone. `crs` and `units` override them."""
    check_frame_names("auto", units)
    given, tiles, systems, errors = given_system(crs) if crs else None, [], {}, []
    for path in files_in(folder.absolute(), SUFFIXES):
        try:
            with reading(path, "a LAS file"), open_las(path) as reader:
                tile, system = _tile(path, reader.header), given or stated_system(reader.header)
        except FewboxError as error:
            errors.append(error)
        else:
            tiles.append(tile)
            systems[path.name] = system if units == "auto" else system._replace(units=units)
    if not tiles:
        raise errors[0] if errors else FewboxError(f"{folder}: holds no LAS or LAZ file")
    for failure in errors:
        on_error(failure)
    survey = Survey([], common_system(folder, systems))
    if survey.system.crs is None:
        unit = survey.system.units or "metres"
        log.warning("%s: its files state no CRS, and are taken to be in %s; --crs gives one", folder, unit)
    metres = survey.metres
    for tile in tiles:
        scales, offsets = tile.scales * metres, tile.offsets * metres
        survey.tiles.append(replace(tile, bounds=tile.bounds * metres[:2], scales=scales, offsets=offsets))
    return survey


def _tile(path: Path, header: laspy.LasHeader) -> Tile:
    bounds = np.array([header.mins[:2], header.maxs[:2]])
    if not ((header.scales > 0) & (header.scales < 1e3) & np.isfinite(header.offsets)).all():
        raise Refusal("damaged: its header's scales or offsets are impossible")
    is_copc = bool(header.vlrs.get_by_id("copc")) and header.point_count > 0
    return Tile(path, header.point_count, bounds, header.scales, header.offsets, is_copc)
