"""Windows, and the batches that lay them side by side."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fewbox import Boxes
from fewbox.geometry.scene import BACKGROUND
from fewbox.nn.network import Network
from fewbox.nn.settings import NetworkSettings
from fewbox.training.batches import collate
from fewbox.training.windows import window

CLASSES = {"block": 0, "slab": 1}


@pytest.fixture(scope="module")
def samples(block_scene):
    rng = np.random.default_rng(0)
    labels = ("block", "slab"), (), ("slab",), ("slab", "block", "block"), ("block",)
    return [window(block_scene(seed, names), rng) for seed, names in enumerate(labels)]


@given(st.integers(0, 10**6), st.sampled_from([150, 1800]))
def test_a_window_keeps_to_its_seeds_and_its_boxes_follow_their_points(block_scene, seed, seeds):
    sample = window(block_scene(seed), np.random.default_rng(seed), seeds=seeds)
    assert 0 < sample.near.seeds.shape[1] <= seeds + 1
    inside = Boxes.from_rows(sample.boxes, sample.labels).contains(sample.points, 0.08)
    owned = np.flatnonzero(sample.instance_ids >= 0)
    assert inside[sample.instance_ids[owned], owned].all()
    assert set(sample.instance_ids[owned]) == set(range(len(sample.boxes)))


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_an_empty_scene_still_gives_a_window(block_scene, count):
    floor = block_scene(0, ())
    scene = replace(floor, points=floor.points[:count], instance_ids=floor.instance_ids[:count])
    sample = window(scene, np.random.default_rng(0))
    assert len(sample.points) and (sample.instance_ids == BACKGROUND).all()


def test_side_by_side_each_point_keeps_its_box(samples):
    batch = collate(samples, CLASSES)
    points, boxes, instance_ids = (
        batch.points[0].numpy(),
        batch.targets.boxes[0].numpy(),
        batch.targets.instance_ids[0].numpy(),
    )
    alone = [
        (one.points - one.boxes[one.instance_ids.clip(0), :3])[one.instance_ids >= 0]
        for one in samples
        if len(one.boxes)
    ]
    np.testing.assert_allclose(
        (points - boxes[instance_ids, :3])[instance_ids >= 0], np.concatenate(alone), atol=1e-4
    )
    assert batch.targets.classes[0].tolist() == [CLASSES[name] for one in samples for name in one.labels]


@torch.no_grad()
def test_samples_side_by_side_give_the_same_outputs_as_alone(samples):
    torch.manual_seed(0)
    network = Network(NetworkSettings(), len(CLASSES))
    together = collate(samples, CLASSES)
    for norm in network.modules():  # fit the norms, or an untrained network's outputs hardly vary
        if isinstance(norm, torch.nn.BatchNorm1d):
            norm.momentum = 1.0
    network(*together.inputs)
    joint = network.eval()(together.points, None, together.near)
    first_point = first_seed = 0
    for sample in samples:
        batch = collate([sample], CLASSES)
        alone = network(batch.points, None, batch.near)
        shift = together.points[0, first_point] - batch.points[0, 0]
        seeds = slice(first_seed, first_seed + alone.seed_index.shape[1])
        assert torch.equal(joint.seed_index[:, seeds] - first_point, alone.seed_index)
        close = {"atol": 0.02, "rtol": 0}  # float32 rounds more coarsely away from the origin
        torch.testing.assert_close(joint.seed_features[:, seeds], alone.seed_features, **close)
        torch.testing.assert_close(joint.proposals.votes[:, seeds] - shift, alone.proposals.votes, **close)

        # Proposals come in another order, and rounding moves a few votes into the next voxel.
        own, theirs = (alone.proposals.leaders.T + first_seed == joint.proposals.leaders).nonzero().T
        assert len(own) >= 0.98 * alone.proposals.leaders.shape[1]
        codes = joint.boxes.codes[0, theirs] - torch.nn.functional.pad(shift, (0, 6))
        misses = (
            (codes - alone.boxes.codes[0, own]).flatten(1),
            joint.class_logits[0, theirs] - alone.class_logits[0, own],
        )
        assert (torch.cat(misses, 1).abs().amax(1) < 0.02).float().mean() >= 0.98
        first_point, first_seed = first_point + len(sample.points), seeds.stop
