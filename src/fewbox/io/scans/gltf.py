"""The meshes of a glTF scene, where a viewer shows them.

trimesh passes over instances, sparse and normalized accessors, morph targets, skins and triangle fans.
"""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import NO_FACES, Mesh, triangles
from fewbox.io.scans.gltf_document import Document
from fewbox.io.scans.limits import check_mesh_size

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6  # a primitive's modes; those between are lines
_INSTANCING = "EXT_mesh_gpu_instancing"


def load(path: Path) -> list[Mesh]:
    document = Document(path)
    if any("draco" in name or "meshopt" in name for name in document.tree.get("extensionsRequired", [])):
        raise Refusal("its meshes are compressed; export it without Draco or meshopt compression")
    matrices, parts, size = _world_matrices(document), [], 0
    for index, matrix in matrices.items():
        if "mesh" not in (node := document.item("nodes", index)):
            continue
        mesh, places = document.item("meshes", node["mesh"]), matrix @ _instances(document, node)
        for primitive in mesh["primitives"]:
            attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
            if "POSITION" not in attributes or mode not in (_POINTS, _TRIANGLES, _STRIP, _FAN):
                continue
            points = document.array(attributes["POSITION"]).astype(float)
            weights = node.get("weights", mesh.get("weights", []))
            for weight, target in zip(weights, primitive.get("targets", []), strict=False):
                points += weight * document.array(target["POSITION"]) if "POSITION" in target else 0
            if "skin" in node and "JOINTS_0" in attributes:  # its joints place it, and its node does not
                points, places = _skinned(document, node, attributes, points, matrices), np.eye(4)[None]
            faces = _faces(document, primitive, mode, len(points))
            check_mesh_size(size := size + len(places) * (points.nbytes + faces.nbytes))
            parts.append(_repeated((points, _colors(document, attributes, len(points)), faces), places))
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
    turns = Rotation.from_quat(np.array(stated.get("rotation", (0, 0, 0, 1)), float)).as_matrix()
    linear = turns.reshape(-1, 3, 3) * np.reshape(stated.get("scale", (1, 1, 1)), (-1, 1, 3))
    shifts = np.reshape(stated.get("translation", (0, 0, 0)), (-1, 3))
    matrices = np.tile(np.eye(4), (max(len(linear), len(shifts)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, shifts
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
        joints = (
            joints
            @ document.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)[: len(joints)]
        )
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


def _repeated(mesh: Mesh, places: np.ndarray) -> Mesh:
    """A copy of the mesh for each of the (n, 4, 4) matrices."""
    points, colors, faces = mesh
    return (
        (points @ places[:, :3, :3].swapaxes(1, 2) + places[:, None, :3, 3]).reshape(-1, 3),
        None if colors is None else np.tile(colors, (len(places), 1)),
        (faces + len(points) * np.arange(len(places))[:, None, None]).reshape(-1, 3),
    )
