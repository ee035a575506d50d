"""VoteNet's augmentation and sampling, as published for ScanNet and for SUN RGB-D."""

import numpy as np

from fewbox.geometry.boxes import axis_aligned_hulls, yaw_rotation
from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.geometry.sampling import change_frame
from fewbox.geometry.scene import Scene
from fewbox.geometry.whole import network_input
from fewbox.training.augment import augment
from fewbox.training.batches import Sample

ORIENTED_TURN, ALIGNED_TURN = np.radians(30), np.radians(5)
ZOOMS = (0.85, 1.15)


def published_view(scene: Scene, rng: np.random.Generator, oriented: bool, count: int | None) -> Sample:
    """With `count` random points; None thins as `detect` does."""
    if not len(scene.points):
        return augment(scene, rng)
    mirror_x, mirror_y = rng.choice((-1, 1)), 1 if oriented else rng.choice((-1, 1))
    turn = rng.uniform(-1, 1) * (ORIENTED_TURN if oriented else ALIGNED_TURN)
    zoom = scene.scale * (rng.uniform(*ZOOMS) if oriented else 1)
    matrix = yaw_rotation(turn) * (zoom * np.array([mirror_x, mirror_y, 1]))
    yaw = mirror_y * (scene.boxes.yaw if mirror_x > 0 else np.pi - scene.boxes.yaw) + turn
    boxes = np.column_stack([scene.boxes.center @ matrix.T, scene.boxes.size * zoom, yaw])
    if not oriented:
        boxes = axis_aligned_hulls(boxes)

    instance_ids = (
        instance_ids_from_boxes(scene.points, scene.boxes)
        if scene.instance_ids is None
        else scene.instance_ids
    )
    points = change_frame(scene.points, np.zeros(3), matrix)
    indices, origin = network_input(points, count, rng)
    boxes[:, :3] -= origin
    kept = points.take(indices, axis=0) - origin
    return Sample(scene.name, kept, instance_ids[indices], boxes, boxes, scene.boxes.labels)
