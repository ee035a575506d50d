import numpy as np
import pytest

from fewbox import FewboxError, Scan
from fewbox.geometry.frame import find_frame

UTM = np.array([500_000, 5_400_000, 300])


@pytest.fixture(scope="module")
def room(block_scene):
    return block_scene(0).points.astype(np.float64)


def six_digits(points):
    return np.char.mod("%g", points).astype(float)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (lambda room: np.float32(room + UTM), "float32, so that y moves in steps of 0.5"),
        (lambda room: np.float32(room + UTM).astype(float).round(3), "float32"),
        (lambda room: np.float32(room * (40, 40, 1) + UTM), "float32"),
        (lambda room: np.vstack([np.float32(room + UTM), np.zeros((9000, 3))]), "float32"),
        (lambda room: six_digits(room + UTM), "six digits"),
        (lambda room: room / (70_000, 111_000, 1) + (8.5, 47.4, 400), "longitude"),
    ],
    ids=["float32", "then text", "a wide site", "with no returns", "six digits", "degrees"],
)
def test_coordinates_that_hold_no_object_are_refused(room, saved, cause):
    with pytest.raises(FewboxError, match=cause):
        find_frame(Scan(saved(room)), "z", "m")


@pytest.mark.parametrize(
    ("saved", "units"),
    [
        (lambda room: (room + UTM).round(2), "m"),
        (lambda room: np.float32(room + 20_000), "m"),
        (lambda room: np.float32(room * 1000 + UTM), "mm"),
        (lambda room: np.c_[(room[:, :2] * 20).round() / 2, room[:, 2]] + UTM, "m"),
    ],
    ids=["centimetres kept", "nearer", "millimetres", "a raster"],
)
def test_far_coordinates_that_are_fine_enough_are_taken(room, saved, units):
    assert find_frame(Scan(saved(room)), "z", units).units == units
