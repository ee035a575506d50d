import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox import ops
from fewbox.geometry.boxes import yaw_rotation
from fewbox.model.class_shape import ODD_SIZE_SPREADS, ClassShape, apply_shape, turned_to
from fewbox.nn.predictions import Objects

SEEDS = st.integers(0, 10**6)
SIZE = np.array([2.0, 1.0, 0.8])


def shape(spread=0.1, bias=0.0, front=None):
    return ClassShape(tuple(np.log(SIZE)), (spread,) * 3, (bias,) * 3, front)


def random_boxes(rng, count=8):
    sizes = SIZE * np.exp(rng.normal(0, 0.2, (count, 3)))
    return np.column_stack([rng.normal(0, 5, (count, 3)), sizes, rng.uniform(-4, 4, count)])


def objects(boxes, error=0.1, **fields):
    rows = np.ones((len(boxes), 1))
    found = Objects(boxes, rows[:, 0], boxes[:, :3], rows * (1, 0), rows * np.full(3, error), rows)
    return found._replace(**fields)


def angle_between(one, other):
    return np.abs(np.angle(np.exp(1j * (one - other))))


@given(SEEDS)
def test_a_turned_box_is_the_same_solid_and_faces_nearest_to_the_heading(seed):
    rng = np.random.default_rng(seed)
    boxes, headings = random_boxes(rng), rng.uniform(-10, 10, 8)
    turned = turned_to(boxes, headings)
    assert np.diag(ops.box_iou(boxes, turned)) == pytest.approx(1, abs=1e-4)
    assert angle_between(turned[:, 6], headings).max() <= np.pi / 4 + 1e-9
    assert np.abs(turned[:, 6]).max() <= np.pi


@given(SEEDS, st.floats(0.01, 1), st.floats(0.01, 1))
def test_sizes_move_toward_the_examples_and_bottoms_stay(seed, spread, error):
    before = random_boxes(np.random.default_rng(seed))
    before[:, 3] = before[:, 3].clip(min=1.5)  # so that none is taken as seen from its end
    after, factors = apply_shape(shape(spread), objects(before, error))
    moved = np.log(after[:, 3:6] / before[:, 3:6]) / np.log(SIZE / before[:, 3:6])
    assert ((moved > 0) & (moved < 1)).all()
    np.testing.assert_allclose(after[:, 2] - after[:, 5] / 2, before[:, 2] - before[:, 5] / 2, atol=1e-9)
    np.testing.assert_allclose(after[:, [0, 1, 6]], before[:, [0, 1, 6]])
    assert ((factors >= 0) & (factors <= 1)).all()


def test_the_surer_of_examples_and_network_decides_the_size():
    boxes = random_boxes(np.random.default_rng(0))
    alike, _ = apply_shape(shape(spread=1e-4), objects(boxes))
    varied, factors = apply_shape(shape(spread=100, bias=np.log(1.1)), objects(boxes))
    np.testing.assert_allclose(alike[:, 3:6] / SIZE, 1, atol=1e-4)
    np.testing.assert_allclose(varied[:, 3:6], 1.1 * boxes[:, 3:6], atol=1e-4)
    assert factors == pytest.approx(1, abs=1e-4)


def test_a_long_object_seen_from_its_end_gets_its_hidden_length():
    rear = np.array([[10, 0, 0.4, 1, 0.3, 0.8, np.pi / 2]])  # a metre wide, with 0.3 of its length seen
    (box,), _ = apply_shape(shape(), objects(rear, seen=rear[:, :3] - (0.1, 0, 0)))
    assert ops.box_iou(box[None], np.array([[10.85, 0, 0.4, *SIZE, 0]])) > 0.9


def test_a_short_box_is_not_turned_where_the_network_cuts_the_examples_short_too():
    short = np.array([[10, 0, 0.4, 1.3, 0.8, 0.7, 0.2]])
    assert apply_shape(shape(bias=0.3), objects(short))[0][0, 6] == 0.2


def test_odd_sizes_lose_score():
    boxes = np.tile([0, 0, 0, *SIZE, 0], (3, 1))
    boxes[:, 3] *= np.exp(0.1 * ODD_SIZE_SPREADS * np.array([0, 1, 4]))
    assert apply_shape(shape(0.1), objects(boxes, 0))[1] == pytest.approx([1, 0.6, 0], abs=0.01)


@given(st.floats(-4, 4), st.sampled_from([-1, 1]))
def test_a_box_grows_away_from_the_end_that_was_seen(yaw, end):
    boxes, along = np.array([[3, 4, 0.4, 1.6, 1, 0.8, yaw]]), end * yaw_rotation(yaw)[:, 0]
    (grown,), _ = apply_shape(shape(1e-4), objects(boxes, seen=boxes[:, :3] + 0.5 * along))
    np.testing.assert_allclose(grown[:3] + along * grown[3] / 2, boxes[0, :3] + along * 0.8, atol=1e-4)


@given(SEEDS, st.integers(0, 3))
def test_a_class_with_a_front_faces_as_its_labels_did(seed, front):
    rng = np.random.default_rng(seed)
    boxes, fronts = random_boxes(rng), rng.normal(size=(8, 2))
    plain, faced = (apply_shape(shape(front=one), objects(boxes, fronts=fronts))[0] for one in (None, front))
    headings = np.arctan2(fronts[:, 1], fronts[:, 0]) + front * np.pi / 2
    assert angle_between(faced[:, 6], headings).max() <= np.pi / 4 + 1e-9
    assert np.diag(ops.box_iou(plain, faced)) == pytest.approx(1, abs=1e-4)


def test_no_objects_give_no_boxes():
    boxes, factors = apply_shape(shape(front=1), objects(np.zeros((0, 7))))
    assert (boxes.shape, factors.shape) == ((0, 7), (0,))
