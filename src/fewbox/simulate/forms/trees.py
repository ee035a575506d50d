"""Trees. Aerial lidar sees little but the top of a crown, so that is where most of the foliage goes."""

import math

import numpy as np

from fewbox.simulate.sketch import Sketch

_GOLDEN_ANGLE = 2.39996  # radians between one branch and the next: it spreads any number of them evenly


def _trunk(s: Sketch, height: float, top: float) -> None:
    """Up to `top`, as thick as suits a tree of that `height`."""
    radius = 0.03 + height * s.uniform(0.007, 0.014)
    s.lathe(
        [(radius * 1.4, 0), (radius, top * 0.08), (radius * 0.75, top * 0.6), (radius * 0.2, top)], sides=7
    )


def conifer(s: Sketch) -> None:
    """Whorls of drooping branches, under an outline from a spruce's spire to an old pine's dome."""
    height, rng = s.triangular(4, 29.5, 16), s.arrays()
    radius = (0.6 + height * 0.115) * s.uniform(0.65, 1.25)
    depth = height * s.uniform(0.45 if height > 12 else 0.7, 0.92)
    fullness, droop = s.sizes((0.55, 1.05), (-0.1, 0.4))
    whorls, each, count = s.randint(10, 16), s.randint(5, 7), 2000
    # For each branch: how far down the crown it is, from 0 to 1, its heading and its length.
    down = (np.repeat(np.arange(whorls), each) + rng.uniform(0.35, 0.9, whorls * each)) / whorls
    headings = np.arange(len(down)) * _GOLDEN_ANGLE + rng.normal(0, 0.3, len(down))
    outline = np.minimum(down / 0.85, 1) ** fullness * np.minimum(1, 2.7 - 2 * down)
    lopsided = 1 + s.uniform(0, 0.2) * np.cos(headings + s.heading())
    lengths = radius * outline * lopsided * rng.uniform(0.7, 1.1, len(down))
    roots = np.outer(height - depth * down, (0, 0, 1))
    branches = lengths[:, None] * np.column_stack(
        [np.cos(headings), np.sin(headings), np.full(len(down), -droop)]
    )
    weights = np.cumsum(lengths + 0.2 * radius)
    chosen = np.searchsorted(weights, np.linspace(0, weights[-1], count, endpoint=False))
    along = rng.random((count, 1)) ** 0.55
    spray = rng.uniform(-1, 1, (count, 3)) * (0.08 + 0.22 * lengths[chosen, None] * along) * (1, 1, 0.6)
    points = roots[chosen] + branches[chosen] * along + spray
    points[:30] = np.outer(height - np.linspace(0, depth / whorls, 30), (0, 0, 1))  # the leading shoot
    area = s.uniform(1.6, 2.6) * math.pi * radius * depth / count
    s.leaves(points, area * (0.35 + down[chosen]))
    _trunk(s, height, height * 0.97)
    s.rods(roots[-24:], (roots + 0.8 * branches)[-24:], 0.003 * height, 0.01, 3)


def _crown(s: Sketch, height: float, radius: float, base: float, lobes: int, count: int) -> None:
    """A trunk, and a limb to each of the lobes of foliage that lie over a dome from `base` to `height`."""
    rng, half = s.arrays(), (height - base) / 2
    up = 1 - (np.arange(lobes) + rng.uniform(0, 0.8, lobes)) / lobes * 1.7
    headings = np.arange(lobes) * _GOLDEN_ANGLE + rng.normal(0, 0.4, lobes)
    out = np.sqrt(1 - up**2) * rng.uniform(0.65, 1.2, lobes)
    extent = np.array([radius * s.uniform(0.85, 1.15), radius * s.uniform(0.85, 1.15), half])
    radii = rng.uniform(0.24, 0.5, (lobes, 1)) * np.minimum(extent, radius * 1.8)
    middles = np.column_stack([out * np.cos(headings), out * np.sin(headings), up]) * (extent - 0.9 * radii)
    middles += (s.either(radius * 0.15), s.either(radius * 0.15), base + half)
    s.foliage(middles, radii, count, s.uniform(0.8, 1.5), 0.3)
    _trunk(s, height, base + half * 1.2)
    forks = np.outer(np.maximum(base * 0.85, middles[:, 2] * 0.55), (0, 0, 1))
    s.rods(forks, middles, 0.015 + 0.005 * height, 0.015)


def broadleaf(s: Sketch) -> None:
    height = s.triangular(4, 28, 13)
    radius = (0.9 + height * 0.19) * s.uniform(0.68, 1.25)
    _crown(s, height, radius, max(1.6, height * s.uniform(0.18, 0.5)), s.randint(9, 20), 2200)


def fruit_tree(s: Sketch) -> None:
    height = s.uniform(2.8, 6)
    _crown(s, height, height * s.uniform(0.36, 0.58), s.uniform(0.6, 1.3), s.randint(7, 12), 1400)


def poplar(s: Sketch) -> None:
    height = s.uniform(12, 29)
    _crown(
        s, height, height * s.uniform(0.085, 0.13), height * s.uniform(0.06, 0.16), s.randint(20, 26), 2000
    )


def bare_tree(s: Sketch) -> None:
    """A broadleaf in winter: every limb forks in three, four times over."""
    height, spread, rng = s.triangular(4.5, 22, 10), s.uniform(0.25, 0.5), s.arrays()
    radius, length = 0.04 + height * s.uniform(0.009, 0.015), height * 0.27
    tips, headings = (
        np.array([[s.either(0.2), s.either(0.2), height * s.uniform(0.25, 0.35)]]),
        np.array([[0.0, 0, 1]]),
    )
    s.rods((0, 0, 0), tips, radius * 1.25, radius, 7)
    for _ in range(4):
        forks, turn = np.repeat(tips, 3, 0), np.arange(3 * len(tips)) * _GOLDEN_ANGLE + s.heading()
        aside = np.column_stack([np.cos(turn), np.sin(turn), np.full(len(turn), 0.25)])
        headings = np.repeat(headings, 3, 0) + spread * (aside + rng.normal(0, 0.4, forks.shape))
        headings /= np.linalg.norm(headings, axis=1, keepdims=True)
        tips = forks + headings * length * rng.uniform(0.6, 1.2, (len(forks), 1))
        s.rods(forks, tips, radius * 0.7, radius * 0.5, 3)
        radius, length = radius * 0.55, length * 0.75
    # Twigs are thinner than a lidar's beam, and return some of it as sparse leaves would.
    twigs = np.repeat(tips, 9, 0) + rng.uniform(-1, 1, (9 * len(tips), 3)) * length * 0.7
    s.leaves(twigs, (height * 0.014) ** 2)
