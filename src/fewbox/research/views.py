"""Augmentation and sampling for the networks that take a fixed number of seeds."""

import numpy as np

from fewbox.geometry.boxes import axis_aligned_hulls, yaw_rotation
from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.geometry.sampling import change_frame
from fewbox.geometry.scene import Scene
from fewbox.research.rooms import is_room_sized, network_input, prepare_points
from fewbox.training.augment import Augmentation, transformed
from fewbox.training.batches import Sample
from fewbox.training.sources import View

ORIENTED_TURN, ALIGNED_TURN = np.radians(30), np.radians(5)
USUAL = Augmentation()
ZOOMS = (0.85, 1.15)
WINDOW_REACH = np.array([3.6, 3.6, 2.6])  # at the model's scale


def augment(scene: Scene, rng: np.random.Generator, by: Augmentation = USUAL, *_: object) -> Sample:
    """The whole room. It can stand in for `training.windows.window`, whose other arguments it ignores."""
    whole = transformed(scene, rng, by, np.zeros(3))
    indices, origin = prepare_points(whole.points)
    if rng.random() < by.lost_floor:
        origin = origin + np.array([0, 0, rng.uniform(-0.4, 0.4)], np.float32)
    for rows in (whole.boxes, whole.visible_boxes):
        rows[:, :3] -= origin
    return whole._replace(
        points=whole.points.take(indices, axis=0) - origin, instance_ids=whole.instance_ids[indices]
    )


def windowed(view: View, scene: Scene, rng: np.random.Generator) -> Sample:
    """The `view` of the scene or, if it is a whole floor, of a room-sized part."""
    if len(scene.points) and not is_room_sized(scene.points, scene.scale):
        on_object = len(scene.boxes) and rng.random() < 0.75
        center = rng.choice(scene.boxes.center if on_object else scene.points)
        reach = WINDOW_REACH / scene.scale
        scene = scene.around(center + reach * rng.uniform(-0.5, 0.5, 3) * (1, 1, 0), reach)
    return view(scene, rng)


def published_view(scene: Scene, rng: np.random.Generator, oriented: bool, count: int | None) -> Sample:
    """VoteNet's augmentation, with `count` random points. None downsamples by voxels, as `detect` does."""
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
