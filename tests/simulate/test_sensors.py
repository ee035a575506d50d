import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox.simulate.sensors.depth_noise import NO_SURFACE, SensorModel, measure
from fewbox.simulate.sensors.raster import aim, rasterise
from fewbox.simulate.shape import FINISHES
from fewbox.simulate.sketch import Sketch


def cast_rays(triangles, camera):
    """1 / depth by solving ray = a + u (b - a) + v (c - a) for every pixel and triangle."""
    row, column = np.mgrid[: camera.rows, : camera.columns]
    across, down = column - (camera.columns - 1) / 2, row - (camera.rows - 1) / 2
    rays = np.dstack([across / camera.focal, down / camera.focal, np.ones(row.shape)]) @ camera.axes
    inverse_depth = np.zeros(row.shape)
    for a, b, c in triangles.astype(float):
        matrices = np.stack(np.broadcast_arrays(rays, a - b, a - c), -1)
        depth, u, v = np.moveaxis(np.linalg.inv(matrices) @ (a - camera.position), -1, 0)
        inverse_depth = np.maximum(
            inverse_depth, np.where((depth > 0) & (u >= 0) & (v >= 0) & (u + v <= 1), 1 / depth, 0)
        )
    return inverse_depth


@given(st.integers(0, 10**6))
def test_the_rasteriser_agrees_with_ray_casting_even_behind_the_camera(seed):
    rng = np.random.default_rng(seed)
    triangles = (rng.normal(0, 1.5, (25, 1, 3)) + rng.normal(0, 1.5, (25, 3, 3))).astype(np.float32)
    camera = aim((0.1, 0.2, 0.3), *rng.uniform(-1.5, 1.5, 3), 1.2, 500)
    np.testing.assert_allclose(
        rasterise(triangles, camera)[0], cast_rays(triangles, camera), rtol=1e-4, atol=1e-6
    )


def board_before_wall(sensor, dark=0.0):
    """A board 0.4 m wide at 1 m, and a wall at 3 m: the points, and whether each is on the board."""
    sketch = Sketch(0)
    sketch.box((0.4, 0.001, 6), (0, 0.0005, 0))
    sketch.box((20, 0.001, 6), (0, 2.0005, 0))
    shape = sketch.shape()
    triangles = shape.triangles + np.float32([0, 2.0005, -3])
    camera = aim((0, 0, 0), 0, 0, 0, 1.0, 30_000)
    inverse_depth, hit = rasterise(triangles, camera)
    darkness = np.zeros(FINISHES)
    darkness[0] = dark
    surfaces = shape.finishes[hit].astype(np.int32)
    return measure(inverse_depth, surfaces, camera, sensor, darkness, np.random.default_rng(0))


def test_a_perfect_sensor_returns_every_pixel_on_its_surface():
    points, surfaces = board_before_wall(SensorModel())
    assert len(points) == 30_000
    np.testing.assert_allclose(points[:, 1], np.where(surfaces == 0, 1, 3), atol=2e-3)
    assert np.abs(points[surfaces == 0, 0]).max() == pytest.approx(0.2, abs=0.006)


def test_noise_grows_with_the_square_of_range():
    points, surfaces = board_before_wall(SensorModel(far_noise=0.001))
    assert points[surfaces == 0, 1].std() == pytest.approx(0.001, rel=0.1)
    assert points[surfaces == 1, 1].std() == pytest.approx(0.009, rel=0.1)


def test_disparity_comes_in_steps():
    points, _ = board_before_wall(SensorModel(far_noise=0.003, disparity_step=0.003))
    steps = 1 / points[:, 1] / 0.003
    np.testing.assert_allclose(steps, steps.round(), atol=1e-3)


def test_the_projector_casts_a_shadow_on_one_side():
    points, surfaces = board_before_wall(SensorModel(baseline=0.075))
    wall = points[surfaces == 1, 0]
    # The projector, 0.075 m to the left, lights the wall past the board's right edge from -0.075 + 3 * 0.275.
    assert wall[wall > 0].min() == pytest.approx(0.75, abs=0.03)
    assert wall[wall < 0].max() == pytest.approx(-0.6, abs=0.03)


def test_flying_pixels_leave_the_surfaces_and_belong_to_nothing():
    points, surfaces = board_before_wall(SensorModel(flying=1.0))
    between = (points[:, 1] > 1.01) & (points[:, 1] < 2.99)
    assert between.sum() > 300 and (surfaces[between] == NO_SURFACE).all()


def test_a_dark_surface_leaves_holes():
    whole, half, none = ((board_before_wall(SensorModel(), dark)[1] == 0).sum() for dark in (0.0, 0.5, 2.0))
    assert 0.3 < half / whole < 0.7 and none == 0
