"""Which object each point of a scan belongs to. It takes a second pass, so that detecting pays nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import measured_points
from fewbox.geometry.frame import Frame
from fewbox.geometry.sampling import within
from fewbox.geometry.scan import Scan
from fewbox.geometry.tiles import whole_tile
from fewbox.inference import predict, voxel_passes
from fewbox.lesson import Lesson
from fewbox.nn.mask_head import MARGIN

USUAL_LENGTH = 1.2  # of an object, at its lesson's scale
PAIRS_AT_ONCE = 1 << 16

Claims = tuple[np.ndarray, np.ndarray, np.ndarray]  # (n,) points, their boxes, and logits that they belong


@dataclass(frozen=True, eq=False)
class PointOwners:
    lessons: Sequence[Lesson]
    frame: Frame
    finite: np.ndarray | None  # which of the points that were given the scan holds; None: all

    def __call__(self, scan: Scan, boxes: Boxes) -> np.ndarray:
        """`Detections.point_ids`. A point that several boxes claim goes to the surest claim."""
        kept = measured_points(scan)
        measured = scan.points if kept is None else scan.points[kept]
        owners, best = np.full(len(measured), -1, np.int32), np.zeros(len(measured), np.float32)
        upright = self.frame.boxes_to_model(boxes.plain())
        lessons = [self._lesson_of(box.label, box.size.max()) for box in upright]
        for lesson in dict.fromkeys(lessons):
            own = np.flatnonzero([one is lesson for one in lessons])
            points = self.frame.points_to_model(measured, lesson.scale)
            for indices, numbers, logits in _claims(lesson, points, upright[own].scaled(lesson.scale)):
                np.maximum.at(best, indices, logits)
                won = logits == best[indices]
                owners[indices[won]] = own[numbers[won]]
        return _spread(_spread(owners, kept), self.finite)

    def _lesson_of(self, label: str, length: float) -> Lesson:
        """Two lessons may share a name, for objects of two sizes."""
        named = [lesson for lesson in self.lessons if label in lesson.shown] or self.lessons
        return min(named, key=lambda lesson: abs(np.log(length * lesson.scale / USUAL_LENGTH)))


def _claims(lesson: Lesson, points: np.ndarray, boxes: Boxes) -> Iterator[Claims]:
    network = lesson.folded
    # The papers' networks have no mask head, and a model of format 1 a blank one. A box then takes all in it.
    if network.masks is None or not network.masks.describe.weight.any():
        indices, numbers = _inside(points, boxes, 0)
        yield indices, numbers, boxes.certainty[numbers].astype(np.float32)
        return
    for tile, levels, _ in voxel_passes(whole_tile(points), lesson.band):
        own = np.flatnonzero(tile.owns(boxes.center))
        indices, numbers = _inside(points, boxes[own], MARGIN)
        if not len(indices):
            continue
        prediction, origin = predict(network, tile, levels)
        rows, seeds = boxes.moved(-origin).rows, prediction.seeds
        for start in range(0, len(indices), PAIRS_AT_ONCE):
            some, theirs = indices[start : start + PAIRS_AT_ONCE], own[numbers[start : start + PAIRS_AT_ONCE]]
            with torch.inference_mode():
                pairs = (
                    torch.from_numpy(part)[None].to(seeds) for part in (points[some] - origin, rows[theirs])
                )
                logits = network.masks(*pairs, seeds, prediction.proposals.votes, prediction.seed_features)
            yield some, theirs, logits[0].cpu().numpy()


def _inside(points: np.ndarray, boxes: Boxes, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a point and a box that holds it, as two (n,) arrays of indices."""
    parts = [np.empty(0, np.int64)]
    for at, corners in enumerate(boxes.corners):
        near = within(points, corners.min(0) - 2 * margin, corners.max(0) + 2 * margin)
        parts.append(near[boxes[at : at + 1].contains(points[near], margin)[0]])
    return np.concatenate(parts), np.repeat(np.arange(len(boxes)), [len(part) for part in parts[1:]])


def _spread(owners: np.ndarray, kept: np.ndarray | None) -> np.ndarray:
    """With -1 for the points that were not `kept`."""
    if kept is None:
        return owners
    spread = np.full(len(kept), -1, owners.dtype)
    spread[kept] = owners
    return spread
