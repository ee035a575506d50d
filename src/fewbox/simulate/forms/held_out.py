"""Kinds kept out of base training, on which teaching is tested."""

import math

from fewbox.simulate.sketch import Sketch, spaced


def piano(s: Sketch) -> None:
    width, depth, height = s.sizes((1.4, 1.55), (0.3, 0.38), (1.05, 1.32))
    s.box((width, depth, height))
    s.box((width, 0.28, 0.12), (0, -depth / 2 - 0.14, 0.62))
    with s.mirrored():
        s.box((0.06, 0.06, 0.62), (width / 2 - 0.04, -depth / 2 - 0.22, 0))
        s.box((0.07, 0.28, 0.07), (width / 2 - 0.04, -depth / 2 - 0.14, 0))


def treadmill(s: Sketch) -> None:
    width, length, height = s.sizes((0.7, 0.88), (1.55, 1.95), (1.1, 1.35))
    s.pad((width, length, s.uniform(0.13, 0.2)))
    s.pad((width, 0.35, 0.27), (0, length / 2 - 0.18, 0), 0.08)
    y = length / 2 - 0.3
    with s.mirrored():
        s.tube(
            [(width / 2, y + 0.15, 0.1), (width / 2, y, height - 0.15), (width / 2, y - 0.5, height - 0.2)],
            0.035,
        )
    with s.moved((0, y, height - 0.18), pitch=-0.6):
        s.pad((width, 0.08, 0.32))


def stepladder(s: Sketch) -> None:
    width, spread, height = s.sizes((0.42, 0.56), (0.32, 0.52), (1.1, 1.9))
    with s.mirrored():
        for y in (-spread, spread):
            s.rod((width / 2, y, 0), (width * 0.36, 0, height), 0.028)
    steps = round(height / 0.28)
    for step in range(1, steps + 1):
        share = step / steps
        s.box((width * (1 - 0.28 * share), 0.11, 0.035), (0, -spread * (1 - share), height * share - 0.03))


def wheelbarrow(s: Sketch) -> None:
    radius, height = s.sizes((0.29, 0.36), (0.22, 0.3))
    s.vessel([(radius * 0.6, 0), (radius, height)], (0, 0, 0.35), 0.015, 1.4)
    s.wheel(0.19, 0.09, (0, -0.55, 0))
    with s.mirrored():
        s.rod((0.06, -0.55, 0.19), (0.28, s.uniform(0.75, 0.9), 0.58), 0.02)
        s.tube([(0.17, 0.05, 0.36), (0.22, 0.3, 0), (0.22, 0.38, 0.45)], 0.016)


def hydrant(s: Sketch) -> None:
    radius, height = s.sizes((0.09, 0.13), (0.6, 0.85))
    s.cylinder(radius * 1.5, 0.05)
    s.lathe(
        [
            (radius, 0),
            (radius, height * 0.75),
            (radius * 1.35, height * 0.77),
            (radius * 0.8, height * 0.93),
            (0.025, height),
            (0, height),
        ]
    )
    s.rod((-radius * 1.8, 0, height * 0.58), (radius * 1.8, 0, height * 0.58), radius * 0.5)
    s.rod((0, 0, height * 0.5), (0, -radius * 1.7, height * 0.5), radius * 0.65)


def cable_reel(s: Sketch) -> None:
    radius, width, core = s.sizes((0.35, 0.62), (0.45, 0.75), (0.4, 0.75))
    with s.mirrored():
        s.wheel(radius, 0.05, (width / 2, 0, 0))
    s.wheel(radius * core, width, (0, 0, radius * (1 - core)))


def easel(s: Sketch) -> None:
    width, height = s.sizes((0.55, 0.75), (1.5, 1.85))
    with s.moved(pitch=-0.2):
        with s.mirrored():
            s.rod((width / 2, 0, 0), (0.05, 0, height), 0.02)
        s.box((width, 0.08, 0.03), (0, -0.04, height * 0.44))
        s.box(
            (width * s.uniform(0.8, 1.1), 0.025, height * s.uniform(0.32, 0.48)), (0, -0.035, height * 0.46)
        )
    s.rod((0, 0.75, 0), (0, height * 0.18, height * 0.9), 0.02)


def drill_press(s: Sketch) -> None:
    height = s.uniform(1.45, 1.75)
    s.box((0.36, 0.55, 0.07))
    s.cylinder(0.045, height - 0.1, (0, 0.18, 0))
    s.box((0.32, 0.36, 0.05), (0, -0.03, height * s.uniform(0.45, 0.6)))
    s.pad((0.24, 0.58, 0.26), (0, 0.05, height - 0.26))
    s.cylinder(0.03, 0.2, (0, -0.12, height - 0.44))
    s.cylinder(0.09, 0.24, (0, 0.33, height - 0.4))


def hand_truck(s: Sketch) -> None:
    width, height = s.sizes((0.36, 0.48), (1.1, 1.35))
    s.box((width, 0.28, 0.015), (0, -0.14, 0))
    with s.mirrored():
        s.tube(
            [(width / 2, 0, 0), (width / 2, 0, height - 0.12), (width / 2, 0.15, height), (0, 0.15, height)],
            0.019,
        )
        s.wheel(0.13, 0.07, (width / 2 + 0.05, 0.12, 0))
    for z in spaced(height * 0.8, 4):
        s.box((width, 0.015, 0.06), (0, 0, height * 0.48 + z))


def satellite_dish(s: Sketch) -> None:
    radius, stem = s.sizes((0.36, 0.6), (0.7, 1.0))
    s.box((0.5, 0.5, 0.05))
    s.cylinder(0.04, stem)
    with s.moved((0, -0.04, stem), pitch=s.uniform(0.8, 1.2)):
        s.lathe([(radius * step / 4, radius * 0.3 * (step / 4) ** 2) for step in range(5)])
        s.rod((0, -radius, radius * 0.3), (0, 0, radius), 0.015)
        s.cylinder(0.04, 0.1, (0, 0, radius))


def lectern(s: Sketch) -> None:
    width, height = s.sizes((0.52, 0.7), (1.0, 1.15))
    s.box((width * 0.9, 0.45, 0.05))
    s.box((width * s.uniform(0.3, 0.6), s.uniform(0.12, 0.28), height))
    with s.moved((0, 0, height - 0.03), pitch=s.uniform(0.25, 0.45)):
        s.box((width, 0.45, 0.06))


def sawhorse(s: Sketch) -> None:
    length, spread, height = s.sizes((0.85, 1.2), (0.22, 0.3), (0.65, 0.82))
    s.box((length, 0.09, 0.08), (0, 0, height - 0.08))
    with s.mirrored():
        for y in (-spread, spread):
            s.rod((length * 0.44, y, 0), (length * 0.38, 0, height - 0.04), 0.032)
        s.box((0.025, spread * 1.2, 0.09), (length * 0.42, 0, height * 0.4))


def barbecue(s: Sketch) -> None:
    radius, height = s.sizes((0.24, 0.33), (0.52, 0.66))
    s.ball((2 * radius, 2 * radius, radius * 1.5), (0, 0, height))
    s.cylinder(radius * 1.04, 0.025, (0, 0, height + radius * 0.73))
    s.box((0.13, 0.03, 0.05), (0, 0, height + radius * 1.5))
    for leg in range(3):
        with s.moved(yaw=leg * math.tau / 3):
            s.rod((radius, 0, 0), (radius * 0.55, 0, height + 0.08), 0.016)
    s.cylinder(radius * 0.6, 0.02, (0, 0, height * 0.35))


def pump(s: Sketch) -> None:
    length, radius = s.sizes((0.9, 1.35), (0.15, 0.22))
    s.box((length, radius * 2.3, 0.1))
    s.wheel(radius, length * 0.42, (-length * 0.24, 0, 0.12))
    s.wheel(radius * 0.45, length * 0.7, (length * 0.15, 0, 0.12 + radius * 0.55))
    s.wheel(radius * 1.2, 0.14, (length * 0.3, 0, 0.1))
    s.cylinder(radius * 0.4, radius * 3.2, (length * 0.3, 0, 0.1))
    s.cylinder(radius * 0.75, 0.03, (length * 0.3, 0, 0.1 + radius * 3.2))
