from dataclasses import replace

import numpy as np
import pytest
import torch

from fewbox import Detector, FewboxError, metrics, read_scan
from fewbox.common.thresholds import AP_MIN_SCORE, DEFAULT_MIN_SCORE
from fewbox.io.folder import list_scans
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.simulate import SimulationSettings, simulate_scene


@pytest.fixture(scope="module")
def detector():
    return Detector.load()


@pytest.fixture(scope="module")
def bedroom():
    return simulate_scene(0, SimulationSettings(setting="room", sensor="fused", featured=("bed",))).points


def test_every_form_of_input_gives_the_same_boxes(detector, bedroom, tmp_path):
    write_ply(tmp_path / "room.ply", bedroom)
    found = detector.detect(bedroom)
    assert len(found) > 0
    with_colours = np.column_stack([bedroom, np.ones_like(bedroom)])
    with_gaps = np.insert(bedroom, [0, 7], [[np.nan, 0, 0], [0, np.inf, 0]], axis=0)
    for form in (
        str(tmp_path / "room.ply"),
        with_colours,
        with_gaps,
        torch.from_numpy(bedroom),
        bedroom.tolist(),
    ):
        assert np.array_equal(detector.detect(form).rows, found.rows)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_order_of_the_points_has_no_effect(detector, bedroom, seed):
    found = detector.detect(bedroom, AP_MIN_SCORE)
    shuffled = detector.detect(np.random.default_rng(seed).permutation(bedroom), AP_MIN_SCORE)
    assert len(found) and shuffled.labels.tolist() == found.labels.tolist()
    np.testing.assert_allclose(shuffled.rows, found.rows, atol=1e-3)
    np.testing.assert_allclose(shuffled.scores, found.scores, atol=1e-3)


def test_a_lower_threshold_only_adds_boxes(detector, bedroom):
    sure, every = detector.detect(bedroom), detector.detect(bedroom, AP_MIN_SCORE)
    assert len(sure) < len(every)
    assert (np.diff(every.scores) <= 0).all()
    assert np.array_equal(every[every.scores >= DEFAULT_MIN_SCORE].rows, sure.rows)


def test_masked_detections_save_as_labels(detector, bedroom, tmp_path):
    found = detector.detect(bedroom, AP_MIN_SCORE)
    found[found.labels == "bed"].save(tmp_path / "beds.json")
    saved = read_labels(tmp_path / "beds.json").boxes
    assert 0 < len(saved) < len(found)
    assert np.allclose(saved.center, [box.center for box in found if box.label == "bed"], atol=1e-3)


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_a_scan_with_nothing_in_it_gives_nothing(detector, count):
    floor = np.random.default_rng(0).uniform((-2, -2, 0), (2, 2, 0.005), (count, 3))
    assert len(detector.detect(floor)) == 0


def test_one_point_many_times_gives_nothing(detector):
    assert len(detector.detect(np.ones((5000, 3)))) == 0


def test_a_scan_of_absurd_extent_gives_nothing_or_is_refused_by_name(detector):
    points = np.random.default_rng(0).random((100_000, 3)) * (20_000, 20_000, 50)
    assert len(detector.detect(points[:5000], up="z", units="m")) == 0
    for factor, cause in ((1, "covers"), (1e4, "reaches")):
        with pytest.raises(FewboxError, match=f"^scan: {cause} over .*check --units"):
            detector.detect(points * factor, up="z", units="m")


@pytest.mark.parametrize("points", [np.zeros((5, 2)), np.zeros(3), [["a", "b", "c"]], None, [[1, 2, 3], [1]]])
def test_what_is_not_points_is_refused(detector, points):
    with pytest.raises(FewboxError, match=r"^scan: "):
        detector.detect(points)


def test_an_unknown_device_is_refused():
    with pytest.raises(FewboxError, match="cannot use the device 'abacus'"):
        Detector.load(device="abacus")


def test_real_rooms(detector, real_data):
    files = list_scans(real_data / "rooms")
    scans, truth = [read_scan(file.path) for file in files], [file.read_labels().boxes for file in files]
    scores = metrics.score(truth, [detector.detect(scan, AP_MIN_SCORE) for scan in scans])
    assert scores.curves[0.25]["bed"].recall[-1] == 1
    assert scores.ap(0.25) >= 45
    assert [
        len(detector.detect(scan)) for scan, boxes in zip(scans, truth, strict=True) if not len(boxes)
    ] == [0, 0]


def test_saving_replaces_only_its_own_kind_of_file(detector, bedroom, tmp_path):
    found = detector.detect(bedroom)
    write_ply(tmp_path / "room.ply", bedroom)
    write_labels(tmp_path / "room.json", Labels(replace(found, scores=None)))
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        for save in (found.save, detector.save):
            with pytest.raises(FewboxError, match=path.name):
                save(path)
        assert path.read_bytes() == before
    for name in ("found.json", "found.csv"):
        found.save(tmp_path / name)
        found[:1].save(tmp_path / name)
        assert len(read_labels(tmp_path / name).boxes) == 1
    assert "," in (tmp_path / "found.csv").read_text().splitlines()[0]
    corrected = (tmp_path / "found.json").read_text().replace('"label": "', '"label": "my ')
    (tmp_path / "found.json").write_text(corrected)
    with pytest.raises(FewboxError, match="person's work"):
        found.save(tmp_path / "found.json")
    assert (tmp_path / "found.json").read_text() == corrected


def test_a_save_replaces_its_own_file_among_many_and_not_a_corrected_one(detector, bedroom, tmp_path):
    found = detector.detect(bedroom, AP_MIN_SCORE)
    paths = [tmp_path / name for name in ("a.json", "a.json.json", "é [1]+.json")]
    for count in (1, 2):
        for path in paths:
            found[:count].save(path)
    assert [len(read_labels(path).boxes) for path in paths] == [2, 2, 2]
    paths[0].write_text('{"boxes": []}')
    with pytest.raises(FewboxError, match="person's work"):
        found.save(paths[0])
