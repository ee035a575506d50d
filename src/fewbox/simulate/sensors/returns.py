"""What comes back from a lidar's pulses."""

import numpy as np

from fewbox.simulate.outdoors.terrain import Terrain, grass_heights, ground_ranges, heights
from fewbox.simulate.rng import Rng
from fewbox.simulate.sensors.lidars import Pattern
from fewbox.simulate.sensors.raycast import NOTHING, Instances, cast
from fewbox.simulate.shape import FINISHES, FOLIAGE, GLASS

_MOST_RETURNS = 4
_DEAD_ZONE = 1.2  # metres after a return in which a pulse can give no other


def scan(
    rng: Rng, pattern: Pattern, terrain: Terrain, scene: Instances, painted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) points and the (N,) thing that each lies on, or NOTHING. `painted`: (things,) is a vehicle."""
    np_rng = rng.arrays()
    origins, directions = _mounted(pattern, terrain)
    clearness, loss = _materials(rng, np_rng, painted)
    rain = not pattern.airborne and rng.chance(0.12)
    # The range at which half the returns from a surface that faces the sensor are lost.
    fade = np.inf if pattern.airborne else rng.uniform(85, 170)
    ground_fade = fade * (rng.uniform(0.2, 0.6) if rain else rng.uniform(0.55, 1))
    jitter, onward = rng.uniform(0.03, 0.14), rng.uniform(0.15, 0.6)
    if not pattern.airborne or rng.chance(0.3):  # surveys are often cut to their first returns
        onward = 0
    # Beams are wide and not quite in line with each other, which blurs a thing's outline.
    beam_error = rng.uniform(0, 1) * rng.chance(0.7) * (not pattern.airborne)
    misplaced, misaimed = 0.025 * beam_error, 0.0016 * beam_error  # metres, radians
    ground = ground_ranges(terrain, origins, directions, pattern.reach)
    lands = ground < pattern.reach
    points, things = [], []
    for number in range(_MOST_RETURNS):
        ranges, surfaces, cosines = cast(scene, origins, directions, ground, clearness, rng.getrandbits(60))
        hit, count = surfaces != NOTHING, len(ranges)
        leaf, instance_ids = hit & (surfaces % FINISHES == FOLIAGE), surfaces // FINISHES
        bare = np.flatnonzero(~hit & lands)
        ranges[bare], cosines[bare] = _in_grass(
            np_rng, terrain, origins[bare], directions[bare], ranges[bare]
        )
        cosines[leaf] = 0.5  # a clump has leaves at every angle
        weakness = np.square(ranges / np.where(hit, fade, ground_fade)) / np.sqrt(cosines + 1e-4)
        chance = (1 - loss[surfaces] * hit) / (1 + weakness * weakness * weakness)
        kept = (hit | lands) & (np_rng.random(count) < chance)
        measured = ranges + np_rng.standard_normal(count) * np.where(leaf, jitter, pattern.noise)
        if not pattern.airborne:
            _mix_at_edges(np_rng, measured, instance_ids, rng.uniform(0, 0.25))
        if rain:
            drops = np_rng.choice(count, int(count * rng.log_uniform(0.0005, 0.012)))
            distances = 0.8 + np_rng.exponential(rng.uniform(1.5, 6), len(drops))
            drops, distances = drops[distances < ranges[drops]], distances[distances < ranges[drops]]
            measured[drops], instance_ids[drops], kept[drops] = distances, NOTHING, True
        places = (origins + directions * measured[:, None]).compress(kept, 0)
        blur = np.hypot(misplaced, misaimed * measured[kept])[:, None] * (1, 1, 0.4)
        points.append(places + blur * np_rng.standard_normal(places.shape))
        things.append(instance_ids[kept])
        if not onward or number == _MOST_RETURNS - 1:
            break
        going = np.flatnonzero(leaf & (np_rng.random(count) < onward) & (ground > ranges + _DEAD_ZONE))
        skipped, directions, lands = ranges[going] + _DEAD_ZONE, directions[going], lands[going]
        origins, ground = origins[going] + directions * skipped[:, None], ground[going] - skipped
    return np.concatenate(points), np.concatenate(things)


def _mounted(pattern: Pattern, terrain: Terrain) -> tuple[np.ndarray, np.ndarray]:
    """The pattern's rays on this ground: a path bends with the road, and a sensor leans with the slope."""
    origins, directions = pattern.origins.copy(), pattern.directions
    if pattern.fixed:
        origins[:, 2] += heights(terrain, np.zeros(1), np.zeros(1))
    elif pattern.airborne:
        origins[:, 2] += terrain.slope_x * origins[:, 0] + terrain.slope_y * origins[:, 1]
        return origins, directions
    else:
        origins[:, 1] += terrain.bend * origins[:, 0] ** 2
        origins[:, 2] += heights(terrain, origins[:, 0].copy(), origins[:, 1].copy())
    up = np.array([-terrain.slope_x, -terrain.slope_y, 1])
    up /= np.linalg.norm(up)
    ahead = np.array([up[2], 0, -up[0]]) / np.hypot(up[0], up[2])
    return origins, directions @ np.array([ahead, np.cross(up, ahead), up])


def _materials(rng: Rng, np_rng: np.random.Generator, painted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each surface, the chance that a ray passes through, and that one it stops gives no return."""
    count = len(painted)
    clearness = np.zeros((count, FINISHES))
    clearness[:, GLASS] = np_rng.uniform(0.6, 0.97, count)
    clearness[:, FOLIAGE] = rng.uniform(0, 0.3) + np_rng.uniform(-0.1, 0.2, count)
    dark = (np_rng.random(count) < np.where(painted, 0.28, 0.06)) * np_rng.uniform(0.2, 0.75, count)
    parts = (np_rng.random((count, FINISHES)) < 0.06) * np_rng.uniform(0.2, 0.8, (count, FINISHES))
    loss = np.maximum(np.maximum(parts, dark[:, None]), rng.uniform(0, 0.08))
    loss[:, GLASS] = np_rng.uniform(0.2, 0.9, count)  # it mirrors them away
    loss[:, FOLIAGE] = rng.uniform(0, 0.15)
    return clearness.ravel(), loss.ravel()


def _in_grass(
    np_rng: np.random.Generator,
    terrain: Terrain,
    origins: np.ndarray,
    directions: np.ndarray,
    ranges: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Ranges and cosines of incidence of rays that reach the ground, where blades stop them early."""
    (x, y, _), (dx, dy, dz) = origins.T, directions.T
    grass = grass_heights(terrain, x + dx * ranges, y + dy * ranges)
    descent = np.abs(dz - terrain.slope_x * dx - terrain.slope_y * dy) + 1e-3
    early = grass * np.minimum(np_rng.exponential(1, len(ranges)), 3) / descent
    return ranges - early * ranges / (ranges + 3 * early + 1e-6), np.minimum(descent + 3 * grass, 1)


def _mix_at_edges(
    np_rng: np.random.Generator, ranges: np.ndarray, instance_ids: np.ndarray, chance: float
) -> None:
    """A pulse that straddles two surfaces less than a pulse's length apart lands between them."""
    jumps = np.diff(ranges)
    edges = np.flatnonzero(
        (instance_ids[1:] != instance_ids[:-1]) & (np.abs(jumps) > 0.2) & (np.abs(jumps) < 1.5)
    )
    edges = edges[np_rng.random(len(edges)) < chance]
    ranges[edges] += jumps[edges] * np_rng.uniform(0.15, 0.85, len(edges))
    instance_ids[edges] = NOTHING
