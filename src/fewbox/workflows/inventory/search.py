"""Finding the objects of one chunk. Lengths are metres, unless a comment says otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from fewbox.common.atomic import atomic_write
from fewbox.detector import Detector
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.levels import VOXEL
from fewbox.geometry.sampling import change_frame
from fewbox.geometry.scan import Scan
from fewbox.geometry.tiles import best_of_overlapping
from fewbox.io.reading import reading
from fewbox.io.survey.windows import above_terrain, gather, grown, inside
from fewbox.model.inference import find_classes
from fewbox.model.submodel import Submodel
from fewbox.workflows.inventory.chunks import Chunk
from fewbox.workflows.inventory.feet import stand

# At the model's scale, where no object is longer than 3.2.
MARGIN = 2.0
SLACK = 0.25  # two chunks may each place a centre just over their border
ORIGIN_STEP = 1024.0  # neighbouring chunks share an origin, and so their voxels
LEAST_MARGIN = 8.0  # for the terrain


@dataclass(frozen=True)
class Search:
    model: Path  # named after its content
    classes: tuple[str, ...]
    min_score: float
    device: str

    def submodels(self, detector: Detector) -> list[Submodel]:
        return [submodel for submodel in detector.submodels if set(submodel.shown) & set(self.classes)]


def margin_for(submodels: Sequence[Submodel]) -> float:
    return max(LEAST_MARGIN, MARGIN / min(submodel.scale for submodel in submodels))


def search_chunk(chunk: Chunk, search: Search, result: Path) -> None:
    """Writes `result`, unless a tile cannot be read. Then the error has that tile as its `tile`."""
    submodels = search.submodels(_detector(search.model, search.device))
    window = grown(chunk.square, margin_for(submodels))
    rows = gather(_pieces(chunk, window), window, VOXEL / 2 / max(submodel.scale for submodel in submodels))
    boxes, feet = Boxes.from_rows([], [], []), np.empty((0, 2))
    if len(rows):
        scan, terrain = above_terrain(rows, "chunk")
        del rows
        boxes = best_of_overlapping(Boxes.join([_find(one, scan, chunk.square, search) for one in submodels]))
        boxes, feet = stand(boxes, scan.points, terrain)
    classes = np.array([search.classes.index(label) for label in boxes.labels], int)
    with atomic_write(result) as file:
        np.savez(file, rows=boxes.rows, scores=boxes.certainty, classes=classes, feet=feet)


def read_results(results: Sequence[Path], search: Search) -> tuple[Boxes, np.ndarray]:
    """The boxes, and the (n, 2) places of their feet. An object on a seam may be there twice."""
    parts, feet = [Boxes.from_rows([], [], [])], [np.empty((0, 2))]
    for path in results:
        with reading(path, "a work file"), np.load(path) as saved:
            labels = np.array(search.classes, object)[saved["classes"]]
            parts.append(Boxes.from_rows(saved["rows"], labels, saved["scores"]))
            feet.append(saved["feet"])
    return Boxes.join(parts), np.concatenate(feet)


class DamagedTile(FewboxError):
    """A COPC file is decoded only when a chunk needs it, so its damage shows during the search."""

    tile: Path


def _pieces(chunk: Chunk, window: np.ndarray) -> Iterator[np.ndarray]:
    for one in chunk.tiles:
        try:
            yield from one.pieces(window)
        except FewboxError as error:
            damaged = DamagedTile(*error.args)
            damaged.tile = one.tile.path
            raise damaged from error


_detector = lru_cache(1)(Detector.load)


def _find(submodel: Submodel, scan: Scan, square: np.ndarray, search: Search) -> Boxes:
    if not (near := inside(scan.points, grown(square, margin_for([submodel])))).all():
        scan = scan.subset(near)
    if not len(scan.points):
        return Boxes.empty()
    step = ORIGIN_STEP / submodel.scale
    origin = np.r_[np.round(square.mean(0) / step) * step, 0]
    points = change_frame(scan.points, origin, np.eye(3) * submodel.scale)
    names = [name for name in submodel.shown if name in search.classes]
    boxes = (
        find_classes(submodel, points, names, search.min_score, scan).scaled(1 / submodel.scale).moved(origin)
    )
    return boxes[inside(boxes.center, grown(square, SLACK / submodel.scale))]
