"""Run a submodel on the user's labelled scans, for calibration and for finding negatives."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewbox.common.progress import Progress, silent
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.sampling import within
from fewbox.model.decoding import select
from fewbox.model.inference import search
from fewbox.model.submodel import Submodel
from fewbox.nn.predictions import Objects
from fewbox.teaching.support import LabelledScan

MOST_SCANS = 24
MOST_BOXES = 48  # in all those scans, around which a large one is searched
WHOLE_UP_TO = 300_000  # points
REACH, RIM = 9.0, 1.5  # at the model's scale; in the rim, objects may be cut off
LEAST_OBJECTNESS = 0.02


class Candidates(NamedTuple):
    scan: LabelledScan
    objects: Objects  # at the model's scale
    labelled: Boxes  # the user's boxes in the part that was searched, at that scale
    rejected: Boxes
    scale: float

    def describe(self, boxes: np.ndarray) -> np.ndarray:
        """The appearance of (n, 7) boxes at the model's scale."""
        return self.scan.describe(np.column_stack([boxes[:, :6] / self.scale, boxes[:, 6]]))


def find_candidates(
    submodel: Submodel, scans: Sequence[LabelledScan], progress: Progress
) -> list[Candidates]:
    """Scans with rejections or complete labels come first. A large scan is searched only near its boxes."""
    told = [(scan, _own(submodel, scan.scene.boxes), _own(submodel, scan.negatives)) for scan in scans]
    told = [
        (scan, boxes, rejected)
        for scan, boxes, rejected in told
        if len(boxes) or len(rejected) or scan.complete
    ]
    told = sorted(told, key=lambda one: (-len(one[2]), -one[0].complete))[:MOST_SCANS]
    found = []
    for done, (scan, labelled, rejected) in enumerate(told, 1):
        points, centers = scan.scene.points, None
        if len(points) > WHOLE_UP_TO:
            centers = np.vstack([rejected.center, labelled.center])[: max(MOST_BOXES // len(told), 2)]
            labelled, rejected = (part[_near(part.center, centers)] for part in (labelled, rejected))
        if parts := list(_search_near(submodel, points, centers)):
            objects = Objects._make(map(np.concatenate, zip(*parts, strict=True)))
            found.append(Candidates(scan, objects, labelled, rejected, submodel.scale))
        progress("Searching the labelled scans", done, len(told))
    return found


def _own(submodel: Submodel, boxes: Boxes) -> Boxes:
    return boxes[np.isin(boxes.labels, submodel.shown)].scaled(submodel.scale)


def _search_near(submodel: Submodel, points: np.ndarray, centers: np.ndarray | None) -> Iterator[Objects]:
    if centers is not None:
        kept = np.zeros(len(points), bool)
        for center in centers:
            kept[within(points, (center - REACH) / submodel.scale, (center + REACH) / submodel.scale)] = True
        points = points[kept]
    for objects in search(submodel, points * np.float32(submodel.scale), submodel.extent, silent):
        assert isinstance(objects, Objects)
        yield select(objects, (objects.objectness >= LEAST_OBJECTNESS) & _near(objects.boxes[:, :3], centers))


def _near(places: np.ndarray, centers: np.ndarray | None) -> np.ndarray:
    if centers is None:
        return np.ones(len(places), bool)
    return (np.abs(places[:, None] - centers).max(2) < REACH - RIM).any(1)
