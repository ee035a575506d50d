"""Where a person would hold a sensor."""

import math
from typing import NamedTuple

from fewbox.simulate.layout import Layout


class Pose(NamedTuple):
    position: tuple[float, float, float]
    yaw: float  # 0 looks along +y
    pitch: float  # positive looks up


def _looking(position: tuple[float, float, float], x: float, y: float, z: float) -> Pose:
    along_x, along_y = x - position[0], y - position[1]
    return Pose(
        position, math.atan2(-along_x, along_y), math.atan2(z - position[2], math.hypot(along_x, along_y))
    )


def standing_pose(layout: Layout, wander: float = 0.12) -> Pose:
    """On free floor, looking toward a subject or, with the chance `wander`, at nothing in particular."""
    rng = layout.rng
    close, reach = layout.scale > 1, 1 / math.sqrt(layout.scale)
    height = rng.triangular(0.85, 1.75, 1.3) * max(reach, 1)
    if layout.subjects and (close or not rng.chance(wander)):
        subject = rng.choice(layout.subjects)
        x, y, z, size = subject.x, subject.y, subject.z + subject.height / 2, subject.longest
        front = subject.yaw - math.pi / 2 if not close and subject.kind not in ("chair", "table") else None
    else:
        x, y, z, size, front = rng.either(layout.width / 2), rng.either(layout.depth / 2), 0.8, 1.5, None
    if close:
        height = max(height, z + 0.35)
    wanted = (rng.uniform(0.9, 2.7) + 0.55 * size) * reach
    best, least = (0.0, 0.0), math.inf
    for _ in range(50 if close else 14):
        spot = rng.either(layout.width / 2 - 0.21), rng.either(layout.depth / 2 - 0.21)
        cost = abs(math.log(math.dist(spot, (x, y)) / wanted))
        if front is not None:
            cost += 0.6 * max(0.5 - math.cos(math.atan2(spot[1] - y, spot[0] - x) - front), 0)
        if cost < least:
            cost += 0 if layout.is_free((0.4, 0.4, height), *spot, 0.3) else 10
            ahead = spot[0] + (x - spot[0]) * 0.25, spot[1] + (y - spot[1]) * 0.25
            cost += 0 if layout.is_free((0.7, 0.7, 0.2), *ahead, height - 0.1) else 1
            best, least = (spot, cost) if cost < least else (best, least)
    position, yaw, pitch = _looking((*best, height), x, y, z)
    return Pose(
        position,
        yaw + rng.gauss(0, 0.08 if close else 0.2),
        min(max(pitch + rng.gauss(0.01, 0.11), -1.1 if close else -0.75), 0.08),
    )


def tabletop_pose(layout: Layout, around: float = 1.0) -> Pose:
    """Above the table's front edge, or up to `around` radians to either side."""
    rng = layout.rng
    subjects = layout.subjects or layout.things[:1]
    x = sum(thing.x for thing in subjects) / len(subjects) + rng.gauss(0, 0.06)
    y = sum(thing.y for thing in subjects) / len(subjects) + rng.gauss(0, 0.06)
    distance, bearing = rng.triangular(0.55, 1.35, 0.8), rng.either(around)
    slope = math.radians(rng.triangular(22, 75, 44))
    across = distance * math.cos(slope)
    spot_x = min(max(x + across * math.sin(bearing), -layout.width / 2 + 0.05), layout.width / 2 - 0.05)
    return _looking((spot_x, y - across * math.cos(bearing), distance * math.sin(slope) + 0.04), x, y, 0.04)
