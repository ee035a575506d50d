"""Other tools' projects open as they lie, and those that fewbox writes suit their tools' readers."""

import json
from dataclasses import replace

import numpy as np
import pytest

from fewbox import FewboxError, Scan, read_scan
from fewbox.io.folder import list_folder, list_scans
from fewbox.io.labels import Labels, read_labels, write_labels
from fewbox.io.labels.kitti import PLAIN_CALIBRATION
from fewbox.io.scans import write_scan

# The bench, which heads 30 degrees left of ahead. KITTI measures clockwise from the camera's right.
KITTI_BENCH = "bench 0.00 0 -0.99 712 143 810 307 0.8 0.5 2 -2 0 1 -2.0943951\n"
KITTI_REGION = "DontCare -1 -1 -10 503 169 590 190 -1 -1 -1 -1000 -1000 -1000 -10\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def figure(key, size):
    parts = {"position": (1, 2, 0.4), "dimensions": size, "rotation": (0, 0, np.pi / 6)}
    geometry = {part: dict(zip("xyz", values, strict=True)) for part, values in parts.items()}
    return {"objectKey": key, "geometryType": "cuboid_3d", "geometry": geometry}


def counts(folder):
    labels = {scan.name: scan.read_labels() for scan in list_scans(folder)}
    return {name: one and len(one.boxes) for name, one in labels.items()}


@pytest.fixture
def kitti(tmp_path, room):
    write_scan(tmp_path / "kitti/training/velodyne/000000.bin", room)
    write(tmp_path / "kitti/training/label_2/000000.txt", KITTI_BENCH + KITTI_REGION)
    write(tmp_path / "kitti/training/calib/000000.txt", PLAIN_CALIBRATION)
    return tmp_path / "kitti"


@pytest.mark.parametrize("folder", [".", "training", "training/velodyne", "training/label_2"])
def test_kitti_as_downloaded(kitti, room, bench, folder):
    (scan,) = list_scans(kitti / folder)
    assert np.array_equal(scan.read_scan().points, room.points)
    assert scan.read_labels().boxes.rows == pytest.approx(bench.rows, abs=1e-6)


def test_kitti_is_written_with_its_own_headings_and_any_class(run, kitti, tmp_path, bench):
    write(kitti / "training/label_2/000000.txt", "# by Ana\n" + KITTI_BENCH.replace("bench", "#2"))
    assert run("convert", kitti, "--out", tmp_path / "out", "--format", "kitti").code == 0
    words = (tmp_path / "out/labels/000000.txt").read_text().split()
    assert words[0] == "#2" and float(words[14]) == pytest.approx(-2.0943951)
    assert list_scans(tmp_path / "out")[0].read_labels().boxes.rows == pytest.approx(bench.rows, abs=1e-6)


def test_supervisely_with_regions_and_a_scan_that_has_no_file(project, room):
    root = project("supervisely")
    objects = [{"key": "a", "classTitle": "bench"}, {"key": "b", "classTitle": "DontCare"}]
    figures = [figure("a", (2, 0.5, 0.8)), figure("b", (-1, -1, -1))]
    write(root / "ds0/ann/room.pcd.json", {"objects": objects, "figures": figures})
    write_scan(root / "ds0/pointcloud/hall.pcd", room)
    assert counts(root) == {"hall": None, "room": 1}


def test_a_supervisely_episode(tmp_path, room, bench):
    frames = [{"index": 1, "figures": [figure("a", (2, 0.5, 0.8))]}]
    episode = {"objects": [{"key": "a", "classTitle": "bench"}], "framesCount": 2, "frames": frames}
    write(tmp_path / "meta.json", {"classes": []})
    write(tmp_path / "ds0/annotation.json", episode)
    write(tmp_path / "ds0/frame_pointcloud_map.json", {"0": "b.pcd", "1": "a.pcd"})
    for name in "ab":
        write_scan(tmp_path / f"ds0/pointcloud/{name}.pcd", room)
    assert counts(tmp_path) == {"a": 1, "b": None} and not list_folder(tmp_path).orphans
    assert list_scans(tmp_path)[0].read_labels().boxes.rows == pytest.approx(bench.rows)


def test_cvat_keeps_the_folders_that_scans_were_uploaded_in(run, project, tmp_path, room):
    root = project("datumaro")
    (root / "point_clouds/default/room.pcd").unlink()
    document = json.loads((root / "annotations/default.json").read_text())
    (item,) = document["items"]
    items = [item | {"id": "east/pointcloud/a"}, item | {"id": "west/a", "annotations": []}]
    write(root / "annotations/default.json", document | {"items": items})
    for one in items:
        write_scan(root / f"point_clouds/default/{one['id']}.pcd", room)
    assert counts(root) == {"pointcloud-a.pcd": 1, "west-a.pcd": 0}
    assert run("convert", root, "--out", tmp_path / "out").code == 0
    assert list(counts(tmp_path / "out").values()) == [1, 0]


def test_a_face_dragged_past_its_opposite_leaves_the_box(project, bench, same_solids):
    path = project("sustech") / "label/room.json"
    (entry,) = json.loads(path.read_text())
    entry["psr"]["scale"]["x"] *= -1
    write(path, [entry])
    same_solids(read_labels(path).boxes, bench)


@pytest.mark.parametrize("format", ["datumaro", "supervisely", "sustech"])
def test_browser_tools_get_float32_and_lose_no_precision(run, tmp_path, room, bench, same_solids, format):
    far, out, back = np.array([6e5, 5e6, 300]), tmp_path / "out", tmp_path / "back"
    write_scan(tmp_path / "far/room.pcd", Scan(room.points + far))
    write_labels(tmp_path / "far/room.json", Labels(bench.moved(far)))
    assert run("convert", tmp_path / "far", "--out", out, "--format", format, "--up", "z").code == 0
    (scan,) = list_scans(out)
    assert b"SIZE 4 4 4\nTYPE F F F" in scan.path.read_bytes()
    assert scan.read_labels().boxes.contains(scan.read_scan().points).sum() == 1500
    assert run("convert", out, "--out", back).code == 0
    same_solids(read_labels(back / "room.json").boxes, bench.moved(far))
    assert np.allclose(list_scans(back)[0].read_scan().points, room.points + far, 0, 1e-5)


def test_sustech_finds_only_frames_among_the_scans(run, tmp_path, room):
    write_scan(tmp_path / "scans/room.ply", room)
    write(tmp_path / "scans/fewbox.toml", 'units = "ft"')
    assert run("convert", tmp_path / "scans", "--out", out := tmp_path / "out", "--to", "sustech").code == 0
    assert [path.name for path in (out / "lidar").iterdir()] == ["room.pcd"] and (out / "label").is_dir()
    assert read_scan(out / "lidar/room.pcd").given_units == "ft"


def test_labelcloud_can_read_its_class_list_in_any_code_page(run, tmp_path, room, bench):
    scans, out = tmp_path / "scans", tmp_path / "out"

    def converted():
        assert run("convert", scans, "--out", out, "--to", "labelcloud", "--up", "z").code == 0
        assert all(path.read_bytes().isascii() for path in out.glob("labels/*"))
        listed = json.loads((out / "labels/_classes.json").read_text())
        assert listed.keys() >= {"type", "format"}
        assert listed["default"] in [entry["id"] for entry in listed["classes"]]
        return {entry["name"]: entry["id"] for entry in listed["classes"]}

    write_scan(scans / "room.ply", room)
    assert converted() == {"unassigned": 0}
    theirs = {"classes": [{"name": "cart", "id": 4, "color": "#00ff00"}], "default": 4}
    write(out / "labels/_classes.json", theirs | {"type": "object_detection", "format": "centroid_abs"})
    write_labels(scans / "room.json", Labels(replace(bench, labels=np.array(["椅子"], object))))
    assert converted() == {"cart": 4, "椅子": 5}


def openlabel(system, pose):
    """The bench, in a vehicle whose lidar is at (10, 0, 2) and looks along +y."""
    cuboid = {"val": [8, 1, 2.4, 0, 0, np.radians(120), 2, 0.5, 0.8], "coordinate_system": system}
    lidar = {"type": "sensor_cs", "parent": "vehicle", "pose_wrt_parent": pose}
    return {
        "coordinate_systems": {"vehicle": {"type": "local_cs", "parent": ""}, "lidar": lidar},
        "objects": {"0": {"type": "bench", "object_data": {"cuboid": [cuboid]}}},
    }


POSES = [
    {"matrix4x4": [0, -1, 0, 10, 1, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0, 1]},
    {"quaternion": [0, 0, 0.5**0.5, 0.5**0.5], "translation": [10, 0, 2]},
    {"euler_angles": [np.pi / 2, 0, 0], "translation": [10, 0, 2]},
    {"euler_angles": [0, 0, np.pi / 2], "sequence": "XYZ", "translation": [10, 0, 2]},
]


@pytest.mark.parametrize("pose", POSES)
def test_openlabel_cuboids_are_brought_into_the_sensors_system(tmp_path, bench, pose):
    write(path := tmp_path / "room.json", {"openlabel": openlabel("vehicle", pose)})
    assert read_labels(path).boxes.rows == pytest.approx(bench.rows)
    moving = openlabel("vehicle", POSES[1] | {"translation": [0, 0, 0]})
    step = {"src": "lidar", "dst": "vehicle", "transform_src_to_dst": pose}
    write(path, {"openlabel": moving | {"frames": {"0": {"frame_properties": {"transforms": {"t": step}}}}}})
    assert read_labels(path).boxes.rows == pytest.approx(bench.rows)


def test_openlabel_without_a_way_to_the_sensor_is_refused(tmp_path):
    write(path := tmp_path / "room.json", {"openlabel": openlabel("map", POSES[0])})
    with pytest.raises(FewboxError, match="no transform from the coordinate system 'map'"):
        read_labels(path)


@pytest.mark.parametrize("stated", ["", 'units = "m"'])
@pytest.mark.parametrize(
    "head", ["label,x,y,z,l,w,h,yaw\n-,[mm],[mm],[mm],[mm],[mm],[mm],[deg]", "label,{},yaw (deg)"]
)
def test_a_table_in_millimetres_labels_a_scan_in_metres(project, bench, head, stated):
    root = project("csv")
    write(root / "fewbox.toml", stated)
    head = head.format(",".join(f"{name} (mm)" for name in "xyzlwh"))
    write(root / "room.csv", f"{head}\nbench,1000,2000,400,2000,500,800,30\n")
    assert list_scans(root)[0].read_labels().boxes.rows == pytest.approx(bench.rows)
