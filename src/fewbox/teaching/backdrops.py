"""Simulated scenes to paste the examples into. Their own objects keep objectness from being forgotten."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fewbox import ops
from fewbox.geometry.ground import Band, find_ground
from fewbox.geometry.levels import VOXEL
from fewbox.geometry.sampling import voxel_downsample
from fewbox.geometry.scene import BACKGROUND, Scene
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.teaching.plan import ClassGroup
from fewbox.teaching.roles import with_role
from fewbox.training.windows import at_scale

TABLE_TOP_SCALE = 2.0  # from here on, indoor examples are things that stand on tables
FIRST_SEED = 1 << 30  # far from the seeds that `fewbox simulate` and the tests use
ON_THE_FLOOR = 0.15  # lengths here are at the model's scale
TREE_HEIGHT, MARKER_HEIGHT = 5.0, 0.8  # metres
FARTHEST = 150.0


class Backdrop(NamedTuple):
    """At the model's scale."""

    scene: Scene
    ground: np.ndarray  # (n, 3) places where an example may stand
    lidar: SimulationSettings | None  # outdoors

    def around(self, center: np.ndarray, reach: float) -> "Backdrop":
        near = np.abs(self.ground - center).max(1) < reach / 2
        return Backdrop(self.scene.around(center, np.full(3, reach)), self.ground[near], self.lidar)


def backdrop(number: int, group: ClassGroup) -> Backdrop:
    """A scene like those in which the group's objects are met, as its sensor would see it."""
    scene = simulate_scene(FIRST_SEED + number, _settings(number, group))
    if group.lidar is not None:
        scene = at_scale(scene, group.scale, group.band.ceiling)
        scene = scene.around(np.zeros(3), np.full(3, FARTHEST / group.scale))
    assert scene.instance_ids is not None
    kept = voxel_downsample(scene.points, 0.6 * VOXEL / scene.scale)
    points, instance_ids = scene.points[kept] * np.float32(scene.scale), scene.instance_ids[kept]
    viewpoint = None if scene.viewpoint is None else scene.viewpoint * scene.scale
    scene = Scene(
        scene.name,
        points,
        with_role(scene.boxes.scaled(scene.scale), "simulated"),
        instance_ids,
        1,
        viewpoint,
    )
    if group.lidar is None:
        return Backdrop(
            scene, points[(instance_ids == BACKGROUND) & (np.abs(points[:, 2]) < ON_THE_FLOOR)], None
        )
    low = points[
        (instance_ids == BACKGROUND) & (find_ground(points, Band()).heights(points)[:, 1] < ON_THE_FLOOR / 2)
    ]
    return Backdrop(
        scene, low[ops.voxel_sample(low, 0.5)], group.lidar
    )  # as many far from the sensor as near


def _settings(number: int, group: ClassGroup) -> SimulationSettings:
    if group.lidar is None:
        return SimulationSettings(
            setting="tabletop" if group.scale >= TABLE_TOP_SCALE else "room" if number % 6 else "hall"
        )
    height = np.median([example.size[2] for example in group.examples]) if group.examples else 1.0
    if height > TREE_HEIGHT:
        settings = ("forest", "street", "forest", "orchard", "forest")
    else:
        settings = ("street", "yard", "track" if height < MARKER_HEIGHT else "street", "car_park", "street")
    return replace(group.lidar, setting=settings[number % len(settings)])
