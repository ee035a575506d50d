import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from fewbox import FewboxError, read_scan
from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.tiles import TILE_POINTS, VOXEL, cut_tiles, merge_tiles, prepare_points


def sheet(rng, low, high, density=150):
    """Points on an axis-parallel rectangle."""
    sides = np.subtract(high, low)
    return rng.uniform(low, high, (int(sides[sides > 0].prod() * density), 3))


def storey(rng, length, width, floor=0.0, ceiling=True):
    top = floor + 2.7
    parts = [sheet(rng, [0, 0, height], [length, width, height]) for height in (floor, top)[: 1 + ceiling]]
    parts += [sheet(rng, [0, y, floor], [length, y, top]) for y in (0, width)]
    parts += [sheet(rng, [x, 0, floor], [x, width, top]) for x in (0, length)]
    parts.append(sheet(rng, [1, 1, floor + 0.75], [length / 2, width / 2, floor + 0.75]))  # desks
    return rng.permutation(np.concatenate(parts))


def test_prepared_points_stand_on_the_origin():
    points = storey(np.random.default_rng(0), 6, 4) + np.array([30, 40, -2])
    indices, origin = prepare_points(points)
    assert len(set(indices)) == min(len(indices), TILE_POINTS) > 10_000
    np.testing.assert_allclose(origin, [33, 42, -2], atol=VOXEL)


@pytest.mark.parametrize("points", [np.zeros((0, 3)), np.eye(3), np.ones((5000, 3))])
def test_next_to_nothing_gives_no_tile_and_no_box(points):
    assert cut_tiles(points) == []
    assert len(merge_tiles([], []).scores) == 0


@given(st.floats(0, 2 * np.pi))
def test_a_room_is_one_tile_and_the_same_however_it_is_turned(yaw):
    points = storey(np.random.default_rng(0), 7.5, 5)
    (plain,), (turned,) = cut_tiles(points), cut_tiles(points @ yaw_rotation(yaw).T + 9)
    assert (KDTree(plain.points).query(turned.points)[0] < 0.01).mean() > 0.995
    np.testing.assert_allclose(turned.points[:20], plain.points[:20], atol=0.01)


@pytest.mark.parametrize(("count", "distance"), [(1, 1e3), (1, 1e12), (5, 1e30), (150, 40), (150, 1e4)])
def test_strays_cost_no_tile_and_move_no_floor(count, distance):
    rng = np.random.default_rng(0)
    strays = rng.normal(0, distance, (count, 3))
    strays = strays[np.abs(strays).max(1) > 12]
    (tile,) = cut_tiles(np.concatenate([strays, storey(rng, 6, 4)]))
    np.testing.assert_allclose(tile.origin, [3, 2, 0], atol=0.05)
    assert np.abs(tile.points).max() < 3.1


@given(st.integers(0, 999))
def test_every_object_lies_whole_in_a_tile_that_owns_it_and_is_found_once(seed):
    rng = np.random.default_rng(seed)
    length, width = rng.uniform(9, 30), rng.uniform(5, 16)
    turn = yaw_rotation(rng.uniform(0, 7))
    tiles = cut_tiles(storey(rng, length, width)[::4] @ turn.T)
    x, y = np.meshgrid(np.arange(1, length - 1, 1.3), np.arange(1, width - 1, 1.3))
    centres = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, 0.5)]) @ turn.T
    rows = np.column_stack([centres, np.tile([0.9, 0.6, 1, 0.5], (x.size, 1))])
    truth = Boxes.from_rows(rows, ["chair"] * x.size, np.linspace(1, 0.1, x.size))

    found = []
    for tile in tiles:
        center = (truth.center - tile.origin) @ yaw_rotation(tile.heading)
        boxes = replace(truth, center=center, yaw=truth.yaw - tile.heading)
        corners = boxes.corners[:, :, :2]
        whole = ((corners > tile.points[:, :2].min(0)) & (corners < tile.points[:, :2].max(0))).all((1, 2))
        assert whole[tile.owns(boxes.center)].all()
        found.append(boxes[whole].moved(rng.uniform(-0.08, 0.08, 3)))
    np.testing.assert_allclose(merge_tiles(tiles, found).rows, truth.rows, atol=0.12)


def test_each_tile_stands_on_its_own_floor():
    rng = np.random.default_rng(0)
    tiles = cut_tiles(np.concatenate([storey(rng, 20, 6), storey(rng, 20, 6, 1.2) + np.array([20, 0, 0])]))
    origins = np.array([tile.origin for tile in tiles])
    assert origins[origins[:, 0] < 16, 2] == pytest.approx(0, abs=VOXEL)
    assert origins[origins[:, 0] > 24, 2] == pytest.approx(1.2, abs=VOXEL)


@pytest.mark.parametrize("ceiling", [True, False])
@pytest.mark.parametrize("length", [6, 25])
def test_storeys_are_parted(length, ceiling):
    rng = np.random.default_rng(0)
    floors = [0, 3.1, 6.5]
    tiles = cut_tiles(np.concatenate([storey(rng, length, 6, floor, ceiling) for floor in floors]))
    assert sorted({round(tile.origin[2], 1) for tile in tiles}) == floors
    assert max(tile.points[:, 2].max() for tile in tiles) < 2.8


def test_a_building_at_a_table_top_scale_is_refused_quickly():
    points = np.random.default_rng(0).random((2_000_000, 3), np.float32) * np.float32([600, 400, 18])
    cut_tiles(points[:1000] / 100)  # compile
    start = time.thread_time()
    with pytest.raises(FewboxError, match="over 20,000 tiles"):
        cut_tiles(points)
    assert time.thread_time() - start < 0.5
    with pytest.raises(FewboxError, match="over 100 km"):
        cut_tiles(points[:1000] * 1e4)


def test_progress_rises_to_the_end():
    steps = []
    cut_tiles(storey(np.random.default_rng(0), 30, 12), lambda task, done, total: steps.append(done / total))
    assert len(steps) > 5
    assert steps == sorted(steps)
    assert steps[-1] == 1


@pytest.mark.parametrize(("folder", "scale"), [("rooms", 1), ("tabletop/query", 4), ("tabletop/query", 8)])
def test_a_real_frame_is_one_tile(real_data, folder, scale):
    counts = [len(cut_tiles(read_scan(path).points * scale)) for path in (real_data / folder).glob("*.ply")]
    assert set(counts) == {1}
