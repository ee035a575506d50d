import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fewbox import Boxes, FewboxError
from fewbox.geometry.frame import UP_AXES, Frame
from fewbox.io.folder import list_scans
from fewbox.io.labels import FORMATS, Labels, label_key, read_labels, write_labels
from fewbox.io.settings import FileSettings
from fewbox.io.tables import cell_text, text_cell

LEVEL_ONLY = [name for name in FORMATS if name.startswith(("kitti", "mmdet3d"))]
BOX = {"label": "bench", "center": [1, 2, 0.4], "size": [2, 0.5, 0.8], "yaw": np.radians(30)}
HEADINGS = "label,x,y,z,length,width,height,yaw\n"
ROW = "bench,1,2,0.4,2,0.5,0.8,0.5235988\n"


def read(tmp_path, content, name="room.json"):
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(tmp_path / name)


def written_and_read(tmp_path, boxes, format):
    path = tmp_path / FORMATS[format].label_file.format("room")
    if format == "kitti":
        (tmp_path / "calib").mkdir(parents=True)
        calibration = "R0_rect: 1 0 0 0 0.8 -0.6 0 0.6 0.8\nTr_velo_to_cam: 0 -1 0 1 0 0 -1 2 1 0 0 3"
        (tmp_path / "calib/room.txt").write_text(calibration)
    write_labels(path, Labels(boxes), format)
    return read_labels(path, FileSettings(label_format=format if format in LEVEL_ONLY else None)).boxes


def labelcloud(*angles):
    sides = {"length": 2, "width": 0.5, "height": 0.8}
    box = {"name": "bench", "centroid": {"x": 1, "y": 2, "z": 0.4}, "dimensions": sides}
    return {"objects": [box | {"rotations": dict(zip("xyz", turn, strict=True))} for turn in angles]}


@pytest.mark.parametrize("format", FORMATS)
def test_the_saved_oblong_box_reads_the_same_from_every_format(project, bench, format):
    (scan,) = list_scans(project(format))
    boxes = scan.read_labels().boxes
    assert list(boxes.labels) == ["bench"] and boxes.rotation is None
    assert boxes.rows == pytest.approx(bench.rows, abs=1e-5)


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_reads_back_what_it_wrote(tmp_path, same_solids, format):
    rows = [[5e6, 2, 0.4, 2, 0.5, 0.8, np.radians(angle)] for angle in (30, -30, 2, 120, 400)]
    boxes = Boxes.from_rows(
        rows, ["bench", "椅子", "كرسي", "=1+1", "<b>&"], [0.9, 0.8, 0.7, 0.6, 0.123456789]
    )
    found = written_and_read(tmp_path, boxes, format)
    same_solids(found, boxes)
    assert found.size == pytest.approx(boxes.size)
    assert format.startswith("mmdet3d") or found.scores == pytest.approx(boxes.scores)
    assert not len(written_and_read(tmp_path / "none", Boxes.empty(), format))


@pytest.mark.parametrize("format", FORMATS)
def test_a_tilted_box_keeps_its_shape_or_is_refused(tmp_path, bench, same_solids, format):
    turns = Rotation.from_euler("xyz", [[20, -35, 50], [-90, 30, 0], [10, 90, 40]], degrees=True)
    boxes = replace(bench[[0, 0, 0]], rotation=turns.as_matrix())
    if format in LEVEL_ONLY:
        with pytest.raises(FewboxError, match="stand along z"):
            written_and_read(tmp_path, boxes, format)
    else:
        same_solids(written_and_read(tmp_path, boxes, format), boxes)


def test_each_tool_has_its_own_order_of_angles(tmp_path):
    about_x, about_z = (
        np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
        np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    )
    assert read(tmp_path, labelcloud((90, 0, 90))).boxes.rotation[0] == pytest.approx(about_z @ about_x)
    one, turn = {"x": 1, "y": 1, "z": 1}, {"x": np.pi / 2, "y": 0, "z": np.pi / 2}
    sustech = [{"obj_type": "a", "psr": {"position": one, "scale": one, "rotation": turn}}]
    assert read(tmp_path, sustech).boxes.rotation[0] == pytest.approx(about_x @ about_z)


def test_a_box_along_the_axes_stays_so_whichever_way_is_up(tmp_path):
    assert read(tmp_path, labelcloud((0, 0, 0))).boxes.rotation == pytest.approx(np.eye(3)[None])


def test_labelcloud_angles_are_never_guessed(tmp_path):
    assert read(tmp_path, labelcloud((0, 0, 2), (0, 0, -1))).boxes.yaw == pytest.approx([2, -1])
    with pytest.raises(FewboxError, match="degrees or radians"):
        read(tmp_path, labelcloud((0, 0, 2)))
    read(tmp_path, labelcloud((0, 0, 200)), "other.json")
    assert read_labels(tmp_path / "room.json").boxes.yaw == pytest.approx(np.radians([2]))
    (tmp_path / "fewbox.toml").write_text('label_format = "centroid_rel"')
    assert read_labels(tmp_path / "room.json").boxes.yaw == pytest.approx([2])


@pytest.mark.parametrize(("format", "cause"), [("mmdet3d", "bottom or its centre"), ("kitti", "calib")])
def test_text_formats_ask_for_what_they_cannot_tell(project, tmp_path, format, cause):
    with pytest.raises(FewboxError, match=cause):
        read(tmp_path, (project(format) / "labels/room.txt").read_text(), "room.txt")


@given(order=st.permutations(range(8)), seed=st.integers(0, 99))
def test_corners_in_any_order_make_the_box(tmp_path_factory, bench, same_solids, order, seed):
    box = replace(bench, rotation=Rotation.random(1, seed).as_matrix() if seed % 2 else None)
    document = {"boxes": [{"label": "bench", "corners": box.corners[0, order].tolist()}]}
    same_solids(read(tmp_path_factory.mktemp("corners"), document).boxes, box)


def test_openlabel_frames_go_to_their_scans(project, bench):
    folder = project("openlabel")
    document = json.loads((folder / "room.json").read_text())
    frames = document["openlabel"]["frames"]
    frames["0"]["frame_properties"] = {
        "streams": {"camera": {"uri": "a.png"}, "lidar": {"uri": "x/room.ply"}}
    }
    frames["1"] = {}
    (folder / "room.json").rename(folder / "labels.json").write_text(json.dumps(document))
    assert list_scans(folder)[0].read_labels().boxes.rows == pytest.approx(bench.rows)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"boxes": [BOX]}).encode("utf-8-sig"),
        json.dumps({"boxes": [BOX]}, indent=2).replace("\n", "\r\n").encode("utf-16"),
        {"Boxes": [{key.title().replace("Center", "Centre"): value for key, value in BOX.items()}]},
        {
            "boxes": [BOX | {"label": " bench ", "size": ["2", "0.5", "0.8"], "id": 4, "score": None}],
            "by": "x",
        },
    ],
)
def test_json_as_people_save_it(tmp_path, bench, same_solids, content):
    same_solids(read(tmp_path, content).boxes, bench)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_project_as_windows_saves_it(project, bench, format, encoding):
    root = project(format)
    for path in (path for path in root.rglob("*") if path.suffix in (".json", ".txt", ".csv", ".toml")):
        text = "\ufeff" * (encoding == "utf-16-be") + path.read_text().replace("bench", "sofá") + "\n"
        path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    if encoding == "cp1252":
        with pytest.raises(FewboxError, match="save it as UTF-8"):
            list_scans(root)[0].read_labels()
    else:
        boxes = list_scans(root)[0].read_labels().boxes
        assert list(boxes.labels) == ["sofá"] and boxes.rows == pytest.approx(bench.rows, abs=1e-5)


def test_yaw_is_optional_and_a_review_is_kept(tmp_path, bench):
    assert read(tmp_path, {"boxes": [{key: BOX[key] for key in ("label", "center", "size")}]}).boxes.yaw == 0
    write_labels(tmp_path / "room.json", Labels(Boxes.empty(), False, bench))
    labels = read_labels(tmp_path / "room.json")
    assert labels.complete is False and labels.negatives.rows == pytest.approx(bench.rows)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"size": [2, 0, 1]}, "box 2: its sizes must be above 0"),
        ({"center": [1, 2]}, 'box 2: its "center" must be 3 finite'),
        ({"center": [1, 2, float("nan")]}, 'box 2: its "center"'),
        ({"yaw": 30}, "looks like degrees"),
        ({"label": ""}, "box 2: its label"),
        ({"label": "\ud800"}, "box 2: its label"),
        ({"rotation": [[1, 0, 0]] * 3}, "box 2: .*right angles"),
        ({"score": "high"}, "box 2: its score"),
    ],
)
def test_a_bad_box_is_named(tmp_path, change, cause):
    with pytest.raises(FewboxError, match=rf"room\.json: .*{cause}"):
        read(tmp_path, {"boxes": [BOX, BOX | change]})


@pytest.mark.parametrize(
    "content",
    [
        ("Labels,,\r\n,,\r\n" + HEADINGS.upper() + ",,\n" + ROW + ",,,\n").encode("utf-8-sig"),
        (HEADINGS + ROW).replace(",", ";").replace(".", ","),
        (HEADINGS + ROW).replace(",", "\t").encode("utf-16"),
        'Yaw (°),Class,Center X,Center Y,Center Z,dx,dy,dz,Note\n30,bench,1,2,0.4,2,0.5,0.8,"a,\nb"\n',
        HEADINGS + ",m,m,m,m,m,m,degrees\n" + ROW.replace("0.5235988", "30"),
        HEADINGS + "-,[m],[m],[m],in metres,(m),m,rad\n" + ROW,
        "sep=;\r" + (HEADINGS + ROW).replace(",", ";").replace("\n", "\r"),
        HEADINGS + '"bench","1","2","0,4","2","0,5","0,8","0,5235988"\n',
        HEADINGS + "bench,1.00E+00,2.00E+00,4.00E-01,2.00E+00,5.00E-01,8.00E-01,5.235988E-01\n",
        HEADINGS + ROW + ROW.replace("bench", "Total"),
        *(HEADINGS.replace("yaw", name) + ROW for name in ("theta", "yaw_angle")),
        *(
            HEADINGS.replace("yaw", name) + ROW.replace("0.5235988", "30")
            for name in ("Yaw°", "yaw in degrees")
        ),
        HEADINGS.replace("width", "depth").replace("length", "width") + ROW,
    ],
)
def test_csv_as_spreadsheets_save_it(tmp_path, bench, same_solids, content):
    same_solids(read(tmp_path, content, "room.csv").boxes, bench)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADINGS + ROW.replace(".", ","), "line 2 has 12 cells"),
        (HEADINGS + ROW + ROW.replace("0.4", ""), "line 3: z has no value"),
        (HEADINGS.replace("x,", "") + ROW, "no column headed x"),
        (HEADINGS.replace("x", "x (m)").replace("width", "width (cm)") + ROW, "different units"),
        (HEADINGS.replace("length", "length (cm)") + ROW, "different units"),
        (HEADINGS.replace("yaw", "orientation") + ROW, "how 'orientation' turns"),
        (HEADINGS.replace("yaw", "yaw (gon)") + ROW, "in 'gon'"),
        (HEADINGS + ROW.replace(",2,", ",5.41E+06,", 1), "lost its last digits"),
        *(
            (HEADINGS + ROW.replace("0.8", cell), "line 2")
            for cell in ("01-Aug", "1/8/2027", "#VALUE!", "###")
        ),
        ((HEADINGS + ROW.replace("bench", "sofá")).encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_an_ambiguous_csv_is_refused(tmp_path, content, cause):
    with pytest.raises(FewboxError, match=cause):
        read(tmp_path, content, "room.csv")


def test_class_names_stay_text_in_a_spreadsheet(tmp_path, bench):
    names = ["=cmd|' /c calc'!A0", "+1", "-a", "@b", "007", "1-2", "'=x", "a;=b", 'say "hi", 椅子', "12"]
    boxes = replace(bench[[0] * len(names)], labels=np.array(names, object))
    assert list(written_and_read(tmp_path, boxes, "csv").labels) == names
    with (tmp_path / "room.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row["label"] for row in csv.DictReader(file)]
    assert cells == [f"'{name}" for name in names[:7]] + ["a;'=b", *names[8:]]


@given(st.text("'=+-@1.a ", max_size=5))
def test_marking_a_cell_as_text_can_be_undone(text):
    assert cell_text(text_cell(text)) == text and not text_cell(text).startswith(tuple("=+-@"))


def test_spellings_of_one_class_share_a_key():
    assert len({label_key(name) for name in ("Night Stand", "night_stand", "NIGHT-STAND ")}) == 1
    assert label_key("caf\xe9") == label_key("cafe\u0301") != label_key("cafe")


def test_a_box_typed_in_among_detections_shares_their_up(tmp_path, bench):
    found = Frame(UP_AXES["y"], np.zeros(3)).stood(bench)
    write_labels(tmp_path / "room.json", Labels(found))
    (entry,) = json.loads((tmp_path / "room.json").read_text())["boxes"]
    typed = {key: value for key, value in entry.items() if key != "rotation"}
    np.testing.assert_allclose(
        read(tmp_path, {"boxes": [entry, typed]}).boxes.axes[1], found.axes[0], atol=1e-6
    )


def test_mirrored_axes_in_a_table_are_the_same_box(tmp_path, bench, same_solids):
    boxes = written_and_read(tmp_path, replace(bench, rotation=bench.axes * (1, -1, 1)), "csv")
    same_solids(boxes, bench)
    assert np.linalg.det(boxes.rotation) == pytest.approx(1)
