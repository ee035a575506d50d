"""A class's size prior and front, and how they correct the network's boxes and scores."""

from typing import Any, NamedTuple

import numpy as np

from fewbox.geometry.boxes import snap_to_axes
from fewbox.nn.predictions import Objects

# The network's expected errors include its gross ones. Their squares count for these shares in the
# weighing of a size, and in excusing an odd one.
WEIGHED_ERROR, EXCUSED_ERROR = 0.5, 0.2
ODD_SIZE_SPREADS = 3.0  # a size this many standard deviations from the examples' keeps 60% of its score
OF_ONE_SIZE = (0.17, 0.27)  # spreads between which a class turns from having a size to coming in any
LEAST_TRUST = 0.1  # in the size of a class that comes in any
ELONGATED = 4.0  # standard deviations by which a class's length exceeds its width
MOST_LENGTH_BIAS = 0.07  # the log by which the network may cut the examples short, for the end-on rule
HIDDEN_ERROR = 2.0  # in the log of a side that cannot be seen


class ClassShape(NamedTuple):
    """Sizes are logs of length, width and height at the model's scale, with length no less than width."""

    size: tuple[float, ...]  # the examples' mean
    spread: tuple[float, ...]  # the standard deviation to expect around it
    bias: tuple[float, ...]  # by how much the examples' labels exceed the network's boxes
    front: int | None  # quarter turns from the network's front to the labels'; None: they have no front
    aligned: bool = False  # the labels all have yaw 0, as from a tool that cannot turn a box

    @property
    def trust(self) -> float:
        """From 1 for a class of one size down to LEAST_TRUST."""
        return float(np.interp(np.median(self.spread), OF_ONE_SIZE, (1, LEAST_TRUST)))

    @property
    def end_on_below(self) -> float:
        """The log of the length under which a box is taken for an end of a long object of one size."""
        length, width, _ = self.size
        is_long = length - width > ELONGATED * max(self.spread[:2]) and self.trust > 0.5
        # Where the network cuts even the examples short, a short box says nothing about the side seen.
        return (length + width) / 2 if is_long and self.bias[0] < MOST_LENGTH_BIAS else -100.0

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "ClassShape":
        size, spread, bias = (tuple(map(float, fields[name])) for name in ("size", "spread", "bias"))
        front = None if fields["front"] is None else int(fields["front"])
        return ClassShape(size, spread, bias, front, bool(fields["aligned"]))


def apply_shape(shape: ClassShape, objects: Objects) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 7) boxes as objects of this class, and (n,) factors that lower the scores of odd sizes.

    The network's estimate of each side and the examples' mean are weighed by their variances.
    """
    boxes = objects.boxes.astype(np.float64)
    errors, spread = objects.errors.astype(np.float64), np.array(shape.spread)
    # Of a long thing seen from its end, the network's length is the width, and the true length is hidden.
    end_on = np.log(boxes[:, 3]) < shape.end_on_below
    boxes[end_on] = turned_to(boxes[end_on], boxes[end_on, 6] + np.pi / 2)
    errors[end_on, 0], errors[end_on, 1] = HIDDEN_ERROR, errors[end_on, 0]
    estimate = np.log(boxes[:, 3:6]) + shape.bias
    surprise, variance = shape.size - estimate, shape.trust * WEIGHED_ERROR * errors**2
    sizes = np.exp(estimate + surprise * variance / (variance + spread**2))
    oddness = (
        shape.trust * (surprise**2 / (spread**2 + EXCUSED_ERROR * errors**2)).sum(1) / ODD_SIZE_SPREADS**2
    )
    boxes = _resized(boxes, sizes, objects.seen)
    if shape.front is not None:
        boxes = turned_to(
            boxes, np.arctan2(objects.fronts[:, 1], objects.fronts[:, 0]) + shape.front * np.pi / 2
        )
    return snap_to_axes(boxes) if shape.aligned else boxes, np.exp(-oddness / 2)


def _resized(boxes: np.ndarray, sizes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A box grows on its hidden side, away from the (n, 3) middle of what was `seen`. Its bottom stays."""
    cos, sin = np.cos(boxes[:, 6]), np.sin(boxes[:, 6])
    axes = np.stack([np.column_stack([cos, sin]), np.column_stack([-sin, cos])], 1)  # (n, 2, 2) rows
    hidden = (axes @ (boxes[:, :2] - seen[:, :2])[..., None])[..., 0]
    growth = (sizes - boxes[:, 3:6]) / 2
    shift = growth[:, :2] * (hidden / (0.1 * boxes[:, 3:5])).clip(-1, 1)
    centers = boxes[:, :3] + np.column_stack([(shift[:, None] @ axes)[:, 0], growth[:, 2]])
    return np.column_stack([centers, sizes, boxes[:, 6]])


def turned_to(boxes: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """The same (n, 7) solids, each written with the one of its four yaws that is nearest to a heading."""
    turns = np.round((headings - boxes[:, 6]) / (np.pi / 2))
    footprints = np.where(turns[:, None] % 2 == 1, boxes[:, 4:2:-1], boxes[:, 3:5])
    yaws = (boxes[:, 6] + turns * np.pi / 2 + np.pi) % (2 * np.pi) - np.pi
    return np.column_stack([boxes[:, :3], footprints, boxes[:, 5], yaws])
