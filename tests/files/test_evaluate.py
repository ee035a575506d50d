import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import fewbox
from fewbox import Boxes, FewboxError
from fewbox.geometry.boxes import yaw_rotation
from fewbox.io.labels import FORMATS, Labels, write_labels
from fewbox.io.scans import write_scan


def cubes(places, label="chair", scores=None):
    return Boxes.from_rows([[x, 0, 0, 1, 1, 1, 0] for x in places], [label] * len(places), scores)


@pytest.fixture
def score(run, tmp_path):
    def score(truth, found):
        for folder, scans in (("truth", truth), ("found", found)):
            (tmp_path / folder).mkdir(exist_ok=True)
            for name, boxes in scans.items():
                write_labels(
                    tmp_path / folder / f"{name}.json", Labels(boxes) if isinstance(boxes, Boxes) else boxes
                )
        result = run("evaluate", tmp_path / "truth", "--detections", tmp_path / "found", "--json")
        return result.err if result.code else json.loads(result.out)

    return score


def test_a_worked_case(score):
    # In order of score: a hit, a false alarm, and one at IoU 3/7. One of the three chairs is missed.
    result = score({"a": cubes([0, 5]), "b": cubes([0])}, {"a": cubes([0, 9, 5.4], scores=[0.9, 0.8, 0.7])})
    assert result["AP25"] == round(100 * (1 + 2 / 3) / 3, 1) and result["AP50_per_class"] == {"chair": 33.3}


def test_a_detection_on_an_ignored_box_counts_only_if_it_claims_a_label(score):
    truth = {"a": Labels(cubes([0, 20]), ignore=cubes([5, 0.2], "van")), "b": cubes([])}
    # On a van; a hit; a second claim; barely on a van; where the other scan has a van; a hit at IoU 3/7.
    found = {"a": cubes([5.5, 0, 0.1, 5.9, 20.4], scores=[0.9, 0.8, 0.7, 0.6, 0.4])}
    result = score(truth, found | {"b": cubes([5], scores=[0.5])})
    assert (result["AP25"], result["AP50"]) == (100 * (1 + 2 / 5) / 2, 50)
    poor_fit = {"a": cubes([0.4, 20], scores=[0.9, 0.8]), "b": cubes([])}  # it claims a label at 0.25 only
    assert [score(truth, poor_fit)[key] for key in ("AP25", "AP50")] == [100, 50]


def test_python_gives_what_the_command_prints(score, tmp_path):
    truth, found = {"a": cubes([0, 5]), "b": cubes([0])}, {"a": cubes([9, 5.4], scores=[0.9, 0.8])}
    printed, listed = score(truth, found), [found["a"], []]
    for given in ((tmp_path / "truth", str(tmp_path / "found")), (truth, found), (truth.values(), listed)):
        assert fewbox.evaluate(*given) == printed
    box = {"center": [9, 0, 0], "size": [1, 1, 1]}
    document = {"boxes": [box | {"label": "chair", "center": [5, 0, 0]}], "ignore": [box]}
    assert fewbox.evaluate(document, found["a"], iou=0.4)["AP40"] == 100
    assert fewbox.evaluate(document["boxes"], found["a"], iou=0.4)["AP40"] == 50
    for slip in ((truth, [[]] * 3), (3, found), (truth, None), (truth, found, 50), (truth, found, "high")):
        with pytest.raises(FewboxError):
            fewbox.evaluate(*slip)


def test_names_are_matched_whatever_their_spelling(score):
    truth = {"Room": cubes([0, 2], "night stand"), "hall.ply": cubes([0], "Night_Stand")}
    found = {"room.pcd": cubes([0, 2], "night_stand"), "hall": cubes([0], "night-stand")}
    assert score(truth, found)["AP50_per_class"] == {"night stand": 100}


def test_scans_without_a_label_file_are_left_out_but_empty_ones_count(score, tmp_path, room, caplog):
    write_scan(tmp_path / "truth/b.ply", room)
    found = {"a": cubes([0], scores=[0.5]), "b": cubes([0], scores=[0.9])}
    assert score({"a": cubes([0])}, found)["AP25"] == 100 and "no label file: b" in caplog.text
    assert score({"b": cubes([])}, {})["AP25"] == 50


def test_a_partly_labelled_scan_judges_only_what_a_person_looked_at(score, caplog):
    found = {"a": cubes([9, 5, 0], scores=[0.9, 0.8, 0.7])}
    assert score({"a": Labels(cubes([0]), None, cubes([5]))}, found)["AP25"] == 33.3
    assert score({"a": Labels(cubes([0]), False, cubes([5]))}, found)["AP25"] == 50
    assert "may be too high" in caplog.text


@pytest.mark.parametrize("format", ["fewbox", "labelcloud"])
def test_a_label_with_a_yaw_alone_stands_as_the_scan_does(score, tmp_path, bench, format):
    y_up = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    found = replace(bench, rotation=y_up @ yaw_rotation(bench.yaw))
    write_labels(tmp_path / "found/a.json", Labels(found), format)
    assert score({"a": bench}, {})["AP50"] == 100


def test_detections_are_those_in_the_folder_that_is_named(run, tmp_path, room):
    write_scan(tmp_path / "scans/a.ply", room)
    write_labels(tmp_path / "scans/a.json", Labels(cubes([0])))
    write_labels(tmp_path / "labels/a.json", Labels(cubes([9], scores=[0.5])))
    result = run("evaluate", tmp_path / "scans", "--detections", tmp_path / "labels", "--json")
    assert json.loads(result.out)["AP25"] == 0


def test_one_subset_of_a_project_is_scored_alone(run, finder, project):
    root = project("datumaro")
    write_labels(root / "annotations/train.json", Labels(cubes([0])), "datumaro")
    assert json.loads(run("evaluate", root / "point_clouds/default", "--json").out)["scans"] == 1


def test_a_report_is_written(run, finder, project, tmp_path):
    assert run("evaluate", project("mmdet3d"), "--report", tmp_path / "report", "--up", "z").code == 0
    assert "bench" in (tmp_path / "report/index.html").read_text("utf-8")


def test_nothing_to_compare_is_an_error(score):
    assert "no labelled boxes" in score({"a": cubes([])}, {"b": cubes([0])})
    assert "no detections for any labelled scan" in score({"a": cubes([0])}, {})


@pytest.mark.parametrize("format", FORMATS)
def test_a_model_is_scored_on_any_project(run, finder, project, format):
    result = run("evaluate", project(format))
    assert result.code == 0 and result.out.splitlines()[1].split() == ["bench", "1", "100.0", "100.0"]


def test_a_scan_that_cannot_be_read_counts_as_missed(run, finder, project, bench):
    root = project("fewbox")
    (root / "bad.ply").write_text("nothing")
    write_labels(root / "bad.json", Labels(bench))
    result = run("evaluate", root, "--json")
    assert result.code == 1 and "bad.ply" in result.err and json.loads(result.out)["AP25"] == 50


def test_saved_detections_are_scored_without_torch(project):
    root = str(project("fewbox"))
    script = "import sys; sys.modules['torch'] = None; from fewbox.cli import main; main()"
    words = [sys.executable, "-c", script, "evaluate", root, "--detections", root, "--json"]
    assert json.loads(subprocess.run(words, capture_output=True, check=True).stdout)["AP50"] == 100
