"""K-shot draws, and that nothing of an unlabelled novel box reaches training."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from fewbox import FewboxError
from fewbox.geometry.scene import BACKGROUND, UNKNOWN
from fewbox.io.labels import write_labels
from fewbox.research.data import BenchmarkFolder
from fewbox.research.methods import parse_method
from fewbox.research.splits import find_split
from fewbox.research.stored import mask_path
from fewbox.research.task import Task
from fewbox.training.folder import LabelledFolder

SPLIT = find_split("fs-sim")


def task_on(folder, shots=2, seed=0):
    return Task(folder, range(len(folder.files)), SPLIT.classes, SPLIT.novel, shots, seed)


def count(scenes, name):
    return sum(int((scene.boxes.labels == name).sum()) for scene in scenes)


def test_novel_classes_keep_k_boxes_and_base_classes_all(blocks):
    task = task_on(BenchmarkFolder(blocks))
    for name in SPLIT.classes:
        novel = name in SPLIT.novel
        assert count(task.scenes, name) == (2 if novel else 6)
        assert count(task.base_scenes, name) == (0 if novel else 6)
        assert count(task.balanced, name) == 2
        assert not novel or count(task.oversampled(3), name) == 6
    assert all(set(scene.boxes.labels) & set(SPLIT.novel) for scene in task.support)


def test_draws_follow_the_seed_are_nested_and_are_saved(blocks, tmp_path):
    folder = BenchmarkFolder(blocks)
    assert task_on(folder, 1).draw("bed") == task_on(folder, 4).draw("bed")[:1]
    assert len({tuple(task_on(folder, 3, seed).draw("bed")) for seed in range(4)}) > 2
    task_on(folder).save_manifest(tmp_path)
    for name, shots in json.loads((tmp_path / "draw/shots.json").read_text())["shots"].items():
        files = [json.loads((blocks / f"{shot['scan']}.json").read_text()) for shot in shots]
        assert [file["boxes"][shot["box"]]["label"] for file, shot in zip(files, shots, strict=True)] == [
            name
        ] * 2
    with pytest.raises(FewboxError, match="6 boxes of 'bed', too few for 7"):
        task_on(folder, 7)


@pytest.mark.parametrize("backbone", ["compact", "pointnet2"])
@pytest.mark.parametrize("reader", ["masks", "boxes", "user"])
def test_moving_unlabelled_novel_boxes_changes_no_batch_and_no_prior(blocks, tmp_path, reader, backbone):
    def training(path):
        folder = LabelledFolder(path, "z", "m") if reader == "user" else BenchmarkFolder(path)
        job = parse_method("protovote").job(task_on(folder), "sim", backbone, 1)
        torch.manual_seed(0)
        batch = job.batches(job.task.scenes, len(folder.files))(0)
        return [
            batch.points,
            *batch.targets,
            torch.tensor(job.task.scale),
            *job.network().state_dict().values(),
        ]

    copy = shutil.copytree(blocks, tmp_path / "copy")
    if reader == "boxes":
        shutil.rmtree(copy / "masks")
    before, folder, moved = training(copy), BenchmarkFolder(copy), 0
    for entry, file, labels in zip(task_on(folder).scenes.entries, folder.files, folder.labels, strict=True):
        hidden = ~np.isin(np.arange(3), entry.kept)
        moved += hidden.sum()
        # Small, and inside a neighbour, where a box would take that one's points.
        center = np.where(hidden[:, None], np.roll(labels.boxes.center, 1, 0), labels.boxes.center)
        size = np.where(hidden[:, None], (2, 0.1, 1), labels.boxes.size)
        write_labels(file.label_path, replace(labels, boxes=replace(labels.boxes, center=center, size=size)))
        if reader == "masks" and hidden.any():
            instance_ids = np.load(mask_path(file.path))
            instance_ids[np.flatnonzero(instance_ids == BACKGROUND)[:200]] = hidden.argmax()
            np.save(mask_path(file.path), instance_ids)
    assert moved == 16
    assert all(torch.equal(old, new) for old, new in zip(before, training(copy), strict=True))


def test_a_novel_size_prior_is_the_mean_of_the_shots(blocks, tmp_path):
    folder = BenchmarkFolder(shutil.copytree(blocks, tmp_path / "copy"))
    for scan, labels in enumerate(folder.labels):
        labels.boxes.size[:] = 1 + scan / 20
    task = task_on(folder)
    expected = np.mean([1 + scan / 20 for scan, _ in task.draw("toilet")])
    np.testing.assert_allclose(task.size_priors[SPLIT.classes.index("toilet")], expected)


def test_unlabelled_objects_are_background_ignored_or_removed(blocks):
    plain, ignored, removed = (
        BenchmarkFolder(blocks, way).read(0, (2,)) for way in ("background", "ignore", "remove")
    )
    assert [(plain.instance_ids == value).sum() for value in (0, BACKGROUND, UNKNOWN)] == [700, 2900, 0]
    assert [(ignored.instance_ids == value).sum() for value in (0, BACKGROUND, UNKNOWN)] == [700, 1500, 1400]
    assert len(removed.points) == len(removed.instance_ids) == 2200


def test_under_muon_the_attention_to_prototypes_learns_gently(blocks):
    folder, method = BenchmarkFolder(blocks), parse_method("pvae:optimiser=muon:rate=0.01")
    job = method.job(Task(folder, range(20), folder.classes, ("bed",), 2, 0), "sim", "compact", 2, 2)
    stage = next(method.recipe(job))
    groups = [group for one in stage.optimisers(stage.objective.parameters()) for group in one.param_groups]
    rates = {one: group["lr"] for group in groups for one in group["params"]}
    for name, one in stage.objective.named_parameters():
        assert rates[one] == pytest.approx(0.001 if ".attention." in name else 0.01), name
