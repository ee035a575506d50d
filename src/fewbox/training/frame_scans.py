"""Rough scans of what the simulator does not make: vast halls, plain blocks, far sweeps, wide country."""

import numpy as np

from fewbox.geometry.boxes import yaw_rotation


def block_site(rng: np.random.Generator, count: int, outdoors: bool) -> np.ndarray:
    """(about count, 3) points in metres, z up."""
    kind = "outdoors" if outdoors else rng.choice(["table", "room", "hall"], p=[0.24, 0.38, 0.38])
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


def sweep_site(rng: np.random.Generator, count: int) -> np.ndarray:
    """(up to count, 3) points in metres, z up: a lidar at the origin among solid and porous blocks."""
    height, reach = rng.choice([rng.uniform(0.2, 2.5), rng.uniform(1, 2.2)]), _log_uniform(rng, (50, 250))
    low, high = np.radians([(-15, 15), (-25, 3), (-30, 10), (-25, 15), (-22, 22), (-50, 45)][rng.integers(6)])
    beams = rng.choice([16, 32, 40, 64, 128, 2000])
    rays = rng.integers(beams, size=count) / (beams - 1)
    if rng.random() < 0.4:  # beams crowd round the horizon
        pitch = np.interp(rays, [0, 0.2, 0.85, 1], [low, -0.1, 0.03, high])
    else:
        pitch = low + (high - low) * rays
    half_view = rng.choice([np.pi, rng.uniform(0.5, 1.7)])
    heading = rng.uniform(-half_view, half_view, count)
    rays = np.array([np.cos(pitch) * np.cos(heading), np.cos(pitch) * np.sin(heading), np.sin(pitch)])
    depth = np.where(rays[2] < 0, height / np.maximum(-rays[2], 1e-9), np.inf)
    clear, street = _log_uniform(rng, (3, 50)), yaw_rotation(rng.choice([0, rng.uniform(0, 7)]))
    along = 1 / (street.T @ rays + 1e-9).astype(np.float32)
    # Cars, posts, buildings, hedges and crowns: the least size, the greatest, and the depth that rays reach.
    kinds = [
        ((3.5, 1.6, 1.3), (6, 2.2, 2.2), 0),
        ((0.2, 0.2, 0.3), (0.6, 0.6, 5), 0),
        ((6, 6, 2.5), (40, 20, 16), 0),
        ((1, 1, 0.6), (20, 4, 3), 0.5),
        ((3, 3, 3), (10, 10, 12), 2),
    ]
    for kind in rng.choice(5, int(_log_uniform(rng, (6, 90))), p=rng.dirichlet(np.full(5, 1.5))):
        least, greatest, porous = kinds[kind]
        size = rng.uniform(least, greatest)
        aside = rng.choice([-1, 1]) * (
            size[1] / 2 + (clear if kind > 1 else 1.5) + rng.exponential(reach / 10)
        )
        corner = np.array([rng.normal(0, reach / 4), aside, rng.uniform(1, 3) * (kind == 4) - height])
        corner[:2] -= size[:2] / 2
        ends = np.array([corner, corner + size], np.float32)[:, :, None] * along
        enters, leaves = np.minimum(*ends).max(0), np.maximum(*ends).min(0)
        hit = np.flatnonzero((enters > 0) & (enters < leaves))
        stops = enters[hit] + rng.exponential(porous, len(hit))
        depth[hit] = np.minimum(depth[hit], np.where(stops < leaves[hit], stops, np.inf))
    points = (rays * np.minimum(depth + rng.normal(0, 0.02, count), reach)).T[depth < reach]
    points[:, 2] += _terrain(rng, points, 0.012 * reach)
    return points


def aerial_site(rng: np.random.Generator, count: int) -> np.ndarray:
    """(count, 3) points in metres, z up: woods, fields and houses from above."""
    side = rng.choice([_log_uniform(rng, (20, 120)), _log_uniform(rng, (40, 1500))])
    points = rng.random((count, 3)) * [side, side * rng.choice([1, rng.uniform(0.3, 1)]), 0]
    tall, wooded = _log_uniform(rng, (4, 35)), rng.choice([0.05, 0.3, 1, 1, 2])
    for spacing in tall * rng.uniform(0.2, 0.45, 3) + 1.5:  # three grids, so that crowns interlock
        offsets, draws = _in_cells(rng, points, spacing)
        out = np.hypot(*offsets.T) / (0.3 + 0.25 * draws[0])
        top = tall * (0.5 + 0.6 * draws[1]) * (1 - rng.uniform(0.3, 0.7) * out ** rng.uniform(1, 2))
        hit = (out < 1) & (draws[2] < wooded / 2) & (rng.random(count) < rng.uniform(0.6, 0.95))
        returns = top * (1 - rng.exponential(rng.uniform(0.03, 0.25), count))
        points[:, 2] = np.maximum(points[:, 2], hit * returns)
    if wooded < 1:
        offsets, draws = _in_cells(rng, points, rng.uniform(15, 50))
        built = (np.abs(offsets) < 0.15 + 0.25 * draws[:2].T).all(1) & (draws[2] < rng.random())
        roofs = (
            3 + draws[3] * _log_uniform(rng, (3, 25)) + rng.choice([0, 10]) * (0.4 - np.abs(offsets[:, 0]))
        )
        points[built, 2] = roofs[built]
    points[:, 2] += rng.normal(0, 0.05, count) + _terrain(rng, points, 0.04 * side)
    return points


def sloping(points: np.ndarray, gradient: float, heading: float) -> np.ndarray:
    """The same things, as upright as before, on ground that rises toward `heading`."""
    return points + np.outer(points @ [np.cos(heading), np.sin(heading), 0], [0, 0, gradient])


def _in_cells(rng: np.random.Generator, points: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """In a turned grid: (N, 2) offsets from the cells' centres, in sides, and each cell's (4, N) draws."""
    cells, offsets = np.divmod((points @ yaw_rotation(rng.uniform(0, 7)))[:, :2] / side + rng.random(2), 1)
    return offsets - 0.5, rng.random((4, 997))[:, (cells @ [1, 31]).astype(int) % 997]


def _terrain(rng: np.random.Generator, points: np.ndarray, relief: float) -> np.ndarray:
    """(N,) heights: none, as where they were subtracted, or a slope with waves of up to `relief`."""
    plan = points[:, :2]
    waves = np.sin(plan @ rng.normal(0, 1.2 / (plan.std() + 1), (2, 3)) + rng.uniform(0, 7, 3)).sum(1)
    slope = plan @ rng.normal(0, rng.choice([0.02, 0.02, 0.2]), 2)
    return (slope + waves * relief * rng.random() ** 2) * (rng.random() < 0.75)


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
