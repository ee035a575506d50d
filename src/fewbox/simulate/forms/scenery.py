"""Lengths of hedge, fence and wall, which run along x. They are background, and never get a box."""

import numpy as np

from fewbox.simulate.forms.shrubs import shrubbery
from fewbox.simulate.sketch import Sketch, spaced


def hedge(s: Sketch) -> None:
    """From freshly clipped to overgrown."""
    length, depth, height = s.sizes((3, 7), (0.6, 1.7), (0.8, 2.3))
    rng, count, growth = s.arrays(), 1450, s.log_uniform(0.04, 0.35)
    # Points in the upper half of a cube, pushed most of the way to its sides or top, with the edges rounded.
    points = rng.uniform((-1, -1, 0), 1, (count, 3))
    x, y, z = np.abs(points.T)
    points[:, 1] *= np.where(y > z**3, y**-0.8, 1)
    points[:, 2] *= np.where(y > z**3, 1, z**-0.9)
    points[:, 1] *= 1 - s.uniform(0.05, 0.4) * points[:, 2] ** 4
    points[:, 2] *= 1 - growth * x**8
    ends = points[: round(count * depth / (length + depth) * 0.7)]
    ends[:, 0] = np.sign(ends[:, 0]) * rng.uniform(0.9, 1, len(ends))
    ends[:, 1] *= rng.random(len(ends))
    points *= (length / 2, depth / 2, height)
    points[:, 1] += growth * s.waves(points, 1.8)
    points[:, 2] *= 1 + 0.6 * growth * s.waves(points[:, :2], 1.5)
    s.leaves(points, s.uniform(1.3, 2.2) * length * (2 * height + depth) / count)
    if s.chance(0.6):  # too dense to see through
        with s.porous():
            s.box((length * 0.88, depth * 0.3, height * 0.68))
    stems = np.outer(spaced(length * 0.9, 5), (1, 0, 0))
    s.rods(stems, stems + np.array([0, 0, height * 0.7]), 0.025, 0.01, 3)


def thicket(s: Sketch) -> None:
    shrubbery(s, s.sizes((3, 8), (1.6, 3.5), (1.0, 3.6)), s.randint(6, 12), 1400)


def fence(s: Sketch) -> None:
    length, height = s.sizes((4, 8), (0.9, 2.0))
    posts = np.outer(np.linspace(-0.5, 0.5, round(length / 2) + 1), (length, 0, 0))
    s.rods(posts, posts + np.array([0, 0, height]), s.uniform(0.03, 0.07))
    style = s.choice(["rails", "pickets", "boards", "mesh"])
    rails = np.outer(np.linspace(0.25, 0.9, 3 if style == "rails" else 2), (0, 0, height))
    s.rods(rails + posts[0], rails + posts[-1], 0.05 if style == "rails" else 0.02)
    if style == "pickets":
        pickets = np.outer(spaced(length, round(length / s.uniform(0.11, 0.18))), (1, 0, 0))
        s.rods(pickets + np.array([0, 0, 0.06]), pickets + np.array([0, 0, height]), s.uniform(0.012, 0.04))
    elif style == "boards":
        s.box((length, 0.025, height - 0.1), (0, 0, 0.05))
    elif style == "mesh":
        with s.porous():
            s.sheet(np.stack([posts, posts + np.array([0, 0, height * 0.95])]))


def garden_wall(s: Sketch) -> None:
    length, depth, height = s.sizes((3, 8), (0.2, 0.5), (0.4, 2.0))
    s.box((length, depth, height))
    s.box((length, depth + 0.06, 0.06), (0, 0, height))
    if s.chance(0.4):
        for x in spaced(length, round(length / 2.5)):
            s.box((0.4, depth + 0.15, height + 0.25), (x, 0, 0))
    if s.chance(0.3):  # ivy
        s.foliage((s.either(length / 4), 0, height * 0.7), (length / 4, depth + 0.1, height * 0.5), 500)


def guard_rail(s: Sketch) -> None:
    length, height = s.sizes((4, 8), (0.68, 0.85))
    for x in spaced(length, round(length / 2)):
        s.box((0.07, 0.12, height), (x, 0.06, 0))
    wave = [(-0.08 * (fold % 2), height - 0.078 * fold) for fold in range(5)]
    s.sheet(np.array([[(x, y, z) for y, z in wave] for x in (-length / 2, length / 2)]))
