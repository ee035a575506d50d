"""The ragged, chunked layer computes what the padded one of the paper does."""

import copy

import pytest
import torch

from fewbox import ops
from fewbox.nn.layers import fold_norms
from fewbox.research.networks.set_abstraction import SetAbstraction


def case(width):
    torch.manual_seed(width)
    points = torch.rand(2, 900, 3) * torch.tensor([3, 3, 0.5])
    centers = points[:, :400].contiguous()
    neighbours = ops.ball_query(points, centers, 0.3, 16)
    padded = (neighbours[..., 1:] == neighbours[..., :1]).float().mean()
    assert 0.05 < padded < 0.6
    layer = SetAbstraction(0.3, width, 24, 16, 40)
    for dense in layer.layers:
        dense.norm.weight.data.normal_()  # negative scales turn a maximum into a minimum
        dense.norm.bias.data.normal_(0.3, 0.3)
    return layer, torch.randn(2, 900, width) + 0.5, points, centers, neighbours


@pytest.fixture(autouse=True, params=[1, 2])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    assert torch.get_num_threads() == request.param
    torch.set_num_threads(before)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("width", [1, 20])
def test_outputs_gradients_and_statistics_equal_the_plain_ones(width, training):
    fast, features, points, centers, neighbours = case(width)
    plain = copy.deepcopy(fast.train(training)).double()
    given, exact = features.clone().requires_grad_(width > 1), features.double().requires_grad_(width > 1)
    found = fast(given, points, centers, neighbours)
    unrectified = []
    for dense in plain.layers:
        dense.norm.register_forward_hook(lambda *call: unrectified.append(call[2].detach().clone()))
    each = plain.plain(exact, points.double(), centers.double(), neighbours)
    expected = each.max(2).values
    torch.testing.assert_close(found, expected.float(), atol=1e-4, rtol=1e-4)

    # The gradient jumps at a ReLU's corner and at a tie, so centres within rounding of either are left out.
    gaps = (expected[:, :, None] - each).detach().flatten(2)
    smooth = (torch.cat(unrectified, 1).view(2, 400, -1).abs().amin(2) > 2e-5) & ~(
        (gaps > 0) & (gaps < 2e-5)
    ).any(2)
    assert smooth.float().mean() > 0.8
    direction = torch.randn_like(found) * smooth[..., None]
    (found * direction).sum().backward()
    (expected * direction).sum().backward()
    for ours, theirs in zip([given, *fast.parameters()], [exact, *plain.parameters()], strict=True):
        assert not theirs.requires_grad or (ours.grad - theirs.grad).norm() < 1e-4 * theirs.grad.norm()
    for ours, theirs in zip(fast.layers, plain.layers, strict=True):
        torch.testing.assert_close(ours.norm.running_mean, theirs.norm.running_mean.float())
        torch.testing.assert_close(ours.norm.running_var, theirs.norm.running_var.float())


@pytest.mark.parametrize("width", [1, 20])
def test_inference_with_folded_norms_equals_the_plain_layer(width):
    layer, *inputs = case(width)
    layer(*inputs)  # moves the running statistics
    expected = layer.eval().plain(*inputs).max(2).values
    with torch.inference_mode():
        for variant in (layer, fold_norms(layer)):
            torch.testing.assert_close(variant(*inputs), expected, atol=1e-4, rtol=1e-4)
            torch.testing.assert_close(variant.per_pair(*inputs).amax(2), expected, atol=1e-4, rtol=1e-4)
