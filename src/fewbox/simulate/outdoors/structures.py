"""Shapes that are never labelled: buildings, heaps and long grass."""

from collections.abc import Callable
from functools import cache

import numpy as np

from fewbox.simulate.layout import Thing
from fewbox.simulate.rng import Rng
from fewbox.simulate.shape import FOLIAGE, Shape
from fewbox.simulate.sketch import Sketch, spaced

FOUNDATION = 1.5  # metres of a building that are underground, so that none floats over a slope
_VARIANTS = 40


def structure(rng: Rng, build: Callable[[Sketch], Shape]) -> Thing:
    """One of the shapes that a function below builds. Its length runs along x and its front faces -y."""
    shape = _built(build, rng.randrange(_VARIANTS))
    return Thing(None, shape, *shape.size, rng.sign())


@cache
def _built(build: Callable[[Sketch], Shape], variant: int) -> Shape:
    return build(Sketch(f"{build.__name__} {variant}"))


def house(s: Sketch) -> Shape:
    return _building(s, s.uniform(7, 14), s.randint(1, 2), s.chance(0.85))


def block_of_flats(s: Sketch) -> Shape:
    return _building(s, s.uniform(10, 22), s.randint(2, 4), s.chance(0.4))


def garages(s: Sketch) -> Shape:
    count, depth, height = s.randint(1, 4), s.uniform(5, 7), s.uniform(2.3, 3)
    width = count * 3.0
    s.box((width, depth, height + FOUNDATION), (0, depth / 2, -FOUNDATION))
    s.box((width + 0.3, depth + 0.6, 0.2), (0, depth / 2 - 0.2, height))
    for index in range(count + 1):
        s.box((0.4, 0.25, height), (3.0 * index - width / 2, -0.12, 0))
    return s.shape()


def warehouse(s: Sketch) -> Shape:
    width, depth, height = s.sizes((15, 32), (10, 16), (4.5, 9))
    s.box((width, depth, height + FOUNDATION), (0, depth / 2, -FOUNDATION))
    _roof(s, width, depth, height, s.uniform(0.2, 2))
    for x in spaced(width, int(width / 5)):
        s.box((0.35, 0.3, height), (x - 2.3, -0.15, 0))
        if s.chance(0.35):
            s.box((3.4, 1.6, 1.1 + FOUNDATION), (x, -0.8, -FOUNDATION))  # a loading dock
        if s.chance(0.35):
            s.box((4, 2, 0.15), (x, -1, 3.8))
    return s.shape()


def _building(s: Sketch, width: float, storeys: int, pitched: bool) -> Shape:
    """A front of piers and spandrels with windows set back between them, and whatever juts out from it."""
    depth, storey, recess, sill = s.sizes((7, 11), (2.7, 3.3), (0.12, 0.35), (0.7, 1.1))
    height, bays = storeys * storey, max(int(width / s.uniform(2.4, 3.6)), 2)
    bay = width / bays
    window, balconies = bay * s.uniform(0.35, 0.7), s.choice([0, 0, 0.3, 0.6])
    room = s.uniform(0.5, 2.5)  # how far a ray goes behind the glass
    s.box((width, depth - room, height + FOUNDATION), (0, (depth + room) / 2, -FOUNDATION))
    s.box((width, room, FOUNDATION + 0.1), (0, room / 2, -FOUNDATION))
    with s.mirrored():
        s.box(((bay - window) / 2, room, height), (width / 2 - (bay - window) / 4, room / 2, 0))
    with s.glass():
        s.box((width - 0.1, 0.01, height), (0, recess, 0))
    for index in range(1, bays):
        s.box((bay - window, recess + 0.05, height), (index * bay - width / 2, recess / 2, 0))
    for level in range(storeys):
        s.box((width, room, storey - 2.2), (0, room / 2, level * storey + 2.2))
        for x in spaced(width, bays):
            if level == 0 and s.chance(0.3):
                _entrance(s, x, window, recess)
                continue
            s.box((window, recess + 0.05, sill), (x, recess / 2, level * storey))
            if level and s.chance(balconies):
                s.box((bay * 0.9, 1.3, 0.15), (x, -0.65, level * storey))
                s.box((bay * 0.9, 0.06, 1.0), (x, -1.27, level * storey))
            elif level == 0 and s.chance(0.12):
                s.box((bay * 0.8, 0.8, s.uniform(0.6, 2.7) + FOUNDATION), (x, -0.4, -FOUNDATION))
    s.rod((width / 2 - 0.2, -0.08, 0), (width / 2 - 0.2, -0.08, height), 0.05)
    _roof(s, width, depth, height, s.uniform(1.8, 4) if pitched else 0.05)
    s.box((0.6, 0.6, 3.5 if pitched else 1), (s.either(width * 0.4), depth * 0.4, height))
    return s.shape()


def _entrance(s: Sketch, x: float, width: float, recess: float) -> None:
    s.box((width, 0.05, 2.2), (x, recess - 0.04, 0))
    steps = s.randint(0, 4)
    for step in range(steps):
        tread = 0.3 * (steps - step) + 0.3
        s.box((width + 0.4, tread, 0.17 * (step + 1) + FOUNDATION), (x, -tread / 2, -FOUNDATION))
    if s.chance(0.4):
        s.box((width + 0.6, 1.1, 0.12), (x, -0.55, 2.4))


def _roof(s: Sketch, width: float, depth: float, height: float, rise: float) -> None:
    half, hip = width / 2 + 0.3, s.choice([0, 0, min(depth, width) * 0.4])
    eaves = [(-half, -0.4), (half, -0.4), (half, depth + 0.4), (-half, depth + 0.4), (-half, -0.4)]
    ridge = [(np.sign(x) * (half - hip), depth / 2, height + rise) for x, _ in eaves]
    s.sheet(np.array([[(x, y, height) for x, y in eaves], ridge]))


def mound(s: Sketch) -> Shape:
    """Earth, gravel or rubble, about 2 m across and 1 m high before it is stretched."""
    radii, angles = np.meshgrid(np.linspace(0, 1, 9), np.linspace(0, 2 * np.pi, 21), indexing="ij")
    flat = np.stack([radii * np.cos(angles), radii * np.sin(angles)], -1)
    lumps = 1 + 0.3 * s.waves(flat, 2.5) + s.uniform(0.03, 0.25) * s.waves(flat, 9)
    z = (1 - radii ** s.uniform(1, 2.5)) * np.maximum(lumps, 0.1)
    s.sheet(np.dstack([flat * (1 + 0.2 * s.waves(flat, 1.5)[..., None]), z]))
    return s.shape()


def long_grass(s: Sketch) -> Shape:
    """Blades in clumps, about 3 m across and 1 m high before it is stretched."""
    rng, clumps, blades = s.arrays(), s.randint(8, 24), 260
    centers = np.column_stack([rng.uniform(-1.4, 1.4, (clumps, 2)), rng.uniform(0.3, 1, clumps)])
    feet = centers[rng.integers(clumps, size=blades)] + rng.normal(0, 0.14, (blades, 3))
    tips = np.column_stack([feet[:, :2] + rng.normal(0, 0.12, (blades, 2)), np.abs(feet[:, 2])])
    feet[:, 2] = 0
    sideways = rng.normal(0, 0.05, (blades, 3)) * (1, 1, 0)
    return Shape.of(np.stack([feet - sideways, feet + sideways, tips], 1), np.full(blades, FOLIAGE, np.uint8))
