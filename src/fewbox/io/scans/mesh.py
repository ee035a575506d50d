"""Meshes, through trimesh. Their surfaces are sampled as evenly as a scanner would see them."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans import ply
from fewbox.io.scans.fields import Chunk, collect
from fewbox.io.scans.limits import CHUNK, check_count, check_whole

FEWEST_SAMPLES, MOST_SAMPLES = 100_000, 5_000_000
LARGEST_MESH = 2 << 30  # bytes; trimesh holds several copies of a mesh in memory
# Units are not known yet, but the shortest side of a room or a building is its height.
_SAMPLES_ACROSS = 150
_COMPRESSIONS = (b"KHR_draco_mesh_compression", b"EXT_meshopt_compression")

logging.getLogger("trimesh").addHandler(logging.NullHandler())


def read(path: Path, vertices: bool) -> Scan:
    points, colors, faces = load_mesh(path)
    if vertices or not len(faces):
        scan = collect([(points, colors)])
    else:
        faces = faces[np.isfinite(points).all(1)[faces].all(1)]
        corners = np.flatnonzero(np.bincount(faces.ravel(), minlength=len(points)))
        own = points[corners], None if colors is None else colors[corners]
        scan = replace(collect(chain(_samples(points, colors, faces, own[0]), [own])), mesh=True)
    return replace(scan, up="y", units="m") if path.suffix.lower() in (".glb", ".gltf") else scan


def load_mesh(path: Path) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """(V, 3) vertices, their colours, and (F, 3) faces of all the file's parts, each moved to its place."""
    kind = path.suffix.lower()[1:]
    if path.stat().st_size > LARGEST_MESH:
        raise Refusal(f"is a mesh of over {LARGEST_MESH >> 30} GB; simplify it or export its points")
    with path.open("rb") as file:
        if kind in ("glb", "gltf") and any(map(file.read(1 << 20).__contains__, _COMPRESSIONS)):
            raise Refusal("its meshes are compressed; export it without Draco or meshopt compression")
    scene: Any = trimesh.load(path, kind, force="scene", process=False, skip_materials=True)
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    parts = [(matrix, scene.geometry[name]) for matrix, name in placed]
    parts = [part for part in parts if isinstance(part[1], trimesh.Trimesh | trimesh.PointCloud)]
    check_count(sum(len(part.vertices) for _, part in parts))
    points, colors, faces, start = [np.empty((0, 3))], [], [np.empty((0, 3), int)], 0
    for matrix, part in parts:
        points.append(np.asarray(part.vertices) @ matrix[:3, :3].T + matrix[:3, 3])
        if part.visual.kind == "vertex" and len(part.visual.vertex_colors) == len(part.vertices):
            colors.append(np.asarray(part.visual.vertex_colors)[:, :3])
        if isinstance(part, trimesh.Trimesh) and len(part.faces):
            if part.faces.min() < 0 or part.faces.max() >= len(part.vertices):
                raise Refusal("cut off or damaged: a face names a vertex that is not there")
            faces.append(np.asarray(part.faces) + start)
        start += len(part.vertices)
    check_whole(sum(map(len, faces)), _stated_faces(path), "faces")
    colored = parts and len(colors) == len(parts)
    return np.concatenate(points), np.concatenate(colors) if colored else None, np.concatenate(faces)


def _stated_faces(path: Path) -> int:
    """trimesh takes a text file that was cut off for a smaller mesh."""
    if path.suffix.lower() != ".off":
        return ply.face_count(path) if path.suffix.lower() == ".ply" else 0
    with path.open("rb") as file:
        counts = re.search(rb"OFF\s*\d+\s+(\d+)", re.sub(rb"#.*", b"", file.read(4096)))
    return int(counts[1]) if counts else 0


def _samples(
    points: np.ndarray, colors: np.ndarray | None, faces: np.ndarray, used: np.ndarray
) -> Iterator[Chunk]:
    first = points[faces[:, 0]]
    areas = np.linalg.norm(np.cross(points[faces[:, 1]] - first, points[faces[:, 2]] - first), axis=1) / 2
    if not 0 < areas.sum() < np.inf:
        return
    shortest, middle, _ = np.sort(np.ptp(used, axis=0))
    spacing = (
        shortest if shortest > middle / 100 else middle
    ) / _SAMPLES_ACROSS  # a flat sheet has no height
    count = int(np.clip(areas.sum() / spacing**2, FEWEST_SAMPLES, MOST_SAMPLES))
    shares, rng = areas.cumsum(), np.random.default_rng(0)
    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        chosen = faces[shares.searchsorted(rng.uniform(0, shares[-1], size))]
        weights = rng.dirichlet((1, 1, 1), size)
        mixed = None if colors is None else np.einsum("nc,nck->nk", weights, colors[chosen]).round()
        yield (
            np.einsum("nc,nck->nk", weights, points[chosen]),
            None if mixed is None else mixed.astype(np.uint8),
        )
