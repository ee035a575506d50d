import csv
import io
import threading

import numpy as np
import pytest

from fewbox import Detector, FewboxError
from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.model.file import BUNDLED_MODEL
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.nn.settings import NetworkSettings
from fewbox.studio.kept_model import KEPT_MODEL
from fewbox.studio.project import Project
from fewbox.studio.review import counts_table, unanswered
from fewbox.studio.teacher import Model, Teacher


def row_of(labels, scores=None, start=0):
    return Boxes.from_rows([[start + x, 0, 0, 0.5, 0.5, 0.5, 0] for x in range(len(labels))], labels, scores)


@pytest.fixture
def reviewing(teacher, new_editor, detector):
    """An editor, with three detections in its scan and one in the other."""
    near = DEFAULT_MIN_SCORE
    findings = {"a": row_of(["cup"] * 3, [0.99, near + 0.1, near + 0.3]), "b": row_of(["cup"], [near + 0.01])}
    teacher.model = Model(detector, "a test", findings)
    return new_editor()


def test_labels_and_negatives_answer_the_detections_on_them():
    found = row_of(["cup", "cup", "cup", "cup", "mug"], [0.9] * 5)
    labels = Labels(row_of(["Cup", "mug"]), negatives=row_of(["cup", "mug"], start=2))
    assert list(unanswered(found, labels).center[:, 0]) == [3, 4]


def test_the_least_sure_scan_and_box_come_first(reviewing):
    assert [file.name for file in reviewing.by_doubt()] == ["b", "a"]
    assert list(reviewing.waiting(reviewing.scan.file).center[:, 0]) == [1, 2, 0]
    assert reviewing.next_case()[0].name == "b"
    reviewing.min_score = DEFAULT_MIN_SCORE + 0.2
    assert reviewing.next_case()[1].box.center[0, 0] == 2


def test_a_detection_that_is_passed_over_comes_round_again(reviewing):
    reviewing.min_score, seen = DEFAULT_MIN_SCORE + 0.05, []
    for _ in range(4):
        reviewing.selected = reviewing.next_case()[1]
        seen.append(reviewing.selected.box.center[0, 0])
    assert seen == [1, 2, 0, 1]


def test_saved_detections_are_reviewed_one_by_one(folder, new_editor):
    write_labels(folder / "a.json", Labels(row_of(["cup"] * 3, [0.9] * 3), reviewed=False))
    editor = new_editor()
    editor.selected = next(mark for mark in editor.marks() if mark.kind == "detection")
    assert editor.judge("label")
    assert len(read_labels(folder / "a.json").boxes) == 1 and len(editor.waiting(editor.scan.file)) == 2


def test_accepting_makes_a_label_and_rejecting_a_negative(reviewing, folder):
    for verdict in ("label", "negative"):
        reviewing.selected = next(mark for mark in reviewing.marks() if mark.kind == "detection")
        assert reviewing.judge(verdict)
    labels = read_labels(folder / "a.json")
    assert (labels.boxes.center[0, 0], labels.negatives.center[0, 0]) == (1, 2)
    assert labels.boxes.scores is None
    assert len(reviewing.waiting(reviewing.scan.file)) == 1
    reviewing.undo()
    assert len(reviewing.waiting(reviewing.scan.file)) == 2


def test_counts_are_per_scan_and_class_and_names_stay_text():
    table = counts_table(
        [
            ("=1+1", row_of(["@cup", "@cup"]), row_of(["@cup", 'é, "b"'], [0.5, 0.6])),
            ("unread", row_of(["@Cup"]), None),
        ]
    )
    assert list(csv.reader(io.StringIO(table.decode("utf-8-sig")))) == [
        ["scan", "class", "labelled", "detected", "total"],
        ["'=1+1", "'@cup", "2", "1", "3"],
        ["'=1+1", 'é, "b"', "0", "1", "1"],
        ["unread", "'@cup", "1", "", ""],
        ["unread", 'é, "b"', "0", "", ""],
    ]


def test_cancelling_the_fine_tune_keeps_the_instant_result_and_a_restart_finds_it(teacher, folder, cartons):
    teacher.project.files[0].save_labels(Labels(cartons[:1]))
    (folder / "b.ply").write_bytes(b"ply\ncut off")
    teacher.steps, instant_is_there = 100_000, threading.Event()
    teacher.on_findings = lambda: teacher.model and "a" in teacher.model.findings and instant_is_there.set()
    teacher.teach()
    with pytest.raises(FewboxError, match="busy"):
        teacher.teach()
    assert instant_is_there.wait(300), teacher.status
    teacher.cancel()
    teacher.wait()
    assert teacher.status.text == "Cancelled. Showing the instant result."
    assert set(teacher.model.findings["a"].labels) == {"carton"}
    assert [file.name for file in teacher.unsearched()] == ["b"]
    assert "carton" in Detector.load(folder / KEPT_MODEL).classes
    assert Teacher(Project(folder), teacher.base, None, "z", "m").model.detector.classes == ("carton",)


def test_a_failed_teach_says_why_and_frees_the_button(teacher):
    teacher.project.files[0].save_labels(Labels(row_of(["cup"], start=50)))
    teacher.teach()
    teacher.wait()
    assert teacher.status.failed and not teacher.status.busy
    assert "a.json" in teacher.status.text
    assert np.isclose(teacher.project.read(teacher.project.files[0]).boxes.center[0, 0], 50)


def test_a_model_with_no_instant_teach_is_fine_tuned_at_once(folder, cartons):
    network = build_network(NetworkSettings(classifier="linear"), 1).eval()
    teacher = Teacher(Project(folder), Detector([Submodel(network, ("old",), ("old",))]), None, "z", "m", 1)
    teacher.project.files[0].save_labels(Labels(cartons[:1]))
    teacher.teach()
    teacher.wait()
    assert not teacher.status.failed and "carton" in teacher.model.detector.classes


def test_a_cancelled_teach_leaves_the_fine_tuned_model_also_with_a_given_base(folder, cartons, detector):
    def start(given):
        return Teacher(Project(folder), detector, given, "z", "m", steps=1)

    teacher = start(BUNDLED_MODEL)
    teacher.project.files[0].save_labels(Labels(cartons[:1]))
    teacher.teach()
    teacher.wait()
    tuned, kept = teacher.model, (folder / KEPT_MODEL).read_bytes()
    teacher.on_findings = lambda: teacher.model is tuned or teacher.cancel()
    teacher.teach()
    teacher.wait()
    assert teacher.status.text == "Cancelled. Showing the fine-tuned result."
    assert teacher.model is tuned and (folder / KEPT_MODEL).read_bytes() == kept
    assert start(BUNDLED_MODEL).model.detector.classes == ("carton",)
    assert start(folder / "a.ply").model.title == "the given model"
