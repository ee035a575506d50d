"""Rough scans of what the simulator does not make: vast halls, open ground, and blocks on a plane."""

import numpy as np

from fewbox.geometry.boxes import yaw_rotation


def block_site(rng: np.random.Generator, count: int) -> np.ndarray:
    """(about count, 3) points in metres, z up."""
    kind = rng.choice(["table", "room", "hall", "outdoors"], p=[0.15, 0.25, 0.25, 0.35])
    widths, things, heights = {
        "table": ((0.5, 1.8), (0.04, 0.3), (0, 0)),
        "room": ((3, 10), (0.3, 2), (2.2, 3.3)),
        "hall": ((10, 70), (0.6, 5), (3, 10)),
        "outdoors": ((15, 200), (1, 7), (0, 0)),
    }[kind]
    length = _log_uniform(rng, widths)
    plan = np.array([length, length * rng.uniform(0.4, 1), 0])
    height = rng.uniform(*heights)
    # Each face is a corner and two edges.
    faces = [np.array([-plan / 2, plan * [1, 0, 0], plan * [0, 1, 0]])]
    if height:
        shell = _block(np.zeros(3), plan + np.array([0, 0, height]), 0)
        faces += [face for face in shell[:4] if rng.random() < 0.75] + [shell[4]] * (rng.random() < 0.5)
    ranked = rng.random() < 0.5
    for _ in range(rng.integers(1, 12) + int(rng.uniform(0, 3) * length)):
        size = _log_uniform(rng, things, 3)
        if kind == "outdoors" and rng.random() < 0.08:
            size = rng.uniform(0.08, 0.3, 3) * [length, length, min(length, 60)]  # a building
        size[2] = min(size[2], 0.8 * (height or np.inf))
        foot = plan * rng.uniform(-0.42, 0.42, 3)
        faces += list(
            _block(foot, size, 0 if ranked else rng.uniform(0, np.pi))[: rng.choice([4, 5, 5, 5, 6])]
        )
    points = _on_faces(rng, np.array(faces), 4 * count)
    if kind == "outdoors":
        points = _outdoors(rng, points, plan)
    if rng.random() < 0.5:  # from one station, density falls with distance
        station = plan * rng.uniform(-0.3, 0.3, 3)
        nearness = 1 / (np.linalg.norm(points - station, axis=1) + length * rng.uniform(0.03, 0.3)) ** 2
        points = points[np.argsort(rng.exponential(size=len(points)) / nearness)[:count]]
    points = rng.permutation(points)[:count]
    return points + rng.normal(0, things[0] * rng.choice([0, 0.01, 0.03]), points.shape)


def _outdoors(rng: np.random.Generator, points: np.ndarray, plan: np.ndarray) -> np.ndarray:
    """Add trees, and roll the ground."""
    trees = rng.integers(1, 3 + plan[0])
    feet, heights = plan * rng.uniform(-0.5, 0.5, (trees, 3)), rng.uniform(2, 5 + plan[0] / 12, trees)
    tree = rng.integers(trees, size=int(len(points) * rng.uniform(0, 0.5) ** 1.5))
    crown = rng.random(len(tree)) < 0.85
    offsets = rng.normal(0, 0.15, (len(tree), 3)) * np.where(crown, 1, 0.1)[:, None]
    offsets[:, 2] += np.where(crown, 0.7, rng.uniform(0, 0.6, len(tree)))
    points = np.concatenate([points, feet[tree] + offsets * heights[tree, None]])
    waves = rng.normal(0, 4 / plan[0], (2, 3))
    points[:, 2] += (
        np.sin(points[:, :2] @ waves + rng.uniform(0, 7, 3)).sum(1) * plan[0] * rng.uniform(0, 0.004)
    )
    return points


def _block(foot: np.ndarray, size: np.ndarray, yaw: float) -> np.ndarray:
    """(6, 3, 3): four sides, the top and the bottom."""
    x, y, z = (yaw_rotation(yaw) * size).T
    low = foot - (x + y) / 2
    return np.array(
        [[low, x, z], [low, y, z], [low + y, x, z], [low + x, y, z], [low + z, x, y], [low, x, y]]
    )


def _on_faces(rng: np.random.Generator, faces: np.ndarray, count: int) -> np.ndarray:
    areas = np.linalg.norm(np.cross(faces[:, 1], faces[:, 2]), axis=1)
    corners, first, second = np.repeat(faces, rng.multinomial(count, areas / areas.sum()), axis=0).swapaxes(
        0, 1
    )
    return corners + first * rng.random((count, 1)) + second * rng.random((count, 1))


def _log_uniform(
    rng: np.random.Generator, limits: tuple[float, float], count: int | None = None
) -> np.ndarray:
    return np.exp(rng.uniform(np.log(limits[0]), np.log(limits[1]), count))
