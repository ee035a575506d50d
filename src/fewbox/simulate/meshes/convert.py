"""From mesh files and Sweet Home 3D furniture archives to the simulator's small meshes."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from fewbox.common.progress import Progress, silent
from fewbox.errors import FewboxError
from fewbox.geometry.frame import UP_AXES
from fewbox.geometry.frame.units import METRES_PER_UNIT
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans import is_mesh
from fewbox.io.scans.mesh import load_mesh
from fewbox.simulate.meshes.decimate import decimate
from fewbox.simulate.meshes.library import Mesh
from fewbox.simulate.meshes.naming import form_of

_MOST_FACES = 1500
_SIDES = (0.03, 7.0)  # metres: no scene has a place for anything smaller or larger
_ARCHIVE = ".sh3f"


def convert(source: Path, up: str = "z", units: str = "m", progress: Progress = silent) -> list[Mesh]:
    """The meshes of a file, or of a folder and those below it.

    A mesh is named after the first folder below `source` that holds it, or else after its file, less any
    number. `up` and `units` apply to formats that state neither.
    """
    for option, value, allowed in (("up", up, UP_AXES), ("units", units, METRES_PER_UNIT)):
        if value not in allowed:
            raise FewboxError(f"{option} is {value!r}; choose from {', '.join(allowed)}")
    if not source.exists():
        raise FewboxError(f"{source}: no such file or folder")
    root = source if source.is_dir() else source.parent
    paths = sorted(source.rglob("*")) if source.is_dir() else [source]
    meshes: list[Mesh] = []
    for done, path in enumerate(paths):
        parts = path.relative_to(root).parts
        if not path.is_file() or any(part.startswith(".") for part in parts):
            continue
        if path.suffix.lower() == _ARCHIVE:
            meshes += _read_archive(path, progress)
        elif is_mesh(path):
            name = parts[0] if len(parts) > 1 else re.sub(r"[\W_]+\d+\W*$", "", path.stem) or path.stem
            meshes.append(_read_file(path, name, up, units))
        progress("Reading meshes", done + 1, len(paths))
    if not meshes:
        raise FewboxError(
            f"{source}: holds no mesh (.obj .glb .gltf .stl .off .ply) and no {_ARCHIVE} archive"
        )
    return meshes


def _read_file(path: Path, name: str, up: str, units: str) -> Mesh:
    if path.suffix.lower() in (".glb", ".gltf"):
        up, units = "y", "m"
    with reading(path, "a mesh"):
        vertices, faces = _read_small(path)
        vertices = vertices @ np.transpose(UP_AXES[up]) * METRES_PER_UNIT[units]
        longest = np.ptp(vertices, axis=0).max()
        if not _SIDES[0] <= longest <= _SIDES[1]:
            raise Refusal(
                f"read in {units} it measures {longest:.3g} m, outside {_SIDES[0]} to {_SIDES[1]:g} m; "
                "give its unit with `fewbox meshes --units`"
            )
    return Mesh(name, vertices, faces)


def _read_small(path: Path) -> tuple[np.ndarray, np.ndarray]:
    vertices, _, faces = load_mesh(path)
    faces = faces[np.isfinite(vertices[faces]).all((1, 2))]
    if len(faces):
        vertices, faces = decimate(vertices, faces, _MOST_FACES)
    if not len(faces):
        raise Refusal("has no faces")
    return vertices, faces


def _read_archive(path: Path, progress: Progress) -> Iterator[Mesh]:
    """The models that the simulator has a use for."""
    with (
        reading(path, "a furniture archive"),
        zipfile.ZipFile(path) as archive,
        tempfile.TemporaryDirectory() as folder,
    ):
        lines = archive.read("PluginFurnitureCatalog.properties").decode("unicode_escape").splitlines()
        catalogue = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
        numbers = [key.removeprefix("name#") for key in catalogue if key.startswith("name#")]
        for done, number in enumerate(numbers):
            progress(path.name, done, len(numbers))
            entry = {
                key.split("#")[0]: value for key, value in catalogue.items() if key.endswith(f"#{number}")
            }
            size = np.array([float(entry[side]) for side in ("width", "depth", "height")]) / 100
            credit = f"{entry.get('creator', '')}; {catalogue.get('license', '')}"
            elevation = float(entry.get("elevation", 0)) / 100
            outline = Mesh(
                entry["name"],
                np.array([0 * size, size]),
                np.empty((0, 3)),
                elevation,
                entry["category"],
                credit,
            )
            if form_of(outline) is None or not entry["model"].lower().endswith(".obj"):
                continue
            # Geometry alone: trimesh takes several times as long over materials, normals and textures.
            geometry = re.findall(
                rb"^[vf] .*\n", archive.read(entry["model"].lstrip("/")) + b"\n", re.MULTILINE
            )
            model = Path(folder, "model.obj")
            model.write_bytes(re.sub(rb"/\S*", b"", b"".join(geometry)))
            vertices, faces = _read_small(model)
            turn = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
            vertices = vertices @ (UP_AXES["y"] @ turn).T
            yield replace(
                outline, vertices=vertices * size / np.maximum(np.ptp(vertices, axis=0), 1e-9), faces=faces
            )
        progress(path.name, len(numbers), len(numbers))
