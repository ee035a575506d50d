"""The detector, with default options, finds the same objects in any coordinates."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from fewbox import Detector, read_scan
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame, find_frame
from fewbox.io.labels import read_labels
from fewbox.metrics import overlaps, score
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.simulate.floors import building
from speed.file_frames import STYLES, random_file_frame
from speed.frames import simulated

CLEAR, FAINT = 0.5, 0.2  # an object with the first score one way must have the second the other way


@pytest.fixture(scope="module")
def detector():
    return Detector.load()


def upright(boxes, saving):
    """Detections in a saved scan, back in the coordinates of the original."""
    turned = Boxes(boxes.center, boxes.size, boxes.yaw, boxes.labels, boxes.scores, boxes.axes)
    return saving.boxes_to_model(turned)


def matched(first, second, iou=0.5):
    """For each clear object of either, whether the other has it too."""
    same = (overlaps(first, second) >= iou) & (first.labels[:, None] == second.labels)
    return [*same.any(1)[first.scores >= CLEAR], *same.any(0)[second.scores >= CLEAR]]


@pytest.fixture(scope="module")
def simulated_rooms(detector):
    return [(points, detector.detect(points, FAINT)) for points in simulated("room", "fused", 8)]


@pytest.fixture(scope="module")
def real_rooms(detector, real_data):
    scans = [read_scan(path).points for path in sorted((real_data / "rooms").glob("*.ply"))]
    return [(points, detector.detect(points, FAINT)) for points in scans]


def agreement(detector, rooms, style):
    """`rooms` are points, each with the detections in its own coordinates."""
    rng, hits = np.random.default_rng(0), []
    for points, expected in rooms:
        saving = random_file_frame(rng, style, points)
        hits += matched(expected, upright(detector.detect(saving.points_to_scan(points), FAINT), saving))
    assert len(hits) >= 8
    return np.mean(hits)


@pytest.mark.parametrize("style", STYLES)
def test_simulated_rooms(detector, simulated_rooms, style):
    assert agreement(detector, simulated_rooms, style) >= 0.9


@pytest.mark.parametrize("style", STYLES)
def test_real_rooms(detector, real_rooms, style):
    assert agreement(detector, real_rooms * 2, style) >= 0.85


def test_a_floor_keeps_the_accuracy_of_its_rooms(detector):
    settings = SimulationSettings(points=30_000, setting="room", sensor="fused")
    rooms = [simulate_scene(seed, settings) for seed in range(8)]
    singly = [detector.detect(room.points, 0.01) for room in rooms]
    floor = building(rooms, storeys=2)
    whole = score([floor.boxes], [detector.detect(floor.points, 0.01)], detector.classes).ap(0.25)
    assert whole >= 0.85 * score([room.boxes for room in rooms], singly, detector.classes).ap(0.25) > 0


def test_a_raw_camera_frame_gives_the_objects_of_its_levelled_copy(detector, real_data):
    taught = detector.teach(real_data / "tabletop/pool", instant=True)
    raw = read_scan(real_data / "scans/learn35.pcd")
    levelled = read_scan(real_data / "tabletop/query/learn35.ply")
    # The copy has the camera above its origin, facing +y, and the table at height 0.
    frame = find_frame(raw)
    heights = (raw.points - frame.origin) @ frame.rotation[2]
    table = frame.rotation[2] * (frame.origin @ frame.rotation[2] + np.median(heights))
    levelling = Frame(frame.rotation, table)
    assert np.median(cKDTree(levelling.points_to_model(raw.points)).query(levelled.points)[0]) < 0.005

    expected, found = taught.detect(levelled, 0.05), levelling.boxes_to_model(taught.detect(raw, 0.05))
    targets = read_labels(real_data / "tabletop/query/learn35.json").boxes
    for boxes in (expected, found):
        best = boxes[: 2 * len(targets)]
        assert ((overlaps(targets, best) >= 0.25) & (targets.labels[:, None] == best.labels)).any(1).all()
    assert all(matched(expected, found))
