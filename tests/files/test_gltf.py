import base64
import json

import numpy as np
import pytest

from fewbox import FewboxError
from fewbox.io.reading import reading
from fewbox.io.scans.mesh import load_mesh

TRIANGLE = np.eye(3, dtype="<f4")
QUARTER_TURN = [0, 0, np.sqrt(0.5), np.sqrt(0.5)]  # about z


class Scene:
    """One node with one triangle, for a test to add to."""

    def __init__(self, path):
        self.path, self.content = path, b""
        self.tree = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
        self.node, self.primitive = {"mesh": 0}, {"attributes": {"POSITION": self.add(TRIANGLE)}}
        self.tree |= {
            "scenes": [{"nodes": [0]}],
            "nodes": [self.node],
            "meshes": [{"primitives": [self.primitive]}],
        }

    def add(self, values, kind="<f4", **more):
        values = np.array(values, kind)
        view = {"buffer": 0, "byteOffset": len(self.content), "byteLength": values.nbytes}
        self.content += values.tobytes()
        self.tree["bufferViews"].append(view)
        at, shape = (
            len(self.tree["accessors"]),
            {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[values.shape[1]],
        )
        component = {"<f4": 5126, "<i2": 5122, "<u2": 5123}[kind]
        self.tree["accessors"].append(
            {"bufferView": at, "componentType": component, "count": len(values), "type": shape} | more
        )
        return at

    def triangles(self, uri=None):
        uri = uri or f"data:application/octet-stream;base64,{base64.b64encode(self.content).decode()}"
        self.path.write_text(
            json.dumps(self.tree | {"buffers": [{"uri": uri, "byteLength": len(self.content)}]})
        )
        with reading(self.path, "a glTF file"):
            points, _, faces = load_mesh(self.path)
        return points[faces]


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path / "scene.gltf")


def test_each_instance_is_placed_and_then_moved_with_its_node(scene):
    attributes = {
        "TRANSLATION": scene.add([[1, 0, 0], [0, 0, 5]]),
        "ROTATION": scene.add(np.array([[0, 0, 0, 1], QUARTER_TURN]) * 32767, "<i2", normalized=True),
        "SCALE": scene.add([[1, 1, 1], [2, 1, 1]]),
    }
    scene.node |= {
        "scale": [10, 10, 10],
        "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}},
    }
    wanted = [[[2, 0, 0], [1, 1, 0], [1, 0, 1]], [[0, 2, 5], [-1, 0, 5], [0, 0, 6]]]
    assert scene.triangles() == pytest.approx(10 * np.array(wanted), abs=1e-6)


def test_normalized_and_sparse_positions(scene):
    rows, values = scene.add([[2]], "<u2"), scene.add([[0, 0, -32768]], "<i2")
    sparse = {
        "count": 1,
        "indices": {"bufferView": rows, "componentType": 5123},
        "values": {"bufferView": values},
    }
    scene.primitive["attributes"]["POSITION"] = scene.add(
        TRIANGLE * 32767, "<i2", normalized=True, sparse=sparse
    )
    assert np.array_equal(scene.triangles(), [np.diag([1, 1, -1])])


def test_morph_targets_and_skins_move_the_vertices(scene):
    scene.primitive["targets"] = [{"POSITION": scene.add(TRIANGLE * 2)}]
    scene.primitive["attributes"] |= {
        "JOINTS_0": scene.add(np.zeros((3, 4)), "<u2"),
        "WEIGHTS_0": scene.add([[1, 0, 0, 0]] * 3),
    }
    unbound = scene.add([[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -1, 1]])
    scene.node |= {"weights": [0.5], "skin": 0, "translation": [99, 0, 0]}
    scene.tree["nodes"].append({"translation": [0, 7, 0]})
    scene.tree |= {"scenes": [{"nodes": [0, 1]}], "skins": [{"joints": [1], "inverseBindMatrices": unbound}]}
    assert scene.triangles()[0] == pytest.approx(2 * TRIANGLE + (0, 7, -1))


@pytest.mark.parametrize(("mode", "second"), [(5, [1, 2, 3]), (6, [0, 2, 3])], ids=["strip", "fan"])
def test_strips_and_fans(scene, mode, second):
    points = np.arange(12).reshape(4, 3)
    scene.primitive |= {"mode": mode, "attributes": {"POSITION": scene.add(points)}}
    assert np.array_equal(scene.triangles(), points[[[0, 1, 2], second]])


def test_a_buffer_beside_the_file(scene, tmp_path):
    (tmp_path / "my scene.bin").write_bytes(scene.content)
    assert np.array_equal(scene.triangles("my%20scene.bin"), [TRIANGLE])
    with pytest.raises(FewboxError, match=r"cannot read .*gone\.bin"):
        scene.triangles("gone.bin")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "compressed"),
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "two parents"),
    ],
)
def test_what_cannot_be_shown_is_refused(scene, change, cause):
    scene.tree |= change
    with pytest.raises(FewboxError, match=cause):
        scene.triangles()
