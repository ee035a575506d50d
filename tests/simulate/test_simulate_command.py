import json

import pytest
import trimesh
from typer.testing import CliRunner

from fewbox import FewboxError, Scan, read_scan
from fewbox.cli import app
from fewbox.geometry.frame import find_frame
from fewbox.io.labels import read_labels
from fewbox.simulate import SimulationSettings, simulate_scene
from fewbox.training.sources import StreamBatches


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words])


def test_it_writes_a_labelled_folder_and_the_same_one_again(tmp_path):
    words = ("simulate", tmp_path, "--scenes", 3, "--points", 9000, "--featured", "hydrant, chair")
    assert run(*words).exit_code == 0
    scans = sorted(tmp_path.glob("*.ply"))
    assert len(scans) == 3
    for scan in scans:
        points, labels = read_scan(scan).points, read_labels(scan.with_suffix(".json"))
        assert len(points) == 9000 and labels.complete
        assert {"hydrant", "chair"} <= set(labels.boxes.labels)
        assert labels.boxes.contains(points, 0.08).any(1).all()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(*words).exit_code == 0
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_it_writes_outdoor_scans_of_the_lidar_described(tmp_path):
    words = ("--setting", "forest", "--sensor", "aerial", "--density", 3, "--featured", "palm")
    assert run("simulate", tmp_path, "--scenes", 1, *words).exit_code == 0
    assert "palm" in read_labels(tmp_path / "simulated-0-00000.json").boxes.labels
    assert 5000 < len(read_scan(tmp_path / "simulated-0-00000.ply").points) < 30_000


def test_another_seed_adds_scans_and_edited_labels_are_kept(tmp_path):
    for seed in (0, 1):
        assert run("simulate", tmp_path, "--scenes", 1, "--seed", seed).exit_code == 0
    assert len({scan.read_bytes() for scan in tmp_path.glob("*.ply")}) == 2
    path = tmp_path / "simulated-0-00000.json"
    edited = json.dumps({"boxes": [{"label": "mine", "center": [0, 0, 0], "size": [1, 1, 1]}]})
    path.write_text(edited)
    assert "holds other labels" in str(run("simulate", tmp_path, "--scenes", 1).exception)
    assert path.read_text() == edited


def test_a_library_from_the_meshes_command_feeds_simulate(tmp_path):
    trimesh.creation.cone(40, 120).export(tmp_path / "spire.obj")
    library = tmp_path / "library.npz"
    assert run("meshes", tmp_path, "--out", library, "--units", "cm").exit_code == 0
    assert (
        run("simulate", tmp_path / "out", "--scenes", 1, "--meshes", library, "--featured", "spire").exit_code
        == 0
    )
    assert "spire" in read_labels(tmp_path / "out" / "simulated-0-00000.json").boxes.labels


def test_its_scenes_are_none_that_pretraining_draws(tmp_path, monkeypatch, block_scene):
    written, drawn = set(), set()
    monkeypatch.setattr(
        "fewbox.simulate.folder.simulate_scene", lambda at, _: written.add(at) or block_scene(0)
    )
    for seed in range(3):
        assert run("simulate", tmp_path, "--scenes", 2, "--seed", seed).exit_code == 0
        StreamBatches(lambda at: drawn.add(at) or block_scene(0), {"block": 0, "slab": 1}, 2, seed, 1, 1)(0)
    assert len(written) == len(drawn) == 6 and not written & drawn


def test_a_box_that_misses_its_points_is_not_written(tmp_path, monkeypatch, block_scene):
    scene = block_scene(0)
    scene.boxes.center[1, 2] += 5
    monkeypatch.setattr("fewbox.simulate.folder.simulate_scene", lambda *_: scene)
    assert run("simulate", tmp_path, "--scenes", 1).exit_code == 0
    assert list(read_labels(tmp_path / "simulated-0-00000.json").boxes.labels) == ["block"]


def test_a_scan_that_does_not_show_which_way_is_up_says_so(tmp_path, monkeypatch):
    corner = simulate_scene(~349, SimulationSettings(setting="room"))
    with pytest.raises(FewboxError, match="which way is up"):
        find_frame(Scan(corner.points))
    monkeypatch.setattr("fewbox.simulate.folder.simulate_scene", lambda *_: corner)
    assert run("simulate", tmp_path, "--scenes", 1).exit_code == 0
    assert find_frame(read_scan(tmp_path / "simulated-0-00000.ply")).up == "z"
