import csv
import io
import struct
import tracemalloc

import laspy
import numpy as np
import pypcd4
import pytest
import trimesh
from PIL import Image

from fewbox import FewboxError, Scan, read_scan
from fewbox.io.scans import as_scan, is_mesh, write_ply, write_scan
from fewbox.io.scans.mesh import load_mesh

POINTS = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32).astype(np.float64)
COLORS = np.random.default_rng(1).integers(0, 256, (50, 3), np.uint8)
SURVEY = np.array([500_000, 5_000_000, 300]) + POINTS.round(3)


def ply(encoding, *lines):
    return "\n".join(["ply", f"format {encoding} 1.0", *lines, "end_header\n"]).encode()


def pcd(fields, count, data, sizes=None, types=None):
    n = len(fields.split())
    lines = [f"FIELDS {fields}", f"SIZE {sizes or ' '.join('4' * n)}", f"TYPE {types or ' '.join('F' * n)}"]
    return "\n".join(["VERSION .7", *lines, f"WIDTH {count}", "HEIGHT 1", f"DATA {data}\n"]).encode()


def saved(path, content):
    path.write_bytes(content)
    return path


def test_public_files_give_what_is_expected_of_them(real_data):
    with (real_data / "formats/expected.tsv").open() as table:
        _, *rows = csv.reader(table, delimiter="\t")
    assert rows
    for name, count, *extent in rows:
        path = real_data / "formats" / name
        if count == "refuse":
            with pytest.raises(FewboxError, match=path.name):
                read_scan(path)
            continue
        scan = read_scan(path)
        assert scan.mesh if count == "mesh" else len(scan.points) == int(count), name
        assert np.ptp(scan.points, axis=0) == pytest.approx(np.array(extent, float), abs=6e-4), name


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_fields_are_read_by_name(tmp_path, encoding):
    fields = [("intensity", "float"), ("Z", "double"), ("X", "double"), ("Y", "double")]
    header = ply(
        encoding,
        "element camera 1",
        "property int id",
        "element vertex 50",
        *(f"property {t} {n}" for n, t in fields),
        "element face 0",
        "property list uchar int vertex_indices",
    )
    rows = np.column_stack([np.ones(50), SURVEY[:, [2, 0, 1]]]).tolist()
    if encoding == "ascii":
        body = "".join(" ".join(map(str, row)) + "\r\n" for row in [[7], *rows]).encode()
    else:
        body = bytes(4) + b"".join(struct.pack("<>"["big" in encoding] + "fddd", *row) for row in rows)
    scan = read_scan(saved(tmp_path / "SCAN.PLY", header + body))
    assert np.array_equal(scan.points, SURVEY) and not scan.mesh
    with pytest.raises(FewboxError, match="cut off"):
        read_scan(saved(tmp_path / "cut.ply", header + body[:-60]))


@pytest.mark.parametrize("points", [POINTS, SURVEY], ids=["near", "survey"])
@pytest.mark.parametrize("suffix", [".ply", ".pcd"])
def test_written_scans_read_back_here_and_elsewhere(tmp_path, suffix, points):
    write_scan(path := tmp_path / f"scan{suffix}", Scan(points, COLORS))
    scan = read_scan(path)
    assert np.array_equal(scan.points, points) and np.array_equal(scan.colors, COLORS)
    theirs = (
        trimesh.load(path).vertices if suffix == ".ply" else pypcd4.PointCloud.from_path(path).numpy("xyz")
    )
    assert np.array_equal(theirs, points)


@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
def test_pcd_as_pypcd4_writes_it(tmp_path, encoding):
    points = np.tile(np.vstack([POINTS, [np.nan] * 3]), (4, 1))
    cloud = pypcd4.PointCloud.from_points(np.c_[points[:, :1] * 0, points], ("pad", *"xyz"), [np.float32] * 4)
    cloud.save(tmp_path / "scan.pcd", pypcd4.Encoding(encoding))
    assert f"DATA {encoding}\n".encode() in (tmp_path / "scan.pcd").read_bytes()
    assert read_scan(tmp_path / "scan.pcd").points == pytest.approx(np.tile(POINTS, (4, 1)), abs=1e-6)


def test_pcd_with_odd_field_names_and_more_digits_than_its_type(tmp_path):
    rows = "".join(f"1 {x} {y} {z} 0 0 {0x102030}\n" for x, y, z in SURVEY.tolist()).encode()
    header = pcd("Scalar_#1 x y z _ _ rgb", 50, "ascii", types="F F F F U U U")
    scan = read_scan(saved(tmp_path / "scan.pcd", header + rows))
    assert np.array_equal(scan.points, SURVEY) and (scan.colors == (0x10, 0x20, 0x30)).all()


def test_e57_joins_its_scans_by_their_poses(tmp_path):
    pye57 = pytest.importorskip("pye57")
    fields = {f"cartesian{axis}": POINTS[:, at].copy() for at, axis in enumerate("XYZ")}
    fields["cartesianInvalidState"] = np.int8(np.arange(50) == 49) * np.int8(2)
    turn = np.array([np.cos(np.pi / 12), 0, 0, np.sin(np.pi / 12)])  # 30 degrees about z
    with pye57.E57(str(tmp_path / "scan.e57"), "w") as file:
        file.write_scan_raw(fields)
        file.write_scan_raw(fields, rotation=turn, translation=np.array([5e6, 2, 3]))
    turned = (POINTS[:49, 0] + 1j * POINTS[:49, 1]) * np.exp(1j * np.pi / 6)
    moved = np.c_[turned.real, turned.imag, POINTS[:49, 2]] + (5e6, 2, 3)
    scan = read_scan(tmp_path / "scan.e57")
    assert np.abs(scan.points - np.vstack([POINTS[:49], moved])).max() < 1e-5
    assert (scan.up, scan.units) == ("z", "m")
    with pytest.raises(FewboxError, match="damaged"):
        read_scan(saved(tmp_path / "cut.e57", (tmp_path / "scan.e57").read_bytes()[:2000]))


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".stl", ".off", ".glb"])
def test_a_mesh_is_sampled_evenly_over_its_surface(tmp_path, suffix):
    trimesh.creation.box((1, 1, 2)).export(path := tmp_path / f"crate{suffix}")
    scan = read_scan(path)
    assert scan.mesh and is_mesh(path) and scan.up == ("y" if suffix == ".glb" else None)
    assert np.abs(scan.points / (0.5, 0.5, 1)).max(1) == pytest.approx(1)
    assert (scan.points[:, 2] > 0.999999).mean() == pytest.approx(1 / 10, abs=0.005)
    assert np.array_equal(read_scan(path).points, scan.points)
    with pytest.raises(FewboxError):
        read_scan(saved(path, path.read_bytes()[: -60 if suffix != ".obj" else 0]))


def test_each_node_of_a_scene_is_moved_to_its_place(tmp_path):
    scene, move = trimesh.Scene(), trimesh.transformations.translation_matrix
    scene.add_geometry(trimesh.creation.box(), "first", "cube", transform=move((10, 0, 0)))
    scene.graph.update("second", "first", geometry="cube", matrix=move((0, 5, 0)) @ np.diag([2, 2, 2, 1]))
    scene.export(tmp_path / "scene.glb")
    points = read_scan(tmp_path / "scene.glb").points
    assert np.r_[points.min(0), points.max(0)] == pytest.approx([9, -0.5, -1, 11, 6, 1])


def test_a_mesh_gives_its_vertices_on_request(tmp_path):
    mesh = trimesh.creation.icosphere(1)
    mesh.export(tmp_path / "ball.ply")
    assert read_scan(tmp_path / "ball.ply", vertices=True).points == pytest.approx(mesh.vertices, abs=1e-6)


def test_points_in_a_mesh_format_are_no_mesh(tmp_path):
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in POINTS.tolist())
    scan = read_scan(saved(tmp_path / "cloud.obj", text.encode()))
    assert not scan.mesh and scan.points == pytest.approx(POINTS)


def test_numpy_files(tmp_path):
    np.save(tmp_path / "wide.npy", np.asfortranarray(np.c_[POINTS, COLORS / 255]))
    np.save(tmp_path / "grid.npy", POINTS.reshape(5, 10, 3))
    np.savez_compressed(tmp_path / "named.npz", normals=-POINTS, xyz=POINTS, rgb=COLORS)
    np.savez(tmp_path / "alone.npz", POINTS, np.arange(50))
    np.savez(tmp_path / "apart.npz", **dict(zip("XYZ", POINTS.T, strict=True)))
    for path in tmp_path.iterdir():
        assert np.array_equal(read_scan(path).points, POINTS), path
    assert np.array_equal(read_scan(tmp_path / "wide.npy").colors, COLORS)
    assert np.array_equal(read_scan(tmp_path / "named.npz").colors, COLORS)
    np.savez(tmp_path / "two.npz", POINTS, -POINTS)
    np.save(tmp_path / "turned.npy", POINTS.T)
    np.save(tmp_path / "pickled.npy", np.array([{}, {}, {}]))
    for name, cause in {
        "two.npz": "name the one",
        "turned.npy": "transpose",
        "pickled.npy": "objects",
    }.items():
        with pytest.raises(FewboxError, match=cause):
            read_scan(tmp_path / name)


def test_an_array_loses_only_its_points_that_are_not_finite():
    assert np.array_equal(as_scan(np.vstack([[0, np.inf, 0], POINTS, [np.nan] * 3])).points, POINTS)
    with pytest.raises(FewboxError, match="shape"):
        as_scan(POINTS[:, :2])


def test_a_headerless_file_needs_its_column_count(tmp_path):
    np.c_[POINTS, POINTS[:, :2]].astype("<f4").tofile(path := tmp_path / "scan.bin")
    with pytest.raises(FewboxError, match=r"--columns.*fits 5\)"):
        read_scan(path)
    with pytest.raises(FewboxError, match="not 4 float32"):
        read_scan(path, columns=4)
    assert np.array_equal(read_scan(path, columns=5).points, POINTS)
    (tmp_path / "fewbox.toml").write_text("\ufeffColumns = 5\r\n", "utf-8")
    assert np.array_equal(read_scan(path).points, POINTS)
    (tmp_path / "fewbox.toml").write_text("colums = 5")
    with pytest.raises(FewboxError, match=r"fewbox\.toml.*colums"):
        read_scan(path)


def test_a_depth_image_becomes_points_in_the_camera_frame(tmp_path):
    depth = np.zeros((48, 64), np.uint16)
    depth[4, 52] = 2000
    Image.fromarray(depth).save(path := tmp_path / "depth.png")
    (tmp_path / "camera.txt").write_text("50 0 32 0\n0 40 24 0\n0 0 1 0\n0 0 0 1\n")
    by_columns = [50, 0, 0, 0, 40, 0, 32, 24, 1]
    for intrinsics in ((50, 40, 32, 24), "50, 40, 32, 24", tmp_path / "camera.txt", by_columns):
        assert read_scan(path, intrinsics=intrinsics).points.tolist() == [[0.8, -1, 2]]
    assert read_scan(path, intrinsics=by_columns, depth_scale=4000).points.tolist() == [[0.2, -0.25, 0.5]]
    for intrinsics, cause in ((None, "--intrinsics"), ("50,40", "fx,fy"), ((525, 525, 320, 240), "64 x 48")):
        with pytest.raises(FewboxError, match=cause):
            read_scan(path, intrinsics=intrinsics)
    Image.fromarray(depth.astype(np.uint8)).save(path)
    with pytest.raises(FewboxError, match="16-bit"):
        read_scan(path, intrinsics=by_columns)


def test_a_file_over_the_limit_is_refused_from_its_header(tmp_path):
    count = 900_000_000
    saved(
        tmp_path / "a.ply", ply("ascii", f"element vertex {count}", *(f"property float {a}" for a in "xyz"))
    )
    saved(tmp_path / "a.pcd", pcd("x y z", count, "binary"))
    laspy.create(file_version="1.4").write(tmp_path / "a.las")
    las = bytearray((tmp_path / "a.las").read_bytes())
    struct.pack_into("<Q", las, 247, count)
    saved(tmp_path / "a.las", las)
    for name, start in (("a.bin", b""), ("a.xyz", b"1.5 2.5 3.5\n" * 5000)):
        with (tmp_path / name).open("wb") as file:
            file.write(start)
            file.truncate(count * 12)  # a hole, which takes no room
    for path in tmp_path.iterdir():
        with pytest.raises(FewboxError, match="over the limit"):
            read_scan(path, columns=3)
        path.unlink()


def test_reading_takes_little_more_memory_than_the_points(tmp_path):
    points = np.zeros((4_000_000, 3), np.float32)
    points[5] = np.nan
    write_ply(tmp_path / "large.ply", points)
    tracemalloc.start()
    scan = read_scan(tmp_path / "large.ply")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(scan.points) == len(points) - 1 and peak < 1.5 * scan.points.nbytes


@pytest.mark.parametrize("name", ["absent.ply", "notes.docx", "empty.pcd", "folder.las"])
def test_what_is_no_scan_is_named_in_one_line(tmp_path, name):
    saved(tmp_path / "notes.docx", b"PK"), saved(tmp_path / "empty.pcd", b"")
    (tmp_path / "folder.las").mkdir()
    with pytest.raises(FewboxError, match=rf"^[^\n]*{name}: [^\n]+$"):
        read_scan(tmp_path / name)


XYZ = [f"property float {axis}" for axis in "xyz"]
BYTES = POINTS.astype("<f4").tobytes()
WIDER = np.c_[POINTS, np.ones(50)]
FACES = ["element face 1", "property list uchar uchar vertex_indices"]


def lines(rows, between=" "):
    return "".join(between.join(map(str, row)) + "\n" for row in np.asarray(rows).tolist()).encode()


def vertices(encoding, count=50, *more):
    return ply(
        {"binary": "binary_little_endian"}.get(encoding, encoding), f"element vertex {count}", *XYZ, *more
    )


def npy(*arrays):
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


STL = trimesh.creation.box().export(file_type="stl")
BY_FIELD = POINTS.T.astype("<f4").tobytes()
STORED = struct.pack("<II", 600, 600) + BY_FIELD
WITH_LISTS = b"".join(BYTES[12 * at : 12 * at + 12] + bytes([at % 3]) + bytes(at % 3 * 4) for at in range(50))
SAME_POINTS = {
    "value a line.ply": vertices("ascii") + lines(POINTS, " \n"),
    "one line.ply": vertices("ascii") + lines(POINTS).replace(b"\n", b" "),
    "lists.ply": vertices("binary", 50, "property list uchar int view", "element face 0", FACES[1])
    + WITH_LISTS,
    "text lists.ply": vertices("ascii", 50, "property list uchar int view")
    + lines(POINTS).replace(b"\n", b" 2 7 8\n"),
    "windows nan.ply": vertices("ascii", 52) + b"-nan(ind) 0 0\n1.#QNAN0 -1.#IND 1.#INF\n" + lines(POINTS),
    "windows nan.pcd": pcd("x y z", 51, "ascii") + lines(POINTS) + b"-nan(ind) -nan(ind) -nan(ind)\n",
    "notepad.ply": b"\xef\xbb\xbf"
    + (vertices("ascii") + lines(POINTS)).replace(b"\n", b"\r\n")
    + b"\r\n\x1a",
    "decimal commas.ply": vertices("ascii") + lines(POINTS).replace(b".", b","),
    "windows header.ply": vertices("binary").replace(b"\n", b"\r\n") + BYTES + b"\r\n",
    "padded.pcd": pcd("x y z", 50, "binary") + BYTES + bytes(3500),
    "stored as it is.pcd": pcd("x y z", 50, "binary_compressed") + STORED,
}
REFUSED = {
    "low count.ply": (vertices("binary", 49) + BYTES, "more data"),
    "low text count.ply": (vertices("ascii", 49) + lines(POINTS), "more data"),
    "low mesh count.ply": (vertices("binary", 50, *FACES) + BYTES + b"\3\0\1\2\3\1\2\3", "more data"),
    "extra field.ply": (vertices("binary") + WIDER.astype("<f4").tobytes(), "field is not listed"),
    "extra text field.ply": (vertices("ascii") + lines(WIDER), "field is not listed"),
    "missing field.ply": (vertices("binary") + BYTES[:400], "lack a field"),
    "one long row.ply": (vertices("ascii") + lines(POINTS[:49]) + lines(WIDER[:1]), "row 50 has 4 values"),
    "text mode.ply": ((vertices("binary", 51) + b"\n" * 12 + BYTES).replace(b"\n", b"\r\n"), "text mode"),
    "text mode.pcd": ((pcd("x y z", 51, "binary") + b"\n" * 12 + BYTES).replace(b"\n", b"\r\n"), "text mode"),
    "unicode.ply": ((vertices("ascii") + lines(POINTS)).decode().encode("utf-16"), "UTF-16"),
    "cut.ply": (vertices("binary") + BYTES[:30], "cut off: holds 2 of the 50 points"),
    "cut text.ply": (vertices("ascii") + lines(POINTS[:2]) + b"1.5 2", "cut off: holds 2 of the 50 points"),
    "cut lists.ply": (
        vertices("binary", 50, "property list uchar int view") + WITH_LISTS[:-1],
        "holds 49 of",
    ),
    "cut faces.ply": (vertices("binary", 50, *FACES) + BYTES + b"\3\0", "holds 0 of the 1 faces"),
    "low count.pcd": (pcd("x y z", 49, "binary") + BYTES, "more data"),
    "no count.pcd": (pcd("x y z", 0, "binary") + BYTES, "more data"),
    "low text count.pcd": (pcd("x y z", 49, "ascii") + lines(POINTS), "more data"),
    "low packed count.pcd": (pcd("x y z", 49, "binary_compressed") + STORED, "more data"),
    "extra text field.pcd": (pcd("x y z", 50, "ascii") + lines(WIDER), "row 1 has 4 values"),
    "appended.npy": (npy(POINTS, POINTS), "more data"),
    "cut.npy": (npy(POINTS)[:-30], "cut off: holds 48 of the 50"),
    "time first.npy": (npy(np.c_[1.7e9 + np.arange(50), POINTS]), "time stamps"),
    "batch.npy": (npy(np.stack([POINTS, POINTS])), "as 2 scans"),
    "float64.bin": (np.tile(WIDER + 1e-9, (4, 1)).tobytes(), "float64"),
    "low count.off": (b"OFF\n50 1 0\n" + lines(POINTS) + b"3 0 1 2\n3 1 2 3\n", "more data"),
    "low count.stl": (STL[:80] + struct.pack("<I", 11) + STL[84:], "more data"),
    "cut.stl": (STL[:-60], "cut off: holds 10 of the 12 faces"),
    "cut.obj": (b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2", "cut off"),
}


@pytest.mark.parametrize("name", SAME_POINTS)
def test_an_ordinary_file_gives_its_points_however_it_was_saved(tmp_path, name):
    assert np.array_equal(read_scan(saved(tmp_path / name, SAME_POINTS[name])).points, POINTS)


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_is_not_as_it_states_is_refused_for_its_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(FewboxError, match=rf"{name}: .*{cause}"):
        read_scan(saved(tmp_path / name, content), columns=4)


@pytest.mark.parametrize(("true", "stated"), [(5, 4), (4, 3), (6, 3), (3, 6), (4, 6)])
def test_a_wrong_column_count_that_fits_the_size_is_named(tmp_path, room, true, stated):
    extra = np.random.default_rng(0).random((5400, true - 3))
    np.c_[room.points[:5400], extra].astype("<f4").tofile(path := tmp_path / "scan.bin")
    assert np.array_equal(read_scan(path, columns=true).points, room.points[:5400])
    with pytest.raises(FewboxError, match=f"--columns {true}$"):
        read_scan(path, columns=stated)


def test_a_ply_mesh_may_mix_triangles_and_squares(tmp_path):
    corners = lines([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 2]])
    header = vertices("ascii", 5, "element face 2", "property uchar flag", FACES[1])
    _, _, faces = load_mesh(saved(tmp_path / "a.ply", header + corners + b"9 3 0 1 4\n9 4 0 1 2 3\n"))
    assert faces.tolist() == [[0, 1, 4], [0, 1, 2], [0, 2, 3]]


OBJ = "v 0 0 0\nv 1.5 0 0\nv 0 2.5 0\nf 1 2 3\nv 0 0 3.5\nv 9 9 9\nf 1/1 2/1 4/1\n"
SAME_MESH = {
    "byte-order mark": OBJ.encode("utf-8-sig"),
    "unicode text": OBJ.replace("\n", "\r\n").encode("utf-16"),
    "code page": f"# Küche, Stühle\n{OBJ}".encode("cp1252"),
    "a tab": OBJ.replace(" ", "\t", 1).encode(),
    "indented": OBJ.replace("v 1", "  v 1").encode(),
    "decimal commas": OBJ.replace(".", ",").encode(),
    "counted back": OBJ.replace("f 1 2 3", "f -3 -2 -1").encode(),
}


@pytest.mark.parametrize("form", SAME_MESH)
def test_an_obj_gives_the_same_faces_however_it_was_saved(tmp_path, form):
    points, _, faces = load_mesh(saved(tmp_path / "a.obj", SAME_MESH[form]))
    assert sorted(points[faces].sum(1).tolist()) == [[1.5, 0, 3.5], [1.5, 2.5, 0]]


def test_an_obj_with_loose_edges_reads_as_one_without(tmp_path):
    plain = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
    (tmp_path / "plain.obj").write_text(plain)
    (tmp_path / "edges.obj").write_text(plain.replace("f 1", "f 1 2\nf 1") + "f 2 3\n")
    assert np.array_equal(read_scan(tmp_path / "edges.obj").points, read_scan(tmp_path / "plain.obj").points)
