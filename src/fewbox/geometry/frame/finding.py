"""Finds a scan's `Frame`: its up direction, its unit and an origin near its points."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame.coordinates import check_coordinates
from fewbox.geometry.frame.inliers import centroid, find_inliers
from fewbox.geometry.frame.patches import find_patches
from fewbox.geometry.frame.slope import only_slopes
from fewbox.geometry.frame.transform import UP_AXES, Frame, tilted_axes
from fewbox.geometry.frame.units import METRES_PER_UNIT, default_units, find_units
from fewbox.geometry.frame.up import default_up, direction_of, find_up, up_option
from fewbox.geometry.sampling import as_floats
from fewbox.geometry.scan import Scan

logger = logging.getLogger(__name__)

_UNIT_PAIRS = [" and ".join(pair) for pair in permutations(METRES_PER_UNIT, 2)]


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
    """Uses the options where given; else the format, the geometry and any labelled `boxes` of the scan.

    A scan that leans from the `up` given is still levelled, unless its ground slopes or it is georeferenced.
    An ambiguous scan is refused. `like` holds the `metres_per_unit` and `spacing` of similar scans, such as
    those that a model was taught on, as evidence for the unit. The order of the points has no effect.
    """
    up = up_option(scan.given_up if up_option(up) == "auto" else up)
    units = scan.given_units if units == "auto" else units
    check_frame_names(up, units, f"{scan.name}: ")
    check_frame_names("auto", scan.units or "auto", f"{scan.name}: ")
    scan = without_failed_returns(scan)
    check_coordinates(scan)  # first, so that bad coordinates are not reported as an ambiguous up or unit
    if (pair := scan.units if units == "auto" else units) in _UNIT_PAIRS:
        return _map_frame(scan, up, str(pair), "stated by the format" if units == "auto" else "given")
    points = as_floats(scan.points)
    inliers = find_inliers(points)
    if (patches := find_patches(inliers)) is None:
        found, (unit, units_reason), spacing = default_up(scan, up), default_units(scan, units, like), 0.0
    else:
        found = find_up(scan, patches, up, boxes)
        unit, units_reason = find_units(scan, patches, found, units, boxes, like)
        spacing, width = patches.spacing * METRES_PER_UNIT[unit], patches.width * METRES_PER_UNIT[unit]
        axis = UP_AXES[found.name][2]
        leans = found.direction @ axis < 1 and direction_of(up) is None
        if leans and only_slopes(patches, found.direction, axis, width, found.outdoors):
            found = found._replace(direction=axis)
    rotation = tilted_axes(UP_AXES[found.name], found.direction)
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
