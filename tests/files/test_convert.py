import json

import numpy as np
import pytest

from fewbox import Scan, read_scan
from fewbox.io.folder import list_scans
from fewbox.io.labels import FORMATS, Labels, read_labels, write_labels
from fewbox.io.layouts import examples_in
from fewbox.io.scans import write_scan


@pytest.mark.parametrize("format", FORMATS)
def test_a_project_goes_to_every_tool_and_back(run, project, tmp_path, room, bench, same_solids, format):
    there, back = tmp_path / "there", tmp_path / "back"
    root = project("fewbox")
    for _ in range(2):  # the same command again is no error
        assert run("convert", root, "--out", there, "--format", format, "--up", "z").code == 0
    assert (there / FORMATS[format].label_file.format("room")).exists()
    assert run("convert", there, "--out", back).code == 0
    same_solids(read_labels(back / "room.json").boxes, bench)
    assert np.array_equal(list_scans(back)[0].read_scan().points, room.points)


def test_a_supervisely_project_lists_all_its_keys(run, project, tmp_path):
    run(
        "convert", project("labelcloud"), "--out", out := tmp_path / "out", "--to", "supervisely", "--up", "z"
    )
    keys, scan = (
        json.loads((out / name).read_text()) for name in ("key_id_map.json", "ds0/ann/room.pcd.json")
    )
    assert scan["key"] in keys["videos"] and scan["objects"][0]["key"] in keys["objects"]
    assert scan["figures"][0]["key"] in keys["figures"]


def test_a_yaw_about_another_axis_becomes_a_rotation(run, project, tmp_path):
    run(
        "convert",
        project("fewbox") / "room.json",
        "--out",
        tmp_path / "y.json",
        "--to",
        "sustech",
        "--up",
        "y",
    )
    axes = read_labels(tmp_path / "y.json").boxes.rotation[0]
    assert axes[:, 2] == pytest.approx([0, 1, 0]) and axes[:, 0] == pytest.approx([0.75**0.5, 0, -0.5])


def test_nothing_is_replaced_and_a_bad_file_stops_no_other(run, project, tmp_path, bench, room):
    root, out = project("fewbox"), tmp_path / "out"
    (root / "bad.json").write_text("{")
    write_labels(root / "alone.json", Labels(bench))
    write_labels(out / "room.json", Labels(bench.moved(1)))
    result = run("convert", root, "--out", out)
    assert result.code == 1 and "bad.json: not valid" in result.err and "room.json: is there" in result.err
    assert read_labels(out / "room.json").boxes.center[0, 0] == 2 and (out / "alone.json").exists()


def test_what_a_format_cannot_hold_is_named(run, tmp_path, bench, caplog):
    write_labels(tmp_path / "room.json", Labels(bench, False, bench))
    assert run("convert", tmp_path / "room.json", "--out", tmp_path / "room.csv").code == 0
    assert 'no place for "complete": false or negatives' in caplog.text


def test_the_source_format_may_be_stated(run, project, tmp_path, bench, same_solids):
    words = ("convert", project("mmdet3d") / "labels/room.txt", "--out", tmp_path / "a.json")
    assert run(*words, "--from", "mmdet3d-center").code == 0
    same_solids(read_labels(tmp_path / "a.json").boxes, bench.moved(np.array([0, 0, -0.4])))


def test_one_scan_to_another_format(run, tmp_path, room):
    write_scan(tmp_path / "a.bin", room)
    assert run("convert", tmp_path / "a.bin", "--columns", 4, "--out", tmp_path / "a.ply").code == 0
    assert np.array_equal(read_scan(tmp_path / "a.ply").points, room.points)
    assert "is there already" in run("convert", tmp_path / "a.ply", "--out", tmp_path / "a.bin").err
    write_scan(tmp_path / "far.ply", Scan(room.points + 5e6))
    assert "float32" in run("convert", tmp_path / "far.ply", "--out", tmp_path / "far.bin").err


@pytest.mark.parametrize("format", ["fewbox", "sustech"])
@pytest.mark.parametrize("stated_in", [".", "examples"])
def test_examples_come_along_with_their_frame(run, project, tmp_path, room, format, stated_in):
    root, out = project("fewbox"), tmp_path / "out"
    write_scan(root / "examples" / "mug.ply", room)
    write_scan(root / "examples" / "jar" / "tall.pcd", room)
    for folder in (stated_in, "examples/jar"):
        (root / folder / "fewbox.toml").write_text('up = "y"\nunits = "mm"')
    assert run("convert", root, "--out", out, "--format", format, "--up", "z").code == 0
    assert [label for _, label in examples_in(out)] == ["mug", "jar"]
    for path, _ in examples_in(out):
        scan = read_scan(path)
        assert (scan.given_up, scan.given_units) == ("y", "mm") and np.array_equal(scan.points, room.points)
