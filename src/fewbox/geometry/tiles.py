"""Cutting a scan into pieces that the network can take, and joining what it finds in them.

Lengths are at the model's scale, where the objects sought measure from 0.25 to about 3.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewbox import ops
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.fit import fit_box
from fewbox.geometry.sampling import as_floats, bounds, change_frame, sample, thin, thin_shuffled, within
from fewbox.geometry.storeys import storey_cuts
from fewbox.progress import Progress, silent

VOXEL = 0.04
TILE_POINTS = 12_288
MERGE_IOU = 0.25
MAX_TILES = 20_000  # 4 GB of points, for 100,000 square metres of floor
MAX_REACH = 1e5  # farther from the origin, float32 is coarser than a centimetre

# The network spreads a fixed number of seeds over a tile, so accuracy falls as the surface in it grows.
_ROOM_WIDTH, _ROOM_AREA = 8.5, 150.0  # a whole scan is one tile up to this width, or with so little surface
_TILE_WIDTH, _TILE_AREA = 4.8, 60.0  # the same for the pieces of a larger one
_SPARSE_WIDTH = 16.0  # no tile is wider
_MARGIN = 1.25  # how far a tile reaches beyond the region that it owns
_OWNED_WIDTH = _TILE_WIDTH - 2 * _MARGIN
_SLACK = 0.25  # two tiles may each place a centre just over their border
_FEWEST_POINTS = 32
_SURVEY_POINTS = 1024  # enough to judge a tile's bounds by


@dataclass(frozen=True, eq=False)
class Tile:
    points: np.ndarray  # (n, 3) float32, as the network takes them
    origin: np.ndarray  # (3,) where the tile's origin lies in the scan
    heading: float  # the direction of the tile's x axis in the scan
    region: np.ndarray  # (2, 3) low and high corners, in the tile, of the centres that it answers for

    def boxes_from_tile(self, boxes: Boxes) -> Boxes:
        center = boxes.center @ yaw_rotation(self.heading).T + self.origin
        return replace(boxes, center=center, yaw=(boxes.yaw + self.heading + np.pi / 2) % np.pi - np.pi / 2)

    def owns(self, centres: np.ndarray) -> np.ndarray:
        """(n,) bool for (n, 3) centres in the tile's coordinates."""
        return ((centres >= self.region[0] - _SLACK) & (centres <= self.region[1] + _SLACK)).all(1)


class _Piece(NamedTuple):
    """Thinned and shuffled points, so that any prefix is a fair sample."""

    points: np.ndarray
    region: np.ndarray
    one_storey: bool = False

    def between(self, axis: int, low: float, high: float, margin: float) -> "_Piece":
        along = self.points[:, axis]
        kept = np.flatnonzero((along >= low - margin) & (along < high + margin))
        region = self.region.copy()
        region[:, axis] = max(low, region[0, axis]), min(high, region[1, axis])
        return _Piece(self.points.take(kept, axis=0), region, self.one_storey)


def prepare_points(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the network sees of (N, 3) upright points: `points[indices] - origin`."""
    indices = thin_shuffled(points, VOXEL, TILE_POINTS)
    if not len(indices):
        return indices, np.zeros(3, np.float32)
    return indices, _floor_centre(points.take(indices[:_SURVEY_POINTS], axis=0)).astype(np.float32)


def cut_tiles(points: np.ndarray, progress: Progress = silent) -> list[Tile]:
    """Overlapping tiles of (N, 3) upright points: one for a room, none where there is next to nothing."""
    if len(points) < _FEWEST_POINTS:
        return []
    points = as_floats(points)
    _check_size(points)
    heading = _heading(points)
    turn = yaw_rotation(heading)
    indices = thin_shuffled(points, VOXEL, len(points), heading)
    turned = change_frame(points.take(indices, axis=0), np.zeros(3), turn.T.copy())
    pieces = [_without_strays(_Piece(turned, np.array([[-np.inf] * 3, [np.inf] * 3])))]
    del turned  # or it would outlive its halves
    tiles: list[Tile] = []
    done = 0
    for piece in _small_pieces(pieces):
        _check_tiles(len(tiles) + 1)
        origin = _floor_centre(piece.points[:_SURVEY_POINTS])
        centred = change_frame(piece.points[:TILE_POINTS], origin, np.eye(3))
        tiles.append(Tile(centred, turn @ origin, heading, piece.region - origin))
        if pieces:
            done = max(done, len(indices) - sum(len(waiting.points) for waiting in pieces))
            progress("Cutting tiles", done, len(indices))
    if done:
        progress("Cutting tiles", len(indices), len(indices))
    return tiles


def merge_tiles(tiles: Sequence[Tile], found: Sequence[Boxes]) -> Boxes:
    """Each object once, best first, in the scan. `found` has each tile's scored boxes, in that tile."""
    owned = [
        tile.boxes_from_tile(boxes[tile.owns(boxes.center)]) for tile, boxes in zip(tiles, found, strict=True)
    ]
    return best_of_overlapping(Boxes.join(owned))


def best_of_overlapping(boxes: Boxes) -> Boxes:
    """Best first, less each upright box that overlaps a better one of the same label."""
    if not len(boxes):
        return replace(boxes, scores=np.zeros(0))
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(label, len(numbers)) for label in boxes.labels])
    return boxes[ops.nms(boxes.rows, boxes.scores, MERGE_IOU, groups)]


def _check_size(points: np.ndarray) -> None:
    """Refuse from a sample, before any work that grows with the scan."""
    if (
        len(within(sample(points, 64), np.full(3, -MAX_REACH), np.full(3, MAX_REACH)))
        < min(len(points), 64) / 2
    ):
        raise FewboxError(
            f"reaches over {MAX_REACH / 1000:.0f} km at the model's scale; check --units, or split it"
        )
    if len(points) > MAX_TILES * _FEWEST_POINTS:
        plan = sample(points, 4 * MAX_TILES) * np.array([1, 1, 0], points.dtype)
        _check_tiles(len(thin(plan, _OWNED_WIDTH)))


def _check_tiles(count: int) -> None:
    if count > MAX_TILES:
        raise FewboxError(
            f"needs over {MAX_TILES:,} tiles at the size of the objects sought; check --units, or split it"
        )


def _without_strays(piece: _Piece) -> _Piece:
    """Crop to the part where points have company, so that lone ones move no border and make no tile."""
    low, high = bounds(piece.points[: 2 * _SURVEY_POINTS], 2)
    if (high - low).max() <= _ROOM_WIDTH:
        return piece  # the crop that every tile gets will do
    piece = _cropped(piece, np.full(3, -MAX_REACH), np.full(3, MAX_REACH))
    company = piece.points[: max(TILE_POINTS, len(piece.points) // 16)]
    for _ in range(3):
        company = np.delete(company, thin(company, _MARGIN), axis=0)
    if len(company) < _FEWEST_POINTS:
        return piece
    low, high = bounds(company, 0)
    return _cropped(piece, low - _MARGIN, high + _MARGIN)


def _heading(points: np.ndarray) -> float:
    """A direction that turns with the scan, and runs along its walls where it has a rectangular plan."""
    few = sample(points, 512).astype(np.float64).clip(-MAX_REACH, MAX_REACH)
    spread = np.linalg.norm(few[:8, None] - few[:8], axis=2)
    offsets = few - few[spread.sum(1).argmin()]
    reach = np.hypot(offsets[:, 0], offsets[:, 1])
    inner = offsets[reach <= 2 * np.sort(reach)[len(reach) * 9 // 10]]
    box = fit_box(inner)
    # The rectangle leaves a half turn open. The side on which the first point lies settles it.
    ahead = (inner[0, :2] - box[:2]) @ (np.cos(box[6]), np.sin(box[6]))
    return float(box[6] if ahead >= 0 else box[6] + np.pi)


def _floor_centre(points: np.ndarray) -> np.ndarray:
    low, high = bounds(points, len(points) // 100)
    return np.array([(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2]])


def _small_pieces(waiting: list[_Piece]) -> Iterator[_Piece]:
    """Halve the pieces until they are small enough, and part their storeys on the way."""
    widest, most_area = _ROOM_WIDTH, _ROOM_AREA
    while waiting:
        piece = waiting.pop()
        if len(piece.points) < _FEWEST_POINTS:
            continue
        low, high = bounds(piece.points[: max(2 * _SURVEY_POINTS, len(piece.points) // 32)], 2)
        axis = int(high[1] - low[1] > high[0] - low[0])
        width = high[axis] - low[axis]
        # In a wider piece the floor may have steps. In a narrower one, desks may pass for a floor.
        if width <= _SPARSE_WIDTH and not piece.one_storey:
            piece = piece._replace(one_storey=True)
            if cuts := storey_cuts(piece.points, low[2], high[2]):
                waiting.extend(piece.between(2, *span, 0.0) for span in pairwise([-np.inf, *cuts, np.inf]))
                continue
        if width <= widest or (width <= _SPARSE_WIDTH and _area(piece.points) <= most_area):
            yield _cropped(piece, low - _MARGIN, high + _MARGIN)
        else:
            # Cut where a row of equal tiles would have a border.
            inner = width - 2 * _MARGIN
            parts = np.ceil(inner / _OWNED_WIDTH)
            cut = low[axis] + _MARGIN + inner * (parts // 2) / parts
            halves = piece.between(axis, cut, np.inf, _MARGIN), piece.between(axis, -np.inf, cut, _MARGIN)
            waiting.extend(halves)
            widest, most_area = _TILE_WIDTH * 1.05, _TILE_AREA  # a half's bounds come from another sample


def _area(points: np.ndarray) -> float:
    """Roughly the surface that the points cover."""
    return len(thin(points[:TILE_POINTS], 0.4)) * 0.4**2


def _cropped(piece: _Piece, low: np.ndarray, high: np.ndarray) -> _Piece:
    kept = within(piece.points, low, high)
    if len(kept) == len(piece.points):
        return piece
    return piece._replace(points=piece.points.take(kept, axis=0))
