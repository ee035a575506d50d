"""The change between a scan's own coordinates and the model's: metres, z up, near the origin."""

from dataclasses import dataclass, replace

import numpy as np

from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.frame.units import METRES_PER_UNIT
from fewbox.geometry.frame.up import direction_of, nearest_axis
from fewbox.geometry.sampling import as_floats, change_frame

_X, _Y, _Z = np.eye(3)
# For each up axis, the rows are the directions of yaw 0, of yaw 90 degrees, and up.
UP_AXES = {
    "z": np.array([_X, _Y, _Z]),
    "y": np.array([_X, -_Z, _Y]),
    "x": np.array([_Y, _Z, _X]),
    "-z": np.array([_X, -_Y, -_Z]),
    "-y": np.array([_X, _Z, -_Y]),
    "-x": np.array([_Y, -_Z, -_X]),
}
_YAW_SUFFICES = np.cos(np.radians(5))  # nearer +z than this, boxes carry no `rotation`


@dataclass(frozen=True, eq=False)
class Frame:
    """model = rotation @ (scan - origin) * metres per unit."""

    rotation: np.ndarray  # (3, 3), rows are the model's axes in the scan: the last is up
    origin: np.ndarray  # (3,) in the scan's coordinates
    up: str = "z"  # the axis nearest to up
    units: str = "m"
    up_reason: str = "given"
    units_reason: str = "given"
    spacing: float = 0.0  # metres between neighbouring points, typically; 0 where there are too few to tell

    @property
    def metres_per_unit(self) -> float:
        """Across the ground. Heights may have a unit of their own."""
        return float(metres_along_axes(self.units)[0])

    @property
    def tilt(self) -> float:
        """Degrees between up and the axis that `up` names."""
        return float(np.degrees(np.arccos(min(1.0, self.rotation[2] @ UP_AXES[self.up][2]))))

    def with_up(self, up: np.ndarray) -> "Frame":
        """After the smallest rotation that makes this (3,) unit vector up."""
        name = self.up if up @ UP_AXES[self.up][2] > 0.1 else nearest_axis(up)
        return replace(self, rotation=tilted_axes(UP_AXES[name], up), up=name)

    def points_to_model(self, points: np.ndarray, scale: float = 1.0) -> np.ndarray:
        """(N, 3) float32, enlarged by `scale`."""
        matrix = self.rotation * (metres_along_axes(self.units) * scale)
        return change_frame(as_floats(points), self.origin, matrix)

    def points_to_scan(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) float64."""
        return points @ (self.rotation / metres_along_axes(self.units)) + self.origin

    def boxes_to_model(self, boxes: Boxes) -> Boxes:
        """Upright boxes. Of a box with a `rotation`, the axis nearest to up becomes the height."""
        metres = metres_along_axes(self.units)
        center, size, yaw = (boxes.center - self.origin) @ self.rotation.T * metres, boxes.size, boxes.yaw
        if boxes.rotation is not None:
            axes = self.rotation @ boxes.rotation
            order = np.array([[1, 2, 0], [0, 2, 1], [0, 1, 2]])[np.abs(axes[:, 2]).argmax(1)]
            size = np.take_along_axis(size, order, 1)
            length_axis = axes[np.arange(len(boxes)), :, order[:, 0]]
            yaw = np.arctan2(length_axis[:, 1], length_axis[:, 0])
        return replace(boxes, center=center, size=size * metres, yaw=yaw, rotation=None)

    def boxes_to_scan(self, boxes: Boxes) -> Boxes:
        """Upright boxes of the model's frame, in the scan's."""
        center, size = self.points_to_scan(boxes.center), boxes.size / metres_along_axes(self.units)
        return self.stood(replace(boxes, center=center, size=size, rotation=None))

    def stood(self, boxes: Boxes) -> Boxes:
        """A yaw alone turns about up. Where up is not z, the scan's boxes need a `rotation` to say so."""
        if boxes.rotation is not None or self.rotation[2, 2] >= _YAW_SUFFICES:
            return boxes
        return replace(boxes, rotation=self.rotation.T @ yaw_rotation(boxes.yaw))


def metres_along_axes(units: str) -> np.ndarray:
    """(3,) metres in a unit of x, y and z. "m and ft" has x and y in metres, and z in feet."""
    across, _, height = units.partition(" and ")
    return np.array([METRES_PER_UNIT[name] for name in (across, across, height or across)])


def up_axes(up: str) -> np.ndarray:
    """`Frame.rotation` for an axis or a direction."""
    direction = direction_of(up)
    return UP_AXES[up] if direction is None else tilted_axes(UP_AXES[nearest_axis(direction)], direction)


def standing_as(boxes: Boxes, found: Boxes) -> Boxes:
    """`Frame.stood` without the scan: up is taken from `found`, the detections in it."""
    if found.rotation is None or not len(found):
        return boxes
    up = found.rotation[0, :, 2]
    return Frame(tilted_axes(max(UP_AXES.values(), key=lambda axes: axes[2] @ up), up), np.zeros(3)).stood(
        boxes
    )


def tilted_axes(axes: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The rows of `axes` after the smallest rotation that takes the last of them to `up`."""
    halfway = axes[2] + up
    return np.vstack([axes[:2] - np.outer(axes[:2] @ up, halfway) / (halfway @ up), up])
