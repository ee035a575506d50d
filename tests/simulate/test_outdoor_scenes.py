import numpy as np
import pytest

from fewbox.geometry.scene import BACKGROUND, UNKNOWN
from fewbox.simulate import (
    HELD_OUT_KINDS,
    OUTDOOR_HELD_OUT_KINDS,
    OUTDOOR_SENSORS,
    OUTDOOR_SETTINGS,
    SimulationSettings,
    kind_names,
    simulate_scene,
)

OUTDOORS = SimulationSettings(setting="outdoors")


def in_own_boxes(scene):
    """The points of boxed objects along their boxes' axes, and those boxes' half sizes."""
    owned = scene.instance_ids >= 0
    boxes = scene.boxes[scene.instance_ids[owned]]
    return np.einsum("ni,nij->nj", scene.points[owned] - boxes.center, boxes.axes), boxes.size / 2


@pytest.mark.parametrize("setting", OUTDOOR_SETTINGS)
@pytest.mark.parametrize("sensor", OUTDOOR_SENSORS)
def test_every_scene_is_well_formed(setting, sensor):
    scene = simulate_scene(1, SimulationSettings(setting=setting, sensor=sensor))
    assert 2000 < len(scene.points) < 80_000 and scene.points.dtype == np.float32
    assert np.isfinite(scene.points).all() and scene.scale == 1
    assert set(scene.instance_ids) - {BACKGROUND, UNKNOWN} == set(range(len(scene.boxes)))
    assert np.bincount(scene.instance_ids[scene.instance_ids >= 0]).min() >= 5
    assert set(scene.boxes.labels) <= set(kind_names(OUTDOORS))
    local, half = in_own_boxes(scene)
    assert (np.abs(local) < half + 0.2).all(1).mean() > 0.97


def test_a_seed_gives_one_scene_and_points_thins_it():
    scene, other, again = (simulate_scene(seed, OUTDOORS) for seed in (3, 4, 3))
    assert np.array_equal(scene.points, again.points) and np.array_equal(scene.boxes.rows, again.boxes.rows)
    assert not np.array_equal(scene.points, other.points)
    assert np.array_equal(simulate_scene(3, SimulationSettings(900, "outdoors")).points, scene.points[:900])


def test_held_out_kinds_and_scenery_are_no_kinds_of_the_mix_and_outdoor_ones_none_indoors():
    assert not {*HELD_OUT_KINDS, *OUTDOOR_HELD_OUT_KINDS, "hedge", "fence"} & set(kind_names(OUTDOORS))
    assert {"car", "conifer"} <= set(kind_names(OUTDOORS)) - set(kind_names())


@pytest.mark.parametrize("kind", [*OUTDOOR_HELD_OUT_KINDS, "hydrant", "assembly_007"])
def test_featured_kinds_always_get_a_box(kind):
    assert kind in simulate_scene(0, SimulationSettings(setting="outdoors", featured=(kind,))).boxes.labels


@pytest.mark.parametrize("setting", OUTDOOR_SETTINGS)
def test_only_the_allowed_kinds_appear(setting):
    settings = SimulationSettings(setting=setting, kinds=("bush",))
    assert {label for seed in range(3) for label in simulate_scene(seed, settings).boxes.labels} == {"bush"}


def test_a_cars_box_is_long_and_points_to_its_bonnet():
    settings = SimulationSettings(setting="car_park", sensor="aerial", density=40, kinds=("car",))
    local, half = map(
        np.concatenate, zip(*(in_own_boxes(simulate_scene(s, settings)) for s in range(4)), strict=True)
    )
    assert (half[:, 0] > 1.4 * half[:, 1]).all()
    roof = local[:, 2] > 0.8 * half[:, 2]
    assert roof.sum() > 100 and local[roof, 0].mean() < -0.15


def test_a_spinning_lidar_has_the_steps_and_height_asked_for():
    settings = SimulationSettings(
        setting="track", sensor="spinning", beam_step=2.0, azimuth_step=0.5, sensor_height=0.9
    )
    scene = simulate_scene(0, settings)
    assert scene.viewpoint.tolist() == [0, 0, 0.9]
    x, y, z = (scene.points - scene.viewpoint).T
    azimuths, elevations = np.degrees(np.arctan2(x, y)), np.degrees(np.arctan2(z, np.hypot(x, y)))
    # Points are blurred sideways, so the steps show as a period and a count, not as gaps between neighbours.
    ahead, periods = np.abs(azimuths) < 10, np.arange(1.2, 4, 0.02)
    coherence = np.abs(np.exp(2j * np.pi * elevations[ahead] / periods[:, None]).sum(1))
    assert periods[coherence.argmax()] == pytest.approx(2, abs=0.1)
    lowest = ahead & (elevations < elevations[ahead].min() + 1.5)
    assert 20 / lowest.sum() == pytest.approx(0.5, abs=0.05)
    assert np.abs(scene.points[lowest, 2]).max() < 0.25


@pytest.mark.parametrize("density", [4, 25])
def test_an_aerial_lidar_has_the_density_asked_for(density):
    scene = simulate_scene(0, SimulationSettings(setting="track", sensor="aerial", density=density))
    assert (np.hypot(*scene.points[:, :2].T) < 5).sum() / (np.pi * 25) == pytest.approx(density, rel=0.25)


def test_aerial_pulses_reach_the_ground_under_the_crowns():
    scene = simulate_scene(2, SimulationSettings(setting="forest", sensor="aerial", density=5))
    local, half = in_own_boxes(scene)
    assert np.median(local[:, 2] / half[:, 2]) > 0
    trees = scene.boxes[scene.boxes.size[:, 2] > 8]
    ground = scene.points[scene.instance_ids == BACKGROUND]
    beneath = np.linalg.norm(ground[:, :2] - trees.center[:, None, :2], axis=-1) < trees.size[:, :1] / 4
    assert beneath.any(1).mean() > 0.3
