import numpy as np
import pytest

from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.frame import Frame
from fewbox.geometry.scan import Scan
from fewbox.io.folder import list_scans
from fewbox.ops import box_iou
from fewbox.studio.fitting import fit_boxes
from fewbox.studio.opened import OpenScan
from fewbox.studio.sizes import with_size
from speed.clicks import draw_shots, label_twice

NO_SIZES, NO_BOXES = np.empty((0, 3)), Boxes.empty()


def opened(points):
    return OpenScan(Scan(points), Frame(np.eye(3), np.zeros(3)))


def overlaps_of_fits(table, cartons, detector, which, where):
    spot = cartons.center[which] + yaw_rotation(cartons.yaw[which]) @ (cartons.size[which] * where)
    return box_iou(fit_boxes(opened(table), spot, detector, NO_SIZES, NO_BOXES), cartons.rows)[:, which]


@pytest.mark.parametrize("where", [[0, 0, 0.5], [0, -0.5, 0]])
def test_a_click_on_top_or_side_boxes_a_lone_carton(table, cartons, detector, where):
    assert overlaps_of_fits(table, cartons, detector, 0, where)[0] > 0.7


@pytest.mark.parametrize(("which", "where"), [(2, [0, 0, 0.5]), (1, [0.5, 0, 0])])
def test_one_carton_of_a_stack_is_the_first_fit_or_the_next(table, cartons, detector, which, where):
    assert overlaps_of_fits(table, cartons, detector, which, where)[:2].max() > 0.6


@pytest.mark.parametrize(
    "points", [np.zeros((1, 3)), np.zeros((500, 3)), np.linspace([0, 0, 0], [0, 0, 1], 500)]
)
def test_force_gives_a_box_with_a_size_on_anything(points, detector):
    fits = fit_boxes(opened(points), np.zeros(3), detector, NO_SIZES, NO_BOXES, force=True)
    assert len(fits) and np.isfinite(fits).all() and (fits[:, 3:6] > 0).all()


@pytest.mark.parametrize("label", ["car", "person", "cone", "tree"])
def test_a_click_fits_an_object_on_a_slope(hillside, detector, label):
    points, objects = hillside
    target = objects[objects.labels == label]
    own = points[target.contains(points)[0]]
    spot = own[np.abs(own[:, 2] - target.center[0, 2]).argmin()]
    assert box_iou(fit_boxes(opened(points), spot, detector, NO_SIZES, NO_BOXES), target.rows)[0, 0] > 0.3


def test_the_slope_itself_gets_no_box_and_has_no_height(hillside, detector):
    scan, spot = opened(hillside[0]), np.array([-10, -10, -0.6])
    assert not len(fit_boxes(scan, spot, detector, NO_SIZES, NO_BOXES))
    assert scan.terrain.at(spot[None]) == pytest.approx(-0.6, abs=0.1)


def test_earlier_boxes_complete_a_half_hidden_car(hillside, detector):
    points, car = hillside[0], hillside[1][:1]
    scan = opened(points[~(car.contains(points, 0.1)[0] & (points[:, 0] > -0.6))])
    fits = fit_boxes(scan, np.array([-2.05, -7, 0.6]), detector, car.size.repeat(4, 0), NO_BOXES)
    assert fits[0, 3:6] == pytest.approx(car.size[0], rel=0.2)


def test_a_box_grows_away_from_the_sensor_and_upward():
    grown = with_size(np.array([30, 0.2, 0.5, 1, 1, 1, 0]), np.array([4, 2, 1.5]), np.zeros(3))
    assert grown == pytest.approx([31.5, 0.2, 0.75, 4, 2, 1.5, 0])


@pytest.mark.parametrize(("folder", "least"), [("tabletop/pool", 0.7), ("cones/pool", 0.3)])
def test_clicks_on_real_scans_come_close_to_the_supplied_boxes(real_data, detector, tmp_path, folder, least):
    rng = np.random.default_rng(0)
    assert (
        np.median(label_twice(draw_shots(list_scans(real_data / folder), rng), tmp_path, detector, rng))
        > least
    )
