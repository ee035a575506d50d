"""Meshes. Their surfaces are sampled as evenly as a scanner would see them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import NO_FACES, Chunk, Mesh, collect, joined_colors
from fewbox.io.scans.formats import SCAN_FORMATS
from fewbox.io.scans.limits import CHUNK, check_count, check_mesh_size

FEWEST_SAMPLES, MOST_SAMPLES = 100_000, 5_000_000
# Units are not known yet, but the shortest side of a room or a building is its height.
_SAMPLES_ACROSS = 150
_GLTF = (".glb", ".gltf")


def read(path: Path, vertices: bool) -> Scan:
    points, colors, faces = load_mesh(path)
    if vertices or not len(faces):
        scan = collect([Chunk(points, colors)])
    else:
        faces = faces[np.isfinite(points.sum(1))[faces].all(1)]
        corners = np.flatnonzero(np.bincount(faces.ravel(), minlength=len(points)))
        own = Chunk(points[corners], None if colors is None else colors[corners])
        scan = replace(collect(chain(_samples(points, colors, faces, own[0]), [own])), mesh=True)
    return replace(scan, up="y", units="m") if path.suffix.lower() in _GLTF else scan


def load_mesh(path: Path) -> Mesh:
    """All the file's parts, each moved to its place. Colours are uint8."""
    check_mesh_size(path.stat().st_size)
    parts: list[Mesh] = SCAN_FORMATS[path.suffix.lower()].module.load(path)
    counts = [len(points) for points, _, _ in parts]
    check_count(sum(counts))
    if any(len(faces) and not 0 <= faces.min() <= faces.max() < len(points) for points, _, faces in parts):
        raise Refusal("cut off or damaged: a face names a vertex that is not there")
    starts = accumulate(counts, initial=0)
    return (
        np.concatenate([np.empty((0, 3)), *(points for points, _, _ in parts)]),
        joined_colors([colors for _, colors, _ in parts]),
        np.concatenate([NO_FACES, *(faces + next(starts) for _, _, faces in parts)]),
    )


def _samples(
    points: np.ndarray, colors: np.ndarray | None, faces: np.ndarray, used: np.ndarray
) -> Iterator[Chunk]:
    first = points[faces[:, 0]]
    areas = np.linalg.norm(np.cross(points[faces[:, 1]] - first, points[faces[:, 2]] - first), axis=1) / 2
    if not 0 < areas.sum() < np.inf:
        return
    shortest, middle, _ = np.sort(np.ptp(used, axis=0))
    height = shortest if shortest > middle / 100 else middle  # a flat sheet has none
    spacing = height / _SAMPLES_ACROSS
    count = int(np.clip(areas.sum() / spacing**2, FEWEST_SAMPLES, MOST_SAMPLES))
    shares, rng = areas.cumsum(), np.random.default_rng(0)
    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        chosen = faces[shares.searchsorted(rng.uniform(0, shares[-1], size))]
        weights = rng.dirichlet((1, 1, 1), size)
        mixed = None if colors is None else np.einsum("nc,nck->nk", weights, colors[chosen]).round()
        yield Chunk(
            np.einsum("nc,nck->nk", weights, points[chosen]),
            None if mixed is None else mixed.astype(np.uint8),
        )
