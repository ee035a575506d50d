import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.fit import fit_box, fit_boxes


@pytest.mark.parametrize("offset", [0, 5e6])
def test_an_oblong_at_30_degrees_is_recovered(offset):
    row = [offset + 1, offset + 2, 0.5, 4, 1, 1, np.radians(30)]
    np.testing.assert_allclose(fit_box(Boxes.from_rows(row, ["a"]).corners[0]), row, rtol=0, atol=1e-5)


@given(st.integers(0, 999), st.integers(1, 60), st.booleans())
def test_the_box_holds_its_points_and_no_turn_gives_a_smaller_one(seed, count, on_a_grid):
    points = np.random.default_rng(seed).normal(size=(count, 3)) * [3, 1, 1]
    points = points.round() if on_a_grid else points  # repeated points and points in line
    box = fit_box(points)
    assert Boxes.from_rows(box, ["a"]).contains(points, 1e-4).all()
    turned = points @ yaw_rotation(np.linspace(0, np.pi / 2, 361))
    assert box[3] * box[4] <= np.ptp(turned, axis=1)[:, :2].prod(1).min() + 1e-4
    assert box[3] >= box[4]


def test_each_owner_gets_its_own_box():
    rng = np.random.default_rng(0)
    points, instance_ids = rng.normal(size=(300, 3)), rng.choice([-2, -1, 0, 2, 7], 300)
    expected = [fit_box(points[instance_ids == owner]) for owner in range(3)]
    np.testing.assert_allclose(fit_boxes(points, instance_ids, 3), expected, atol=1e-4)
