import numpy as np
import torch

from fewbox.geometry.scene import BACKGROUND, UNKNOWN
from fewbox.nn.refining import Seeds
from fewbox.nn.targets import Match, Targets
from fewbox.research.comparisons import RECIPES
from fewbox.research.comparisons.meta_det3d import choose_ways, cut_out_objects
from fewbox.research.comparisons.one_class import only_class


def test_meta_votenet_knows_a_class_by_its_prototype_alone(job_of):
    job = job_of("meta-votenet")
    network, points = job.network().eval(), job.batches(job.scenes)(0).points[:1]
    network.bank.prototypes.uniform_(0, 100)
    before = network(points).class_logits[..., :-1]
    network.bank.prototypes.copy_(network.bank.prototypes.flip(0))
    torch.testing.assert_close(network(points).class_logits[..., :-1], before.flip(-1))
    assert (before - before.flip(-1)).abs().max() > 1e-3


def test_a_scene_is_never_its_own_support(job_of):
    network = job_of("meta-votenet").network()
    network.bank.prototypes.fill_(7)
    features = torch.tensor([[1.0, 2], [3, 9]])[..., None].expand(-1, -1, network.voting.width)
    match = Match(None, None, torch.tensor([[True, True], [True, False]]), torch.tensor([[0, 1], [0, 0]]))
    prototypes, _ = network.episode(features, match)
    assert prototypes[:, :3, 0].tolist() == [[3, 7, 7], [1, 2, 7]]
    assert network.bank.prototypes[:3, 0].tolist() == [2, 2, 7]


def test_meta_det3d_guides_both_the_votes_and_the_proposals(job_of):
    job = job_of("meta-det3d")
    network = job.network().eval()
    described = network.find_seeds(job.batches(job.scenes)(0).points[:1])
    of_seeds = torch.arange(network.vectors.shape[1])[None] < network.backbone.width
    plain, voting, proposing = (
        network.search(*described, 1.0 + raised) for raised in (0 * of_seeds, of_seeds, ~of_seeds)
    )
    assert not torch.equal(voting.proposals.votes, plain.proposals.votes)
    assert torch.equal(proposing.proposals.votes, plain.proposals.votes)
    torch.testing.assert_close(proposing.proposals.features, 2 * plain.proposals.features)


def test_meta_det3d_ends_with_a_vector_for_each_class(job_of):
    *_, last = RECIPES["meta-det3d"](job_of("meta-det3d"))
    assert torch.pdist(last.objective.network.vectors).min() > 0


def test_only_shots_are_cut_out_for_a_novel_class(job_of):
    job = job_of("meta-det3d")
    objects = cut_out_objects(job)
    for name in job.task.novel:
        ((scan, box),) = job.task.draw(name)
        scene = job.task.folder.whole(scan)
        shot = (scene.points[scene.instance_ids == box] - scene.boxes.center[box]).astype(np.float32)
        assert set(map(tuple, objects[job.numbers[name]].flatten(0, 1).numpy())) <= set(map(tuple, shot))


def test_an_episode_seeks_the_scenes_own_classes_and_takes_the_others_for_background():
    instance_ids = torch.tensor([[0, 1, 2, BACKGROUND, UNKNOWN]])
    targets = Targets(
        None, None, torch.tensor([[7, 2, 7, 5]]), torch.tensor([[True] * 3 + [False]]), instance_ids
    )
    ways = [set(choose_ways(targets, 10)[0].tolist()) for _ in range(50)]
    assert set.intersection(*ways) == {2, 7}
    seeds = only_class(Seeds(None, None, targets, instance_ids), torch.tensor([7]))
    assert seeds.targets.valid.tolist() == [[True, False, True, False]]
    assert (
        seeds.instance_ids.tolist()
        == seeds.targets.instance_ids.tolist()
        == [[0, BACKGROUND, 2, BACKGROUND, UNKNOWN]]
    )
