import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox import FewboxError, read_scan
from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.levels import VOXEL
from fewbox.geometry.tiles import best_of_overlapping, cut_tiles, storeys, whole_tile
from fewbox.model.inference import MARGIN, WIDEST
from fewbox.research.rooms import MOST_POINTS, is_room_sized, prepare_points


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
    return rng.permutation(np.concatenate(parts)).astype(np.float32)


def tiles_of(points, margin=MARGIN, widest=WIDEST, most_points=np.inf):
    return list(cut_tiles(whole_tile(points.astype(np.float32)), margin, widest, most_points))


def test_prepared_points_stand_on_the_origin():
    points = storey(np.random.default_rng(0), 6, 4) + np.array([30, 40, -2])
    indices, origin = prepare_points(points)
    assert len(set(indices)) == min(len(indices), MOST_POINTS) > 10_000
    np.testing.assert_allclose(origin, [33, 42, -2], atol=VOXEL)


@pytest.mark.parametrize("points", [np.zeros((0, 3)), np.eye(3)])
def test_next_to_nothing_gives_no_tile_and_no_box(points):
    assert tiles_of(points) == []
    assert len(best_of_overlapping(Boxes.join([])).scores) == 0


@given(st.floats(0, 2 * np.pi))
def test_a_room_is_one_tile_however_it_is_turned(yaw):
    points = storey(np.random.default_rng(0), 7.5, 5) @ yaw_rotation(yaw).T + 9
    (tile,) = tiles_of(points)
    assert len(tile.points) == len(points) and len(storeys(tile)) == 1
    assert is_room_sized(points)


@pytest.mark.parametrize(("count", "distance"), [(1, 1e3), (1, 1e12), (5, 1e30), (150, 40), (150, 1e4)])
def test_strays_cost_no_tile(count, distance):
    rng = np.random.default_rng(0)
    strays, room = rng.normal(0, distance, (count, 3)), storey(rng, 6, 4)
    tiles = tiles_of(np.concatenate([room, strays]))
    (tile,) = [tile for tile in tiles if tile.owns(room).any()]
    assert len(tiles) == len(storeys(tile)) == 1
    assert np.array_equal(tile.points[: len(room)], room)
    assert np.ptp(tile.points[:, :2], axis=0).max() <= WIDEST


@given(st.integers(0, 999), st.sampled_from([(6, np.inf), (np.inf, 600)]))
def test_every_object_lies_whole_in_a_tile_that_owns_it_and_is_found_once(seed, limits):
    rng = np.random.default_rng(seed)
    length, width = rng.uniform(9, 30), rng.uniform(5, 16)
    turn = yaw_rotation(rng.uniform(0, 7))
    points = (storey(rng, length, width)[::12] @ turn.T).astype(np.float32)
    tiles = tiles_of(points, 1.25, *limits)
    x, y = np.meshgrid(np.arange(1, length - 1, 1.3), np.arange(1, width - 1, 1.3))
    centers = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, 0.5)]) @ turn.T
    rows = np.column_stack([centers, np.tile([0.9, 0.6, 1, 0.5], (x.size, 1))])
    targets = Boxes.from_rows(rows, ["chair"] * x.size, np.linspace(1, 0.1, x.size))

    found, near = [], targets.contains(points, 0.3)
    assert len(tiles) > 1
    for tile in tiles:
        assert np.array_equal(tile.points, points[tile.indices])
        assert np.ptp(tile.points[:, :2], axis=0).max() <= limits[0]
        owned = targets[tile.owns(targets.center)]
        assert np.isin(np.flatnonzero(near[tile.owns(targets.center)].any(0)), tile.indices).all()
        found.append(owned.moved(rng.uniform(-0.08, 0.08, 3)))
    np.testing.assert_allclose(best_of_overlapping(Boxes.join(found)).rows, targets.rows, atol=0.12)


@pytest.mark.parametrize("rise", [1.2, 3.1])
def test_a_terrace_is_no_storey(rise):
    rng = np.random.default_rng(0)
    low, high = storey(rng, 20, 6, ceiling=False), storey(rng, 20, 6, rise, ceiling=False)
    assert len(storeys(whole_tile(np.concatenate([low, high + np.float32([20, 0, 0])])))) == 1


@pytest.mark.parametrize("ceiling", [True, False])
@pytest.mark.parametrize("length", [6, 25])
def test_storeys_are_parted(length, ceiling):
    rng = np.random.default_rng(0)
    floors = [0, 3.1, 6.5]
    tiles = storeys(whole_tile(np.concatenate([storey(rng, length, 6, floor, ceiling) for floor in floors])))
    assert [tile.points[:, 2].min() for tile in tiles] == pytest.approx(floors, abs=VOXEL)
    assert max(np.ptp(tile.points[:, 2]) for tile in tiles) < 2.8


def test_a_scan_in_the_wrong_unit_is_refused_quickly():
    points = np.random.default_rng(0).random((2_000_000, 3), np.float32) * np.float32([60_000, 40_000, 1800])
    whole_tile(points[:100_000] / 100)  # compile
    start = time.thread_time()
    with pytest.raises(FewboxError, match="covers over 100 square km"):
        whole_tile(points)
    assert time.thread_time() - start < 0.5
    with pytest.raises(FewboxError, match="over 100 km"):
        whole_tile(points[:1000] * 100)


@pytest.mark.parametrize(("folder", "scale"), [("rooms", 1), ("tabletop/query", 4), ("tabletop/query", 8)])
def test_a_real_frame_is_one_tile(real_data, folder, scale):
    scans = [read_scan(path).points * scale for path in (real_data / folder).glob("*.ply")]
    assert {sum(len(storeys(tile)) for tile in tiles_of(points)) for points in scans} == {1}
