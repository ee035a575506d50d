"""One box of a scan with all that its file says about it, and its shape as the screen has it."""

import hashlib
import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.frame import Frame
from fewbox.io.labels.model import UNSCORED

Kind = Literal["label", "negative", "detection"]


@dataclass(frozen=True, eq=False)
class Annotation:
    """It is known by its value, so it stays valid while other boxes come and go."""

    kind: Kind
    box: Boxes  # of length one, in the scan's frame
    extras: dict[str, Any] = field(default_factory=dict)  # the keys of its entry that fewbox does not know

    @property
    def label(self) -> str:
        return self.box.labels[0]

    @property
    def id(self) -> str:
        return hashlib.sha1(
            f"{self.kind} {self.label} {self.box.rows.round(6)[0].tolist()}".encode()
        ).hexdigest()[:12]

    def renamed(self, label: str) -> "Annotation":
        return replace(self, box=replace(self.box, labels=np.array([label], object)))

    def as_kind(self, kind: Kind) -> "Annotation":
        """A detection that a person has decided on has no score any more."""
        return self if kind == self.kind else Annotation(kind, replace(self.box, scores=None), self.extras)

    def index_in(self, others: list["Annotation"]) -> int | None:
        """Allows for the rounding of a file."""
        slack = 1e-5 * float(self.box.size.max())
        for at, other in enumerate(others):
            is_near = math.dist(self._center, other._center) <= slack and self.label == other.label
            if is_near and np.abs(other.box.corners - self.box.corners).max() <= slack:
                return at
        return None

    @cached_property
    def _center(self) -> list[float]:
        return self.box.center[0].tolist()


def annotations_of(kind: Kind, boxes: Boxes, extras: list[dict[str, Any]] | None = None) -> list[Annotation]:
    return [Annotation(kind, boxes[at : at + 1], extras[at] if extras else {}) for at in range(len(boxes))]


def joined(annotations: list[Annotation]) -> Boxes:
    """Unlike `Boxes.join`, it keeps the scores that only some have."""
    boxes = Boxes.join([one.box for one in annotations])
    scores = np.array([UNSCORED if one.box.scores is None else one.box.scores[0] for one in annotations])
    return replace(boxes, scores=scores if (scores != UNSCORED).any() else None)


def tilts(boxes: Boxes, frame: Frame) -> np.ndarray:
    """(n, 3, 3): the turn of each box that is left after the yaw of its upright form."""
    if boxes.rotation is None:
        return np.tile(np.eye(3), (len(boxes), 1, 1))
    axes = np.take_along_axis(frame.rotation @ boxes.rotation, _axis_order(boxes, frame)[:, None], 2)
    axes[:, :, 2] *= np.sign(axes[:, 2:, 2])
    axes[:, :, 1] = np.cross(axes[:, :, 2], axes[:, :, 0])
    return yaw_rotation(-frame.boxes_to_model(boxes).yaw) @ axes


def reshaped(box: Boxes, row: np.ndarray, frame: Frame) -> Boxes:
    """One box of the scan with a new upright centre, size and yaw. It keeps its score and its tilt."""
    new = frame.boxes_to_scan(Boxes.from_rows(row, box.labels, box.scores))
    if box.rotation is None:
        return new
    turn = yaw_rotation(row[6] - frame.boxes_to_model(box).yaw)
    size = new.size[:, np.argsort(_axis_order(box, frame)[0])]
    return replace(new, size=size, rotation=frame.rotation.T @ turn @ frame.rotation @ box.rotation)


def _axis_order(boxes: Boxes, frame: Frame) -> np.ndarray:
    """(n, 3): which of its own axes are each box's length, width and height in `Frame.boxes_to_model`."""
    return np.array([[1, 2, 0], [0, 2, 1], [0, 1, 2]])[np.abs(frame.rotation[2] @ boxes.axes).argmax(1)]
