"""Boxes that a user rejected, which a model remembers so as never to report them again in their scans."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fewbox import ops
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame
from fewbox.geometry.scan import Scan

SAME_BOX_IOU = 0.5  # a right box on the same object may overlap a wrong one by less than this


class Rejection(NamedTuple):
    label: str
    scan: tuple[int, float]  # its `signature`
    box: tuple[float, ...]  # centre, size and yaw in the model's frame, whose origin is the scan's middle
    iou: float  # a detection that overlaps it this much is taken for it

    @staticmethod
    def from_json(fields: list[Any]) -> "Rejection":
        label, (count, spread), box, iou = fields
        return Rejection(str(label), (int(count), float(spread)), tuple(map(float, box)), float(iou))


def signature(points: np.ndarray) -> tuple[int, float]:
    """The count and spread of (N, 3) points in metres, which no order, frame or file format changes."""
    return len(points), float(np.sqrt(sum(np.var(along, dtype=np.float64) for along in points.T)))


def same_scan(one: tuple[int, float], other: tuple[int, float]) -> bool:
    return one[0] == other[0] and abs(one[1] - other[1]) <= 2e-5 * one[1]


def without_rejected(boxes: Boxes, rejections: Sequence[Rejection], scan: Scan, frame: Frame) -> Boxes:
    """Of the upright boxes that were found in `scan`, which are in the model's frame."""
    own = [one for one in rejections if one.scan[0] == len(scan.points)]
    if own:
        this = signature(frame.points_to_model(scan.points))
        own = [one for one in own if same_scan(one.scan, this)]
    if not own or not len(boxes):
        return boxes
    labels, _, rows, limits = zip(*own, strict=True)
    overlaps = ops.box_iou(boxes.rows, np.array(rows)) >= limits
    return boxes[~(overlaps & (boxes.labels[:, None] == np.array(labels, object))).any(1)]
