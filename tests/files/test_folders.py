import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from fewbox import Boxes, FewboxError
from fewbox.io.folder import list_folder, list_scans, read_all_labels
from fewbox.io.labels import FORMATS, Labels, read_labels, write_labels
from fewbox.io.scans import write_ply, write_scan
from fewbox.io.sources import gather_scans


def test_only_scans_are_listed(tmp_path, room, bench):
    for name in ("a.ply", "B.PCD", "._a.ply"):
        write_scan(tmp_path / name, room)
    np.savetxt(tmp_path / "c.txt", room.points[:9])
    np.savetxt(tmp_path / "pose.txt", np.eye(4))
    (tmp_path / "README.txt").write_text("Three rooms, scanned on 3 4 2024.\n")
    (tmp_path / "todo.txt").touch(), (tmp_path / "stock.csv").write_text("item,count\nchair,4\n")
    write_labels(tmp_path / "a.csv", Labels(bench), "csv")
    write_labels(tmp_path / "b.JSON", Labels(bench))
    Image.fromarray(np.ones((8, 8), np.uint16)).save(tmp_path / "d.png")
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.png")
    scans = list_scans(tmp_path)
    assert {scan.name: scan.read_labels() is not None for scan in scans} == {"a": True, "B": True, "c": False}
    (tmp_path / "fewbox.toml").write_text("intrinsics = [9, 9, 4, 4]")
    assert len(list_scans(tmp_path)[-1].read_scan().points) == 64 and len(list_scans(tmp_path)) == 4


def test_scans_with_one_stem_get_names_of_their_own(tmp_path, room):
    for name in ("a/room.ply", "a/Room.pcd", "a/hall.ply", "b/hall.ply", "b/yard.ply"):
        write_scan(tmp_path / name, room)
    assert [scan.label_path.name for scan in list_scans(tmp_path / "a")] == [
        "Room.pcd.json",
        "hall.json",
        "room.ply.json",
    ]
    assert [scan.name for scan in gather_scans([tmp_path / "a/room.ply"])] == ["room.ply"]
    both = gather_scans([tmp_path / "a", tmp_path / "b", tmp_path / "b/../b/yard.ply"])
    assert [scan.name for scan in both] == ["Room.pcd", "a-hall.ply", "room.ply", "b-hall.ply", "yard"]


@pytest.mark.parametrize(
    "format", ["labelcloud-rel", "kitti", "sustech", "supervisely", "datumaro", "mmdet3d"]
)
def test_a_project_may_be_named_by_any_of_its_folders(project, bench, same_solids, monkeypatch, format):
    root = project(format)
    for folder in (root / FORMATS[format].scan_folder, (root / FORMATS[format].label_file).parent):
        monkeypatch.chdir(folder)
        for spelling in (folder, "."):
            (scan,) = list_scans(spelling)
            same_solids(scan.read_labels().boxes, bench)


def test_labelcloud_may_name_its_folders(project, bench, same_solids):
    root = project("labelcloud")
    (root / "pointclouds").rename(root / "clouds"), (root / "labels").rename(root / "done")
    (root / "config.ini").write_text("[FILE]\npointcloud_folder = clouds/\nlabel_folder = done\\\n")
    same_solids(list_scans(root)[0].read_labels().boxes, bench)


def test_one_table_may_label_many_scans(tmp_path, room):
    for name in "abc":
        write_scan(tmp_path / f"{name}.ply", room)
    (tmp_path / "labels.csv").write_text("file,label,x,y,z,l,w,h\na.ply,cup,0,0,0,1,1,1\nb,,,,,,,\n")
    a, b, c = (scan.read_labels() for scan in list_scans(tmp_path))
    assert (len(a.boxes), len(b.boxes), c) == (1, 0, None)


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "openlabel"])
def test_saving_labels_loses_nothing(project, bench, same_solids, format):
    root = project(format)
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    (scan,) = list_scans(root)
    labels = Labels(Boxes.join([bench, replace(bench.moved(5), yaw=np.array([0.02]))]), False, bench.moved(9))
    labels = replace(labels, ignore=bench.moved(12))
    scan.save_labels(labels)
    for saved in (scan.read_labels(), list_scans(root)[0].read_labels()):
        same_solids(saved.boxes, labels.boxes), same_solids(saved.negatives, labels.negatives)
        same_solids(saved.ignore, labels.ignore)
        assert saved.complete is False
    changed = [path for path, content in before.items() if path.read_bytes() != content]
    in_place = format.startswith(("fewbox", "labelcloud"))
    assert changed == ([scan.label_path] if in_place else [])


def test_labelcloud_gets_new_labels_in_its_own_encoding(project, room, bench):
    root = project("labelcloud-rel")
    write_scan(root / "pointclouds/hall.ply", room)
    list_scans(root)[0].save_labels(Labels(bench))
    (box,) = json.loads((root / "labels/hall.json").read_text())["objects"]
    assert box["rotations"]["z"] == pytest.approx(np.pi / 6)


def test_keys_that_others_added_survive_a_save(project, bench):
    root = project("fewbox")
    document = json.loads((root / "room.json").read_text())
    document["boxes"][0]["asset"] = "B-17"
    (root / "room.json").write_text(json.dumps(document | {"site": "depot"}))
    list_scans(root)[0].save_labels(Labels(Boxes.join([bench.moved(7), bench.moved(0.1)])))
    saved = json.loads((root / "room.json").read_text())
    assert saved["site"] == "depot" and [box.get("asset") for box in saved["boxes"]] == [None, "B-17"]


@pytest.mark.parametrize(
    ("content", "cause"), [('{"boxes": [', "not valid"), ('{"openlabel": {}}', "convert")]
)
def test_a_label_file_that_would_lose_by_it_is_not_saved_over(project, bench, content, cause):
    root = project("fewbox")
    (root / "room.json").write_text(content)
    with pytest.raises(FewboxError, match=cause):
        list_scans(root)[0].save_labels(Labels(bench))
    assert (root / "room.json").read_text() == content


def test_label_files_without_a_scan_are_strays(project, bench):
    root = project("labelcloud-rel")
    write_labels(root / "labels/gone.json", Labels(bench))
    (stray,) = list_folder(root).orphans
    assert len(read_labels(stray).boxes) == 1 and stray.name == "gone.json"


def test_a_table_may_spell_one_scan_in_several_ways(tmp_path, room, caplog):
    write_scan(tmp_path / "room.ply", room)
    names = ("room", "Room", "room.ply", "scans\\room.ply", "yard")
    (tmp_path / "labels.csv").write_text(
        "scan,label,x,y,z,l,w,h\n" + "".join(f"{n},cup,0,0,0,1,1,1\n" for n in names)
    )
    assert len(list_scans(tmp_path)[0].read_labels().boxes) == 4
    assert "'yard'" in caplog.text


def test_a_surveyors_deviations_do_not_make_points_boxes(tmp_path):
    (tmp_path / "site.csv").write_text("x,y,z,sx,sy,sz\n" + "1.5,2.5,3.5,0.01,0.01,0.02\n" * 6)
    assert len(list_scans(tmp_path)[0].read_scan().points) == 6


def test_only_json_that_is_no_label_file_is_passed_over(tmp_path, room, bench):
    write_scan(tmp_path / "meta.ply", room)
    write_labels(tmp_path / "found/meta.json", Labels(bench))
    (tmp_path / "transforms.json").write_text('{"frames": []}')
    assert read_all_labels(list_folder(tmp_path)) == {}
    assert list(read_all_labels(list_folder(tmp_path / "found"))) == ["meta"]


def test_saving_keeps_a_files_mode_and_the_other_keys_of_its_negatives(tmp_path, room, bench):
    write_scan(tmp_path / "room.ply", room)
    negative = {"label": "bench", "center": [0, 0, 0], "size": [1, 1, 1], "by": "Ana"}
    (path := tmp_path / "room.json").write_text(json.dumps({"boxes": [], "negatives": [negative]}))
    path.chmod(0o600)
    mode, (scan,) = path.stat().st_mode, list_scans(tmp_path)
    scan.save_labels(replace(scan.read_labels(), boxes=bench))
    assert json.loads(path.read_text())["negatives"][0]["by"] == "Ana"
    assert path.stat().st_mode == mode


def test_a_stated_frame_holds_for_the_folder_and_survives_conversion(tmp_path, room, bench, run):
    turn = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) / 0.3048
    write_ply(tmp_path / "a/room.ply", room.points @ turn.T)
    write_labels(
        tmp_path / "a/room.json", Labels(replace(bench.scaled(1 / 0.3048), center=bench.center @ turn.T))
    )
    (tmp_path / "a/fewbox.toml").write_text('up = "Y"\nunits = "ft"')
    assert run("convert", tmp_path / "a", "--out", tmp_path / "b", "--format", "sustech").code == 0
    for folder in "ab":
        found = json.loads(run("check", tmp_path / folder, "--json").out)
        assert (found["scans"][0]["up"], found["scans"][0]["units"]) == ("y", "ft")
        assert (found["boxes"][0]["points"], found["boxes"][0]["metres"]) == (1500, pytest.approx(2))
