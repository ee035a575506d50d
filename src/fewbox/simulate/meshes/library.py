"""Many small meshes in one file."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from fewbox.common.atomic import atomic_write
from fewbox.io.reading import reading
from fewbox.simulate.shape import GLASS, Shape

_STEPS = 4095  # corners are stored on a grid of this many steps along each side of a mesh's box


@dataclass(frozen=True, eq=False)
class Mesh:
    name: str  # what it is, in words: "Coffee table"
    vertices: np.ndarray  # (V, 3) metres, z up, its front toward -y
    faces: np.ndarray  # (T, 3) indices
    elevation: float = 0.0  # of its underside above the floor, where its source says
    group: str = ""  # its source's category: "Kitchen"
    credit: str = ""  # maker and licence

    def shape(self) -> Shape:
        # Files list faces part by part, so runs of faces stand in for parts.
        finishes = np.arange(len(self.faces)) * GLASS // len(self.faces)
        return Shape.of(self.vertices[self.faces], finishes.astype(np.uint8))


def save_library(path: str | Path, meshes: list[Mesh]) -> None:
    sizes = np.array([np.maximum(np.ptp(mesh.vertices, axis=0), 1e-6) for mesh in meshes])
    grids = [
        np.round((mesh.vertices - mesh.vertices.min(0)) / size * _STEPS)
        for mesh, size in zip(meshes, sizes, strict=True)
    ]
    with atomic_write(path) as file:
        np.savez_compressed(
            file,
            words=np.array([(mesh.name, mesh.group, mesh.credit) for mesh in meshes]),
            elevations=np.array([mesh.elevation for mesh in meshes]),
            sizes=sizes,
            counts=np.array([(len(mesh.vertices), len(mesh.faces)) for mesh in meshes]),
            vertices=np.concatenate(grids).astype(np.uint16),
            faces=np.concatenate([mesh.faces for mesh in meshes]).astype(np.uint16),
        )


@lru_cache(maxsize=4)
def open_library(path: str | Path) -> list[Mesh]:
    """The meshes of a library file; or of anything that `convert` takes, which is far slower."""
    if Path(path).suffix.lower() != ".npz":
        from fewbox.simulate.meshes.convert import convert

        return convert(Path(path))
    with reading(path, "a mesh library, as `fewbox meshes` makes"), np.load(path) as stored:
        ends = stored["counts"].cumsum(0)[:-1]
        vertices, faces = np.split(stored["vertices"], ends[:, 0]), np.split(stored["faces"], ends[:, 1])
        columns = (stored["words"].tolist(), stored["elevations"].tolist(), stored["sizes"], vertices, faces)
    return [
        Mesh(name, (grid * size / _STEPS).astype(np.float32), corners, elevation, group, credit)
        for (name, group, credit), elevation, size, grid, corners in zip(*columns, strict=True)
    ]
