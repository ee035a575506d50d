"""Simulated scenes to set the examples in. Their own objects keep up the sense of what an object is."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fewbox import ops
from fewbox.geometry.ground import Band, find_ground
from fewbox.geometry.levels import VOXEL
from fewbox.geometry.sampling import thin
from fewbox.geometry.scene import BACKGROUND, Scene
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.teaching.plan import Topic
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

    def around(self, centre: np.ndarray, reach: float) -> "Backdrop":
        near = np.abs(self.ground - centre).max(1) < reach / 2
        return Backdrop(self.scene.around(centre, np.full(3, reach)), self.ground[near], self.lidar)


def simulated_label(kind: str) -> str:
    return f"simulated\n{kind}"  # no label that a file gives holds a line break


def backdrop(number: int, topic: Topic) -> Backdrop:
    """A scene like those in which the topic's objects are met, as its sensor would see it."""
    scene = simulate_scene(FIRST_SEED + number, _settings(number, topic))
    if topic.lidar is not None:
        scene = at_scale(scene, topic.scale, topic.band.ceiling)
        scene = scene.around(np.zeros(3), np.full(3, FARTHEST / topic.scale))
    assert scene.owners is not None
    kept = thin(scene.points, 0.6 * VOXEL / scene.scale)
    points, owners = scene.points[kept] * np.float32(scene.scale), scene.owners[kept]
    labels = np.array([simulated_label(kind) for kind in scene.boxes.labels], object)
    viewpoint = None if scene.viewpoint is None else scene.viewpoint * scene.scale
    scene = Scene(
        scene.name, points, replace(scene.boxes.scaled(scene.scale), labels=labels), owners, 1, viewpoint
    )
    if topic.lidar is None:
        return Backdrop(scene, points[(owners == BACKGROUND) & (np.abs(points[:, 2]) < ON_THE_FLOOR)], None)
    low = points[
        (owners == BACKGROUND) & (find_ground(points, Band()).heights(points)[:, 1] < ON_THE_FLOOR / 2)
    ]
    return Backdrop(
        scene, low[ops.voxel_sample(low, 0.5)], topic.lidar
    )  # as many far from the sensor as near


def _settings(number: int, topic: Topic) -> SimulationSettings:
    if topic.lidar is None:
        return SimulationSettings(
            setting="tabletop" if topic.scale >= TABLE_TOP_SCALE else "room" if number % 6 else "hall"
        )
    height = np.median([example.size[2] for example in topic.examples]) if topic.examples else 1.0
    if height > TREE_HEIGHT:
        settings = ("forest", "street", "forest", "orchard", "forest")
    else:
        settings = ("street", "yard", "track" if height < MARKER_HEIGHT else "street", "car_park", "street")
    return replace(topic.lidar, setting=settings[number % len(settings)])
