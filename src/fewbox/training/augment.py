"""Augmentation: a scene is turned, mirrored and resized."""

from dataclasses import dataclass

import numpy as np

from fewbox.geometry.boxes import yaw_rotation
from fewbox.geometry.fit import fit_boxes
from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.geometry.levels import VOXEL
from fewbox.geometry.sampling import as_floats, change_frame
from fewbox.geometry.scene import BACKGROUND, Scene
from fewbox.training.batches import Sample


@dataclass(frozen=True)
class Augmentation:
    zoom: float = 1.12  # the largest factor, either way, on a scene at its natural size
    scaled_zoom: float = 1.45  # the same for an enlarged scene, whose scale a few examples will decide
    stretch: float = 1.06  # the same, on height alone
    tilt: float = 0.02  # radians, the spread of the error in levelling
    lost_floor: float = 0.15  # the share of scenes whose floor is moved off height zero (papers' networks)


def transformed(scene: Scene, rng: np.random.Generator, by: Augmentation, origin: np.ndarray) -> Sample:
    """All of the scene's points, from `origin` and at the model's scale."""
    zoom = scene.scale * (by.zoom if scene.scale == 1 else by.scaled_zoom) ** rng.uniform(-1, 1)
    factors = zoom * np.array([1, 1, by.stretch ** rng.uniform(-1, 1)])
    mirror, turn = rng.choice((-1, 1)), rng.uniform(-np.pi, np.pi)
    # For small angles a shear of height stands in for a tilt, and leaves the boxes upright.
    tilt = np.eye(3)
    tilt[2, :2] = rng.normal(0, by.tilt * rng.random(), 2)
    matrix = tilt @ yaw_rotation(turn) * (factors * (1, mirror, 1))

    points = change_frame(as_floats(scene.points), origin.astype(np.float64), matrix)
    if not len(points):
        points = np.zeros((1, 3), np.float32)
        none = scene.boxes[:0]
        return Sample(scene.name, points, np.full(1, BACKGROUND), none.rows, none.rows, none.labels)
    instance_ids = (
        instance_ids_from_boxes(scene.points, scene.boxes)
        if scene.instance_ids is None
        else scene.instance_ids
    )
    boxes = np.column_stack(
        [
            (scene.boxes.center - origin) @ matrix.T,
            scene.boxes.size * factors,
            mirror * scene.boxes.yaw + turn,
        ]
    )
    visible = _visible_boxes(points, instance_ids, boxes)
    for rows in (boxes, visible):
        rows[:, 3:6] = rows[:, 3:6].clip(min=VOXEL)
    return Sample(scene.name, points, instance_ids, boxes, visible, scene.boxes.labels)


def _visible_boxes(points: np.ndarray, instance_ids: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    visible = fit_boxes(points, instance_ids, len(boxes))
    # An object's lowest points cannot be told from what it stands on, so a small gap there is closed.
    gap = (visible[:, 2] - visible[:, 5] / 2) - (boxes[:, 2] - boxes[:, 5] / 2)
    gap *= np.abs(gap) < VOXEL
    seen = visible.any(1, keepdims=True)
    visible[:, 2] -= gap / 2
    visible[:, 5] += gap
    return np.where(seen, visible, boxes)
