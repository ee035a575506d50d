from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fewbox import Boxes, ops
from fewbox.geometry.instances import MARGIN, SOLE, instance_ids_from_boxes
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, working_scale
from fewbox.nn.targets import OTHER_CLASS
from fewbox.research.views import augment, windowed
from fewbox.training.batches import collate
from fewbox.training.sources import EpochBatches, StreamBatches


@given(st.integers(0, 10**6), st.sampled_from([1.0, 1.5]))
def test_boxes_follow_their_points(block_scene, seed, scale):
    sample = augment(replace(block_scene(seed), scale=scale), np.random.default_rng(seed))
    inside = Boxes.from_rows(sample.boxes, sample.labels).contains(sample.points, 0.05)
    for number in range(2):
        assert inside[number, sample.instance_ids == number].all()
    # These objects are seen from all round, so both extents agree.
    assert np.diag(ops.box_iou(sample.boxes, sample.visible_boxes)).min() > 0.8


def test_instance_ids_from_boxes_leave_the_floor_out(block_scene):
    scene = block_scene(0)
    assert np.array_equal(instance_ids_from_boxes(scene.points, scene.boxes), scene.instance_ids)


def test_the_smaller_of_two_boxes_owns_what_they_share():
    boxes = Boxes.from_rows([[0, 0, 0, 1, 1, 1, 0], [0, 0, 0, 3, 3, 3, 0]], ["chair", "table"])
    points = np.array([[0.0, 0, 0], [1, 0, 0], [2, 0, 0]])
    assert instance_ids_from_boxes(points, boxes).tolist() == [0, 1, BACKGROUND]


@given(st.integers(0, 10**6), st.integers(1, 40), st.sampled_from([1.0, 10.0, 1000.0]))
def test_instance_ids_agree_with_every_box_tried_on_every_point(seed, count, spread):
    rng = np.random.default_rng(seed)
    centers, sizes = rng.uniform(-spread, spread, (count, 3)), rng.uniform(0.2, 3, (count, 3))
    boxes = Boxes.from_rows(np.column_stack([centers, sizes, rng.uniform(-4, 4, count)]), ["a"] * count)
    points = centers[rng.integers(count, size=2000)] + rng.normal(0, 0.8, (2000, 3))
    wanted = np.full(len(points), BACKGROUND)
    for at in np.argsort(-sizes.prod(1)):
        above_sole = points[:, 2] >= centers[at, 2] - sizes[at, 2] / 2 + min(
            SOLE * sizes[at].max(), 0.2 * sizes[at, 2]
        )
        wanted[boxes[at : at + 1].contains(points, MARGIN * sizes[at].max())[0] & above_sole] = at
    assert np.array_equal(instance_ids_from_boxes(points, boxes), wanted)


def test_a_dropped_box_leaves_unknown_points(block_scene):
    scene = block_scene(0)
    kept = scene.with_boxes(np.array([False, True]))
    assert np.array_equal(kept.instance_ids, np.choose(scene.instance_ids + 1, [BACKGROUND, UNKNOWN, 0]))


def test_working_scale():
    assert working_scale(np.array([[0.5, 0.5, 0.9]])) == 1
    assert working_scale(np.array([[0.1, 0.05, 0.05]])) == 13.5
    assert working_scale(np.array([[5.0, 2, 2]])) == 0.27


def test_collate_pads_and_numbers_classes(block_scene):
    rng = np.random.default_rng(0)
    samples = [augment(block_scene(0), rng), augment(block_scene(1, ()), rng)]
    batch = collate(samples, {"slab": 0})
    assert batch.targets.valid.tolist() == [[True, True], [False, False]]
    assert batch.targets.classes[0].tolist() == [OTHER_CLASS, 0]
    assert (batch.points[1, len(samples[1].points) :] == batch.points[1, 0]).all()


def test_a_whole_floor_is_trained_on_in_windows(block_scene):
    scene = block_scene(0)
    points = np.concatenate([scene.points + np.float32([x, 0, 0]) for x in range(0, 50, 5)])
    floor = replace(scene, points=points, instance_ids=None)
    assert np.ptp(windowed(augment, floor, np.random.default_rng(0)).points, axis=0).max() < 11


def test_an_epoch_shows_every_scene_once(block_scene):
    batches = EpochBatches([block_scene(seed) for seed in range(6)], {}, 3, seed=0, view=augment)
    epochs = [batches(n).names + batches(n + 1).names for n in (0, 2)]
    assert len(set(epochs[0])) == len(set(epochs[1])) == 6
    assert epochs[0] != epochs[1]


def test_a_stream_makes_each_scene_once_and_can_start_anywhere(block_scene):
    made = []
    stream = StreamBatches(lambda seed: made.append(seed) or block_scene(seed), {}, 4, seed=0, repeats=2)
    last = [stream(number) for number in range(4)][-1]
    assert len(made) == len(set(made)) == 4 + 3 * 2
    assert StreamBatches(block_scene, {}, 4, seed=0, repeats=2)(3).points.equal(last.points)
