from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fewbox.nn.refining import Seeds
from fewbox.nn.targets import Targets
from fewbox.research.comparisons.detr import COPIES, assign
from fewbox.research.comparisons.groupfree import closest_seeds
from fewbox.research.comparisons.transformer import DECODER_LAYERS, QUERIES
from fewbox.research.objective import PaperObjective


def test_groupfree_picks_each_objects_own_seeds_nearest_its_center():
    positions = torch.arange(10.0)[None, :, None] * torch.tensor([1, 0, 0])
    instance_ids = torch.tensor([[0, 0, 0, -1, 0, 0, 0, 1, 1, -1]])
    boxes = torch.tensor([[[3.0, 0, 0, 1, 1, 1, 0], [8, 0, 0, 1, 1, 1, 0], [0, 0, 0, 1, 1, 1, 0]]])
    picked = closest_seeds(Seeds(None, positions, Targets(boxes, *[None] * 4), instance_ids))
    assert picked[0].nonzero().flatten().tolist() == [1, 2, 4, 5, 7, 8]


def test_groupfree_trains_a_query_on_the_object_it_lies_on_in_every_layer(job_of):
    job = job_of("groupfree-pvae")
    batch = job.batches(job.scenes)(0)
    prediction = job.network()(batch.points, batch.targets)
    instance_ids = batch.targets.instance_ids.gather(
        1, prediction.seed_index.gather(1, prediction.proposals.leaders)
    )
    assert instance_ids.shape == (2, DECODER_LAYERS * QUERIES) and (instance_ids >= 0).any()
    assert torch.equal(torch.where(prediction.match.positive, prediction.match.box, -1), instance_ids.long())


def test_3detr_matches_every_box_equally_often_in_every_layer(job_of):
    job = job_of("3detr-pvae")
    batch = job.batches(job.scenes)(0)
    match = job.network()(batch.points, batch.targets).match
    chosen = torch.where(match.positive, match.box, -1).view(2, DECODER_LAYERS, QUERIES, 1)
    counts = (chosen == torch.arange(batch.targets.valid.shape[1])).sum(2)
    assert torch.equal(counts, COPIES * batch.targets.valid[:, None].expand_as(counts))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 2**32))
def test_the_assignment_is_the_cheapest(seed):
    cost = np.random.default_rng(seed).random((5, 4))
    cost[:, 1] = np.inf
    chosen = assign(cost)
    assert sorted(chosen) == [-1, -1, 0, 2, 3]
    cheapest = min(cost[rows, [0, 2, 3]].sum() for rows in permutations(range(5), 3))
    assert cost[chosen >= 0, chosen[chosen >= 0]].sum() == pytest.approx(cheapest)


@pytest.mark.parametrize("detector", ["groupfree", "3detr"])
def test_pvae_plugs_in_before_and_after_the_decoder(detector, job_of):
    job = job_of(f"{detector}-pvae")
    network, batch = job.network(), job.batches(job.scenes)(0)
    losses = PaperObjective(network)(batch)
    assert all(losses[name] > 0 for name in ("seed_kl", "scene_chamfer", "proposal_kl", "object_chamfer"))
    network.eval()
    for refiner in (network.seed_refiner, network.proposal_refiner):
        before = network(batch.points[:1]).class_logits
        refiner.bank.prototypes.add_(1)
        assert not torch.equal(network(batch.points[:1]).class_logits, before)


@pytest.mark.parametrize("name", ["groupfree-pvae", "3detr-pvae", "meta-votenet"])
def test_a_batch_with_no_boxes_has_a_finite_loss(name, job_of):
    job = job_of(name)
    scene = job.scenes[0]
    batch = job.batches([scene.with_boxes(np.zeros(len(scene.boxes), bool))])(0)
    assert sum(PaperObjective(job.network())(batch).values()).isfinite()
