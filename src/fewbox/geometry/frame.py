"""The change between a scan's own coordinates and the model's: metres, z up, near the origin."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.coordinates import check_coordinates
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.inliers import centroid, find_inliers
from fewbox.geometry.plumb import only_slopes
from fewbox.geometry.sampling import as_floats, change_frame
from fewbox.geometry.scan import Scan
from fewbox.geometry.survey import survey
from fewbox.geometry.units import METRES_PER_UNIT, default_units, find_units
from fewbox.geometry.up import default_up, direction_of, find_up, nearest_axis, up_option

logger = logging.getLogger(__name__)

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
_UNIT_PAIRS = [" and ".join(pair) for pair in permutations(METRES_PER_UNIT, 2)]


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
        """After the least turn that makes this (3,) unit vector up."""
        name = self.up if up @ UP_AXES[self.up][2] > 0.1 else nearest_axis(up)
        return replace(self, rotation=_leaning(UP_AXES[name], up), up=name)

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
    return UP_AXES[up] if direction is None else _leaning(UP_AXES[nearest_axis(direction)], direction)


def check_frame_names(up: str, units: str, where: str = "") -> None:
    up = up if direction_of(up, where) is None else "auto"
    units = "auto" if units in _UNIT_PAIRS else units
    for option, value, known in (("--up", up, UP_AXES), ("--units", units, METRES_PER_UNIT)):
        if value != "auto" and value not in known:
            raise FewboxError(f"{where}{option} is auto or one of {', '.join(known)}, not {value!r}")


def find_frame(
    scan: Scan,
    up: Any = "auto",
    units: str = "auto",
    boxes: Boxes | None = None,
    *,
    like: Sequence[tuple[float, float]] = (),
) -> Frame:
    """Go by the options, then by the format, the geometry and any labelled `boxes` of the scan.

    A scan that leans from the `up` given is levelled all the same, but not sloping ground, nor a scan on
    a map. One that leaves real doubt is refused.
    `like` holds the `metres_per_unit` and `spacing` of scans that this one probably resembles, such as
    those that a model was taught on. They are evidence for its unit. The order of the points has no effect.
    """
    up = up_option(scan.given_up if up_option(up) == "auto" else up)
    units = scan.given_units if units == "auto" else units
    check_frame_names(up, units, f"{scan.name}: ")
    check_frame_names("auto", scan.units or "auto", f"{scan.name}: ")
    scan = without_failed_returns(scan)
    check_coordinates(scan)  # first, or the doubt that they leave about up and units would get the blame
    if (pair := scan.units if units == "auto" else units) in _UNIT_PAIRS:
        return _map_frame(scan, up, str(pair), "stated by the format" if units == "auto" else "given")
    points = as_floats(scan.points)
    inliers = find_inliers(points)
    if (surveyed := survey(inliers)) is None:
        found, (unit, units_reason), spacing = default_up(scan, up), default_units(scan, units, like), 0.0
    else:
        found = find_up(scan, surveyed, up, boxes)
        unit, units_reason = find_units(scan, surveyed, found, units, boxes, like)
        spacing, width = surveyed.spacing * METRES_PER_UNIT[unit], surveyed.width * METRES_PER_UNIT[unit]
        axis = UP_AXES[found.name][2]
        leans = found.direction @ axis < 1 and direction_of(up) is None
        if leans and only_slopes(surveyed, found.direction, axis, width, found.outdoors):
            found = found._replace(direction=axis)
    rotation = _leaning(UP_AXES[found.name], found.direction)
    frame = Frame(rotation, centroid(points, inliers), found.name, unit, found.reason, units_reason, spacing)
    if (up == "auto" and (frame.up != "z" or frame.tilt)) or (units == "auto" and unit != "m"):
        leaning = f", leaning {frame.tilt:.0f} degrees," if frame.tilt else ""
        logger.info("%s: read as %s-up%s in %s", scan.name, frame.up, leaning, unit)
    check_coordinates(scan, frame.metres_per_unit)
    return frame


def _map_frame(scan: Scan, up: str, units: str, reason: str) -> Frame:
    """Where heights have a unit of their own, z is up. A box that leaned would be sheared in the scan."""
    if up not in ("auto", "z"):
        raise FewboxError(f"{scan.name}: has {units} for position and height, so its up is z, not {up}")
    frame = find_frame(scan, "z", units.partition(" and ")[0])
    return replace(frame, rotation=UP_AXES["z"], units=units, up_reason=reason, units_reason=reason)


def standing_as(boxes: Boxes, found: Boxes) -> Boxes:
    """`Frame.stood` without the scan: boxes that fewbox found in it show which way is up."""
    if found.rotation is None or not len(found):
        return boxes
    up = found.rotation[0, :, 2]
    return Frame(_leaning(max(UP_AXES.values(), key=lambda axes: axes[2] @ up), up), np.zeros(3)).stood(boxes)


def _leaning(axes: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The rows of `axes` after the least turn that takes the last of them to `up`."""
    halfway = axes[2] + up
    return np.vstack([axes[:2] - np.outer(axes[:2] @ up, halfway) / (halfway @ up), up])
