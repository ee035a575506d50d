"""The scan patterns of outdoor lidars. Roads and rows run along x, and a sensor starts at the origin."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewbox.simulate.rng import Rng
from fewbox.simulate.settings import SimulationSettings
from fewbox.simulate.shape import rotation

# About the most in a scene, so a denser sensor covers less ground. A pulse into foliage costs twice as much.
_PULSES = {
    "street": 54_000,
    "car_park": 50_000,
    "yard": 42_000,
    "track": 44_000,
    "forest": 24_000,
    "orchard": 24_000,
}
_ALTITUDE = 55.0  # aerial pulses start here, above any tree
_WOODS = ("forest", "orchard")


class Coverage(NamedTuple):
    """The ground that a scan covers: what a rectangle and a wedge, both about the origin, share."""

    half_x: float
    half_y: float
    heading: float = 0.0  # of the wedge's middle, from +x toward +y
    half_angle: float = math.pi
    radius: float = math.inf


class Pattern(NamedTuple):
    """Pulses in the order of their scan lines, and where they fall. Lengths are in metres."""

    origins: np.ndarray  # (n, 3), with z above the ground
    directions: np.ndarray  # (n, 3) unit vectors
    reach: float
    coverage: Coverage
    stands: list[tuple[float, float, float, float]]  # x, y, length and width of ground to keep clear
    noise: float  # along the ray
    fixed: bool = False  # all pulses start above the origin
    airborne: bool = False


def spinning(rng: Rng, setting: str, settings: SimulationSettings) -> Pattern:
    beams = rng.choices([16, 32, 40, 64, 128], [0.9, 2.3, 1.6, 4.2, 1.2])[0]
    height = _height(rng, setting, settings)
    span = rng.uniform(26, 42) if rng.chance(0.85) or beams < 64 else rng.uniform(42, 60)
    top = span * (rng.uniform(0.06, 0.4) if height > 1.3 and setting not in _WOODS else rng.uniform(0.3, 0.6))
    if settings.beam_step:
        beams = min(max(round(span / settings.beam_step), 4), 128)
        top *= (beams - 1) * settings.beam_step / span
        elevations = top - settings.beam_step * np.arange(beams)
    else:
        # Many sensors crowd their beams about the horizon, where far objects are.
        fine = np.linspace(top, top - span, 200)
        crowding = 1 + rng.choice([0, 0, 1, 4]) * np.exp(-(((fine + 2) / 6) ** 2))
        elevations = np.interp(np.linspace(0, 1, beams), crowding.cumsum() / crowding.sum(), fine)
    step = settings.azimuth_step or rng.log_uniform(0.09 if beams > 32 else 0.14, 0.4)
    wedge = min(360 if rng.chance(0.3) else rng.uniform(70, 170), _PULSES[setting] / beams * step)
    np_rng, coverage = rng.arrays(), _wedge(rng, setting, wedge)
    # Each beam fires at its own moment, and points slightly off its nominal angle.
    azimuths = np.arange(-wedge / 2, wedge / 2, step) + np_rng.uniform(0, step, (beams, 1))
    elevations = elevations + np_rng.normal(0, 0.02, beams)
    return _on_vehicle(rng, _directions(azimuths, elevations[:, None]), height, coverage)


def solid_state(rng: Rng, setting: str, settings: SimulationSettings) -> Pattern:
    """Two prisms draw a rosette, or two mirrors a Lissajous figure. Neither repeats."""
    rosette = rng.chance(0.5)
    across = rng.uniform(38, 80) if rosette else rng.uniform(60, 120)
    up = across * rng.uniform(0.3, 0.8) if rosette else rng.uniform(20, 32)
    count = rng.uniform(0.5, 1) * _PULSES[setting]
    if step := settings.beam_step or settings.azimuth_step:
        count = across * up / step / (settings.azimuth_step or step)
        shrink = min(math.sqrt(_PULSES[setting] / count), 1)
        across, up, count = across * shrink, up * shrink, count * shrink**2
    phase = np.arange(int(count)) * rng.uniform(0.015, 0.05)
    if rosette:
        other = phase * -rng.uniform(0.55, 0.75)
        x, y = (np.cos(phase) + np.cos(other)) / 2, (np.sin(phase) + np.sin(other)) / 2
    else:
        x, y = np.sin(phase), 2 / np.pi * np.arcsin(np.sin(phase * rng.uniform(0.02, 0.12)))
    directions = _directions(x * across / 2, (y + rng.uniform(-0.4, 0.2)) * up / 2)
    return _on_vehicle(rng, directions, _height(rng, setting, settings), _wedge(rng, setting, across))


def mobile(rng: Rng, setting: str, settings: SimulationSettings) -> Pattern:
    """One or two profilers, carried along x. The density is that on a wall 5 m away."""
    density, heads = settings.density or rng.log_uniform(25, 150), rng.choice([1, 2, 2])
    spacing = math.sqrt(heads / density) * rng.uniform(1, 2)  # between profiles
    step = heads / (density * spacing) / 5
    gap = 0.15 if setting in _WOODS else 0.6  # radians either side of straight up, where there is only sky
    angles = np.arange(gap, math.tau - gap, step)
    half = min(max(1.15 * _PULSES[setting] / heads / len(angles) * spacing / 2, 2), 35)
    along = np.arange(-half, half, spacing)
    origins = np.zeros((heads, len(along), len(angles), 3))
    origins[..., 0] = along[:, None] + angles * spacing / math.tau
    origins[..., 2] = settings.sensor_height or rng.uniform(1.7, 2.6)
    turned = angles + rng.arrays().uniform(0, step, (len(along), 1))
    profile = np.stack([np.zeros_like(turned), np.sin(turned), np.cos(turned)], -1)
    yaw, lean = rng.uniform(0.3, 0.7) * (heads - 1), rng.either(0.5)
    directions = np.stack([profile @ rotation(side * yaw, 0, lean).T for side in (1, -1)[:heads]])
    coverage, noise = Coverage(half + 6, 24), rng.uniform(0.005, 0.02)
    stands = [(0.0, 0.0, 2 * half, 0.8 if setting in _WOODS else 2.0)]
    return Pattern(origins.reshape(-1, 3), directions.reshape(-1, 3), 45.0, coverage, stands, noise)


def terrestrial(rng: Rng, setting: str, settings: SimulationSettings) -> Pattern:
    """Tripods around a plot, each scanning the window that holds it. One alone stands at the origin."""
    count, half = rng.randint(1, 3), rng.uniform(10, 18)
    low, high = -28, 62 if setting == "forest" else 24
    across = rng.uniform(70, 110)
    rise = (
        settings.beam_step
        or settings.azimuth_step
        or math.sqrt(across * (high - low) * count / _PULSES[setting])
    )
    turn = settings.azimuth_step or rise
    shrink = min(math.sqrt(_PULSES[setting] * rise * turn / (across * (high - low) * count)), 1)
    window = _directions(
        np.arange(-across / 2 * shrink, across / 2 * shrink, turn)[:, None],
        np.arange(low * shrink, high * shrink, rise),
    )
    origins, directions, first = [], [], rng.choice([0, math.pi]) + rng.either(0.7)
    for station in range(count):
        heading = first + station * math.tau / count + rng.either(0.3)
        # Near the x axis, a street has room for a tripod.
        back, aside = (0, 0) if count == 1 else (half * 0.9, 0.25 if setting == "street" else 1)
        x, y = -back * math.cos(heading), -back * aside * math.sin(heading)
        origins.append((x, y, settings.sensor_height or rng.uniform(1.3, 1.9)))
        directions.append(window @ rotation(heading).T)
    coverage = Coverage(half, half)
    if count == 1:
        coverage = Coverage(2 * half, 2 * half, heading, math.radians(across * shrink / 2), 2 * half)
    return Pattern(
        np.repeat(np.array(origins, float), len(window), 0),
        np.concatenate(directions),
        50.0,
        coverage,
        [(x, y, 2.5, 2.5) for x, y, _ in origins],
        rng.uniform(0.003, 0.012),
        fixed=count == 1,
    )


def aerial(rng: Rng, setting: str, settings: SimulationSettings) -> Pattern:
    """One or two overlapping flight strips. The density is that of first returns."""
    sparsest = 1.5 if setting == "forest" else 6  # cars and fruit trees need more than forest trees do
    density = settings.density or math.exp(
        rng.triangular(math.log(sparsest), math.log(40), math.log(2 * sparsest))
    )
    half = min(math.sqrt(0.6 * _PULSES[setting] / density) / 2, rng.uniform(24, 36))
    half = max(half, min(13, 100 / math.sqrt(density)))  # room for a few crowns
    np_rng, strips = rng.arrays(), rng.choice([1, 1, 2])
    origins, directions = [], []
    for _ in range(strips):
        gap = math.sqrt(strips / density) * rng.uniform(1, 1.8)  # between scan lines
        angle = math.radians(rng.either(22))
        edge = 1.42 * half + 20 * abs(math.tan(angle))
        lines, across = np.meshgrid(
            np.arange(-edge, edge, gap), np.arange(-edge, edge, strips / density / gap), indexing="ij"
        )
        # An oscillating mirror draws a zigzag, a rotating one parallel lines.
        zigzag = rng.choice([0, 0.4]) * gap * (-1) ** np.arange(len(lines))[:, None]
        turn = rotation(rng.heading())
        targets = np.stack([lines + zigzag * across / edge, across, np.zeros_like(across)], -1).reshape(-1, 3)
        angles = angle + targets[:, 1] / edge * math.radians(3)
        down = np.column_stack([np.zeros_like(angles), np.sin(angles), -np.cos(angles)]) @ turn.T
        targets = targets @ turn.T
        # A slanted pulse can meet a crown inside the plot on its way to the ground outside.
        kept = (np.abs(targets).max(1) < half) | (np.abs(targets - 20 * down)[:, :2].max(1) < half)
        targets, down = targets[kept], down[kept]
        targets[:, :2] += np_rng.normal(0, 0.12 * gap, (len(targets), 2))
        origins.append(targets + down * _ALTITUDE / down[:, 2:])
        directions.append(down)
    coverage, noise = Coverage(half, half), rng.uniform(0.015, 0.04)
    return Pattern(
        np.concatenate(origins), np.concatenate(directions), 120.0, coverage, [], noise, airborne=True
    )


LIDARS: dict[str, Callable[[Rng, str, SimulationSettings], Pattern]] = {
    lidar.__name__: lidar for lidar in (spinning, solid_state, mobile, terrestrial, aerial)
}


def _height(rng: Rng, setting: str, settings: SimulationSettings) -> float:
    if settings.sensor_height:
        return settings.sensor_height
    if setting == "track":
        return rng.uniform(0.3, 1.3)
    return rng.uniform(1.5, 2.4) if rng.chance(0.8) else rng.uniform(0.5, 1.5)


def _wedge(rng: Rng, setting: str, degrees: float) -> Coverage:
    radius = rng.uniform(40, 80) if setting in ("street", "car_park") else rng.uniform(40, 50)
    ahead = rng.chance({"street": 0.8, "track": 0.9}.get(setting, 0.4))
    heading = rng.gauss(0, 0.12) if ahead else rng.heading()
    return Coverage(radius, radius, heading, math.radians(degrees / 2), radius)


def _on_vehicle(rng: Rng, directions: np.ndarray, height: float, coverage: Coverage) -> Pattern:
    turn = rotation(coverage.heading, rng.gauss(0, 0.012), rng.gauss(0, 0.012))
    origins = np.tile([0.0, 0.0, height], (len(directions), 1))
    stands = [(0.0, 0.0, 6.0, 2.2)]
    return Pattern(
        origins, directions @ turn.T, coverage.radius, coverage, stands, rng.uniform(0.01, 0.03), True
    )


def _directions(azimuths: np.ndarray, elevations: np.ndarray) -> np.ndarray:
    """(n, 3) from angles in degrees that broadcast together. Azimuth 0 is +x."""
    around, up = np.radians(azimuths, dtype=np.float32), np.radians(elevations, dtype=np.float32)
    parts = np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up))
    return np.stack(parts, -1, dtype=float).reshape(-1, 3)
