import numpy as np
import pytest

from fewbox.simulate.catalogue import built_shape
from fewbox.simulate.outdoors.terrain import Knot, ground_ranges, heights, make_terrain
from fewbox.simulate.rng import Rng
from fewbox.simulate.sensors.raycast import NOTHING, cast, instance
from fewbox.simulate.shape import FINISHES, rotation
from fewbox.simulate.sketch import Sketch


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def first_hit(triangles, origin, direction):
    """The range and index of the nearest triangle, by solving origin + t d = a + u (b - a) + v (c - a)."""
    a, b, c = triangles.transpose(1, 0, 2)
    systems = np.stack([np.broadcast_to(direction, a.shape), a - b, a - c], -1)
    t, u, v = np.linalg.solve(systems, (a - origin)[..., None])[..., 0].T
    t = np.where((t > 0) & (u >= 0) & (v >= 0) & (u + v <= 1), t, np.inf)
    return t.min(), t.argmin()


def test_casting_agrees_with_trying_every_triangle():
    rng = np.random.default_rng(0)
    shapes = [built_shape(name, 0) for name in ("car", "bush", "car", "pedestrian", "bush")]
    matrices = np.array([rotation(*rng.uniform(-1, 1, 3)) * rng.uniform(0.7, 1.5, 3) for _ in shapes])
    matrices[2, :, 0] *= -1
    positions = rng.uniform(-2, 2, (5, 3))
    posed = [shape.triangles @ m.T + p for shape, m, p in zip(shapes, matrices, positions, strict=True)]
    triangles = np.concatenate(posed)
    expected = np.concatenate([FINISHES * i + shape.finishes.astype(int) for i, shape in enumerate(shapes)])
    origins = 7 * unit(rng.normal(size=(120, 3)))
    directions = unit(rng.uniform(-2, 2, (120, 3)) - origins)
    scene = instance(shapes, matrices, positions)
    found = cast(scene, origins, directions, np.full(120, 50.0), np.zeros(5 * FINISHES), 0)
    assert 30 < (found[1] != NOTHING).sum() < 115
    for origin, direction, distance, surface, cosine in zip(origins, directions, *found, strict=True):
        nearest, index = first_hit(triangles, origin, direction)
        assert distance == pytest.approx(min(nearest, 50), abs=1e-4)
        assert surface == (expected[index] if nearest < 50 else NOTHING)
        if nearest < 50:
            a, b, c = triangles[index]
            assert cosine == pytest.approx(abs(unit(np.cross(b - a, c - a)) @ direction), abs=1e-3)


def test_each_face_of_a_clear_box_passes_its_share_of_rays():
    sketch = Sketch(0)
    sketch.box((1, 1, 1))
    scene = instance([sketch.shape()], np.eye(3)[None], np.zeros((1, 3)))
    origins = np.random.default_rng(0).uniform((-3, -0.4, 0.1), (-3, 0.4, 0.9), (4000, 3))
    directions = np.tile([1.0, 0, 0], (4000, 1))
    ranges = cast(scene, origins, directions, np.full(4000, 9.0), np.full(FINISHES, 0.7), 1)[0]
    shares = [np.isclose(ranges, distance).mean() for distance in (2.5, 3.5, 9)]
    assert shares == pytest.approx([0.3, 0.21, 0.49], abs=0.03)


def test_rays_stop_where_they_first_meet_a_sloping_road_with_a_kerb_and_a_bank():
    knots = [Knot(4, 0), Knot(4.06, 0.15), Knot(7, 0.15, 0.05), Knot(11, 2.5, 0.1)]
    terrain, rng = make_terrain(Rng(0), knots, 0.08, 0.1, 0.002), np.random.default_rng(0)
    directions = unit(rng.normal(size=(400, 3)) * (1, 1, 0.15) - (0, 0, 0.1))
    origins = np.tile([0, 0, 2.0], (400, 1))
    steps = np.arange(0, 50, 0.02)
    x, y, z = np.ascontiguousarray((origins[:, None] + directions[:, None] * steps[:, None]).reshape(-1, 3).T)
    under = (z < heights(terrain, x, y)).reshape(400, -1)
    expected = np.where(under.any(1), steps[under.argmax(1)], 50)
    assert 0.5 < under.any(1).mean() < 0.95
    # A ray may step over a bump that it only grazes.
    assert (np.abs(ground_ranges(terrain, origins, directions, 50.0) - expected) < 0.12).mean() > 0.97
