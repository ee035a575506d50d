"""The papers' equations against computations that share no code with ours."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import normalize

from fewbox import ops
from fewbox.nn import class_vae, geometric_vae
from fewbox.nn.attention import CrossAttention, attend
from fewbox.nn.bank import PrototypeBank
from fewbox.nn.geometric_prototypes import BANK_STRIDE, GeometricPrototypes, assign_hard
from fewbox.nn.refining import Seeds
from fewbox.nn.targets import Match, Targets
from fewbox.nn.vae import FoldingDecoder, Latents, PrototypicalVae, divergence
from fewbox.nn.voting import Proposals
from fewbox.research.networks.assignment import assign_capped, assign_soft, first_of_each_class
from fewbox.research.networks.attention import ReleasedAttention
from fewbox.research.networks.class_vae import MOMENTUM, ClassVae
from fewbox.research.networks.support_tokens import SupportTokens, instance_features


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def settled(bank):
    """Past the warm-up, in which a prototype is the plain mean of its targets."""
    bank.updates.fill_(1e6)
    return bank.prototypes.clone()


def targets_of(classes):
    classes = torch.tensor(classes)
    boxes = torch.ones(*classes.shape, 7)
    return Targets(boxes, boxes, classes, classes >= 0, torch.zeros(len(classes), 1))


def test_the_bank_is_a_moving_average_of_its_members():
    bank, features = PrototypeBank(3, 4, 0.9), torch.randn(5, 4)
    old = settled(bank)
    bank.update(features, torch.eye(3)[[0, 2, 0, 2, 2]])
    expected = [
        0.9 * old[0] + 0.1 * features[[0, 2]].mean(0),
        old[1],
        0.9 * old[2] + 0.1 * features[[1, 3, 4]].mean(0),
    ]
    torch.testing.assert_close(bank.prototypes, torch.stack(expected))


def test_only_seeds_on_objects_move_the_geometric_prototypes():
    module = GeometricPrototypes(CrossAttention(8, 8), 3, 8, 0.5)
    old, features, instance_ids = settled(module.bank), torch.randn(1, 200, 8), torch.randint(-1, 1, (1, 200))
    module(features, Seeds(None, None, targets_of([[0]]), instance_ids))
    objects = normalize(features[:, ::BANK_STRIDE][instance_ids[:, ::BANK_STRIDE] == 0], dim=-1)
    nearest = torch.cdist(objects, normalize(old, dim=-1)).argmin(1)
    expected = torch.stack([(old[k] + objects[nearest == k].mean(0)) / 2 for k in range(3)])
    torch.testing.assert_close(module.bank.prototypes, expected)


def test_hard_and_soft_assignment():
    similarity, members = (
        torch.tensor([[0.9, 0.1, 0.0], [0.8, 0.7, 0.2], [0.0, 0.0, 1.0]]),
        torch.tensor([1, 1, 0]) > 0,
    )
    assert assign_hard(similarity, members).tolist() == [[1, 0, 0], [1, 1, 1], [0, 0, 0]]  # the idle take one
    exponentials = np.exp(similarity[:2].numpy() * 10)
    soft = assign_soft(similarity, members)
    np.testing.assert_allclose(soft[:2], exponentials / exponentials.sum(1, keepdims=True), rtol=1e-5)
    assert not soft[2].any()


def test_capped_assignment_keeps_the_released_limits():
    similarity = torch.rand(2, 300, 40) + torch.linspace(0, 0.3, 40)
    foreground, classes = torch.rand(2, 300) < torch.tensor([[0.2], [0.9]]), torch.randint(0, 3, (2, 300))
    chosen, members = first_of_each_class(foreground, classes, 4)
    assigned = assign_capped(ops.gather(similarity, chosen), members, foreground.sum(1))
    for scene, some in enumerate(assigned):
        weights = torch.zeros(300, 40).index_copy(0, chosen[scene], some)
        firsts = [torch.where(foreground[scene] & (classes[scene] == name))[0][:10] for name in range(3)]
        used = torch.cat(firsts).sort().values
        assert torch.equal(torch.where(weights.sum(1) == 1)[0], used)
        places = int(foreground[scene].sum()) // 40 + 1
        assert weights.sum(0).max() <= places
        for seed in used:  # every prototype that it likes better is full
            better = similarity[scene, seed] > similarity[scene, seed, weights[seed].argmax()]
            assert (weights.sum(0)[better] == places).all()


def reference_attention(ours):
    width = ours.query.in_features
    theirs = nn.MultiheadAttention(width, ours.heads, batch_first=True)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key_value.weight])
    theirs.in_proj_bias.data = torch.cat([ours.query.bias, ours.key_value.bias])
    theirs.out_proj.load_state_dict(ours.out.state_dict())
    return lambda features, bank: theirs(features, *[bank.expand(len(features), -1, -1)] * 2)[0]


@pytest.mark.parametrize("heads", [1, 4])
def test_attention_equals_pytorchs(heads):
    ours, features, bank = CrossAttention(16, 16, heads), torch.randn(2, 9, 16), torch.randn(1, 5, 16)
    torch.testing.assert_close(ours(features, bank), features + reference_attention(ours)(features, bank))


@pytest.mark.parametrize("masked", [False, True])
def test_attention_in_bfloat16_is_close_to_float32(masked):
    query, key, value = (part.bfloat16() for part in torch.randn(3, 2, 4, 9, 16))
    mask = (torch.arange(9) % 3 > 0).expand(2, 1, 1, 9) if masked else None
    exact = attend(query.float(), key.float(), value.float(), mask)
    torch.testing.assert_close(attend(query, key, value, mask).float(), exact, atol=0.03, rtol=0.02)


def test_the_released_block_normalises_the_sum():
    ours, features, bank = ReleasedAttention(16), torch.randn(2, 9, 16), torch.randn(1, 5, 16)
    ours.dropout.eval()
    total = features + reference_attention(ours)(features, bank)
    expected = (total - total.mean((0, 1))) / (total.var((0, 1), correction=0) + 1e-5).sqrt()
    torch.testing.assert_close(ours(features, bank), expected)


def test_an_episode_offers_own_classes_first_with_instances_of_other_scenes():
    module, instances = SupportTokens(4, 5, ways=3, shots=3), torch.rand(2, 3, 4)
    tokens = module.episode(instances, torch.tensor([[3, 1, -1], [3, 3, -1]]))
    unit = normalize(instances, dim=-1)
    # The first scene: class 1 from itself, class 3 from the other scene and cycled, then the filler.
    torch.testing.assert_close(tokens[0, 0], unit[0, 1].expand(4, 4))
    torch.testing.assert_close(tokens[0, 1, 1:], unit[1, [0, 1, 0]])
    torch.testing.assert_close(tokens[0, 1, 0], normalize(instances[1, [0, 1, 0]].mean(0), dim=0))
    torch.testing.assert_close(tokens[:, 2], module.filler.expand(2, 4, 4))
    # The second: its own class 3, then the batch's class 1.
    torch.testing.assert_close(tokens[1, :2, 1], unit[0, :2])
    assert SupportTokens(4, 5, ways=3, shots=1).tokens.shape == (3, 1, 4)


def test_an_instance_is_the_maximum_over_its_grouped_votes():
    each, members = torch.rand(1, 2, 3, 4), torch.tensor([[[0, 1, 2], [2, 3, 2]]])
    seeds = Seeds(None, None, targets_of([[7, 8, 9]]), torch.tensor([[0, -1, 1, 0, 2]]))
    features, classes = instance_features(Proposals(None, None, None, members, None, None, each), seeds)
    assert classes.tolist() == [[7, 8, -1]]
    torch.testing.assert_close(features[0, 0], each[0, 0, 0].maximum(each[0, 1, 1]))
    torch.testing.assert_close(features[0, 1], each[0, members[0] == 2].amax(0))


@given(st.integers(0, 2**31), st.floats(-8, 3))
def test_the_kl_equals_torch_distributions(seed, level):
    mean, noise, prototype = torch.randn(3, 6, 5, generator=torch.Generator().manual_seed(seed)).double()
    log_variance = level + noise
    expected = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(prototype, 1)).sum(-1)
    torch.testing.assert_close(divergence(Latents(mean, log_variance, mean), prototype), expected)
    plain = kl_divergence(Normal(mean, 1), Normal(prototype, 1)).sum(-1)
    torch.testing.assert_close(divergence(Latents(mean, None, mean), prototype), plain)


def test_samples_have_the_predicted_variance_and_detection_takes_the_mean():
    vae, features = PrototypicalVae(2, 2, 49, 1, variational=True), torch.zeros(20_000, 2)
    vae.log_variance.bias.data = torch.tensor([0.25, 4.0]).log()
    sample = vae(features, features + 3).sample
    torch.testing.assert_close(sample.mean(0), torch.tensor([3.0, 3.0]), atol=0.05, rtol=0)
    torch.testing.assert_close(sample.std(0), torch.tensor([0.5, 2.0]), atol=0, rtol=0.03)
    assert (vae.eval()(features, features + 3).sample == 3).all()


def test_a_fold_is_an_mlp_on_the_latent_joined_to_each_point():
    decoder, latents = FoldingDecoder(6, 49, 0.2), torch.randn(3, 6)
    assert decoder(latents).shape == (3, 49, 3)
    assert np.ptp(decoder.plane.numpy(), axis=0) == pytest.approx([0.4, 0.4])
    fold, joined = (
        decoder.first,
        torch.cat([latents[:, None].expand(3, 49, 6), decoder.plane.expand(3, 49, 2)], -1),
    )
    hidden = joined @ torch.cat([fold.of_latent.weight, fold.of_point.weight], 1).T + fold.of_latent.bias
    torch.testing.assert_close(fold(latents, decoder.plane), fold.out(hidden.relu()))


def test_gp_vae_is_k_means_with_a_kl_to_the_nearest_prototype_and_a_scene_chamfer():
    count = geometric_vae.DECODED_SEEDS  # so that every seed is decoded
    module, features = geometric_vae.GeometricVae(2, 8, 0.9, variational=False), torch.randn(2, count, 8)
    points = torch.rand(2, 300, 3)
    module.bank.prototypes.mul_(0.1)
    old = settled(module.bank)
    losses = module(features, Seeds(points, points[:, :count], None, None)).losses

    means = module.mean(features)
    sample = means[:, ::BANK_STRIDE]
    nearest = torch.cdist(sample, old[None]).argmin(-1)
    moved = torch.stack([0.9 * old[k] + 0.1 * sample[nearest == k].mean(0) for k in range(2)])
    torch.testing.assert_close(module.bank.prototypes, moved)
    kl = torch.cdist(means, moved[None]).amin(-1).square().mean() / 2
    torch.testing.assert_close(losses["seed_kl"], geometric_vae.KL_WEIGHT * kl / 8)

    patches = (points[:, :count, None] + module.vae.decoder(means)).flatten(1, 2)
    around = ops.gather(points, ops.ball_query(points, points[:, :count].contiguous(), 0.2, 49).flatten(1))
    squared = (patches[:, :, None] - around[:, None]).square().sum(-1)
    chamfer = (squared.amin(1).mean(1) + squared.amin(2).mean(1)).mean()
    torch.testing.assert_close(losses["scene_chamfer"], geometric_vae.CHAMFER_WEIGHT * chamfer)


def test_cp_vae_moves_each_prototype_by_the_positives_of_its_class():
    module, features, points = (
        ClassVae(8, 3, variational=False),
        torch.randn(1, 6, 8),
        torch.rand(1, 50, 3),
    )
    old, members = settled(module.bank), torch.arange(12).view(1, 6, 2)
    positive, classes = torch.tensor([[1, 1, 1, 0, 0, 1]]) > 0, torch.tensor([[0, 2, 0, 1, 0, -1]])
    proposals = Proposals(None, None, None, members, points[:, :6], features)
    match = Match(classes, torch.zeros(1, 6), positive, classes)
    losses = module(features, Seeds(points, points, None, None), proposals, match).losses
    means, rate = module.mean(features)[0], 1 - MOMENTUM
    moved = torch.stack([old[0].lerp(means[[0, 2]].mean(0), rate), old[1], old[2].lerp(means[1], rate)])
    torch.testing.assert_close(module.bank.prototypes, moved)
    kl = (means[:3] - moved[[0, 2, 0]]).square().mean() / 2
    torch.testing.assert_close(losses["proposal_kl"], class_vae.KL_WEIGHT * kl)


def test_the_reverse_mapping_covers_the_balls_of_a_proposals_seeds_and_nothing_else():
    points = torch.rand(1, 300, 3)
    members = torch.tensor([[[4, 9, 4, 4], [7, 7, 7, 7]]])
    found = class_vae.reverse_map(Seeds(points, points[:, :20], None, None), members)
    assert found.shape == (1, 2, 256, 3)
    for own, seeds in zip(found[0], ([4, 9], [7]), strict=True):
        near = points[0, torch.cdist(points[0], points[0, seeds]).amin(1) < 0.2]
        assert torch.equal(own.unique(dim=0), near.unique(dim=0))
