import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbox.inventory.chunks
import fewbox.inventory.members
import fewbox.io.survey.tiles
import fewbox.io.survey.windows
from accuracy.surveys import CORNER
from fewbox import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.owners import owners_from_boxes
from fewbox.geometry.terrain import find_terrain
from fewbox.inventory.chunks import plan_chunks
from fewbox.inventory.feet import stand, stem_axis
from fewbox.inventory.members import members
from fewbox.inventory.sorting import SortedTile
from fewbox.io.survey.tiles import read_survey
from fewbox.io.survey.windows import gather, grown, inside


def sorted_tiles(folder, work):
    tiles = [
        SortedTile(tile, work / tile.path.stem) for tile in read_survey(folder, None, "auto", print).tiles
    ]
    for tile in tiles:
        tile.sort()
    return tiles


def in_order(rows):
    return rows[np.lexsort(rows.T)]


@given(st.floats(-0.3, 0.3), st.floats(-0.3, 0.3), st.booleans())
def test_terrain_follows_a_slope_under_a_roof_and_over_a_false_return(east, north, classed):
    plan = np.random.default_rng(0).uniform(-40, 40, (20_000, 2))
    level, roofed = plan @ (east, north), (np.abs(plan) < 6).all(1)
    points, ground = np.column_stack([plan, level + 8 * roofed]), ~roofed & classed
    stray = np.abs(plan - 20).sum(1).argmin()
    points[stray, 2], ground[stray] = points[stray, 2] - 10, False
    terrain = find_terrain(points + CORNER, ground)
    errors = np.abs(terrain.at(points + CORNER) - level - CORNER[2])[(np.abs(plan) < 32).all(1)]
    assert np.median(errors) < 0.01 and errors.max() < 0.5


def test_terrain_takes_the_ground_class_over_the_lowest_points():
    plan = np.random.default_rng(0).uniform(0, 30, (4000, 2))
    ground = np.arange(4000) % 2 == 0
    terrain = find_terrain(np.column_stack([plan, np.where(ground, 5.0, 3.0)]), ground)
    np.testing.assert_allclose(terrain.at(plan), 5)
    assert find_terrain(np.array([[1.0, 2, 3]]), np.array([False])).at(plan[:1]) == pytest.approx(3)


def test_chunks_shrink_where_points_are_dense_and_hold_each_point_once(nine_tiles, tmp_path, monkeypatch):
    monkeypatch.setattr(fewbox.io.survey.tiles, "PIECE", 500)
    tiles = sorted_tiles(nine_tiles, tmp_path)
    assert len(plan_chunks(tiles, 8)) == 4
    monkeypatch.setattr(fewbox.inventory.chunks, "MOST_POINTS", 2000)
    chunks, rows = plan_chunks(tiles, 8), np.concatenate([rows for tile in tiles for rows in tile.pieces()])
    assert len(chunks) == 16 and len(rows) == sum(tile.tile.count for tile in tiles)
    assert (np.sum([inside(rows, chunk.square) for chunk in chunks], 0) == 1).all()
    for chunk in chunks:
        window = grown(chunk.square, 8)
        read = gather((rows for tile in chunk.tiles for rows in tile.pieces(window)), window, 1)
        assert np.array_equal(in_order(read), in_order(rows[inside(rows, window)]))


@given(st.floats(0.4, 0.9))
def test_a_tile_with_spoilt_bytes_is_named_or_stays_near(nine_tiles, tmp_path_factory, where):
    content, folder = bytearray((nine_tiles / "tile-0.laz").read_bytes()), tmp_path_factory.mktemp("spoilt")
    at = int(where * len(content))
    content[at : at + 40] = np.random.default_rng(at).bytes(40)
    (folder / "a.laz").write_bytes(content)
    try:
        (tile,) = sorted_tiles(folder, folder)
    except FewboxError as error:
        assert "a.laz: " in str(error)
    else:
        assert np.abs(tile.blocks()[0] - CORNER[:2]).max() < 1100


def test_a_copc_file_is_read_by_window_and_not_copied(real_data, tmp_path):
    (tmp_path / "a.copc.laz").symlink_to(real_data / "formats/las/simple.copc.laz")
    (tile,) = sorted_tiles(tmp_path, tmp_path / "work")
    rows, chunks = np.concatenate(list(tile.pieces())), plan_chunks([tile], 8)
    assert tile.tile.is_copc and not list(tmp_path.glob("work/*.points"))
    assert (np.sum([inside(rows, chunk.square) for chunk in chunks], 0) == 1).all()
    window = np.array([rows[:, :2].min(0) - 1e7, rows[:, :2].mean(0)])
    (read,) = tile.pieces(window)
    assert 0 < len(read) < len(rows) / 2
    assert np.array_equal(in_order(read[inside(read, window)]), in_order(rows[inside(rows, window)]))


@given(st.integers(1, 9), st.integers(0, 99))
def test_a_crowded_window_is_thinned_alike_in_any_pieces(count, seed):
    rows, window = np.random.default_rng(seed).uniform(0, 4, (2000, 4)), np.array([[0, 0], [4, 3]])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fewbox.io.survey.windows, "MOST_POINTS", 300)
        whole, pieces = gather([rows], window, 1), gather(np.array_split(rows[::-1], count), window, 1)
    assert len(whole) == 48 and np.array_equal(whole, pieces)


def test_members_of_many_boxes_are_those_of_few(monkeypatch):
    rng = np.random.default_rng(0)
    boxes = Boxes.from_rows(
        rng.uniform((0, 0, 0, 1, 1, 1, 0), (40, 40, 2, 6, 6, 6, 3), (200, 7)), ["a"] * 200
    )
    points = rng.uniform(0, (40, 40, 3), (5000, 3))
    monkeypatch.setattr(fewbox.inventory.members, "_MOST_BOXES", 20)
    assert np.array_equal(members(points, boxes), owners_from_boxes(points, boxes))


def test_undergrowth_is_no_stem():
    assert stem_axis(np.random.default_rng(0).uniform(0, (4, 4, 2), (100, 3))) is None


def test_two_boxes_on_one_pole_both_stand_on_its_stem(street):
    points = street[0] - street[2][0]
    terrain = find_terrain(points, street[1])
    points[:, 2] -= terrain.at(points)
    boxes = Boxes.from_rows([[0.7, 0, 3.2, 1.6, 0.3, 5.6, 0], [0, 0.2, 3, 0.4, 0.4, 6, 0]], ["lamp", "pole"])
    stood, feet = stand(boxes, points, terrain)
    assert np.abs(feet).max() < 0.02
    np.testing.assert_allclose(stood.corners[:, [0, 4], 2], [[0, 6]] * 2, atol=0.05)
