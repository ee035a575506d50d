import json
import pickle
import shutil
from collections import OrderedDict

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from fewbox import FewboxError, read_scan
from fewbox.geometry.boxes import yaw_rotation
from fewbox.io.labels import read_labels
from fewbox.research.prepare import prepare
from fewbox.research.prepare.pickles import read_pickle

TURN = np.array([[0.0, -1, 0, 2], [1, 0, 0, -1], [0, 0, 1, 0.5], [0, 0, 0, 1]])
CHAIR, SOFA = [1, 1, 0.5, 0.6, 0.4, 1], [-1, 0.5, 0.4, 2, 0.9, 0.8]
BED = [0.5, 3, -0.4, 2, 1.2, 0.6, 0.5]


def boxes_of(path):
    boxes = read_labels(path).boxes
    return list(boxes.labels), boxes.rows


def save_pickle(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pickle.dumps(content, 2))


def save_bin(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    values.tofile(path)


@pytest.fixture
def room():
    """Aligned points of a chair, a sofa and a wall, 8 each; the same unaligned; NYU40 ids; instances."""
    signs = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    parts = [np.add(box[:3], signs * box[3:] / 2) for box in (CHAIR, SOFA, [0, 3, 1, 6, 0.1, 2])]
    aligned = np.concatenate(parts)
    unaligned = (aligned - TURN[:3, 3]) @ TURN[:3, :3]
    return aligned, unaligned, np.repeat([5, 6, 1], 8), np.repeat([7, 2, 3], 8)


def with_colors(points, value):
    return np.column_stack([points, np.full_like(points, value)]).astype(np.float32)


def assert_is_the_room(folder, aligned):
    labels, rows = boxes_of(folder / "scene0000_00.json")
    assert labels == ["chair", "sofa"]
    np.testing.assert_allclose(rows, [[*CHAIR, 0], [*SOFA, 0]], atol=1e-4)
    scan = read_scan(folder / "scene0000_00.ply")
    np.testing.assert_allclose(scan.points, aligned, atol=1e-5)
    assert (scan.colors == 200).all()
    assert np.load(folder / "masks/scene0000_00.npy").tolist() == [0] * 8 + [1] * 8 + [-1] * 8


@pytest.fixture
def raw_scannet(tmp_path, room):
    source = tmp_path / "scannet"
    for name in ("scene0000_00", "scene0001_00"):
        stem = source / "scans" / name / name
        stem.parent.mkdir(parents=True)
        vertices = np.zeros(24, [("xyz", "<f4", 3), ("rgba", "u1", 4)])
        vertices["xyz"], vertices["rgba"] = room[1], 200
        header = ["ply", "format binary_little_endian 1.0", "element vertex 24"]
        header += [f"property float {axis}" for axis in "xyz"]
        header += [f"property uchar {channel}" for channel in ("red", "green", "blue", "alpha")]
        header += ["element face 1", "property list uchar int vertex_indices", "end_header\n"]
        face = b"\3" + np.arange(3, dtype="<i4").tobytes()
        groups = [("office chair", [10, 11, 20]), ("couch", [20]), ("wall", [30])]  # the sofa takes back 20
        groups = [{"objectId": i, "label": label, "segments": ids} for i, (label, ids) in enumerate(groups)]
        segments = [10] * 4 + [11] * 4 + [20] * 8 + [30] * 8
        files = {
            "_vh_clean_2.ply": "\n".join(header).encode() + vertices.tobytes() + face,
            "_vh_clean_2.0.010000.segs.json": json.dumps({"segIndices": segments}).encode(),
            ".aggregation.json": json.dumps({"segGroups": groups}).encode(),
            ".txt": f"axisAlignment = {' '.join(map(str, TURN.flat))}\nsceneType = Office\n".encode(),
        }
        for ending, content in files.items():
            stem.with_name(name + ending).write_bytes(content)
    table = "id\traw_category\tnyu40id\n1\twall\t1\n2\toffice chair\t5\n3\tcouch\t6\n"
    (source / "scannetv2-labels.combined.tsv").write_text(table)
    (source / "scannetv2_train.txt").write_text("scene0000_00\n")
    (source / "scannetv2_val.txt").write_text("scene0001_00\n")
    return source


def test_raw_scannet_in_two_processes(raw_scannet, room, tmp_path, caplog):
    assert prepare(raw_scannet, tmp_path / "out", jobs=2) == {"train": 1, "val": 1}
    assert_is_the_room(tmp_path / "out/train", room[0])
    assert "train has 1 scans where the full data set has 1201" in caplog.text


def test_a_damaged_scan_is_named_and_the_same_command_resumes(raw_scannet, tmp_path):
    segments = raw_scannet / "scans/scene0000_00/scene0000_00_vh_clean_2.0.010000.segs.json"
    whole = segments.read_bytes()
    segments.write_bytes(whole[:30])
    with pytest.raises(FewboxError, match=r"scene0000_00.*1 of 2 scans failed"):
        prepare(raw_scannet, tmp_path / "out")
    finished = (tmp_path / "out/val/scene0001_00.ply").stat().st_ino
    segments.write_bytes(whole)
    prepare(raw_scannet, tmp_path / "out")
    assert (tmp_path / "out/train/scene0000_00.ply").exists()
    assert (tmp_path / "out/val/scene0001_00.ply").stat().st_ino == finished


def test_votenet_scannet(room, tmp_path):
    aligned, _, semantic, instance = room
    arrays = {
        "vert": with_colors(aligned, 200),
        "sem_label": semantic.astype(np.uint32),
        "ins_label": instance.astype(np.uint32),
        "bbox": np.array([[*CHAIR, 5], [*SOFA, 6]]),
    }
    for kind, values in arrays.items():
        np.save(tmp_path / f"scene0000_00_{kind}.npy", values)
    assert prepare(tmp_path, tmp_path / "out") == {"all": 1}
    assert_is_the_room(tmp_path / "out/all", aligned)


def old_scannet_info(rows, classes):
    notes = {"gt_num": len(rows), "axis_align_matrix": TURN}
    if rows:
        notes |= {"gt_boxes_upright_depth": np.array(rows), "class": np.array(classes)}
    return {
        "point_cloud": {"num_features": 6, "lidar_idx": "scene0000_00"},
        "pts_path": "points/scene0000_00.bin",
        "pts_semantic_mask_path": "semantic_mask/scene0000_00.bin",
        "pts_instance_mask_path": "instance_mask/scene0000_00.bin",
        "annos": notes,
    }


@pytest.fixture
def mmdet3d_scannet(room, tmp_path):
    _, unaligned, semantic, instance = room
    arrays = {"points": with_colors(unaligned, 200), "semantic_mask": semantic, "instance_mask": instance}
    for folder, values in arrays.items():
        save_bin(tmp_path / "source" / folder / "scene0000_00.bin", values)
    return tmp_path / "source"


def test_mmdet3d_scannet_with_either_index(mmdet3d_scannet, room, tmp_path):
    save_pickle(mmdet3d_scannet / "scannet_infos_train.pkl", [old_scannet_info([CHAIR, SOFA], [2, 3])])
    record = {
        "lidar_points": {"num_pts_feats": 6, "lidar_path": "scene0000_00.bin"},
        "pts_semantic_mask_path": "scene0000_00.bin",
        "pts_instance_mask_path": "scene0000_00.bin",
        "axis_align_matrix": TURN.tolist(),
        "instances": [{"bbox_3d": box, "bbox_label_3d": i} for box, i in ((CHAIR, 2), (SOFA, -1), (SOFA, 3))],
    }
    save_pickle(mmdet3d_scannet / "scannet_infos_val.pkl", {"metainfo": {}, "data_list": [record]})
    prepare(mmdet3d_scannet, tmp_path / "out")
    assert_is_the_room(tmp_path / "out/train", room[0])
    assert_is_the_room(tmp_path / "out/val", room[0])


def test_fs3d_masks_lose_the_instances_that_have_no_box(mmdet3d_scannet, tmp_path, caplog):
    save_pickle(mmdet3d_scannet / "scannet_infos_val.pkl", [old_scannet_info([], [])])
    save_pickle(mmdet3d_scannet / "1_shot/scannet_infos_train_v0.pkl", [old_scannet_info([CHAIR], [2])])
    assert prepare(mmdet3d_scannet, tmp_path / "out") == {"val": 1, "train-1-shot": 1}
    assert np.load(tmp_path / "out/train-1-shot/masks/scene0000_00.npy").tolist() == [0] * 8 + [-1] * 16
    assert "3 instances had a mask but no box" in caplog.text


def old_sun_source(source, stored_yaw, cloud_name, index_name):
    inside = np.random.default_rng(0).uniform(-0.5, 0.5, (500, 3)) * BED[3:6]
    save_bin(source / "points" / cloud_name, with_colors(inside @ yaw_rotation(BED[6]).T + BED[:3], 0.5))
    notes = {
        "gt_num": 1,
        "gt_boxes_upright_depth": np.array([[*BED[:6], stored_yaw]]),
        "class": np.array([0]),
    }
    info = {"point_cloud": {"num_features": 6, "lidar_idx": 17}, "pts_path": "points/000017.bin"}
    for name in index_name:
        save_pickle(source / name, [info | {"annos": notes}])


@pytest.mark.parametrize("sign", [1, -1])
def test_an_old_sun_index_gives_the_same_boxes_whichever_way_it_turns(tmp_path, sign):
    old_sun_source(tmp_path, sign * BED[6], "000017.bin", ["sunrgbd_infos_val.pkl"])
    prepare(tmp_path, tmp_path / "out")
    np.testing.assert_allclose(boxes_of(tmp_path / "out/val/000017.json")[1], [BED], atol=1e-4)


def test_an_undecidable_direction_is_asked_for(tmp_path):
    old_sun_source(tmp_path, np.pi / 2, "000017.bin", ["sunrgbd_infos_val.pkl"])
    with pytest.raises(FewboxError, match="--yaw"):
        prepare(tmp_path, tmp_path / "out")
    prepare(tmp_path, tmp_path / "out", yaw="clockwise")
    assert boxes_of(tmp_path / "out/val/000017.json")[1][0, 6] == pytest.approx(-np.pi / 2, abs=1e-4)


def test_fs3d_sun_is_clockwise_and_renames_its_clouds(tmp_path):
    old_sun_source(
        tmp_path, -BED[6], "17.bin", ["sunrgbd_infos_val.pkl", "5_shot/sunrgbd_infos_train_v0.pkl"]
    )
    prepare(tmp_path, tmp_path / "out")
    np.testing.assert_allclose(boxes_of(tmp_path / "out/train-5-shot/000017.json")[1], [BED], atol=1e-4)


CAMERA = np.array([[2.0, 0, 1], [0, 4, 1], [0, 0, 1]])


def write_frame(folder):
    millimetres = np.array([[2001, 0], [0, 9000]], np.uint16)
    for name in ("depth", "image", "extrinsics"):
        (folder / name).mkdir(parents=True)
    Image.fromarray((millimetres << 3) | (millimetres >> 13)).save(folder / "depth/1.png")
    Image.new("RGB", (2, 2)).save(folder / "image/1.jpg")
    np.savetxt(folder / "intrinsics.txt", CAMERA)
    np.savetxt(folder / "extrinsics/1.txt", np.zeros((3, 4)))
    np.savetxt(folder / "extrinsics/2.txt", np.eye(3, 4))


def test_raw_sun_with_the_toolbox(tmp_path):
    heading = [np.cos(BED[6]), np.sin(BED[6]), 0]
    fields = [(name, object) for name in ("classname", "centroid", "coeffs", "orientation")]
    bed, lamp = (("bed", BED[:3], [0.6, -1, 0.3], heading), ("lamp", BED[:3], [1, 1, 1], heading))
    root = "/n/fs/sun3d/data/SUNRGBD/kv1"
    for name in "abc":
        write_frame(tmp_path / "SUNRGBD/kv1" / name)
    (tmp_path / "toolbox").mkdir()
    for file, objects in (("SUNRGBDMeta3DBB_v2", [[bed], [lamp, bed], []]), ("SUNRGBDMeta", [[], [], [bed]])):
        frames = np.empty(
            3, [(key, object) for key in ("depthpath", "rgbpath", "K", "Rtilt", "groundtruth3DBB")]
        )
        for index, (name, found) in enumerate(zip("abc", objects, strict=True)):
            targets = np.array(found, fields) if found else np.zeros((0, 0))
            paths = f"{root}/{name}//depth/1.png", f"{root}/{name}/image/1.jpg"
            frames[index] = (*paths, CAMERA, yaw_rotation(np.pi / 2), targets)
        savemat(tmp_path / f"toolbox/{file}.mat", {"SUNRGBDMeta": frames})
    lists = {"alltrain": [f"{root}/b/", f"{root}//c"], "alltest": [f"{root}/a"]}
    savemat(tmp_path / "toolbox/allsplit.mat", {key: np.array(value, object) for key, value in lists.items()})

    assert prepare(tmp_path, tmp_path / "v2") == {"val": 1, "train": 2}
    for scan in ("val/000001", "train/000002"):
        np.testing.assert_allclose(boxes_of(tmp_path / f"v2/{scan}.json")[1], [BED], atol=1e-4)
    assert boxes_of(tmp_path / "v2/train/000003.json")[0] == []
    points = read_scan(tmp_path / "v2/val/000001.ply").points
    np.testing.assert_allclose(sorted(points.tolist()), [[-8, 4, -2], [-2.001, 0, 0]], atol=1e-5)
    prepare(tmp_path, tmp_path / "v1", labels="v1")
    assert boxes_of(tmp_path / "v1/train/000003.json")[0] == ["bed"]
    with pytest.raises(FewboxError, match="already holds raw SUN RGB-D, v2"):
        prepare(tmp_path, tmp_path / "v2", labels="v1")


def test_raw_sun_frame_with_its_own_labels(tmp_path):
    write_frame(tmp_path / "frame")
    corners = (
        np.array([[1, 0.6, 0], [1, -0.6, 0], [-1, -0.6, 0], [-1, 0.6, 0]]) @ yaw_rotation(BED[6]).T + BED[:3]
    )
    polygon = {"X": corners[:, 0].tolist(), "Z": corners[:, 1].tolist(), "Ymin": 0.1, "Ymax": 0.7}
    objects = [
        None,
        [],
        {"name": "bed :occluded", "polygon": [polygon]},
        {"name": "wall", "polygon": [polygon]},
    ]
    (tmp_path / "frame/annotation3Dfinal").mkdir()
    (tmp_path / "frame/annotation3Dfinal/index.json").write_text(json.dumps({"objects": objects}))
    prepare(tmp_path, tmp_path / "out")
    np.testing.assert_allclose(boxes_of(tmp_path / "out/all/frame.json")[1], [BED], atol=1e-4)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_pickles_of_plain_data_are_read(tmp_path, protocol):
    content = {"a": np.eye(2), "b": np.float32(2), "c": np.array(["bed"]), "d": np.empty(0)}
    (tmp_path / "plain.pkl").write_bytes(pickle.dumps(content, protocol))
    np.testing.assert_equal(read_pickle(tmp_path / "plain.pkl"), content)


def test_a_pickle_that_names_any_other_class_is_refused(tmp_path):
    save_pickle(tmp_path / "sunrgbd_infos_val.pkl", OrderedDict())
    with pytest.raises(FewboxError, match=r"sunrgbd_infos_val\.pkl.*collections\.OrderedDict"):
        prepare(tmp_path, tmp_path / "out")


def test_a_folder_without_data_is_refused(tmp_path):
    with pytest.raises(FewboxError, match="holds no ScanNet or SUN RGB-D"):
        prepare(tmp_path, tmp_path / "out")


def test_real_votenet_frame_gives_the_published_boxes(real_data, tmp_path):
    prepare(real_data / "layouts/votenet", tmp_path)
    labels, rows = boxes_of(tmp_path / "val/000001.json")
    true_labels, true_rows = boxes_of(real_data / "rooms/sun000001.json")
    assert labels == true_labels
    np.testing.assert_allclose(rows, true_rows, atol=1e-4)


def test_real_mmdet3d_frame_has_boxes_turned_the_right_way(real_data, tmp_path):
    for name in ("000017.bin", "sunrgbd_000017_infos.pkl"):
        shutil.copyfile(real_data / "layouts/mmdetection3d" / name, tmp_path / name)
    prepare(tmp_path, tmp_path / "out")
    boxes = read_labels(tmp_path / "out/all/000017.json").boxes
    points = read_scan(tmp_path / "out/all/000017.ply").points
    mirrored = type(boxes).from_rows(boxes.rows * [1, 1, 1, 1, 1, 1, -1], boxes.labels)
    assert boxes.contains(points).sum() > 1.1 * mirrored.contains(points).sum()


def test_real_raw_frames_come_out_level(real_data, tmp_path):
    assert prepare(real_data / "layouts/sunrgbd_raw", tmp_path) == {"all": 2}
    assert not list(tmp_path.glob("all/*.json"))  # no labels is not the same as no objects
    for path in tmp_path.glob("all/*.ply"):
        points = read_scan(path).points
        # Under the camera's own tilt, the lowest 3 cm would be a narrow strip of the floor.
        floor = points[points[:, 2] < np.quantile(points[:, 2], 0.01) + 0.03]
        assert len(floor) > 2000
        assert (np.subtract(*np.quantile(floor[:, :2], [0.95, 0.05], axis=0)) > 0.25).all()
