"""The meshes of a glTF scene, where a viewer shows them.

trimesh ignores instances, sparse and normalized accessors, morph targets, skins and triangle fans.
"""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial.transform import Rotation

from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import NO_FACES, Mesh, triangles
from fewbox.io.scans.limits import check_mesh_size, check_whole

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6  # a primitive's modes; those between are lines
_INSTANCING = "EXT_mesh_gpu_instancing"
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Document:
    def __init__(self, path: Path) -> None:
        content, self._folder = path.read_bytes(), path.resolve().parent
        text, self._embedded = _chunks(content) if content.startswith(b"glTF") else (content, b"")
        self.tree = json.loads(text.decode("utf-8-sig", "replace"))  # only names can be other than ASCII
        self._buffers: dict[int, bytes] = {}
        if not str(self.tree["asset"]["version"]).startswith("2"):
            raise Refusal("is not glTF 2.0; export it again")

    def item(self, kind: str, index: int) -> dict[str, Any]:
        if not 0 <= index < len(self.tree[kind]):
            raise Refusal(f"damaged: it names number {index} of its {kind}, which is not there")
        return self.tree[kind][index]

    def array(self, index: int) -> np.ndarray:
        """(count, width) values of an accessor."""
        accessor = self.item("accessors", index)
        kind, count = np.dtype(_COMPONENTS[accessor["componentType"]]), accessor["count"]
        width = _WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            values = self._viewed(accessor, kind, count, width)
        else:
            check_mesh_size(count * width * 8)
            values = np.zeros((count, width), kind)
        if sparse := accessor.get("sparse"):
            index_kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._viewed(sparse["indices"], index_kind, sparse["count"], 1)[:, 0]
            values = values.copy()
            values[rows] = self._viewed(sparse["values"], kind, sparse["count"], width)
        return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values

    def _viewed(self, place: dict[str, Any], kind: np.dtype, count: int, width: int) -> np.ndarray:
        view = self.item("bufferViews", place["bufferView"])
        start, row = view.get("byteOffset", 0), kind.itemsize * width
        content = memoryview(self._buffer(view["buffer"]))[start : start + view["byteLength"]]
        offset, stride = place.get("byteOffset", 0), view.get("byteStride") or row
        if min(start, offset, count, stride - row) < 0 or offset + stride * (count - 1) + row > len(content):
            raise Refusal("damaged: an accessor does not fit its buffer")
        return np.ndarray((count, width), kind, content, offset, (stride, kind.itemsize))

    def _buffer(self, index: int) -> bytes:
        if index not in self._buffers:
            buffer = self.item("buffers", index)
            self._buffers[index] = self._fetched(buffer["uri"]) if "uri" in buffer else self._embedded
            check_whole(len(self._buffers[index]), buffer["byteLength"], "bytes of a buffer")
        return self._buffers[index]

    def _fetched(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        name = Path(unquote(uri))
        if name.is_absolute() or ".." in name.parts or ":" in uri:
            raise Refusal(f"its buffer {uri} lies outside its folder; export it as one .glb")
        check_mesh_size((self._folder / name).stat().st_size)
        return (self._folder / name).read_bytes()


def load(path: Path) -> list[Mesh]:
    document = Document(path)
    if any("draco" in name or "meshopt" in name for name in document.tree.get("extensionsRequired", [])):
        raise Refusal("its meshes are compressed; export it without Draco or meshopt compression")
    matrices, parts, size = _world_matrices(document), [], 0
    for index, matrix in matrices.items():
        if "mesh" not in (node := document.item("nodes", index)):
            continue
        mesh, placements = document.item("meshes", node["mesh"]), matrix @ _instances(document, node)
        for primitive in mesh["primitives"]:
            attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
            if "POSITION" not in attributes or mode not in (_POINTS, _TRIANGLES, _STRIP, _FAN):
                continue
            points = document.array(attributes["POSITION"]).astype(float)
            weights = node.get("weights", mesh.get("weights", []))
            for weight, target in zip(weights, primitive.get("targets", []), strict=False):
                points += weight * document.array(target["POSITION"]) if "POSITION" in target else 0
            if "skin" in node and "JOINTS_0" in attributes:  # its joints place it, and its node does not
                points, placements = _skinned(document, node, attributes, points, matrices), np.eye(4)[None]
            faces = _faces(document, primitive, mode, len(points))
            check_mesh_size(size := size + len(placements) * (points.nbytes + faces.nbytes))
            parts.append(_repeated((points, _colors(document, attributes, len(points)), faces), placements))
    return parts


def _world_matrices(document: Document) -> dict[int, np.ndarray]:
    """(4, 4) for each node of the scene."""
    scene = document.item("scenes", document.tree.get("scene", 0))
    waiting, matrices = [(index, np.eye(4)) for index in scene.get("nodes", [])], {}
    for index, above in waiting:
        if index in matrices:
            raise Refusal(f"damaged: its node {index} has two parents")
        node = document.item("nodes", index)
        own = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else _composed(node)[0]
        matrices[index] = above @ own
        waiting += [(child, matrices[index]) for child in node.get("children", [])]
    return matrices


def _instances(document: Document, node: dict[str, Any]) -> np.ndarray:
    attributes = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
    names = attributes.keys() & {"TRANSLATION", "ROTATION", "SCALE"}
    return _composed({name.lower(): document.array(attributes[name]) for name in names})


def _composed(stated: dict[str, Any]) -> np.ndarray:
    """(n, 4, 4) matrices that scale, then rotate, then translate. `stated` has one or n of any of these."""
    rotations = Rotation.from_quat(np.array(stated.get("rotation", (0, 0, 0, 1)), float)).as_matrix()
    linear = rotations.reshape(-1, 3, 3) * np.reshape(stated.get("scale", (1, 1, 1)), (-1, 1, 3))
    translations = np.reshape(stated.get("translation", (0, 0, 0)), (-1, 3))
    matrices = np.tile(np.eye(4), (max(len(linear), len(translations)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, translations
    return matrices


def _skinned(
    document: Document,
    node: dict[str, Any],
    attributes: dict[str, int],
    points: np.ndarray,
    matrices: dict[int, np.ndarray],
) -> np.ndarray:
    skin = document.item("skins", node["skin"])
    joints = np.array([matrices[index] for index in skin["joints"]])
    if "inverseBindMatrices" in skin:
        inverse_bind = document.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        joints = joints @ inverse_bind[: len(joints)]
    moved = np.zeros_like(points)
    for name in (name for name in attributes if name.startswith("JOINTS_")):
        indices, weights = (document.array(attributes[key]).T for key in (name, f"WEIGHTS_{name[7:]}"))
        for index, weight in zip(indices, weights, strict=True):
            moved += weight[:, None] * (
                np.einsum("nij,nj->ni", joints[index, :3, :3], points) + joints[index, :3, 3]
            )
    return moved


def _faces(document: Document, primitive: dict[str, Any], mode: int, count: int) -> np.ndarray:
    if mode == _POINTS:
        return NO_FACES
    corners = (
        document.array(primitive["indices"])[:, 0].astype(int) if "indices" in primitive else np.arange(count)
    )
    if len(corners) and corners.max() >= count:  # or it would name a vertex of the next instance
        raise Refusal("damaged: a face names a vertex that is not there")
    if mode == _STRIP:
        return np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    return triangles(corners, np.array([len(corners)])) if mode == _FAN else corners.reshape(-1, 3)


def _colors(document: Document, attributes: dict[str, int], count: int) -> np.ndarray | None:
    if "COLOR_0" not in attributes:
        return None
    colors = document.array(attributes["COLOR_0"])[:, :3]
    return colors if colors.shape == (count, 3) else None


def _repeated(mesh: Mesh, placements: np.ndarray) -> Mesh:
    """A copy of the mesh for each of the (n, 4, 4) matrices."""
    points, colors, faces = mesh
    return (
        (points @ placements[:, :3, :3].swapaxes(1, 2) + placements[:, None, :3, 3]).reshape(-1, 3),
        None if colors is None else np.tile(colors, (len(placements), 1)),
        (faces + len(points) * np.arange(len(placements))[:, None, None]).reshape(-1, 3),
    )


def _chunks(content: bytes) -> tuple[bytes, bytes]:
    """A GLB file's JSON and its buffer. Each comes after its length and four bytes that name it."""
    size, length = struct.unpack_from("<II", content, 8)
    check_whole(len(content), size, "bytes")
    return content[20 : 20 + length], content[28 + length :]
