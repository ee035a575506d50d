"""Low plants, rocks and dead wood."""

import numpy as np

from fewbox.simulate.sketch import Point, Sketch


def shrubbery(s: Sketch, size: Point, lobes: int, count: int) -> None:
    """Uneven mounds of foliage on stems, which roughly fill a (width, depth, height) box."""
    (width, depth, height), rng = size, s.arrays()
    tops = height * rng.uniform(0.45, 1, lobes)
    tops[s.randrange(lobes)] = height
    across = min(width, depth) * rng.uniform(0.25, 0.42, lobes)
    along = np.maximum(across, 0.8 * width / lobes)
    radii = np.column_stack([along, across, tops * rng.uniform(0.42, 0.62, lobes)])
    x = np.linspace(-1, 1, lobes) * np.maximum(width / 2 - along, 0)
    middles = np.column_stack([x, rng.uniform(-1, 1, lobes) * (depth / 2 - across), tops - radii[:, 2]])
    s.foliage(middles, radii, count, s.uniform(0.9, 2.0), s.uniform(0.15, 0.35))
    s.rods(middles * (0.8, 0.5, 0), middles + radii * (0, 0, 0.5), 0.02, 0.01, 3)


def bush(s: Sketch) -> None:
    style = s.random()
    if style < 0.2:  # clipped to a ball or a column
        radius = s.uniform(0.35, 1.0)
        half = radius * s.uniform(0.75, 1.7)
        s.foliage((0, 0, half * 0.8), (radius, radius, half), 1100, 2.0, 0.07)
        s.rods((0, 0, 0), (0, 0, half), 0.03)
    elif style < 0.45:  # as large as a car
        shrubbery(s, s.sizes((2.8, 4.8), (1.4, 2.2), (1.1, 1.9)), s.randint(4, 8), 1400)
    else:
        width = s.log_uniform(0.6, 3.2)
        size = (width, width * s.uniform(0.7, 1), min(width * s.uniform(0.55, 1.4), 3))
        shrubbery(s, size, s.randint(3, 7), round(900 + 160 * width))


def grass_tuft(s: Sketch) -> None:
    height, rng, count = s.log_uniform(0.15, 1.0), s.arrays(), s.randint(50, 110)
    spread = height * s.uniform(0.15, 0.6)
    roots = rng.uniform(-spread, spread, (count, 3)) * (1, 1, 0) * rng.random((count, 1))
    tips = roots * 1.5 + height * rng.uniform((-0.3, -0.3, 0.4), (0.3, 0.3, 1), (count, 3))
    with s.porous():
        s.rods(roots, tips, 0.008 + 0.02 * height, 0, 3)


def boulder(s: Sketch) -> None:
    width = s.log_uniform(0.3, 2.4)
    rings = np.array([(0.85, 0), (1, 0.25), (0.88, 0.6), (0.55, 0.9), (0, 1)])
    angles = np.radians(np.arange(10) % 9 * 40)
    grid = np.stack(
        np.broadcast_arrays(rings[:, :1] * np.cos(angles), rings[:, :1] * np.sin(angles), rings[:, 1:]), -1
    )
    grid *= 1 + 0.2 * s.waves(grid, 2.5)[..., None]
    s.sheet(grid * (width / 2, width * s.uniform(0.3, 0.5), width * s.uniform(0.35, 0.75)))


def stump(s: Sketch) -> None:
    radius, height = s.sizes((0.12, 0.4), (0.2, 0.8))
    s.lathe(
        [
            (radius * 1.35, 0),
            (radius * 1.05, height * 0.3),
            (radius, height),
            (0, height * s.uniform(0.9, 1.1)),
        ],
        sides=9,
    )
    headings = s.arrays().uniform(0, 2 * np.pi, 5)
    roots = np.column_stack([np.cos(headings), np.sin(headings), np.zeros(5)]) * radius * 2
    s.rods((0, 0, max(height * 0.3, radius * 0.5)), roots, radius * 0.45, radius * 0.1)


def fallen_log(s: Sketch) -> None:
    length, radius = s.sizes((1.5, 6), (0.1, 0.32))
    s.rod((0, 0, radius), (length, 0, radius * 0.7), radius, radius * 0.7)
    rng = s.arrays()
    forks = rng.uniform((0, 0, radius), (length, 0, radius), (4, 3))
    s.rods(forks, forks + rng.uniform((0, -0.5, 0), (0.4, 0.5, 0.6), (4, 3)), radius * 0.25, 0.015)
