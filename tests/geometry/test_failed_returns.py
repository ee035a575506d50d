import numpy as np
import pytest

from fewbox import Detector, FewboxError, Scan
from fewbox.common.progress import silent
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import find_frame
from fewbox.io.folder import list_folder
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_scan
from fewbox.teaching import read_support_set
from fewbox.training.folder import LabelledFolder
from fewbox.workflows.checking import check

UTM = np.array([500_000, 5_400_000, 300])


@pytest.fixture(scope="module")
def room(block_scene):
    return block_scene(0).points + UTM


def spoilt(points, sentinel, times):
    """With failed returns among the points. NaN in the `sentinel` keeps a coordinate."""
    rng = np.random.default_rng(0)
    places = rng.integers(len(points), size=int(times * len(points)))
    return np.insert(points, places, np.where(np.isnan(sentinel), points[places], sentinel), axis=0)


@pytest.mark.parametrize("times", [0.02, 1, 20])
@pytest.mark.parametrize(
    "sentinel", [0, -9999, 3.4e38, -1.7e308, UTM, (np.nan, np.nan, -9999), (np.nan, np.nan, -3.4e38)], ids=str
)
def test_only_the_failed_returns_go(room, sentinel, times):
    points = spoilt(room, sentinel, times)
    scan = without_failed_returns(Scan(points, np.zeros(points.shape, np.uint8)))
    assert np.array_equal(scan.points, room) and len(scan.colors) == len(room)


def test_repeats_and_exact_floors_are_no_failed_returns(room):
    for points in (np.tile(room[:50], (40, 1)), (room * 1000).round(), room[:3], np.ones((99, 3))):
        assert without_failed_returns(scan := Scan(points)) is scan


def test_a_pile_hides_no_loss_of_precision(room):
    with pytest.raises(FewboxError, match="float32"):
        find_frame(Scan(spoilt(np.float32(room), -9999, 2)))


def test_a_pile_changes_no_detection(room):
    detector = Detector.load(device="cpu")
    clean, found = (detector.detect(points, 0) for points in (room, spoilt(room, 0, 3)))
    assert len(clean) and np.array_equal(found.rows, clean.rows) and len(found.scan.points) == 4 * len(room)


def test_a_pile_reaches_neither_teaching_nor_training_nor_a_check(tmp_path, room, block_scene):
    write_scan(tmp_path / "room.ply", Scan(spoilt(room, 0, 3)))
    write_labels(tmp_path / "room.json", Labels(block_scene(0).boxes.moved(UTM)))
    course = read_support_set(tmp_path, (), "auto", "auto", silent)
    for scene in (course.scans[0].scene, LabelledFolder(tmp_path).read(0, (0, 1))):
        assert len(scene.points) == len(room) and np.abs(scene.points).max() < 5
    findings = check(list_folder(tmp_path))
    assert not findings.problems and findings.scans[0].extent == pytest.approx(np.ptp(room, axis=0))
