"""Damaged files give a result or a FewboxError, soon and in little memory. FEWBOX_FUZZ sets how many."""

import json
import os
import random
import re
import time
import tracemalloc
import warnings
from contextlib import suppress

import laspy
import numpy as np
import pypcd4
import pyproj
import pytest
import trimesh

from fewbox import FewboxError, Scan, read_scan
from fewbox.io.folder import list_folder, list_scans, read_all_labels
from fewbox.io.guard import LabelGuard
from fewbox.io.labels import FORMATS, Labels, write_labels
from fewbox.io.scans import write_scan

ROUNDS = int(os.environ.get("FEWBOX_FUZZ", 40))
SECONDS, BYTES = 2, 64 << 20
WORDS = [
    b"",
    b"0",
    b"-1",
    b"nan",
    b"1e999",
    b"199999999",
    b"9" * 30,
    b"9" * 5000,
    b"\n",
    b'"',
    b",",
    b";",
    b"#",
]
WORDS += [
    b"\0",
    b"\xff\xfe",
    b"[" * 3000,
    b"null",
    b"[]",
    b"{}",
    b"true",
    b"list",
    b"O",
    b"V99999999",
    b" " * 3000,
]
POINTS = np.tile(np.random.default_rng(0).normal(size=(8, 3)).round(3), (4, 1))


VALUES = [None, True, 0, -1, 1e308, float("nan"), "", "x", "../..", [], {}, [[]], [0] * 3, [1] * 16, {"x": 1}]


def with_other_value(value, rng):
    """Sound JSON gets past the decoder, which stops most damage to its bytes."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = with_other_value(value[key], rng)
    return value


def damaged(content, rng):
    with suppress(ValueError):
        if content.startswith((b"{", b"[")) and rng.random() < 0.5:
            return json.dumps(with_other_value(json.loads(content), rng)).encode()
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        words = list(re.finditer(rb"[\w.]+", content[:1500]))
        match rng.randrange(5):
            case 0:
                content = content[:at]
            case 1:
                content = content[:at] + rng.randbytes(rng.randint(1, 4)) + content[at + rng.randint(0, 4) :]
            case 2:
                content = content[:at] + content[rng.randrange(at + 1) :]
            case _ if words:
                word = rng.choice(words)
                content = content[: word.start()] + rng.choice(WORDS) + content[word.end() :]
    return content


def fuzz(path, read, rounds=ROUNDS):
    content, rng = path.read_bytes(), random.Random(path.name)
    read()  # so that imports are not counted
    tracemalloc.start()
    try:
        for _ in range(rounds):
            path.write_bytes(damaged(content, rng))
            started = time.thread_time()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    read()
                except FewboxError as error:
                    assert len(str(error).splitlines()) == 1 and "memory" not in str(error)
            assert time.thread_time() - started < SECONDS and tracemalloc.get_traced_memory()[1] < BYTES
    finally:
        tracemalloc.stop()


def write_sample(path):
    rows = "".join(f"{x} {y} {z}\n" for x, y, z in POINTS)
    match path.name.split("."):
        case ["mesh", "ascii", "ply"]:
            trimesh.creation.box().export(path, encoding="ascii")
        case ["mesh", "gltf"]:
            path.write_bytes(
                trimesh.exchange.gltf.export_gltf(trimesh.creation.box().scene(), embed_buffers=True)[
                    "model.gltf"
                ]
            )
        case ["mesh", _]:
            trimesh.creation.box().export(path)
        case [point_format, "las" | "laz"]:
            data = laspy.create(point_format=int(point_format))
            data.header.add_crs(pyproj.CRS(2263))
            data.x, data.y, data.z = POINTS.T
            data.write(path)
        case [_, "npy"]:
            np.save(path, POINTS)
        case [_, "txt"]:
            np.savetxt(path, np.c_[1.7e9 + np.arange(32), POINTS], "%.3f")
        case ["ascii", "ply"]:
            properties = "".join(f"property float {axis}\n" for axis in "xyz")
            path.write_text(f"ply\nformat ascii 1.0\nelement vertex 32\n{properties}end_header\n{rows}")
        case [encoding, "pcd"]:
            pypcd4.PointCloud.from_xyz_points(POINTS).save(path, pypcd4.Encoding(encoding))
        case [_, "csv"]:
            path.write_text("Title\nx (m);y (m);z (m)\n" + rows.replace(" ", ";").replace(".", ","))
        case [_, "pts"]:
            path.write_text(f"32\n{rows}")
        case [_, "npz"]:
            np.savez(path, points=POINTS)
        case _:
            write_scan(path, Scan(POINTS))


@pytest.mark.parametrize(
    "name",
    [
        "ascii.ply",
        "binary.ply",
        "ascii.pcd",
        "binary.pcd",
        "binary_compressed.pcd",
        "a.csv",
        "a.pts",
        "a.npz",
        "a.bin",
        "a.npy",
        "a.txt",
        "1.las",
        "1.laz",
        "6.laz",
        *(f"mesh.{suffix}" for suffix in ("ascii.ply", "ply", "obj", "off", "stl", "glb", "gltf")),
    ],
)
def test_damaged_scans(tmp_path, name):
    def read():
        points = read_scan(tmp_path / name, columns=4, vertices=True).points
        assert points.dtype == np.float64 and points.shape[1] == 3 and np.isfinite(points).all()

    write_sample(tmp_path / name)
    fuzz(tmp_path / name, read, ROUNDS // 4)


@pytest.mark.parametrize("format", FORMATS)
def test_damaged_labels(project, tmp_path, format):
    def read():
        scans = [scan for scan in list_scans(root) if scan.name.startswith("room")]
        boxes = (scans[0].read_labels() or Labels(None)).boxes
        if boxes is not None:
            assert np.isfinite(boxes.corners).all() and (boxes.size > 0).all()
            write_labels(tmp_path / "again.json", Labels(boxes))
            assert len(json.loads((tmp_path / "again.json").read_bytes())["boxes"]) == len(boxes)

    root = project(format)
    fuzz(root / FORMATS[format].label_file.format("room"), read, ROUNDS // 2)


def test_damaged_settings(project):
    root = project("mmdet3d")
    (root / "fewbox.toml").write_text('columns = 4\nlabel_format = "mmdet3d"\nintrinsics = [1, 1, 4, 4]\n')

    def read():
        (scan,) = list_scans(root)
        with suppress(FewboxError):
            scan.read_labels()
        scan.read_scan()

    fuzz(root / "fewbox.toml", read)


XYZ = {"x": 1, "y": 1, "z": 1}
FIGURE = {"objectKey": "a", "geometryType": "cuboid_3d"}
FIGURE |= {"geometry": {"position": XYZ, "dimensions": XYZ, "rotation": XYZ}}
BOX = {"label": "a", "center": [1, 2, 3], "size": [1, 2, 3], "score": 0.5}
STEP = {"src": "car", "dst": "map", "transform_src_to_dst": {"matrix4x4": np.eye(4).ravel().tolist()}}
POSE = {"euler_angles": [1, 0, 0], "sequence": "ZYX", "translation": [1, 2, 3]}
FRAME = {
    "frame_properties": {"streams": {"lidar": {"uri": "room.ply"}}, "transforms": {"t": STEP}},
    "objects": {"0": {"object_data": {"cuboid": [{"val": [1] * 10, "coordinate_system": "map"}]}}},
}
SYSTEMS = {"lidar": {"type": "sensor_cs", "parent": "car", "pose_wrt_parent": POSE}}
# Files that are added to a format's project, after its label file is removed. The first is then damaged.
EPISODE = {
    "ds0/annotation.json": {
        "objects": [{"key": "a", "classTitle": "a"}],
        "framesCount": 1,
        "frames": [{"index": 0, "figures": [FIGURE]}],
    },
    "ds0/frame_pointcloud_map.json": {"0": "room.pcd"},
}
OPENLABEL = {"coordinate_systems": SYSTEMS, "objects": {"0": {"type": "a"}}, "frames": {"0": FRAME}}
REVIEW = {"boxes": [BOX | {"rotation": np.eye(3).tolist()}], "negatives": [BOX], "ignore": [BOX]}
TABLE = "Site 4\nscan;label;x;y;z;l;w;h;yaw;score\n;;mm;mm;mm;mm;mm;mm;deg;%\n"
OTHER_FILES = {
    "episode": ("supervisely", EPISODE),
    "frame map": ("supervisely", dict(reversed(EPISODE.items()))),
    "coordinate systems": ("openlabel", {"labels.json": {"openlabel": OPENLABEL}}),
    "review": ("fewbox", {"room.json": REVIEW | {"complete": True, "unreviewed": "0"}}),
    "table": ("csv", {"labels.csv": TABLE + "room;a;1000,5;2000;400;2000;500;800;30;50\n" * 2}),
    "config": ("labelcloud", {"config.ini": "[FILE]\npointcloud_folder = pointclouds\nlabel_folder = a\n"}),
}


def read_project(root):
    for labels in read_all_labels(list_folder(root)).values():
        assert np.isfinite(labels.boxes.corners).all() and (labels.boxes.size > 0).all()
    LabelGuard(root, root)


@pytest.mark.parametrize("case", OTHER_FILES)
def test_damaged_label_files_of_other_kinds(project, case):
    format, files = OTHER_FILES[case]
    root = project(format)
    (root / FORMATS[format].label_file.format("room")).unlink()
    for name, content in files.items():
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    fuzz(root / next(iter(files)), lambda: read_project(root), ROUNDS // 4)


@pytest.mark.parametrize("name", ["calib/room.txt", "labels/_classes.json", "labels/.fewbox-detections"])
def test_damaged_files_beside_the_labels(project, name):
    root = project("kitti")
    (root / "labels/.fewbox-detections").write_text('["room.txt", "0123", "../pointclouds/room.ply"]')
    fuzz(root / name, lambda: read_project(root), ROUNDS // 4)
