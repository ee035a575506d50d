"""Detections count as labels only once a person has changed or accepted them."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import fewbox
from fewbox import FewboxError
from fewbox.detections import Detections
from fewbox.io.folder import list_scans, list_scans_to_learn_from
from fewbox.io.labels import FORMATS, Labels, write_labels
from fewbox.io.records import Records
from fewbox.io.scans import write_scan
from fewbox.studio.project import Change, Project


@pytest.fixture
def scans(tmp_path, room):
    write_scan(tmp_path / "scans/room.ply", room)
    return tmp_path / "scans"


@pytest.fixture
def scored(bench):
    return replace(bench, scores=np.array([0.75]))


def labels_in(folder):
    (scan,) = list_scans(folder)
    return scan.read_labels()


@pytest.mark.parametrize("format", FORMATS)
def test_they_become_labels_when_accepted(run, finder, scans, tmp_path, bench, same_solids, format):
    root, to = tmp_path / "project", ("--format", format)
    assert run("convert", scans, "--out", root, *to).code == 0
    assert run("detect", root, "--out", root, *to).code == 0
    assert labels_in(root) is None and "--accept" in run("evaluate", root).err
    assert run("convert", root, "--out", tmp_path / "copy").code == 0
    assert labels_in(tmp_path / "copy") is None
    assert run("convert", root, "--out", root, "--accept", *to).code == 0
    same_solids(labels_in(root).boxes, bench)
    assert labels_in(root).boxes.scores is None
    assert run("detect", root, "--out", root, *to).code == 1


def test_accepting_in_place_leaves_a_persons_files(run, finder, project, room):
    root = project("csv")
    write_scan(root / "hall.ply", room)
    run("detect", root / "hall.ply", "--out", root)
    assert run("convert", root, "--out", root, "--accept").code == 0
    assert all(scan.read_labels() for scan in list_scans(root)) and not (root / "room.json").exists()


def test_learning_names_what_it_leaves_out(run, finder, scans, caplog):
    run("detect", scans, "--out", scans)
    (scan,) = list_scans_to_learn_from(scans)
    assert scan.read_labels() is None and "--accept`: room" in caplog.text


def test_copying_or_indenting_is_no_review_but_a_correction_is(run, finder, scans, tmp_path):
    run("detect", scans, "--out", tmp_path / "found")
    path = shutil.copyfile(tmp_path / "found/room.json", scans / "room.json")
    document = json.loads(path.read_text())
    path.write_bytes(
        json.dumps(document, indent=4).replace("2.0", "2").replace("\n", "\r\n").encode("utf-16")
    )
    assert labels_in(scans) is None
    path.write_text(json.dumps(document | {"complete": True}))
    assert labels_in(scans).boxes.scores == [0.75]
    path.write_text(json.dumps(document).replace("bench", "seat"))
    assert list(labels_in(scans).boxes.labels) == ["seat"]


def test_files_without_the_mark_count_unless_they_are_as_fewbox_wrote_them(scans, scored):
    write_labels(path := scans / "room.json", Labels(scored))
    assert labels_in(scans).boxes.scores == [0.75]
    Records(scans).add(path, path.read_bytes(), scans / "room.ply")
    assert labels_in(scans) is None
    write_labels(path, Labels(scored.moved(0.1)))
    assert labels_in(scans).boxes.scores == [0.75]


def test_copied_detections_hide_no_table(run, finder, scans, tmp_path, bench, same_solids):
    write_labels(scans / "room.csv", Labels(bench.moved(1)), "csv")
    run("detect", scans, "--out", tmp_path / "found")
    shutil.copy(tmp_path / "found/room.json", scans)
    same_solids(labels_in(scans).boxes, bench.moved(1))


def test_the_four_ways_to_shadow_labels_are_refused(run, finder, project, tmp_path, room, scored):
    table, named = project("csv"), project("labelcloud")
    run("detect", table, "--out", tmp_path / "found")
    assert "could hide" in run("convert", tmp_path / "found", "--out", table).err
    with pytest.raises(FewboxError, match="could hide"):
        Detections(**vars(scored), scan=room).save(table / "room.json")
    (table / "labels").mkdir(), (table / "room.csv").rename(table / "labels/room.csv")
    assert "could hide" in run("detect", table, "--out", table / "labels").err
    (named / "pointclouds").rename(named / "clouds"), (named / "labels").rename(named / "done")
    (named / "config.ini").write_text("[FILE]\npointcloud_folder = clouds/\nlabel_folder = done/\n")
    assert "could hide" in run("detect", named / "clouds", "--out", named / "clouds").err


def test_a_folder_is_not_converted_into_itself_to_count_twice(run, project):
    root = project("fewbox")
    assert "twice" in run("convert", root, "--out", root, "--format", "labelcloud").err
    assert sorted(path.name for path in root.iterdir()) == ["room.json", "room.ply"]


def test_an_edit_in_the_studio_accepts_none_and_loses_none(run, finder, scans, bench, same_solids):
    run("detect", scans, "--out", scans)
    project = Project(scans)
    project.apply(Change(project.files[0], complete=(None, False)))
    assert not len(labels_in(scans).boxes)
    same_solids(labels_in(scans).detections, bench)


def test_detections_without_scores_are_named_or_refused(bench, caplog):
    assert fewbox.evaluate([bench], [bench])["AP50"] == 100 and "no score" in caplog.text
    with pytest.raises(FewboxError, match="no score"):
        fewbox.evaluate([bench], [fewbox.Boxes.join([bench, bench.moved(9)])])
