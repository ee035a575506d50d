import numpy as np
import pytest

from fewbox.simulate.catalogue import built_shape
from fewbox.simulate.forms import FORMS, HELD_OUT_KINDS, OUTDOOR_HELD_OUT_KINDS, OUTDOOR_PLACES
from fewbox.simulate.shape import FINISHES, FOLIAGE, GLASS
from fewbox.simulate.sketch import Sketch

OUTDOOR = [form for form in FORMS.values() if form.place in OUTDOOR_PLACES]


def shapes(name, count=30):
    return [built_shape(name, variant) for variant in range(count)]


def areas(triangles):
    sides = triangles[:, 1:] - triangles[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2


def test_every_place_has_forms_and_held_out_kinds_have_one_form_each():
    assert {form.place for form in OUTDOOR if form.kind not in OUTDOOR_HELD_OUT_KINDS} == set(OUTDOOR_PLACES)
    assert len(set(OUTDOOR_HELD_OUT_KINDS)) == 10
    assert sum(form.kind in OUTDOOR_HELD_OUT_KINDS for form in FORMS.values()) == 10
    assert not {form.kind for form in OUTDOOR} & set(HELD_OUT_KINDS)


@pytest.mark.parametrize("form", OUTDOOR, ids=lambda form: form.name)
def test_shapes_vary_and_stay_small_enough_to_scan_quickly(form):
    built = shapes(form.name, 8)
    assert len({shape.size for shape in built}) > 2
    for shape in built:
        assert np.isfinite(shape.triangles).all() and shape.finishes.max() < FINISHES
        assert len(shape.triangles) <= (2500 if form.place == "tree" else 1500)


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("car", (1.5, 3.3, 1.3), (1.95, 5.0, 1.8)),
        ("pedestrian", (0.3, 0.2, 1.15), (0.85, 1.25, 1.95)),
        ("traffic_cone", (0.1, 0.1, 0.2), (0.55, 0.55, 0.9)),
        ("conifer", (1, 1, 4), (12, 12, 30)),
        ("broadleaf", (2, 2, 4), (20, 20, 30)),
    ],
)
def test_sizes_are_those_of_real_things(name, least, most):
    sizes = np.array([shape.size for shape in shapes(name)])
    assert (sizes >= least).all() and (sizes <= most).all()


def test_cars_face_minus_y_and_have_windows_above_their_middle():
    for shape in shapes("car"):
        (_, length, height), (_, y, z) = shape.size, shape.triangles.reshape(-1, 3).T
        assert z[y < 0.3 - length / 2].max() < z[y > length / 2 - 0.3].max() - 0.05
        windows = shape.triangles[shape.finishes == GLASS]
        assert windows[..., 2].min() > height / 2 and areas(windows).sum() > 1.5


@pytest.mark.parametrize("name", ["conifer", "broadleaf", "fruit_tree", "poplar", "bush", "hedge", "thicket"])
def test_vegetation_is_many_small_leaves_that_face_every_way(name):
    for shape in shapes(name, 6):
        leaves = shape.triangles[shape.finishes == FOLIAGE]
        normals = np.cross(leaves[:, 1] - leaves[:, 0], leaves[:, 2] - leaves[:, 0])
        assert len(leaves) > 400
        assert np.sqrt(np.median(areas(leaves))) < 0.1 * max(shape.size)
        assert np.abs(normals / (2 * areas(leaves)[:, None])).mean(0) == pytest.approx([0.5] * 3, abs=0.08)


def test_foliage_has_the_area_asked_for_and_stays_above_the_ground():
    high, low = Sketch(0), Sketch(0)
    high.foliage((0, 0, 5), (1, 1, 1), 1000, density=2)
    assert high.shape().area == pytest.approx(2 * 4 * np.pi, rel=0.05)
    low.foliage((0, 0, 0), (1, 1, 1), 1000, lumps=0)
    assert low.shape().size[2] == pytest.approx(1, abs=0.2)


def test_rods_run_between_their_ends_and_prisms_are_closed():
    rods, prism = Sketch(0), Sketch(0)
    rods.rods([(0, 0, 0), (0, 0, 0)], [(3, 0, 0), (0, 0, 2)], 0.1)
    assert rods.shape().size == pytest.approx((3.1, 0.2, 2.1))
    prism.prism([(0, 0), (3, 0), (0, 4)], 2)
    assert prism.shape().area == pytest.approx(2 * 6 + 2 * (3 + 4 + 5))
