"""Oriented boxes with labels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from fewbox.common.arguments import checked
from fewbox.errors import ArgumentError
from fewbox.geometry.scan import as_points

# Bottom face counter-clockwise from (+x, +y), then the top face in the same order.
CORNER_SIGNS = np.array([[x, y, z] for z in (-1, 1) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))])
_PER_BOX = ("center", "size", "yaw", "labels", "scores", "rotation", "ids", "velocities")


class Box(NamedTuple):
    """One of `Boxes`, whose fields it has in the singular."""

    label: str
    center: np.ndarray
    size: np.ndarray
    yaw: float
    score: float | None
    rotation: np.ndarray | None
    id: int | None = None
    velocity: np.ndarray | None = None


def yaw_rotation(yaw: np.ndarray | float) -> np.ndarray:
    """(...) radians to (..., 3, 3) turns about +z, from +x toward +y."""
    rotation = np.zeros((*np.shape(yaw), 3, 3))
    rotation[..., 0, 0] = rotation[..., 1, 1] = np.cos(yaw)
    rotation[..., 1, 0] = np.sin(yaw)
    rotation[..., 0, 1] = -rotation[..., 1, 0]
    rotation[..., 2, 2] = 1
    return rotation


def axis_aligned_hulls(boxes: np.ndarray) -> np.ndarray:
    """(n, 7) boxes to the smallest ones of yaw 0 that hold them."""
    length, width = boxes[:, 3:5].T
    cos, sin = np.abs(np.cos(boxes[:, 6])), np.abs(np.sin(boxes[:, 6]))
    sides = length * cos + width * sin, length * sin + width * cos, boxes[:, 5]
    return np.column_stack([boxes[:, :3], *sides, np.zeros(len(boxes))])


def snap_to_axes(boxes: np.ndarray) -> np.ndarray:
    """(n, 7) boxes turned to the nearest quarter turn, and written with yaw 0."""
    return axis_aligned_hulls(np.column_stack([boxes[:, :6], np.round(boxes[:, 6] * 2 / np.pi) * np.pi / 2]))


@dataclass(frozen=True, eq=False)
class Boxes:
    """n oriented boxes in one scan, in its coordinates and units.

    Indexing with an integer gives a `Box`; with a mask, slice or index array, `Boxes`.

    Args:
        center: (n, 3) geometric centres.
        size: (n, 3) full length, width and height along each box's own axes.
        yaw: (n,) radians, counter-clockwise about the up axis.
        labels: (n,) class names.
        scores: (n,) from 0 to 1, in detections.
        rotation: (n, 3, 3), whose columns are each box's axes. If given, it overrides `yaw`.
        ids: (n,) track ids from 1, in tracked detections.
        velocities: (n, 3) in the scan's unit a second, in tracked detections.

    Example:
        >>> boxes = Boxes.from_rows([[0, 0, 0.45, 0.6, 0.5, 0.9, 0]], ["chair"])
        >>> boxes[boxes.labels == "chair"].contains([[0, 0, 0.5], [2, 0, 0]]).tolist()
        [[True, False]]
    """

    center: np.ndarray
    size: np.ndarray
    yaw: np.ndarray
    labels: np.ndarray
    scores: np.ndarray | None = None
    rotation: np.ndarray | None = None
    ids: np.ndarray | None = None
    velocities: np.ndarray | None = None

    @staticmethod
    def from_rows(rows: Any, labels: Sequence[str] | np.ndarray, scores: Any = None) -> "Boxes":
        """From (n, 7) rows of centre, size and yaw."""
        rows = np.asarray(rows, np.float64).reshape(-1, 7)
        scores = None if scores is None else np.asarray(scores, np.float64)
        return Boxes(rows[:, :3], rows[:, 3:6], rows[:, 6], np.array(labels, object), scores)

    @staticmethod
    def empty() -> "Boxes":
        return Boxes.from_rows([], [])

    @staticmethod
    def join(parts: Sequence["Boxes"]) -> "Boxes":
        """All the boxes of `parts`. Scores are kept only where every box has one."""
        parts = [part for part in parts if len(part)] or parts[:1]
        if not parts:
            return Boxes.empty()
        scores = [part.scores for part in parts if part.scores is not None]
        joined = Boxes.from_rows(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate(scores) if len(scores) == len(parts) else None,
        )
        if all(part.rotation is None for part in parts):
            return joined
        return replace(joined, rotation=np.concatenate([part.axes for part in parts]))

    def __len__(self) -> int:
        return len(self.center)

    def __iter__(self) -> Iterator[Box]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, int | np.integer):
            self._check_choice(key)
        columns = {name: getattr(self, name) for name in _PER_BOX}
        chosen = {name: None if values is None else values[key] for name, values in columns.items()}
        if not isinstance(key, int | np.integer):
            return replace(self, **chosen)  # type: ignore[arg-type]
        center, size, yaw, label, score, rotation, number, velocity = chosen.values()
        score, number = (None if one is None else one.item() for one in (score, number))
        return Box(label, center, size, float(yaw), score, rotation, number, velocity)  # type: ignore[arg-type]

    def _check_choice(self, key: Any) -> None:
        with suppress(IndexError, TypeError, ValueError):
            if self.yaw[key].ndim == 1:
                return
        raise ArgumentError(
            f"{len(self)} boxes take a whole number, a slice, indices, or a mask of that length"
        )

    @property
    def rows(self) -> np.ndarray:
        """(n, 7) centre, size and yaw: the form that `fewbox.ops` takes. It holds no tilt."""
        return np.column_stack([self.center, self.size, self.yaw])

    @property
    def axes(self) -> np.ndarray:
        """(n, 3, 3): the columns are each box's axes in the scan's frame."""
        return yaw_rotation(self.yaw) if self.rotation is None else self.rotation

    @property
    def corners(self) -> np.ndarray:
        """(n, 8, 3), in the order of `CORNER_SIGNS`."""
        return self.center[:, None] + (CORNER_SIGNS * self.size[:, None] / 2) @ self.axes.swapaxes(1, 2)

    @property
    def certainty(self) -> np.ndarray:
        """(n,) the scores. Boxes that have none, such as corrected ones, count as 1."""
        return np.ones(len(self)) if self.scores is None else self.scores

    def plain(self) -> "Boxes":
        """As the base class, which drops the scan that `Detections` keep in memory."""
        return Boxes(*(getattr(self, name) for name in _PER_BOX))

    def scaled(self, factor: float) -> Self:
        """The boxes of the same scan with every coordinate multiplied by `factor`."""
        return replace(self, center=self.center * factor, size=self.size * factor)

    def moved(self, offset: np.ndarray) -> Self:
        return replace(self, center=self.center + offset)

    @checked
    def contains(self, points: Any, margin: float = 0.0) -> np.ndarray:
        """(n, N) bool: which of the (N, 3) points lie in each box, grown by `margin` on every side."""
        from fewbox.geometry.sampling import as_floats  # here, so that reading labels does not import numba
        from fewbox.ops.containment import points_in_box

        points, rows = as_floats(as_points(points)), self.rows.astype(np.float64)
        rows[:, 3:6] += 2 * margin
        inside = np.empty((len(self), len(points)), bool)
        for index, box in enumerate(rows):
            if self.rotation is None:
                inside[index] = points_in_box(points, box)
            else:  # a tilted box is upright in its own frame
                local = (points - box[:3]) @ self.rotation[index]
                inside[index] = points_in_box(local, np.array([0, 0, 0, *box[3:6], 0]))
        return inside
