import json
import logging
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import trimesh

from fewbox import Detector, FewboxError, metrics
from fewbox.common.progress import silent
from fewbox.geometry.ground import Band
from fewbox.io.labels import Labels, write_labels
from fewbox.io.scans import write_ply
from fewbox.model.submodel import Submodel
from fewbox.nn.build import build_network
from fewbox.nn.settings import NetworkSettings
from fewbox.teaching import read_support_set
from fewbox.teaching.embedding import MOST_VIEWS
from fewbox.teaching.plan import ClassGroup
from fewbox.teaching.report import report_misfits


def best_score(detector, scene, label, at, factor=1.0):
    """The best score for `label` on the scene's box number `at`."""
    found = detector.detect(scene.points * factor, 0.001)
    there = metrics.overlaps(found, scene.boxes.scaled(factor))[:, at] > 0.25
    return found.scores[there & (found.labels == label)].max(initial=0)


@pytest.mark.parametrize("factor", [1.0, 0.2])
def test_one_box_teaches_instantly_at_any_size(base, labelled, block_scene, factor):
    taught = base.teach(labelled(factor=factor), instant=True)
    other = block_scene(5)
    assert best_score(taught, other, "block", 0, factor) > best_score(taught, other, "block", 1, factor)
    assert "block" not in base.classes


def test_old_classes_stay_exactly_and_survive_saving(base, labelled, block_scene, tmp_path):
    points = block_scene(5).points
    before = base.detect(points, 0)
    taught = base.teach(labelled(), steps=2).teach(labelled("more", names=("slab",)), instant=True)
    taught.save(tmp_path / "mine.safetensors")
    after, reloaded = (
        one.detect(points, 0, classes=taught.all_classes)
        for one in (taught, Detector.load(tmp_path / "mine.safetensors"))
    )
    assert taught.all_classes == (*base.classes, "block", "slab")
    assert len(before) > 0
    assert np.array_equal(after[np.isin(after.labels, base.classes)].rows, before.rows)
    assert np.array_equal(base.detect(points, 0).scores, before.scores)
    assert np.array_equal(reloaded.rows, after.rows)
    assert np.array_equal(reloaded.scores, after.scores)
    # The instant submodel shares its weights with the base, so the file holds one more network, not two.
    base.save(tmp_path / "base.safetensors")
    sizes = [(tmp_path / f"{name}.safetensors").stat().st_size for name in ("mine", "base")]
    assert sizes[0] - sizes[1] < 1.3 * sum(4 * one.numel() for one in base.submodels[0].network.parameters())


def test_a_taught_model_reports_its_own_classes_and_runs_only_what_is_asked(base, labelled, block_scene):
    taught, points, passes = base.teach(labelled(), instant=True), block_scene(5).points, []
    for number, submodel in enumerate(taught.submodels):
        hook = submodel.folded.register_forward_hook(lambda *_, number=number: passes.append(number))
        if submodel.pretrained:  # which other tests share
            hook.remove()
    assert taught.classes == ("block",) and set(taught.detect(points, 0).labels) == {"block"}
    assert set(taught.detect(points, 0, classes=["Night Stand"]).labels) == {"night_stand"}
    assert passes == [len(taught.submodels) - 1]
    with pytest.raises(FewboxError, match=r"no class 'mug'; it has bed, .*block"):
        taught.detect(points, classes="mug")


def test_the_seed_decides_the_result(base, labelled, block_scene):
    folder, points = labelled(), block_scene(5).points
    scores = [
        base.teach(folder, steps=2, seed=seed).detect(points, 0.01).scores.tolist() for seed in (0, 0, 1)
    ]
    assert scores[0] == scores[1] != scores[2]


def test_very_different_sizes_get_their_own_scales(base, labelled, block_scene):
    labelled(names=("slab",))
    taught = base.teach(labelled(seed=1, factor=0.15), instant=True)
    assert {submodel.shown: round(submodel.scale) for submodel in taught.submodels[-2:]} == {
        ("block",): 10,
        ("slab",): 1,
    }
    assert best_score(taught, block_scene(5), "block", 0, 0.15) > 0.2
    assert best_score(taught, block_scene(5), "slab", 1) > 0.2


def test_more_examples_take_a_class_over(base, labelled, block_scene, tmp_path):
    again = base.teach(labelled(), instant=True).teach(labelled("more", seed=1), instant=True)
    assert [submodel.shown for submodel in again.submodels[len(base.submodels) :]] == [("block",)]
    assert again.submodels[-1].network.classifier.bank.updates[0] == 2

    folder, scene = labelled("own"), block_scene(0)
    write_labels(
        folder / "scan0.json", Labels(replace(scene.boxes[:1], labels=np.array(["Night Stand"], object)))
    )
    respelt = base.teach(folder, instant=True)
    assert sorted(respelt.all_classes) == sorted(base.classes)
    assert respelt.submodels[-1].shown == ("night_stand",)


@pytest.mark.parametrize("form", ["mesh", "cropped cloud"])
def test_a_whole_file_is_an_example(base, block_scene, tmp_path, form):
    scene = block_scene(0)
    if form == "mesh":
        (tmp_path / "examples").mkdir()
        standing = trimesh.creation.box((0.6, 0.9, 0.5)).apply_translation((0, 0.45, 0))  # y is up
        standing.export(tmp_path / "examples" / "block.obj")
        (tmp_path / "examples" / "licence.txt").write_text("Free for any use.")
    else:
        write_ply(tmp_path / "examples" / "block" / "cropped.ply", scene.points[scene.instance_ids == 0])
    (example,) = read_support_set(tmp_path, (), "auto", "auto", silent).examples
    assert example.size == pytest.approx([0.6, 0.5, 0.9], abs=0.08)
    taught, other = base.teach(tmp_path, instant=True), block_scene(5)
    assert best_score(taught, other, "block", 0) > best_score(taught, other, "block", 1)


@pytest.mark.parametrize(
    "settings",
    [
        NetworkSettings(seed_refiner="vae", proposal_refiner="vae"),
        NetworkSettings(seed_refiner="vae", proposal_refiner="vae", classifier="linear", head="published"),
    ],
)
def test_other_methods_models_can_be_taught(labelled, block_scene, tmp_path, settings):
    model = Detector([Submodel(build_network(settings, 1).eval(), ("old",), ("old",))])
    model.teach(labelled(), steps=1).save(tmp_path / "taught.safetensors")
    assert "block" in Detector.load(tmp_path / "taught.safetensors").detect(block_scene(1).points, 0).labels


def test_an_example_that_looks_like_another_class_is_named(caplog):
    labels = ["cup"] * 3 + ["jar"] * 3 + ["lid"]
    examples = [SimpleNamespace(label=label, name=f"box {at}") for at, label in enumerate(labels)]
    group = ClassGroup(0, 1.0, ("cup", "jar", "lid"), (), examples, Band(), None)
    report_misfits(group, torch.eye(2)[[0, 0, 1, 1, 1, 1, 0]])
    assert caplog.messages == ["Check box 2: it looks like the examples of jar."]


def test_odd_examples_are_named(base, labelled, caplog):
    for seed in range(3):
        folder = labelled(seed=seed)
    labelled(seed=3, factor=0.3)
    with caplog.at_level(logging.INFO, "fewbox"):
        base.teach(folder, instant=True)
    assert "block: 4 example(s), about 0.9 m long, with " in caplog.text
    warnings = [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]
    assert len(warnings) == 1
    assert "scan3.json, box 1 (block): it is 0.27 m long" in warnings[0]


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ([], "no labelled box"),
        ([{"label": "a", "center": [0, 0, 0], "size": [600, 500, 900]}], "would be 900 m long"),
        (
            [{"label": "a", "center": [0, 0, 9], "size": [1, 1, 1]}],
            r"scan0\.json, box 1 \(a\): holds no points",
        ),
        ([{"label": "a", "center": [0, 0, 0], "size": [1, -1, 1]}], r"scan0\.json"),
    ],
)
def test_bad_labels_are_refused(base, labelled, boxes, cause):
    folder = labelled()
    (folder / "scan0.json").write_text(json.dumps({"boxes": boxes}))
    with pytest.raises(FewboxError, match=cause):
        base.teach(folder, units="m")


def test_a_mesh_of_doubtful_frame_is_refused_until_its_frame_is_stated(tmp_path):
    (tmp_path / "examples").mkdir()
    trimesh.creation.box((80, 120, 60)).export(tmp_path / "examples" / "mug.stl")
    for stated, cause in (("", "which way is up"), ('up = "y"', "would be 120 m long")):
        (tmp_path / "examples" / "fewbox.toml").write_text(stated)
        with pytest.raises(FewboxError, match=rf"mug\.stl: .*{cause}"):
            read_support_set(tmp_path, (), "auto", "auto", silent)
    (tmp_path / "examples" / "fewbox.toml").write_text('up = "y"\nunits = "mm"')
    (example,) = read_support_set(tmp_path, (), "z", "m", silent).examples
    assert example.size == pytest.approx([0.08, 0.06, 0.12], abs=1e-3)


def test_two_submodels_of_one_name_give_an_object_one_box(base, labelled, block_scene):
    submodel, points = base.teach(labelled(), instant=True).submodels[-1], block_scene(5).points
    once = Detector([submodel]).detect(points)
    assert len(Detector([submodel, replace(submodel, scale=1.05)]).detect(points)) == len(once) > 0


def test_whole_files_add_to_the_examples_of_a_project(block_scene, tmp_path):
    scene = block_scene(0)
    write_ply(tmp_path / "pointclouds" / "room.ply", scene.points)
    write_labels(tmp_path / "labels" / "room.json", Labels(scene.boxes[1:]), "labelcloud")
    write_ply(tmp_path / "examples" / "block.ply", scene.points[scene.instance_ids == 0])
    support = read_support_set(tmp_path, (), "z", "m", silent)
    assert [example.label for example in support.examples] == ["block", "slab"]


def test_many_examples_cost_no_more_looks_and_all_can_reach_the_fine_tune(base, labelled, monkeypatch):
    for seed in range(5):
        folder = labelled(seed=seed)
    monkeypatch.setattr("fewbox.teaching.teacher.MOST_EMBEDDED", 2)
    offered, views = [], set()
    monkeypatch.setattr("fewbox.teaching.teacher.fine_tune", lambda *given: offered.extend(given[3]))
    base.teach(folder, progress=lambda stage, _, total: stage.startswith("Embedding") and views.add(total))
    examples = read_support_set(folder, (), "auto", "auto", silent).examples
    assert views == {2 * MOST_VIEWS * len({example.label for example in examples})}
    assert len(offered) == len(examples) and len({cut().name for cut in offered}) == 5
