import sys
import zipfile

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

from fewbox.errors import FewboxError
from fewbox.simulate import SimulationSettings, kind_names, simulate_scene
from fewbox.simulate.meshes.convert import convert
from fewbox.simulate.meshes.decimate import decimate
from fewbox.simulate.meshes.library import Mesh, open_library, save_library
from fewbox.simulate.meshes.naming import form_of


def test_decimation_keeps_the_surface_and_a_thin_leg():
    ball = trimesh.creation.icosphere(4, 0.4).apply_translation((0, 0, 1.4))
    leg = trimesh.creation.cylinder(0.012, 1.0).apply_translation((0, 0, 0.5))
    fine = (ball + leg).apply_translation((0.4, 0.4, 0))
    coarse = trimesh.Trimesh(*decimate(fine.vertices, fine.faces, 400))
    assert 300 < len(coarse.faces) <= 400
    nearest = cKDTree(trimesh.sample.sample_surface(coarse, 100_000, seed=0)[0])
    assert nearest.query(trimesh.sample.sample_surface(fine, 2000, seed=0)[0])[0].max() < 0.025


def test_only_a_large_mesh_needs_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fast_simplification", None)
    trimesh.creation.icosphere(2).export(tmp_path / "ball.stl")
    assert len(convert(tmp_path)[0].faces) == 320
    trimesh.creation.icosphere(4).export(tmp_path / "ball.stl")
    with pytest.raises(FewboxError, match=r"ball\.stl: has over 1,500 faces.*fewbox\[meshes\]"):
        convert(tmp_path)


def test_a_folder_of_meshes_adds_kinds_named_after_its_files_and_folders(tmp_path):
    (tmp_path / "in" / "Fume hood").mkdir(parents=True)
    trimesh.creation.box((900, 1800, 600)).export(tmp_path / "in" / "Fume hood" / "a.obj")
    trimesh.creation.box((500, 1200, 400)).export(tmp_path / "in" / "plinth_02.stl")
    (tmp_path / "in" / "notes.txt").write_text("not a mesh")
    library = tmp_path / "library.npz"
    save_library(library, convert(tmp_path / "in", "y", "mm"))

    sizes = {mesh.name: mesh.shape().size for mesh in open_library(library)}
    assert sizes == {"Fume hood": pytest.approx((0.9, 0.6, 1.8)), "plinth": pytest.approx((0.5, 0.4, 1.2))}
    settings = SimulationSettings(12_000, meshes=library, featured=("fume_hood",))
    assert set(kind_names(settings)) - set(kind_names()) == {"fume_hood", "plinth"}
    boxes = simulate_scene(0, settings).boxes
    assert boxes[boxes.labels == "fume_hood"].size[0] == pytest.approx((0.6, 0.9, 1.8), rel=0.15)


def test_a_furniture_archive_is_turned_and_sized_as_its_catalogue_says(tmp_path):
    entry = "name#{0}={1}\ncategory#{0}=Living room\nmodel#{0}=/m/a.obj\n"
    entry += "width#{0}=50\ndepth#{0}=40\nheight#{0}=90\n"
    catalogue = "license=CC0\ncreator#1=Ren\xe9\nmodelRotation#1=1 0 0 0 0 1 0 -1 0\n"
    catalogue += entry.format(1, "Bedside table") + entry.format(2, "Step ladder")
    with zipfile.ZipFile(tmp_path / "set.sh3f", "w") as archive:
        archive.writestr("PluginFurnitureCatalog.properties", catalogue.encode("latin-1"))
        archive.writestr("m/a.obj", trimesh.creation.cone(1, 1).export(file_type="obj"))
    (mesh,) = convert(tmp_path)
    assert (form_of(mesh).kind, mesh.credit) == ("night_stand", "Ren\xe9; CC0")
    assert mesh.shape().size == pytest.approx((0.5, 0.4, 0.9))
    assert (mesh.vertices[:, 2] > mesh.vertices[:, 2].min() + 0.8).sum() == 1  # the cone's tip is up


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Winchester armchair", "chair"),
        ("Sofa 3 seats", "sofa"),
        ("Glass table", "table"),
        ("Pool table", "game_table"),
        ("Rocking horse", "rocking_horse"),
        ("Grand piano", None),
        ("Fire hydrant", None),
        ("Oriental rug", None),
    ],
)
def test_catalogue_names_map_to_kinds_and_held_out_ones_to_none(name, kind):
    form = form_of(Mesh(name, np.array([[0, 0, 0], [1, 0.8, 0.9]]), np.empty((0, 3)), group="Living room"))
    assert (form and form.kind) == kind


def test_unusable_sources_are_named(tmp_path):
    with pytest.raises(FewboxError, match="holds no mesh"):
        convert(tmp_path)
    trimesh.creation.box((500, 400, 1200)).export(tmp_path / "plinth.stl")
    with pytest.raises(FewboxError, match=r"plinth\.stl: read in m it measures .*--units"):
        convert(tmp_path)
    save_library(tmp_path / "cut.npz", convert(tmp_path, units="mm"))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "cut.npz").read_bytes()[:-200])
    with pytest.raises(FewboxError, match=r"cut\.npz: .*not a mesh library"):
        open_library(tmp_path / "cut.npz")


def test_a_persons_mesh_replaces_the_built_shapes_of_its_name(tmp_path):
    trimesh.creation.box((0.3, 0.3, 1.9)).export(tmp_path / "pump.obj")
    boxes = simulate_scene(0, SimulationSettings(12_000, meshes=tmp_path, featured=("pump",))).boxes
    assert boxes[boxes.labels == "pump"].size[:, 2] == pytest.approx(1.9, rel=0.07)
