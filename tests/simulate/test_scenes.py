import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox.errors import FewboxError
from fewbox.geometry.scene import BACKGROUND, UNKNOWN
from fewbox.simulate import HELD_OUT_KINDS, NAMED_KINDS, SimulationSettings, kind_names, simulate_scene
from fewbox.simulate.catalogue import built_shape, catalogue_for
from fewbox.simulate.forms import FORMS
from fewbox.simulate.labelling import LARGEST, SMALLEST
from fewbox.simulate.rng import Rng

SMALL = SimulationSettings(points=12_000)


@given(
    st.integers(0, 2**63),
    st.sampled_from(["room", "tabletop", "hall"]),
    st.sampled_from(["depth", "fused", "laser"]),
    st.sampled_from([1, 500, 8192, 20_000]),
)
def test_every_scene_is_well_formed(seed, setting, sensor, points):
    settings = SimulationSettings(points, setting, sensor)
    scene = simulate_scene(seed, settings)
    assert scene.points.shape == (points, 3) and scene.points.dtype == np.float32
    assert np.isfinite(scene.points).all()
    assert set(scene.instance_ids) - {BACKGROUND, UNKNOWN} == set(range(len(scene.boxes)))
    assert set(scene.boxes.labels) <= set(kind_names(settings))
    longest = scene.boxes.size.max(1) * scene.scale
    assert ((longest >= SMALLEST) & (longest <= LARGEST)).all()
    assert (scene.scale > 2) == (setting == "tabletop")


@pytest.mark.parametrize("setting", ["room", "tabletop", "hall"])
@pytest.mark.parametrize("sensor", ["depth", "fused", "laser"])
def test_an_objects_points_lie_in_its_box(setting, sensor):
    inside = []
    for seed in range(6):
        scene = simulate_scene(seed, SimulationSettings(12_000, setting, sensor))
        owned = np.flatnonzero(scene.instance_ids >= 0)
        inside += list(
            scene.boxes.contains(scene.points, 0.08 / scene.scale)[scene.instance_ids[owned], owned]
        )
    assert len(inside) > 2000
    assert np.mean(inside) > 0.97


def test_a_depth_frame_looks_along_y_from_its_viewpoint_above_the_floor():
    for seed in range(10):
        scene = simulate_scene(seed, SimulationSettings(12_000, "room", "depth"))
        rays = scene.points - scene.viewpoint
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        ahead = rays.mean(0) / np.linalg.norm(rays.mean(0))
        assert ahead[1] > 0.6 and (rays @ ahead).min() > 0.5
        assert 0.8 < scene.viewpoint[2] < 1.8
        assert np.percentile(scene.points[:, 2], 2) > -0.25


def test_a_seed_gives_one_scene_in_any_process_whatever_came_before():
    code = (
        "import sys; from fewbox.simulate import *; scene = simulate_scene(7, SimulationSettings(12_000));"
        "assert not {'torch', 'trimesh'} & set(sys.modules);"
        "sys.stdout.buffer.write(scene.points.tobytes() + scene.boxes.rows.tobytes())"
    )
    other, scene = simulate_scene(8, SMALL), simulate_scene(7, SMALL)
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    fresh = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, env=environment)
    assert fresh.stdout == scene.points.tobytes() + scene.boxes.rows.tobytes()
    assert not np.array_equal(scene.points, other.points)


def test_the_default_mix_shows_the_named_kinds_and_never_a_held_out_one():
    scenes = [simulate_scene(seed, SMALL) for seed in range(300)]
    seen = Counter(label for scene in scenes for label in scene.boxes.labels)
    assert set(NAMED_KINDS) <= set(seen) and len(seen) > 150
    assert not set(HELD_OUT_KINDS) & (set(seen) | set(kind_names()))
    assert any(not len(scene.boxes) for scene in scenes)
    assert kind_names()[: len(NAMED_KINDS)] == NAMED_KINDS


@pytest.mark.parametrize(
    "featured",
    [*((kind,) for kind in HELD_OUT_KINDS), ("pump", "easel", "bed"), ("mug", "carton"), ("monitor", "door")],
    ids=str,
)
def test_featured_kinds_always_get_a_box(featured):
    for seed in range(2):
        scene = simulate_scene(seed, SimulationSettings(12_000, featured=featured))
        assert set(featured) <= set(scene.boxes.labels)


@pytest.mark.parametrize("kinds", [(), ("chair", "can")])
def test_only_the_allowed_kinds_appear(kinds):
    settings = SimulationSettings(12_000, kinds=kinds)
    assert {label for seed in range(25) for label in simulate_scene(seed, settings).boxes.labels} == set(
        kinds
    )


def test_train_and_test_share_no_shape():
    def shapes(split):
        catalogue, rng = catalogue_for(SimulationSettings(shapes=split)), Rng(0)
        return {catalogue.shape(FORMS["barrel"], rng).triangles.tobytes() for _ in range(600)}

    assert len(shapes("test")) >= 10
    assert not shapes("train") & shapes("test")
    assert shapes("train") | shapes("test") == shapes("all")


def test_every_form_builds_varied_shapes_that_fill_their_boxes():
    for name in FORMS:
        shapes = [built_shape(name, variant) for variant in range(4)]
        assert len({shape.triangles.tobytes() for shape in shapes}) > 1, name
        for shape in shapes:
            corners, (width, depth, height) = shape.triangles.reshape(-1, 3), shape.size
            assert corners.min(0) == pytest.approx([-width / 2, -depth / 2, 0], abs=1e-3), name
            assert corners.max(0) == pytest.approx([width / 2, depth / 2, height], abs=1e-3), name


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"setting": "garden"}, "setting is 'garden'; choose from room"),
        ({"sensor": "sonar"}, "sensor is 'sonar'"),
        ({"points": 10**9}, "points is"),
        ({"featured": ["chiar"]}, "no kind 'chiar'; did you mean chair"),
        ({"featured": ("bed",), "setting": "tabletop"}, "cannot feature bed in a tabletop"),
        ({"featured": ("bed", "mug")}, "cannot feature bed, mug"),
        ({"featured": ("car",)}, "car is an outdoor kind"),
        ({"setting": "street", "sensor": "depth"}, "sensor is 'depth'; choose from spinning"),
        ({"setting": "street", "featured": ("hedge",)}, "it is scenery"),
        ({"setting": "street", "beam_step": 0}, "beam_step is 0; choose from"),
        ({"setting": "forest", "density": float("nan")}, "density is nan"),
        ({"sensor_height": 1.5}, "sensor_height describes an outdoor lidar"),
        ({"meshes": "absent.npz"}, "absent.npz: cannot read"),
    ],
)
def test_bad_settings_are_named(choices, message):
    with pytest.raises(FewboxError, match=message):
        simulate_scene(0, SimulationSettings(**choices))
