import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene, working_scale
from fewbox.simulate.floors import building

BOXES = Boxes.from_rows([[0, 0, 0.5, 1, 0.4, 1, 0.5], [2.6, 0, 0.5, 1.1, 0.2, 1, 0]], ["near", "far"])
POINTS = np.array([[0, 0, 1], [2.1, 0, 1], [3, 0, 1], [4, 1, 0], [-1, -1, 0]], np.float32)
SCENE = Scene("two", POINTS, BOXES, np.array([0, 1, 1, BACKGROUND, UNKNOWN]))


def test_dropping_a_box_renumbers_the_rest_and_leaves_its_points_unknown():
    assert SCENE.with_boxes(np.array([False, True])).instance_ids.tolist() == [
        UNKNOWN,
        0,
        0,
        BACKGROUND,
        UNKNOWN,
    ]


def test_a_crop_drops_the_objects_that_lose_their_center():
    part = SCENE.around(np.zeros(3), np.full(3, 2.5))
    assert part.boxes.labels.tolist() == ["near"]
    assert part.instance_ids.tolist() == [0, UNKNOWN, UNKNOWN]


def test_furniture_keeps_its_size_and_cups_grow():
    assert working_scale(BOXES.size) == working_scale(np.zeros((0, 3))) == 1
    assert 0.5 < working_scale(np.array([[0.08, 0.08, 0.1]])) * 0.1 < 1.5


def test_the_boxes_of_a_building_hold_the_points_of_their_own_room_alone():
    whole = building([SCENE] * 6, storeys=2)
    expected = np.kron(np.eye(6, dtype=bool), BOXES.contains(POINTS, 0.01))
    np.testing.assert_array_equal(whole.boxes.contains(whole.points, 0.01), expected)
    assert len(set(whole.boxes.center[:, 2])) == 2
