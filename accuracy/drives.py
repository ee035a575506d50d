"""Streams whose objects are known: simulated drives, and real street scans replayed with motion."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fewbox import Boxes, Scan
from fewbox.common.thresholds import FRAME_TIME
from fewbox.geometry.boxes import yaw_rotation
from fewbox.simulate import SimulationSettings
from fewbox.simulate.catalogue import catalogue_for
from fewbox.simulate.outdoors.terrain import Knot, make_terrain
from fewbox.simulate.rng import Rng
from fewbox.simulate.sensors.lidars import Coverage, Pattern
from fewbox.simulate.sensors.raycast import instance
from fewbox.simulate.sensors.returns import scan

Frames = Iterator[tuple[Scan, Boxes]]  # the true boxes keep their order from frame to frame

HEIGHT = 1.73  # metres, of the lidar


def simulated_drive(seed: int, count: int) -> Frames:
    """A 64-beam lidar weaves along a street, among parked, passing and oncoming cars, and people who walk."""
    scalar_rng, rng = Rng(seed), np.random.default_rng(seed)
    speed, things = rng.uniform(6, 13), []  # each thing: kind, x, y, heading, speed

    def along(least: float, most: float) -> np.ndarray:
        places = -40 + rng.uniform(least, most, 30).cumsum()
        return places[places < 110]

    for y, heading, own in (3.4, np.pi, rng.uniform(8, 14)), (-3.4, 0, speed + rng.uniform(-4, 4)):
        things += [("car", x, y, heading, own) for x in along(12, 35)]
    for side in -1, 1:
        things += [("car", x, side * 6.2, 0, 0) for x in along(5.5, 20)]
        things += [("tree", x, side * 14, 0, 0) for x in along(10, 25)]
        for x in along(3, 18):
            heading = rng.choice([0, np.pi]) + rng.normal(0, 0.1)
            things.append(("pedestrian", x, side * rng.uniform(8.2, 10.5), heading, rng.uniform(0.6, 1.8)))
    catalogue = catalogue_for(SimulationSettings(setting="street", shapes="test"))
    kinds = np.array([thing[0] for thing in things], object)
    names = [scalar_rng.choice(catalogue.names("tree")) if kind == "tree" else kind for kind in kinds]
    shapes = [catalogue.shape(catalogue.forms[name], scalar_rng) for name in names]
    sizes = np.array([shape.size for shape in shapes])[:, [1, 0, 2]]  # a shape's front faces -y
    x, y, headings, speeds = np.array([thing[1:] for thing in things]).T
    starts, velocities = np.column_stack([x, y, 0 * x]), yaw_rotation(headings)[:, :, 0] * speeds[:, None]
    terrain, pattern = make_terrain(scalar_rng, [Knot(0, 0, 0.004)], 0, 0, 0), _lidar()
    for number in range(count):
        time = number * FRAME_TIME
        pose = _pose(speed * time, 0.8 * np.sin(time), np.arctan(0.8 * np.cos(time) / speed), HEIGHT)
        places = (starts + velocities * time - pose[:3, 3] * [1, 1, 0]) @ pose[:3, :3]
        yaws = headings - np.arctan2(pose[1, 0], pose[0, 0])
        scene = instance(shapes, yaw_rotation(yaws + np.pi / 2), places)
        points = scan(Rng(seed), pattern, terrain, scene, kinds == "car")[0] - [0, 0, HEIGHT]
        places[:, 2] = sizes[:, 2] / 2 - HEIGHT
        boxes = Boxes.from_rows(np.column_stack([places, sizes, yaws]), kinds)
        yield Scan(points, name=f"drive {seed}, {number}", pose=pose), boxes[kinds != "tree"]


def replay(real: Scan, boxes: Boxes, seed: int, count: int) -> Frames:
    """The sensor drives and turns through the scan, and the objects move along their headings.

    Each frame loses 30% of its points and gains 2 cm of noise. Two frames in a row are lost altogether.
    """
    rng, inside = np.random.default_rng(seed), boxes.moved(np.array([0, 0, 0.2])).contains(real, 0.1)
    instance_ids = np.where(inside.any(0), inside.argmax(0), -1)
    velocities = boxes.axes[:, :, 0] * np.where(boxes.labels == "car", 1.5, 0.8)[:, None]
    for number in (one for one in range(count) if one not in (count // 2, count // 2 + 1)):
        time, kept = number * FRAME_TIME, rng.random(len(instance_ids)) > 0.3
        pose = _pose(8 * time, 0.4 * time**2, 0.1 * time, 0)
        points = real.points + np.vstack([velocities * time, np.zeros(3)])[instance_ids]
        points = (points[kept] + rng.normal(0, 0.02, (kept.sum(), 3)) - pose[:3, 3]) @ pose[:3, :3]
        centers = (boxes.center + velocities * time - pose[:3, 3]) @ pose[:3, :3]
        moved = replace(boxes, center=centers, yaw=boxes.yaw - 0.1 * time)
        yield Scan(points, name=f"{real.name}, {number}", time=time, pose=pose), moved


def _pose(x: float, y: float, yaw: float, z: float) -> np.ndarray:
    return np.vstack([np.column_stack([yaw_rotation(yaw), [x, y, z]]), [0, 0, 0, 1]])


def _lidar() -> Pattern:
    around, up = np.meshgrid(np.radians(np.arange(0, 360, 0.2)), np.radians(np.linspace(2, -24.8, 64)))
    directions = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
    origins = np.tile([0.0, 0.0, HEIGHT], (up.size, 1))
    return Pattern(origins, directions.reshape(-1, 3), 80.0, Coverage(80, 80), [], 0.02, fixed=True)
