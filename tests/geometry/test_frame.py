import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fewbox import Detector, FewboxError, read_scan
from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.frame import METRES_PER_UNIT, UP_AXES, Frame, find_frame, network
from fewbox.geometry.frame.inliers import find_inliers
from fewbox.geometry.frame.patches import find_patches
from fewbox.geometry.scan import Scan
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.simulate.floors import building
from fewbox.simulate.settings import OUTDOOR_SENSORS
from fewbox.training.frame_network import examples, fit
from fewbox.training.frame_scans import aerial_site, block_site, sloping, sweep_site
from speed.file_frames import STYLES, random_file_frame
from speed.frames import SORTS, outcome, real, simulated, unit_outcome

UTM = (500_000, 5_400_000, 300)
OBLONG = Boxes.from_rows([[1, 2, 0.5, 4, 1, 0.8, np.radians(30)]], ["bench"])


@cache
def room(seed=0):
    return simulate_scene(seed, SimulationSettings(points=20_000, setting="room", sensor="fused"))


@cache
def outdoors(setting="street", sensor="spinning", seed=0):
    return simulate_scene(seed, SimulationSettings(setting=setting, sensor=sensor)).points.astype(np.float64)


def as_read(frame):
    return frame.up, frame.units, frame.tilt


def fields(frame):
    return {name: np.asarray(value).tolist() for name, value in vars(frame).items()}


def saved(points, up="z", units="m"):
    return Frame(UP_AXES[up], np.zeros(3), up, units).points_to_scan(points)


def degrees_off(frame, up):
    return np.degrees(np.arccos(min(1, frame.rotation[2] @ up)))


def empty_cube():
    rng = np.random.default_rng(0)
    points = rng.uniform(-1.5, 1.5, (20_000, 3))
    points[np.arange(20_000), rng.integers(3, size=20_000)] = rng.choice([-1.5, 1.5], 20_000)
    return points


@given(st.sampled_from(STYLES), st.integers(0, 999))
def test_boxes_go_with_their_points_there_and_back(style, seed):
    frame = random_file_frame(np.random.default_rng(seed), style, OBLONG.center)
    frame = replace(frame, rotation=np.eye(3)) if style.startswith("z-up") else frame
    in_scan = frame.boxes_to_scan(OBLONG)
    assert (in_scan.rotation is None) == style.startswith("z-up")
    np.testing.assert_allclose(frame.points_to_model(in_scan.corners[0]), OBLONG.corners[0], atol=1e-5)
    np.testing.assert_allclose(frame.boxes_to_model(in_scan).rows, OBLONG.rows, atol=1e-7)


def test_a_box_whose_second_axis_is_up_keeps_its_shape():
    frame = Frame(UP_AXES["y"], np.zeros(3), "y")
    labelled = Boxes(
        np.zeros((1, 3)), np.array([[4, 0.8, 1]]), np.zeros(1), OBLONG.labels, None, np.eye(3)[None]
    )
    assert frame.boxes_to_model(labelled).rows.tolist() == [[0, 0, 0, 4, 1, 0.8, 0]]


@pytest.mark.parametrize(("setting", "sensor"), SORTS)
def test_simulated_scans_are_read_as_they_were_saved(setting, sensor):
    rng = np.random.default_rng(0)
    ends = np.array(
        [[outcome(scan, style, rng) for style in STYLES] for scan in simulated(setting, sensor, 30)]
    )
    assert (ends[:, 0] == "right").all()
    assert (ends == "right").mean() >= 0.92
    assert (ends == "wrong").mean() <= 0.03


@pytest.mark.parametrize(("folder", "sensor_height"), [("rooms", 0), ("tabletop", 0.6)])
def test_real_scans_are_read_as_they_were_saved(real_data, folder, sensor_height):
    rng = np.random.default_rng(0)
    for path in sorted((real_data / folder).rglob("*.ply")):
        scan = read_scan(path)
        frame = find_frame(scan)
        assert (frame.rotation.tolist(), frame.units) == (np.eye(3).tolist(), "m"), path
        for style in STYLES:
            assert outcome(scan.points - [0, 0, sensor_height], style, rng) == "right", (path, style)


@pytest.mark.parametrize(
    ("name", "up", "units"),
    [
        ("capture0001", "-y", "m"),
        ("learn35", "-y", "m"),
        ("office1", "-y", "m"),
        ("region_growing_tutorial", "z", "mm"),
        ("room_scan1", "z", "m"),
        ("room_scan2", "z", "m"),
    ],
)
def test_real_scans_as_their_makers_saved_them(real_data, name, up, units):
    frame = find_frame(read_scan(real_data / f"scans/{name}.pcd"))
    assert (frame.up, frame.units) == (up, units)
    assert frame.tilt == 0 or up == "-y"


@pytest.mark.parametrize("up", ["auto", "-y"])
def test_a_raw_camera_frame_is_levelled_on_its_table(real_data, up):
    raw, levelled = (
        read_scan(real_data / "scans/learn35.pcd"),
        read_scan(real_data / "tabletop/query/learn35.ply"),
    )
    heights = find_frame(raw, up).points_to_model(raw.points)[:, 2]
    shares = [0.05, 0.3, 0.6, 0.9, 0.99]
    expected = np.quantile(levelled.points[:, 2] - np.median(levelled.points[:, 2]), shares)
    np.testing.assert_allclose(np.quantile(heights - np.median(heights), shares), expected, atol=0.003)


def test_halls_and_open_ground_stay_upright_and_in_metres():
    rng = np.random.default_rng(0)
    sites = [block_site(rng, 40_000, outdoors=n < 8) for n in range(20)]
    assert max(np.ptp(site) for site in sites) > 100
    assert [outcome(site, "z-up, m", rng) for site in sites] == ["right"] * 20


@pytest.mark.parametrize("sensor", OUTDOOR_SENSORS)
def test_simulated_lidar_is_read_as_it_was_saved(sensor):
    rng = np.random.default_rng(0)
    styles = ("z-up, m", "sloping", "z-up", "y-up")
    ends = np.array(
        [[outcome(scan, style, rng) for style in styles] for scan in simulated("outdoors", sensor, 10)]
    )
    assert (ends[:, :2] == "right").all()
    assert (ends == "right").mean() >= 0.9


@pytest.mark.parametrize("site", [sweep_site, aerial_site])
@pytest.mark.parametrize("offset", [(0, 0, 0), UTM])
def test_far_sweeps_and_wide_country_stay_upright_and_in_metres(site, offset):
    rng = np.random.default_rng(0)
    assert {as_read(find_frame(Scan(site(rng, 30_000) + offset))) for _ in range(10)} == {("z", "m", 0)}


@pytest.mark.parametrize("folder", ["street", "sweeps", "cones", "forest"])
def test_real_lidar_is_read_as_it_was_saved(real_data, folder):
    scans, rng = real(real_data / folder), np.random.default_rng(0)
    for points in scans:
        for version in (points, points + UTM, sloping(points, 0.35, rng.uniform(0, 7))):
            assert as_read(find_frame(Scan(version))) == ("z", "m", 0)
    ends = np.array([outcome(points, style, rng) for points in scans for style in ("z-up", "y-up")])
    assert (ends == "right").mean() >= 0.75  # a far sweep in centimetres may be a near one in millimetres
    assert "wrong" not in ends


@given(st.floats(0.1, 0.35), st.floats(0, 7), st.sampled_from(["auto", "z"]))
def test_a_forest_on_a_slope_is_not_levelled(gradient, heading, up):
    points = sloping(outdoors("forest", "aerial"), gradient, heading)
    assert as_read(find_frame(Scan(points), up)) == ("z", "m", 0)


@pytest.mark.parametrize("up", ["auto", "z"])
def test_a_scan_on_a_map_is_never_levelled(up):
    points = room().points @ np.roll(yaw_rotation(np.radians(15)), (1, 1), (0, 1))
    assert find_frame(Scan(points), up).tilt == pytest.approx(15, abs=1)
    assert as_read(find_frame(Scan(points + UTM), up)) == ("z", "m", 0)


def test_walls_tell_a_leaning_street_from_a_sloping_one():
    streets = [outdoors("street", "spinning", seed) for seed in range(10)]
    leaning = np.roll(yaw_rotation(np.radians(15)), (1, 1), (0, 1))
    # Only about half of the streets have enough vertical surfaces to prove a lean. None may fake one.
    assert sum(degrees_off(find_frame(Scan(points @ leaning)), leaning[2]) < 3 for points in streets) >= 4
    for points in streets:
        assert find_frame(Scan(sloping(points, np.tan(np.radians(15)), np.pi / 2))).tilt == 0


@given(st.integers(0, 999), st.sampled_from(STYLES), st.sampled_from([1, 100, 1500, None]))
def test_the_order_of_the_points_has_no_effect(seed, style, count):
    rng = np.random.default_rng(seed)
    points = (room().points if seed % 2 else outdoors())[:count]
    saving = random_file_frame(rng, style, points)
    points = saving.points_to_scan(points)
    points = np.concatenate([points, points[:500], np.zeros((50, 3))])
    first, second = (find_frame(Scan(p), saving.up, saving.units) for p in (points, rng.permutation(points)))
    assert fields(first) == fields(second)


@pytest.mark.parametrize("sentinel", [0, -9999, 3.4e38, -1.7e308])
@pytest.mark.parametrize("times", [0.01, 0.5, 20])
@pytest.mark.parametrize("options", [(), ("z", "m")])
def test_a_pile_of_failed_returns_does_not_spoil_a_scan_on_a_map(sentinel, times, options):
    points = room().points + np.array(UTM)
    pile = np.full((int(times * len(points)), 3), sentinel)
    clean, frame = (find_frame(Scan(p), *options) for p in (points, np.concatenate([pile, points])))
    assert as_read(frame) == ("z", "m", 0)
    assert frame.spacing == pytest.approx(clean.spacing, rel=0.05)
    np.testing.assert_allclose(frame.points_to_model(points), clean.points_to_model(points), atol=1e-5)
    np.testing.assert_allclose(frame.points_to_scan(frame.points_to_model(points)), points, atol=1e-5, rtol=0)


def test_a_small_scan_at_a_round_place_on_a_map_has_not_lost_its_precision():
    points = room().points * 0.1 + np.array([5_400_000, 500_003, 300])
    assert find_frame(Scan(points), "z", "m").tilt == 0


def test_heights_that_stand_for_no_data_do_not_spoil_the_frame():
    points = outdoors("forest", "aerial") + UTM
    points[::3, 2] = -9999
    frame = find_frame(Scan(points))
    assert as_read(frame) == ("z", "m", 0)
    assert np.abs(frame.origin - UTM).max() < 50


@given(st.integers(0, 999))
def test_the_origin_is_the_same_place_in_any_coordinates(seed):
    saving = random_file_frame(np.random.default_rng(seed), "leaning", room().points)
    frame = find_frame(Scan(saving.points_to_scan(room().points)), "z", saving.units)
    np.testing.assert_allclose(
        saving.points_to_model(frame.origin[None])[0], room().points.mean(0), atol=1e-4
    )


@pytest.mark.parametrize("count", [1000, 30_000, 600_000])
@pytest.mark.parametrize("units", ["m", "mm"])
def test_the_spacing_is_the_side_of_the_square_that_each_point_has(count, units):
    points = np.random.default_rng(0).random((count, 3)) * [6, 6, 0]
    frame = find_frame(Scan(saved(points, "z", units)), "z", units)
    assert frame.spacing == pytest.approx(6 / count**0.5, rel=0.12)


@pytest.mark.parametrize(("setting", "sensor"), [("room", "depth"), ("tabletop", "depth")])
def test_the_scans_taught_on_are_evidence_for_the_unit(setting, sensor):
    scans = list(simulated(setting, sensor, 25))
    spacings = [find_frame(Scan(points), "z", "m").spacing for points in scans[:5]]

    def ends(taught, units):
        like = [(METRES_PER_UNIT[taught], spacing) for spacing in spacings]
        return np.array([unit_outcome(points, units, like) for points in scans[5:]])

    for taught, units in [("m", "m"), ("ft", "ft"), ("in", "in"), ("m", "mm"), ("in", "m")]:
        assert (ends(taught, units) == "right").mean() >= 0.85, (taught, units)
    for units in ("ft", "in"):
        assert (ends("m", units) == "wrong").mean() <= 0.15, units


def test_real_scans_in_feet_are_read_rightly_or_refused_by_a_taught_model(real_data):
    for folder in ("tabletop", "street"):
        spacings = [find_frame(Scan(points)).spacing for points in real(real_data / folder / "pool")]
        for points in real(real_data / folder / "query"):
            assert unit_outcome(points, "ft", [(0.3048, spacing) for spacing in spacings]) == "right"
            assert unit_outcome(points, "ft", [(1, spacing) for spacing in spacings]) != "wrong"
    for points in real(real_data / "sweeps"):  # three times as sparse as the streets, as if in feet
        for version in (points, points + UTM):
            assert unit_outcome(version, "m", [(1, spacing) for spacing in spacings]) == "right"


@pytest.mark.parametrize("units", ["ft", "in"])
def test_a_room_in_feet_or_inches_is_refused_with_no_examples(units):
    assert {unit_outcome(room(seed).points, units, ()) for seed in range(9)} == {"refused"}


def test_a_model_taught_in_feet_reads_scans_in_feet(tmp_path):
    points, boxes = saved(room().points, units="ft"), room().boxes[:1].scaled(1 / 0.3048)
    np.save(tmp_path / "a.npy", points)
    (tmp_path / "a.json").write_text(
        json.dumps({"boxes": [{"label": "mine", "center": [*boxes.center[0]], "size": [*boxes.size[0]]}]})
    )
    Detector.load().teach(tmp_path, instant=True, units="ft").save(tmp_path / "model.safetensors")
    found = Detector.load(tmp_path / "model.safetensors").detect(saved(room(1).points, units="ft"))
    assert found.scan.given_units == "ft"


def test_a_scan_too_small_to_show_its_unit_takes_the_one_taught():
    assert find_frame(Scan(room().points[:100]), like=[(0.3048, 0.02)]).units == "ft"
    assert find_frame(Scan(room().points[:100], units="m"), like=[(0.3048, 0.02)]).units == "m"


@pytest.mark.parametrize(("up", "units"), [("z", "m"), ("y", "mm"), ("z", "cm")])
@pytest.mark.parametrize("storeys", [1, 3])
def test_a_building_is_read_as_it_was_saved(up, units, storeys):
    frame = find_frame(
        Scan(saved(building([room(seed % 9) for seed in range(36)], storeys).points, up, units))
    )
    assert (frame.up, frame.units, frame.tilt) == (up, units, 0)


def test_a_floor_of_a_thousand_rooms_is_in_metres():
    rooms = [replace(room(seed), points=room(seed).points[:4000]) for seed in range(9)]
    frame = find_frame(Scan(building([rooms[i % 9] for i in range(1000)]).points))
    assert (frame.up, frame.units, frame.tilt) == ("z", "m", 0)


@pytest.mark.parametrize("up", UP_AXES)
@pytest.mark.parametrize("units", METRES_PER_UNIT)
def test_options_are_obeyed_whatever_the_scan_and_the_format_say(up, units):
    frame = find_frame(Scan(room().points, up="z", units="m"), up, units)
    assert (frame.up, frame.units, frame.up_reason) == (up, units, "given")
    assert degrees_off(frame, UP_AXES[up][2]) <= 45


@pytest.mark.parametrize("up", ["z", "y", "-y", "x"])
def test_a_scan_that_leans_from_the_given_axis_is_levelled(up):
    leaning = yaw_rotation(np.radians(20))[[1, 2, 0]][:, [1, 2, 0]] @ UP_AXES[up]
    frame = find_frame(Scan(room().points @ leaning), up)
    assert degrees_off(frame, leaning[2]) < 1
    np.testing.assert_allclose(frame.rotation @ frame.rotation.T, np.eye(3), atol=1e-9)
    assert np.linalg.det(frame.rotation) > 0


def test_a_clear_floor_overrules_what_gltf_states_but_a_survey_format_keeps_its_units():
    points = saved(room().points, "z", "mm")
    frame = find_frame(Scan(points, up="y", units="m"))
    assert (frame.up, frame.units) == ("z", "mm")
    assert find_frame(Scan(points, up="z", units="ft")).units == "ft"


def test_the_format_or_the_labels_settle_a_scan_that_has_no_up_of_its_own():
    assert find_frame(Scan(empty_cube(), up="y")).up == "y"
    boxes = Frame(UP_AXES["y"], np.zeros(3), "y").boxes_to_scan(OBLONG)
    assert find_frame(Scan(empty_cube()), boxes=boxes).up == "y"


def test_doubt_about_up_is_refused_and_the_option_settles_it():
    scan = Scan(
        empty_cube() @ yaw_rotation(np.pi / 4)[[2, 0, 1]][:, [2, 0, 1]] @ yaw_rotation(0.9), name="a.ply"
    )
    with pytest.raises(FewboxError, match=r"a\.ply: cannot tell which way is up .* --up"):
        find_frame(scan)
    assert find_frame(scan, up="y").up == "y"


def test_a_room_that_may_be_in_inches_is_refused_and_the_option_settles_it():
    scan = Scan(saved(room().points, units="in"), name="a.ply")
    with pytest.raises(FewboxError, match=r"a\.ply: cannot tell its units .* --units"):
        find_frame(scan)
    assert find_frame(scan, units="in").units == "in"


@pytest.mark.parametrize("option", ["up", "units"])
def test_an_unknown_option_is_named(option):
    with pytest.raises(FewboxError, match=f"--{option} is auto or one of .* not 'w'"):
        find_frame(Scan(np.zeros((0, 3))), **{option: "w"})


@pytest.mark.parametrize(
    "sides", [(0, 0, 0), (4, 0, 0), (4, 4, 0), (4, 0, 2.5), (0, 4, 2.5), (5, 5, 3), (1, 1, 1)]
)
@pytest.mark.parametrize("count", [0, 1, 40, 300, 40_000])
def test_a_scan_with_nothing_in_it_is_left_as_it_is(sides, count):
    rng = np.random.default_rng(0)
    frame = find_frame(Scan(rng.random((count, 3)) * sides + rng.normal(0, 0.002, (count, 3)) * any(sides)))
    assert (frame.up, frame.units, frame.tilt) == ("z", "m", 0)


@pytest.mark.parametrize("distance", [1e3, 1e9, 1e300])
def test_strays_and_failed_pixels_change_nothing(distance):
    rng = np.random.default_rng(0)
    points = np.concatenate([room().points, rng.normal(0, distance, (200, 3)), np.zeros((5000, 3))])
    frame = find_frame(Scan(saved(rng.permutation(points), "y", "cm")))
    assert (frame.up, frame.units, frame.tilt) == ("y", "cm", 0)
    assert np.abs(frame.origin).max() < 1000


@given(st.integers(0, 999))
def test_the_patches_are_much_the_same_in_any_coordinates(seed):
    saving = random_file_frame(np.random.default_rng(seed), "leaning", room().points)
    plain, other = (
        find_patches(find_inliers(p)) for p in (room().points, saving.points_to_scan(room().points))
    )
    assert other.width * saving.metres_per_unit == pytest.approx(plain.width, rel=0.05)
    assert other.spacing * saving.metres_per_unit == pytest.approx(plain.spacing, rel=0.3)


def test_the_frame_network_learns_on_tensors_and_gives_the_same_on_arrays(monkeypatch):
    made = examples(9, 3)
    weights = fit(made, epochs=40)
    monkeypatch.setattr(network, "_weights", lambda: weights)
    outputs = [np.column_stack(network.predict(*example[:2])) for example in made]
    tensors = {name: torch.from_numpy(value) for name, value in weights.items()}
    features = torch.from_numpy(network.patch_features(*made[0][:2]))
    np.testing.assert_allclose(outputs[0], network.forward(tensors, features), atol=1e-3)
    assert np.mean([output[:, 0].argmax() == 0 for output in outputs]) > 0.7


def test_a_scan_that_states_an_unknown_unit_is_refused():
    with pytest.raises(FewboxError, match="not 'yd'"):
        find_frame(Scan(np.eye(3), up="z", units="yd"))
