"""Outdoor kinds kept out of base training, on which teaching is tested."""

import math

import numpy as np

from fewbox.simulate.forms.animals import quadruped
from fewbox.simulate.forms.trucks import axles, glazing
from fewbox.simulate.sketch import Sketch


def tractor(s: Sketch) -> None:
    width, rear, base = s.sizes((1.8, 2.3), (0.68, 0.9), (2.1, 2.7))
    axles(s, width, rear, [0], 0.5)
    axles(s, width - 0.1, rear * s.uniform(0.6, 0.75), [-base], 0.36)
    s.pad((0.85, base, rear * 1.15), (0, -base * 0.72, rear * 0.85), 0.18)
    s.box((width * 0.55, 1.5, rear * 1.1), (0, -0.15, rear * 0.7))
    s.box((0.5, 0.15, 0.55), (0, 0.25, rear * 1.8))
    roof = rear * 1.8 + s.uniform(1.05, 1.25)
    glazing(s, width * 0.65, -0.95, 0.55, rear * 1.8, roof, 0.15)
    s.rods((0.5, -1.1, rear * 1.5), (0.5, -1.1, roof), 0.05)
    with s.mirrored():
        s.box((0.5, rear * 1.4, 0.06), (width / 2 - 0.27, 0, 2 * rear + 0.03))


def excavator(s: Sketch) -> None:
    k = s.uniform(0.75, 1.05)
    with s.mirrored():
        s.pad((0.5 * k, 3.6 * k, 0.8 * k), (k, 0, 0), 0.3 * k)
    s.cylinder(0.75 * k, 0.6 * k, (0, 0, 0.4 * k))
    with s.moved(yaw=s.either(0.2)):
        s.pad((2.4 * k, 2 * k, 1.1 * k), (0, k, 0.95 * k), 0.2)
        s.box((2.4 * k, 1.3 * k, 0.6 * k), (0, -0.6 * k, 0.95 * k))
        with s.moved((0.7 * k, 0, 0)):
            glazing(s, k, -1.25 * k, 0.2 * k, 1.55 * k, 2.8 * k, 0.2)
        reach, lift = s.sizes((3.6, 5), (3.2, 4.2))
        arm = k * np.array(
            [(-0.2, -0.6, 1.3), (-0.2, -reach * 0.5, lift), (-0.2, -reach, lift * 0.9), (-0.2, -reach, 0.8)]
        )
        s.rods(arm[:-1], arm[1:], 0.27 * k, 0.2 * k)
        y = -reach * k
        s.prism([(y - 0.3, 0.9 * k), (y - 0.45, 0.3), (y, 0.05), (y + 0.8 * k, 0.15)], 0.9 * k, -0.2 * k)


def cow(s: Sketch) -> None:
    length, height, girth, raised = s.sizes((1.55, 1.9), (1.28, 1.5), (0.74, 0.9), (-0.9, 0.5))
    quadruped(s, length, height, girth, 0.62, raised)
    s.ball((0.3, 0.35, 0.3), (0, length * 0.22, height - girth - 0.15))


def tent(s: Sketch) -> None:
    width, length, height = s.sizes((1.8, 2.8), (2.3, 3.4), (1.1, 1.7))
    if s.chance(0.6):
        dome = [
            (width / 2 * math.cos(angle), height * math.sin(angle))
            for angle in np.linspace(0, math.pi / 2, 6)
        ]
        s.lathe(dome, sides=s.choice([6, 8]), squash=length / width)
    else:
        with s.moved(yaw=math.pi / 2):
            s.prism(
                [
                    (-width / 2, 0),
                    (width / 2, 0),
                    (width * 0.42, height * 0.3),
                    (0, height),
                    (-width * 0.42, height * 0.3),
                ],
                length,
            )


def picnic_table(s: Sketch) -> None:
    length, reach, height = s.sizes((1.5, 2.2), (0.6, 0.75), (0.72, 0.8))
    s.box((length, s.uniform(0.68, 0.85), 0.05), (0, 0, height - 0.05))
    for side in (-1, 1):
        s.box((length, 0.27, 0.05), (0, side * reach, 0.42))
        s.box((0.05, 2 * reach, 0.1), (side * length * 0.36, 0, 0.32))
    with s.mirrored():
        x = length * 0.36
        s.rods([(x, -reach, 0), (x, reach, 0)], [(x, -0.2, height - 0.05), (x, 0.2, height - 0.05)], 0.05)


def boat(s: Sketch) -> None:
    """An open boat or a small cruiser, ashore."""
    length, beam, depth = s.sizes((3.8, 5.8), (0.17, 0.21), (0.7, 1.05))
    along = np.array([0, 0.08, 0.2, 0.4, 0.7, 1, 1])
    wide = length * beam * np.array([0, 0.4, 0.75, 1, 1, 0.88, 0])
    sheer, keel = depth * (1 + 0.25 * (1 - along) ** 2), depth * np.array([1.1, 0.35, 0.06, 0, 0, 0.05, 0.05])
    section = [(0, 0), (0.7, 0.25), (1, 1), (0.85, 1), (0.65, 0.45), (0, 0.4)]
    with s.mirrored():
        s.sheet(
            np.stack(
                [np.column_stack([x * wide, along * length, keel + z * (sheer - keel)]) for x, z in section],
                1,
            )
        )
    for share in (0.45, 0.75):
        s.box((1.7 * length * beam, 0.3, 0.04), (0, share * length, depth * 0.8))
    if s.chance(0.5):
        s.pad((1.2 * length * beam, length * 0.25, depth), (0, length * 0.36, depth * 0.6), 0.15)
    if s.chance(0.6):
        s.pad((0.3, 0.45, 0.5), (0, length + 0.15, depth * 0.8), 0.1)


def playground_slide(s: Sketch) -> None:
    height, width, run = s.sizes((1.2, 1.9), (0.55, 0.75), (1.5, 1.9))
    s.legs(width, 0.8, height + 0.7, 0.07)
    s.box((width, 0.8, 0.05), (0, 0, height))
    path = [(-0.4, height), (-0.4 - run * height * 0.85, 0.3), (-0.8 - run * height, 0.2)]
    chute = [(-width / 2, 0.18), (-width * 0.4, 0), (width * 0.4, 0), (width / 2, 0.18)]
    s.sheet(np.array([[(x, y, z + lip) for x, lip in chute] for y, z in path]))
    with s.mirrored():
        s.box((0.03, 0.8, 0.45), (width / 2, 0, height + 0.2))
        s.rods(
            [(width / 2, 1.1, 0), (width * 0.4, path[2][0] + 0.2, 0)],
            [(width / 2, 0.4, height), (width * 0.4, path[2][0] + 0.2, 0.22)],
            0.035,
        )
    for share in (0.2, 0.4, 0.6, 0.8):
        s.box((width, 0.12, 0.03), (0, 1.1 - 0.7 * share, height * share))


def cement_mixer(s: Sketch) -> None:
    radius, pivot, tilt = s.sizes((0.3, 0.4), (0.85, 1.0), (0.5, 1.1))
    with s.moved((0, 0, pivot), pitch=tilt):
        s.vessel(
            [
                (radius * 0.7, 0),
                (radius, radius * 0.4),
                (radius, radius * 1.2),
                (radius * 0.55, radius * 2.1),
            ],
            (0, 0, -radius * 0.8),
            0.02,
        )
    x = radius + 0.12
    s.box((0.22, 0.32, 0.42), (x + 0.08, 0, pivot - 0.25))
    s.wheel(0.25, 0.03, (-x - 0.08, 0, pivot - 0.25))
    with s.mirrored():
        s.rods(
            [(x, -0.35, 0), (x, 0.35, 0.12), (0, 0, 0.4)], [(x, 0, pivot), (x, 0, pivot), (x, 0, 0.4)], 0.03
        )
        s.wheel(0.13, 0.06, (x + 0.05, 0.35, 0))


def fuel_pump(s: Sketch) -> None:
    width, depth, height = s.sizes((0.85, 1.3), (0.45, 0.6), (1.9, 2.3))
    s.pad((width + 0.5, depth + 0.35, 0.15), radius=0.07)
    s.box((width, depth, height * 0.45))
    s.box((width * 0.6, depth * 0.8, height * 0.22), (-width * 0.15, 0, height * 0.5))
    s.box((width, depth, height * 0.12), (0, 0, height * 0.88))
    with s.mirrored():
        s.box((0.12, depth * 0.7, height), (width / 2 - 0.06, 0, 0))
        x = width / 2
        hose = [
            (x, 0, height * 0.9),
            (x + 0.2, 0, height * 0.45),
            (x + 0.14, -0.1, 0.4),
            (x, -0.15, height * 0.55),
        ]
        s.rods(hose[:-1], hose[1:], 0.025)


def palm(s: Sketch) -> None:
    height, length, radius = s.sizes((5, 13), (2.2, 3.4), (0.15, 0.28))
    rng, count = s.arrays(), s.randint(22, 34)
    top = np.array([s.either(0.06), s.either(0.06), 1]) * height
    bend = top * (0.25, 0.25, 0.5)
    s.rods([np.zeros(3), bend], [bend, top], [radius * 1.25, radius], [radius, radius * 0.85], 8)
    along = np.linspace(0, 1, 6)[:, None]
    wide = length * np.array([0.01, 0.09, 0.13, 0.12, 0.08, 0.01])[:, None]
    with s.porous():
        for heading, rise in zip(np.arange(count) * 2.4, rng.uniform(-0.3, 1.35, count), strict=True):
            x, y = math.cos(heading), math.sin(heading)
            out = (x * math.cos(rise), y * math.cos(rise), math.sin(rise))
            rib = top + length * (along * out - along**2 * (0, 0, 0.4))
            s.sheet(np.stack([rib + wide * (y, -x, -0.4), rib, rib + wide * (-y, x, -0.4)]))
