import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scene import BACKGROUND, UNKNOWN
from fewbox.simulate import SimulationSettings
from fewbox.simulate.catalogue import catalogue_for
from fewbox.simulate.labelling import boxes_of, label
from fewbox.simulate.layout import Layout
from fewbox.simulate.places.tabletops import set_table
from fewbox.simulate.rng import Rng
from fewbox.simulate.shape import FINISHES


def empty_layout(seed=0):
    return Layout(Rng(seed), catalogue_for(SimulationSettings()), 10, 10)


def box_of(thing):
    row = (thing.x, thing.y, thing.z + thing.height / 2, thing.width, thing.depth, thing.height, thing.yaw)
    return Boxes.from_rows(row, ["any"])


@given(st.integers(0, 10**6))
def test_collisions_agree_with_shapely(seed):
    polygon = pytest.importorskip("shapely").Polygon
    layout, rng = empty_layout(), np.random.default_rng(seed)
    first = layout.block((*rng.uniform(0.2, 2, 2), 1.0), 0, 0, 0, rng.uniform(-3, 3))
    for _ in range(10):
        x, y, yaw = rng.uniform(-1.5, 1.5, 3).tolist()
        second = first._replace(width=rng.uniform(0.2, 2), x=x, y=y, yaw=yaw)
        a, b = (polygon(box_of(thing).corners[0, :4, :2]) for thing in (first, second))
        if a.buffer(-0.002).intersects(b) == a.intersects(b):
            assert layout.is_free(second[2:5], x, y, 0, yaw) != a.intersects(b)
        assert layout.is_free(second[2:5], x, y, 1.0, yaw)


@pytest.mark.parametrize("side", range(4))
def test_furniture_at_a_wall_faces_the_room(side):
    layout = empty_layout()
    bed = layout.at_wall(layout.draw("bed"), side)
    assert np.abs(bed.point(0, bed.depth / 2))[1 - side % 2] == pytest.approx(5, abs=0.2)
    assert math.hypot(*bed.point(0, -1)) < math.hypot(*bed.point(0, 1))


@pytest.mark.parametrize("side", range(4))
def test_a_box_points_the_way_its_thing_faces(side):
    layout = empty_layout()
    bed = layout.at_wall(layout.draw("bed"), side)
    box = boxes_of([bed])[0]
    ahead = box.center[:2] + box.size[0] / 2 * np.array([math.cos(box.yaw), math.sin(box.yaw)])
    assert ahead == pytest.approx(bed.point(0, -bed.depth / 2))


def test_a_lamp_stands_on_the_table_top():
    layout = empty_layout()
    table = layout.put(layout.draw("table"), 1, 2, 0.7)
    lamp = layout.on_top(layout.draw("table_lamp"), table)
    assert lamp.z == pytest.approx(table.height, abs=0.005)
    assert box_of(table).contains(np.array([[lamp.x, lamp.y, 0.1]])).all()


def test_posed_triangles_fill_their_things_boxes_on_cluttered_tables():
    stacked = 0
    for seed in range(10):
        layout = set_table(Rng(seed), catalogue_for(SimulationSettings()), [])
        triangles, surfaces = layout.surfaces()
        for index, thing in enumerate(layout.things):
            box = box_of(thing)
            local = (triangles[surfaces // FINISHES == index].reshape(-1, 3) - box.center) @ box.axes[0]
            np.testing.assert_allclose([-local.min(0), local.max(0)], [box.size[0] / 2] * 2, atol=1e-3)
            stacked += thing.z > 0
    assert stacked >= 5


@pytest.mark.parametrize(
    ("kind", "size", "seen_length", "owner"),
    [
        ("crate", (2.0, 0.5, 0.5), 2.0, 0),
        ("crate", (2.0, 0.5, 0.5), 1.0, 0),
        ("crate", (2.0, 0.5, 0.5), 0.35, UNKNOWN),  # one end
        ("crate", (0.8, 0.5, 0.5), 0.03, UNKNOWN),  # a sliver
        ("crate", (4.0, 0.5, 0.5), 4.0, UNKNOWN),
        ("crate", (0.2, 0.2, 0.2), 0.2, BACKGROUND),
        (None, (2.0, 0.5, 0.5), 2.0, BACKGROUND),
    ],
)
def test_a_thing_gets_its_whole_box_if_enough_of_it_shows(kind, size, seen_length, owner):
    thing = empty_layout().block(size, 0, 0)._replace(kind=kind)
    left, front = -size[0] / 2, -size[1] / 2
    points = np.random.default_rng(0).uniform(
        (left, front, 0), (left + seen_length, front, size[2]), (20_000, 3)
    )
    boxes, instance_ids = label([thing], points, np.zeros(len(points), np.int32), 1.0)
    assert (instance_ids == owner).all()
    assert boxes.size.tolist() == ([[size[1], size[0], size[2]]] if owner == 0 else [])
