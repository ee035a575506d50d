import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox.geometry.ground import CELL, HIGHEST, LOWER, RAISE, Band, find_ground

HALF_WIDTH = 8


def terrain(rng, height=lambda x, y: 0 * x):
    x, y = rng.uniform(-HALF_WIDTH, HALF_WIDTH, (2, 20_000))
    return np.column_stack([x, y, height(x, y)]).astype(np.float32)


def with_block(ground, sides=(1.6, 0.8, 1.0)):
    """The top of a block at the origin, which hides the ground under it. Gives the points and its mask."""
    top = (np.abs(ground[:, :2]) < np.array(sides[:2]) / 2).all(1)
    return ground + np.float32([0, 0, sides[2]]) * top[:, None], top


def local_heights(points):
    return find_ground(points, Band()).heights(points)[:, 1]


@given(st.integers(0, 10**6), st.floats(0, 0.15), st.floats(0, 2 * np.pi))
def test_heights_follow_a_slope(seed, grade, heading):
    rng = np.random.default_rng(seed)
    slope = terrain(rng, lambda x, y: 40 + grade * (x * np.cos(heading) + y * np.sin(heading)))
    points, top = with_block(slope)
    # The ground is a cell's lowest point, and the two filters differ by one cell more.
    lag = grade * np.sqrt(2) * CELL * (1 + LOWER - RAISE)
    error = local_heights(points) - top
    assert np.abs(error).max() <= 2 * lag + 1e-4
    assert np.quantile(error, 0.9) <= lag + 1e-4


@given(st.integers(0, 10**6), st.floats(0.05, 0.35), st.floats(0, 2 * np.pi))
def test_both_sides_of_a_kerb_are_ground(seed, rise, heading):
    across = np.array([np.cos(heading), np.sin(heading)])
    points = terrain(np.random.default_rng(seed), lambda x, y: rise * (np.column_stack([x, y]) @ across > 0))
    clear = np.abs(points[:, :2] @ across) > 4 * CELL
    assert not local_heights(points)[clear].any()
    kept = find_ground(points, Band(clearance=rise / 2)).kept
    assert (np.abs(points[kept, :2] @ across) < 6 * CELL).all()


@pytest.mark.parametrize("grade", [0, 0.08])
def test_bare_ground_is_dropped_but_for_a_rim_round_each_object(grade):
    rng = np.random.default_rng(0)
    points, top = with_block(terrain(rng, lambda x, y: grade * x))
    kept = find_ground(points, Band(clearance=0.12)).kept
    assert set(np.flatnonzero(top)) < set(kept)
    assert (np.abs(points[kept, :2]) < np.array([0.8, 0.4]) + 2 * CELL).all()
    assert len(find_ground(points, Band()).kept) == len(points)


def test_a_false_return_under_the_ground_does_not_lower_it():
    points = np.concatenate([terrain(np.random.default_rng(0)), np.float32([[1, 1, -2]])])
    assert not find_ground(points, Band()).heights(points).any()


def test_a_top_too_wide_for_the_local_ground_is_still_raised_and_kept():
    rng = np.random.default_rng(0)
    points, top = with_block(terrain(rng), (4.5, 4.5, 0.6))
    ground = find_ground(points, Band(clearance=0.12))
    wide, local, _ = ground.heights(points[top]).T
    assert wide == pytest.approx(0.6) and local.min() == 0
    assert set(np.flatnonzero(top)) < set(ground.kept)


def test_the_ceiling_drops_what_is_above_it_and_marks_what_it_cuts():
    rng = np.random.default_rng(0)
    points, top = with_block(terrain(rng))
    pole = np.linspace([4, 4, 0], [4, 4, 5], 100, dtype=np.float32)
    points = np.concatenate([points, pole])
    ground = find_ground(points, Band(0.1, ceiling=1.5))
    assert 1.4 < points[ground.kept, 2].max() <= 1.5
    assert ground.heights(pole)[:, 2].all() and not ground.heights(points[:-100][top])[:, 2].any()
    assert ground.heights(pole)[-1, :2].tolist() == [HIGHEST, HIGHEST]


def test_one_point_is_its_own_ground():
    point = np.float32([[-3, 7, 12]])
    assert find_ground(point, Band()).heights(point).tolist() == [[0, 0, 0]]
    assert not len(find_ground(point, Band(clearance=0.1)).kept)
