import numpy as np
import pytest
import torch

from fewbox import ops


def assert_same_with_gradient(got, expected, leaf):
    torch.testing.assert_close(got, expected)
    upstream = torch.randn_like(got)
    torch.testing.assert_close(*(torch.autograd.grad(value, leaf, upstream) for value in (got, expected)))


def indexed(values, indices):
    return torch.stack([scene[rows] for scene, rows in zip(values, indices, strict=True)])


def test_gather():
    values, indices = torch.randn(2, 9, 4, requires_grad=True), torch.randint(9, (2, 5, 3))
    assert_same_with_gradient(ops.gather(values, indices), indexed(values, indices), values)


@pytest.mark.parametrize(("width", "count"), [(3, 4), (16, 1), (41, 5)])
def test_gather_max(backend, width, count):
    values = torch.randint(4, (2, 20, width)).float().requires_grad_()  # with many ties
    neighbours = torch.randint(20, (2, 37, count))
    expected = indexed(values, neighbours).max(2).values
    assert_same_with_gradient(ops.gather_max(values, neighbours), expected, values)
    assert torch.equal(ops.gather_max(values.detach(), neighbours), expected)


def test_gather_max_takes_views_and_keeps_the_type(backend):
    values, neighbours = torch.randn(1, 20, 9).bfloat16().mT, torch.randint(9, (1, 4, 6)).int()[..., ::2]
    torch.testing.assert_close(ops.gather_max(values, neighbours), indexed(values, neighbours).amax(2))


def test_interpolate(backend):
    features = torch.randn(2, 10, 35, requires_grad=True)
    indices, weights = torch.randint(10, (2, 37, 3)), torch.rand(2, 37, 3)
    expected = torch.einsum("bnkc,bnk->bnc", indexed(features, indices), weights)
    assert_same_with_gradient(ops.interpolate(features, indices, weights), expected, features)


def test_local_shape(backend):
    points, centers = torch.rand(2, 60, 3), torch.rand(2, 130, 3)
    with ops.plain_twins():
        patches = ops.ball_query(points, centers, 0.4, 8)
    moments = ops.local_shape(points, centers, patches, 0.4).cpu().numpy()
    points, centers, patches = (tensor.cpu().numpy() for tensor in (points.double(), centers, patches))
    entries = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
    for scene, center in np.ndindex(2, 130):
        offsets = (points[scene, np.unique(patches[scene, center])] - centers[scene, center]) / 0.4
        covariance = np.cov(offsets.T, bias=True) if len(offsets) > 1 else np.zeros((3, 3))
        inverse = np.linalg.inv(covariance + 1e-3 * np.eye(3))
        expected = [*offsets.mean(0), *4 * covariance[entries], *inverse[entries] / inverse.trace()]
        assert moments[scene, center] == pytest.approx(expected, abs=2e-4)


def test_a_plane_gives_its_normal(backend):
    points = (torch.rand(1, 24, 2) - 0.5) @ torch.tensor([[1, 0, 0], [0, 0.8, 0.6]])
    normal = ops.local_shape(points, points[:, :1], torch.arange(24)[None, None], 0.5)[0, 0, 9:]
    assert normal.tolist() == pytest.approx([0, 0.36, 0.64, 0, 0, -0.48], abs=0.01)


@pytest.mark.parametrize("index", [-1, 5])
def test_cpu_kernels_refuse_an_index_out_of_range(index):
    values, points, indices = torch.zeros(1, 5, 16), torch.zeros(1, 5, 3), torch.full((1, 5, 3), index)
    for call in (
        lambda: ops.gather_max(values, indices),
        lambda: ops.gather_max(values.clone().requires_grad_(), indices),
        lambda: ops.interpolate(values, indices, points),
        lambda: ops.local_shape(points, points, indices, 1),
    ):
        with pytest.raises(IndexError):
            call()
