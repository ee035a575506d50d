import errno
import json
import os
import threading

import numpy as np
import pytest
from PIL import Image

from fewbox.io.folder import ScanFile, read_all_labels
from fewbox.io.labels import FORMATS, read_labels
from fewbox.io.scans import write_scan
from fewbox.io.sources import list_source


@pytest.fixture
def scans(tmp_path, room):
    for name in "abc":
        write_scan(tmp_path / f"scans/{name}.ply", room)
    return tmp_path / "scans"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_bad_file_is_named_and_the_others_finish(run, finder, scans, tmp_path):
    (scans / "b.ply").write_bytes((scans / "a.ply").read_bytes()[:500])
    result = run("detect", scans, tmp_path / "absent.las", "--out", tmp_path / "out")
    assert result.code == 1 and "b.ply: cut off" in result.err and "absent.las: cannot read" in result.err
    assert sorted(path.name for path in (tmp_path / "out").glob("*.json")) == ["a.json", "c.json"]
    (box,) = json.loads((tmp_path / "out/c.json").read_text())["boxes"]
    assert box == {
        "label": "bench",
        "center": [1, 2, 0.4],
        "size": [2, 0.5, 0.8],
        "yaw": 0.52359878,
        "score": 0.75,
    }


@pytest.mark.parametrize("format", FORMATS)
def test_detections_are_written_in_every_format_and_renewed(run, finder, scans, bench, same_solids, format):
    out = scans.parent / "out"
    assert run("detect", scans / "a.ply", scans / "b.ply", "--out", out, "--format", format).code == 0
    finder.score = 0.5
    assert run("detect", scans / "b.ply", scans / "c.ply", "--out", out, "--format", format).code == 0
    found = read_all_labels(list_source(out))
    assert sorted(found) == ["a", "b", "c"]
    for name, score in zip("abc", (0.75, 0.5, 0.5), strict=True):
        same_solids(found[name].boxes, bench)
        assert format.startswith("mmdet3d") or found[name].boxes.scores == [score]


@pytest.mark.parametrize("held", ["fewbox", "csv", "labelcloud", "datumaro", "mmdet3d"])
def test_a_persons_labels_are_neither_replaced_nor_hidden(run, finder, project, held):
    root = project(held)
    before = contents(root)
    for out in {root / FORMATS[held].scan_folder, (root / FORMATS[held].label_file).parent}:
        result = run("detect", root, "--out", out)
        assert result.code == 1 and "--out" in result.err
    assert contents(root) == before


def test_damaged_labels_stop_no_detection_elsewhere(run, finder, scans, tmp_path):
    (scans / "labels.json").write_text("{")
    assert run("detect", scans, "--out", tmp_path).code == 0
    assert "labels.json: not valid JSON" in run("evaluate", scans).err


def test_corrected_detections_are_labels(run, finder, scans, tmp_path):
    run("detect", scans, "--out", tmp_path / "out")
    corrected = (tmp_path / "out/b.json").read_text().replace("bench", "seat")
    (tmp_path / "out/b.json").write_text(corrected)
    finder.score = 0.5
    result = run("detect", scans, "--out", tmp_path / "out")
    assert result.code == 1 and "b.json: is there already" in result.err
    assert (tmp_path / "out/b.json").read_text() == corrected
    assert read_labels(tmp_path / "out/c.json").boxes.scores == [0.5]


def test_detections_beside_their_scan_are_not_replaced(run, finder, scans):
    assert run("detect", scans / "a.ply", "--out", scans).code == 0
    finder.score = 0.5
    assert run("detect", scans, "--out", scans).code == 1
    assert [read_labels(scans / f"{name}.json").boxes.scores for name in "ab"] == [[0.75], [0.5]]


def test_a_labelcloud_project_gets_labels_for_its_new_scans(run, finder, project, room, bench, same_solids):
    root = project("labelcloud-rel")
    write_scan(new := root / "pointclouds/hall.ply", room)
    assert "use --format labelcloud-rel" in run("detect", new, "--out", root, "--format", "labelcloud").err
    assert run("detect", new, "--out", root, "--format", "labelcloud-rel").code == 0
    same_solids(read_labels(root / "labels/hall.json").boxes, bench)
    assert json.loads((root / "labels/_classes.json").read_text())["classes"][0]["color"] == "#00ff00"


def test_scans_with_one_stem_keep_their_own_results(run, finder, scans, room, tmp_path):
    for name in ("scans/a.pcd", "more/b.ply", "later/c.ply"):
        write_scan(tmp_path / name, room)
    assert run("detect", scans, tmp_path / "more", "--out", tmp_path / "out").code == 0
    names = sorted(path.stem for path in (tmp_path / "out").glob("*.json"))
    assert names == ["a.pcd", "a.ply", "c", "more-b.ply", "scans-b.ply"]
    result = run("detect", tmp_path / "later", "--out", tmp_path / "out")
    assert result.code == 1 and f"holds the result for {scans / 'c.ply'}" in result.err


def test_a_full_disk_leaves_the_old_files(run, finder, scans, tmp_path, monkeypatch):
    run("detect", scans, "--out", out := tmp_path / "out")

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    finder.score = 0.5
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "a.json: cannot write: No space" in run("detect", scans, "--out", out).err
    assert len(contents(out)) == 4 and read_labels(out / "a.json").boxes.scores == [0.75]
    assert run("detect", scans, "--out", out).code == 0


def test_ctrl_c_keeps_what_was_found(run, finder, scans, tmp_path):
    def interrupt(scan):
        if scan.name.endswith("c.ply"):
            raise KeyboardInterrupt

    finder.before = interrupt
    assert run("detect", scans, "--out", tmp_path / "out", "--format", "cvat").code != 0
    assert sorted(read_all_labels(list_source(tmp_path / "out"))) == ["a", "b"]


def test_the_next_scan_is_read_while_this_one_is_searched(run, finder, scans, tmp_path, monkeypatch):
    started, read, overlapped = {name: threading.Event() for name in "abc"}, ScanFile.read_scan, []
    monkeypatch.setattr(ScanFile, "read_scan", lambda file: started[file.name].set() or read(file))
    finder.before = lambda scan: overlapped.append(
        started["b" if scan.name.endswith("a.ply") else "c"].wait(5)
    )
    run("detect", scans, "--out", tmp_path / "out")
    assert overlapped == [True] * 3


def test_depth_images_are_searched_but_never_drawn_over(run, finder, tmp_path):
    Image.fromarray(np.full((48, 64), 2000, np.uint16)).save(depth := tmp_path / "depth.png")
    before = depth.read_bytes()
    assert "--intrinsics" in run("detect", tmp_path, "--out", tmp_path / "out").err
    result = run("detect", tmp_path, "--out", tmp_path, "--intrinsics", "50,50,32,24", "--pictures")
    assert result.code == 1 and (tmp_path / "depth.json").exists() and depth.read_bytes() == before


def test_pictures(run, finder, scans, tmp_path):
    for _ in range(2):
        words = ("--out", tmp_path / "out", "--pictures", "--up", "z", "--units", "m")
        assert run("detect", scans / "a.ply", *words).code == 0
    assert Image.open(tmp_path / "out/a.png").width > 500


@pytest.mark.parametrize("slip", [("--up", "top"), ("--units", "yd"), ("--format", "yolo")])
def test_a_wrong_option_is_named_once(run, finder, scans, tmp_path, slip):
    result = run("detect", scans, "--out", tmp_path / "out", *slip)
    assert result.code == 1 and result.err.count(slip[1]) == 1 and not (tmp_path / "out").exists()
