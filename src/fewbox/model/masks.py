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
from fewbox.model.inference import predict, voxel_passes
from fewbox.model.submodel import Submodel
from fewbox.nn.mask_head import MARGIN

USUAL_LENGTH = 1.2  # of an object, at its submodel's scale
PAIRS_AT_ONCE = 1 << 16

Claims = tuple[np.ndarray, np.ndarray, np.ndarray]  # (n,) points, their boxes, and logits that they belong


@dataclass(frozen=True, eq=False)
class PointMasks:
    submodels: Sequence[Submodel]
    frame: Frame
    finite: np.ndarray | None  # which of the points that were given the scan holds; None: all

    def __call__(self, scan: Scan, boxes: Boxes) -> np.ndarray:
        """`Detections.point_ids`. A point that several boxes claim goes to the surest claim."""
        kept = measured_points(scan)
        measured = scan.points if kept is None else scan.points[kept]
        instance_ids, best = np.full(len(measured), -1, np.int32), np.zeros(len(measured), np.float32)
        upright = self.frame.boxes_to_model(boxes.plain())
        submodels = [self._submodel_of(box.label, box.size.max()) for box in upright]
        for submodel in dict.fromkeys(submodels):
            own = np.flatnonzero([one is submodel for one in submodels])
            points = self.frame.points_to_model(measured, submodel.scale)
            for indices, numbers, logits in _claims(submodel, points, upright[own].scaled(submodel.scale)):
                np.maximum.at(best, indices, logits)
                won = logits == best[indices]
                instance_ids[indices[won]] = own[numbers[won]]
        return _spread(_spread(instance_ids, kept), self.finite)

    def _submodel_of(self, label: str, length: float) -> Submodel:
        """Two submodels may share a name, for objects of two sizes."""
        named = [submodel for submodel in self.submodels if label in submodel.shown] or self.submodels
        return min(named, key=lambda submodel: abs(np.log(length * submodel.scale / USUAL_LENGTH)))


def _claims(submodel: Submodel, points: np.ndarray, boxes: Boxes) -> Iterator[Claims]:
    network = submodel.folded
    # The papers' networks have no mask head, and a model of format 1 a blank one. A box then takes all in it.
    if network.masks is None or not network.masks.describe.weight.any():
        indices, numbers = _inside(points, boxes, 0)
        yield indices, numbers, boxes.certainty[numbers].astype(np.float32)
        return
    for tile, levels, _ in voxel_passes(whole_tile(points), submodel.band):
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


def _spread(instance_ids: np.ndarray, kept: np.ndarray | None) -> np.ndarray:
    """With -1 for the points that were not `kept`."""
    if kept is None:
        return instance_ids
    spread = np.full(len(kept), -1, instance_ids.dtype)
    spread[kept] = instance_ids
    return spread
