import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from fewbox import FewboxError, read_frames, read_scan
from fewbox.io.scans import as_scan

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
CLOUD, TRANSFORMS = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"
# rosbags lacks vision_msgs. These are its fields since Humble.
VISION = {
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox3D bbox\nstring id",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}
for _name, _text in VISION.items():
    ROS2.register(get_types_from_msg(_text, f"vision_msgs/msg/{_name}"))


def message(kind, fields, store=ROS2):
    """As `set_message_fields` fills one: the rest is zero, and a wrong field or type is an error."""

    def value(node, given):
        if node[0] == Nodetype.NAME:
            return message(node[1], given or {}, store)
        if node[0] == Nodetype.BASE:
            name = node[1][0]
            plain = str if name == "string" else float if "float" in name else bool if name == "bool" else int
            assert given is None or type(given) is plain
            return plain() if given is None else given
        inner, count = node[1]
        if inner[0] == Nodetype.NAME:
            return [value(inner, one) for one in given or []]
        return np.zeros(count, inner[1][0]) if given is None else given

    nodes = dict(store.fielddefs[kind][1])
    assert fields.keys() <= nodes.keys()
    return store.types[kind](**{name: value(node, fields.get(name)) for name, node in nodes.items()})


def header(time, frame):
    return {"stamp": {"sec": int(time), "nanosec": round(time % 1 * 1e9)}, "frame_id": frame}


def cloud(points, time=0.0, kind="f4", order="<", gap=0, height=1, row_gap=0, colors=None, store=ROS2):
    size = int(kind[1]) + gap
    names, formats = (
        ["x", "y", "z", "rgb", "intensity"],
        [order + one for one in (kind, kind, kind, "u4", "u2")],
    )
    offsets, step = [0, size, 2 * size, 3 * size, 3 * size + 4], 3 * size + 6 + gap
    records = np.zeros(
        len(points), {"names": names, "formats": formats, "offsets": offsets, "itemsize": step}
    )
    records["x"], records["y"], records["z"], records["intensity"] = *points.T, np.arange(len(points))
    records["rgb"] = 0 if colors is None else colors @ [1 << 16, 1 << 8, 1]
    rows = np.pad(records.view(np.uint8).reshape(height, -1 if len(points) else 0), ((0, 0), (0, row_gap)))
    types = [7 if kind == "f4" else 8] * 3 + [7, 4]
    fields = [
        {"name": name, "offset": offset, "datatype": datatype, "count": 1}
        for name, offset, datatype in zip(names, offsets, types, strict=True)
    ]
    layout = {"height": height, "width": len(points) // height, "point_step": step, "row_step": rows.shape[1]}
    rest = {
        "header": header(time, "lidar"),
        "fields": fields,
        "is_bigendian": order == ">",
        "data": rows.ravel(),
    }
    return message(CLOUD, layout | rest, store)


def write_bag(path, frames, storage="MCAP", topics=("/points",), others=()):
    one = path.suffix == ".bag"
    store, encode = (ROS1, ROS1.serialize_ros1) if one else (ROS2, ROS2.serialize_cdr)
    plugin = rosbag2.StoragePlugin[storage]
    with rosbag1.Writer(path) if one else rosbag2.Writer(path, version=9, storage_plugin=plugin) as bag:
        for topic, sent in others:
            bag.write(bag.add_connection(topic, TRANSFORMS, typestore=store), 1, encode(sent, TRANSFORMS))
        for topic in topics:
            connection = bag.add_connection(topic, CLOUD, typestore=store)
            for number, points in enumerate(frames):
                sent = cloud(points, 100 + number / 20, store=store)
                bag.write(connection, (200 + number) * 10**9, encode(sent, CLOUD))
    return path


@given(
    st.sampled_from(["f4", "f8"]),
    st.sampled_from("<>"),
    st.integers(0, 5),
    st.sampled_from([1, 4]),
    st.integers(0, 9),
)
def test_clouds_as_drivers_send_them(kind, order, gap, height, row_gap):
    rng = np.random.default_rng(0)
    points, colors = rng.normal(size=(24, 3)).astype(kind), rng.integers(256, size=(24, 3))
    points[::5, 1] = np.nan
    scan, kept = as_scan(cloud(points, 7.5, kind, order, gap, height, row_gap, colors)), np.arange(24) % 5 > 0
    assert np.array_equal(scan.points, points[kept]) and np.array_equal(scan.colors, colors[kept])
    assert np.array_equal(scan.intensity, np.flatnonzero(kept)) and (scan.time, scan.units) == (7.5, "m")


def test_a_cloud_with_too_few_bytes_is_refused():
    sent = cloud(np.ones((8, 3)))
    sent.width = 9
    with pytest.raises(FewboxError, match="too few for 1 x 9"):
        as_scan(sent)


@pytest.mark.parametrize(("name", "storage"), [("a.bag", "MCAP"), ("a", "MCAP"), ("a", "SQLITE3")])
def test_each_kind_of_bag_is_read_and_tracked(tmp_path, moving, clusters, run, name, storage):
    frames = [*moving[:4], moving[4][:0], *moving[5:]]
    bag = write_bag(tmp_path / name, frames, storage)
    for path in [bag, *(bag.glob("a*") if bag.is_dir() else [])]:
        scans = list(read_frames(path))
        assert all(
            np.allclose(scan.points, points, atol=1e-6) for scan, points in zip(scans, frames, strict=True)
        )
        assert np.allclose([scan.time for scan in scans], 100 + np.arange(8) / 20)
    assert not run("detect", bag, "--out", tmp_path / "out", "--track", "--up", "z").failed
    files = sorted((tmp_path / "out").glob("*.json"))
    found = [json.loads(file.read_text())["boxes"] for file in files]
    assert files[0].name == "a-000000.json"
    assert [[box["id"] for box in boxes] for boxes in found] == [[1, 2]] * 4 + [[]] + [[1, 2]] * 3
    assert abs(found[-1][0]["velocity"][1] - 2) < 0.2


def test_the_other_commands(tmp_path, moving, clusters, run):
    bag = write_bag(tmp_path / "a.bag", moving, topics=("/left", "/right"))
    assert "--topic, one of /left (8 frames), /right (8 frames)" in run("check", bag).err
    assert "no clouds on /top" in run("detect", bag, "--out", tmp_path / "out", "--topic", "/top").err
    assert "a.bag, frame 7: " in run("check", bag, "--topic", "left", "--up", "z").out
    assert not run("convert", bag, "--topic", "/left", "--every", 3, "--out", tmp_path / "drawn").failed
    assert [path.name for path in sorted((tmp_path / "drawn").iterdir())] == [
        f"a-00000{n}.ply" for n in "036"
    ]
    assert np.allclose(read_scan(tmp_path / "drawn/a-000006.ply").points, moving[6], atol=1e-6)
    assert not run("view", bag, "--topic", "/left", "--frame", 7, "--out", tmp_path / "a.html").failed
    assert "fewbox convert --every" in run("teach", bag, "--out", tmp_path / "a.safetensors").err
    truth = clusters.detect(moving[2], up="z", units="m")[0]
    box = {"label": truth.label, "center": list(truth.center), "size": list(truth.size), "yaw": truth.yaw}
    (tmp_path / "a-000002.json").write_text(json.dumps({"boxes": [box]}))
    assert json.loads(run("evaluate", bag, "--topic", "/left", "--up", "z", "--json").out)["AP50"] == 100


@pytest.mark.parametrize("name", ["a.bag", "a/a.mcap"])
def test_a_cut_off_bag_gets_one_line(tmp_path, moving, name):
    write_bag(tmp_path / name.partition("/")[0], moving)
    (path := tmp_path / name).write_bytes(path.read_bytes()[:200_000])
    with pytest.raises(FewboxError, match=f"{name}.*(damaged|cut off)"):
        list(read_frames(path))


def test_poses_come_from_the_transforms(tmp_path, moving):
    def link(parent, child, time, x, turn=(0.0, 1.0)):
        transform = {"translation": {"x": x}, "rotation": dict(zip("zw", turn, strict=True))}
        return {"header": header(time, parent), "child_frame_id": child, "transform": transform}

    driving = [link("odom", "base", 100.0, 0.0, (1.0, 1.0)), link("odom", "base", 101.0, 10.0, (1.0, 1.0))]
    others = [("/tf", driving), ("/tf_static", [link("base", "lidar", 0.0, 2.0)])]
    others = [(topic, message(TRANSFORMS, {"transforms": links})) for topic, links in others]
    bag = write_bag(tmp_path / "a", moving[:3], others=others)
    poses = np.array([scan.pose for scan in read_frames(bag, fixed_frame="odom")])
    assert np.allclose(poses[:, :3, 3], [[0, 2, 0], [0.5, 2, 0], [1, 2, 0]])
    assert np.allclose(poses[:, :3, 0], [0, 1, 0])
    with pytest.raises(FewboxError, match="from lidar to map; their frames are base, lidar, odom"):
        next(read_frames(bag, fixed_frame="map"))


def test_a_real_bag(real_data):
    (bag,) = (real_data / "projects/ros").glob("*.bag")
    assert len(next(read_frames(bag, "/cloud")).points) == 541
    assert sum(1 for _ in read_frames(bag, "/cloud_radar_track")) == 108


def test_the_nodes_messages_fit_their_definitions(clusters, moving):
    node = runpy.run_path(str(Path(__file__).parents[2] / "examples/ros2/fewbox_messages.py"))
    sent = cloud(moving[0][:, [0, 2, 1]] * [1, -1, 1], 7.5)
    found = clusters.stream(up="-y").update(sent)

    def received(kind, fields):
        return ROS2.deserialize_cdr(ROS2.serialize_cdr(message(kind, fields(found, sent.header)), kind), kind)

    boxes = received("vision_msgs/msg/Detection3DArray", node["detection_array"])
    markers = received("visualization_msgs/msg/MarkerArray", node["marker_array"]).markers
    assert boxes.header == sent.header and [one.id for one in boxes.detections] == ["1", "2"]
    (center, size), hypothesis = (
        list(vars(boxes.detections[1].bbox).values())[:2],
        boxes.detections[1].results[0],
    )
    turn = Rotation.from_quat([getattr(center.orientation, name) for name in "xyzw"])
    assert np.allclose(turn.as_matrix(), found.axes[1]) and hypothesis.hypothesis.class_id == found.labels[1]
    assert (center.position.z, size.x) == (found.center[1, 2], found.size[1, 0])
    clear, cube, name = markers[0], *markers[3:]
    assert (clear.action, cube.type, name.type) == (clear.DELETEALL, cube.CUBE, name.TEXT_VIEW_FACING)
    assert (cube.pose, cube.scale, cube.id) == (center, size, 2)
    stale = [node["is_stale"](sent.header.stamp, now, age) for now, age in ((7.6, 0.5), (9, 0.5), (9, 0))]
    assert stale == [False, True, False]
