"""Invented kinds: solids joined at random. A kind's number fixes its plan, and its shapes vary on it."""

import math
from contextlib import nullcontext

from fewbox.simulate.rng import Rng
from fewbox.simulate.sketch import Sketch, spaced

_SOLIDS = {
    "box": 3,
    "pad": 2,
    "cylinder": 2,
    "turned": 2,
    "ball": 1,
    "wheel": 1,
    "tray": 1,
    "vessel": 1,
    "bars": 1,
    "frame": 1,
    "arch": 1,
}


def thing(s: Sketch) -> None:
    """A plan of its own for every shape."""
    assembly(-1 - s.getrandbits(30), s)


def assembly(number: int, s: Sketch) -> None:
    plan = Rng(f"assembly {number}")

    def measure(low: float, high: float) -> float:
        return plan.log_uniform(low, high) * s.uniform(0.88, 1.12)

    width, depth, height = measure(0.3, 1.1), measure(0.25, 0.8), measure(0.15, 0.9)
    stand = plan.weighted({"none": 5, "legs": 2, "post": 1, "wheels": 1})
    z = 0.0 if stand == "none" else measure(0.1, 0.6)
    if stand == "legs":
        s.legs(width * 0.8, depth * 0.8, z + height / 4, measure(0.03, 0.09))
    elif stand == "post":
        s.cylinder(depth * 0.45, 0.04)
        s.cylinder(measure(0.025, 0.08), z + height / 4)
    elif stand == "wheels":
        z = min(z, depth / 3)
        with s.mirrored():
            for y in spaced(depth * 1.4, 2):
                s.wheel(z * 0.7, 0.06, (width / 2, y, 0))
    with s.moved((0, 0, z)):
        _solid(s, plan, width, depth, height)
    for _ in range(plan.randint(1, 4)):
        size = (width * measure(0.15, 0.9), depth * measure(0.15, 0.9), measure(0.1, 0.6))
        x, y, pitch, roll = plan.either(0.35) * width, plan.either(0.35) * depth, 0.0, 0.0
        at = (x * plan.randint(0, 1), y, z + height * 0.85)
        face = plan.weighted({"top": 3, "side": 1.5, "front": 1})
        if face == "top":
            pitch = plan.choice([0, 0, plan.either(0.8)])
        elif face == "side":
            at, roll = (width * 0.4, y, z + height * measure(0.4, 0.8)), math.pi / 2
            size = (min(size[0], height), size[1], size[2] * 0.7)
        else:
            at, pitch = (x, -depth * 0.4, z + height * measure(0.4, 0.8)), math.pi / 2
            size = (size[0], min(size[1], height), size[2] * 0.7)
        with s.mirrored() if plan.chance(0.35) else nullcontext(), s.moved(at, pitch=pitch, roll=roll):
            _solid(s, plan, *size)


def _solid(s: Sketch, plan: Rng, width: float, depth: float, height: float) -> None:
    size, solid = (width, depth, height), plan.weighted(_SOLIDS)
    profile = [(width / 2 * plan.uniform(0.35, 1), height * step / 3) for step in range(4)]
    if solid == "box":
        s.box(size)
    elif solid == "pad":
        s.pad(size, radius=min(size) * plan.uniform(0.15, 0.5))
    elif solid == "cylinder":
        s.cylinder((width + depth) / 4, height)
    elif solid == "turned":
        s.lathe([(0, 0), *profile, (0, height)], sides=plan.choice([4, 6, 16, 16]), squash=depth / width)
    elif solid == "ball":
        s.ball(size, lumps=plan.choice([0, 0.15]))
    elif solid == "wheel":
        s.wheel(height / 2, width, (0, 0, 0))
    elif solid == "tray":
        s.tray(size)
    elif solid == "vessel":
        s.vessel(profile, wall=0.015, squash=depth / width)
    elif solid == "bars":
        count = plan.randint(3, 6)
        for x in spaced(width, count):
            s.box((width / count / 2, depth, height), (x, 0, 0))
        s.box((width, depth / 3, height / 3))
    elif solid == "frame":
        s.legs(width, depth, height, min(size) / 6)
        s.box((width, depth, height / 8), (0, 0, height * 7 / 8))
    else:
        with s.mirrored():
            s.tube(
                [(width / 2, 0, 0), (width / 2, 0, height * 0.7), (width / 4, 0, height), (0, 0, height)],
                min(size) / 6,
            )
