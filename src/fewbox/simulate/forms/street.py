"""Street furniture."""

import math

import numpy as np

from fewbox.simulate.forms.people import pedestrian
from fewbox.simulate.sketch import Sketch, spaced


def _pole(s: Sketch, radius: float, height: float) -> None:
    s.lathe([(radius, 0), (radius * 0.7, height), (0, height)], sides=8)


def park_bench(s: Sketch) -> None:
    width, back = s.sizes((1.4, 2.1), (0.75, 0.92))
    for y in spaced(0.48, 3):
        s.box((width, 0.13, 0.04), (0, y, 0.42))
    backed = s.chance(0.8)
    with s.mirrored():
        s.box((0.07, 0.46, 0.42), (width * 0.42, 0, 0))
        if backed:
            s.rods((width * 0.42, 0.22, 0.4), (width * 0.42, 0.33, back), 0.035)
    if backed:
        s.box((width, 0.04, 0.12), (0, 0.3, back - 0.12))
        s.box((width, 0.04, 0.12), (0, 0.26, back - 0.29))


def lamp_post(s: Sketch) -> None:
    height = s.uniform(3.5, 9)
    _pole(s, 0.05 + height * 0.007, height)
    if height < 5:
        s.lathe([(0.08, 0), (s.uniform(0.18, 0.3), 0.38), (0, 0.55)], (0, 0, height), 8)
        return
    reach = s.uniform(0.4, 1.8)
    s.rods((0, 0, height), (0, -reach, height + reach * 0.2), 0.04)
    s.box((0.28, 0.7, 0.13), (0, -reach - 0.25, height + reach * 0.2 - 0.06))


def traffic_sign(s: Sketch) -> None:
    height, radius = s.sizes((2.2, 3.3), (0.28, 0.45))
    _pole(s, 0.04, height)
    corners, turn = s.choice([(3, 0), (3, 0.5), (4, 0), (4, 0.5), (8, 0.5), (14, 0)])
    angles = (np.arange(corners) + turn) * math.tau / corners
    with s.moved((0, -0.05, height - radius * 0.6), yaw=math.pi / 2):
        s.prism([(radius * math.sin(angle), radius * math.cos(angle)) for angle in angles], 0.02)
    if s.chance(0.35):
        s.box((radius * 1.6, 0.02, 0.3), (0, -0.05, height - 2 * radius - 0.25))


def traffic_light(s: Sketch) -> None:
    reach = s.choice([0, 0, s.uniform(2, 4.5)])
    height = s.uniform(5.2, 6.2) if reach else s.uniform(3, 3.7)
    _pole(s, 0.1 if reach else 0.06, height)
    if reach:
        s.rods((0, 0, height - 0.3), (reach, 0, height - 0.1), 0.06)
    for x, z in [(0, 2.3), (reach, height - 0.7)][: 2 if reach else 1]:
        s.box((0.32, 0.24, 0.95), (x, -0.18, z))
        for lamp in range(3):
            s.box((0.24, 0.18, 0.05), (x, -0.39, z + 0.26 + 0.3 * lamp))


def utility_pole(s: Sketch) -> None:
    height, arm = s.sizes((7, 11), (1.2, 2.4))
    _pole(s, s.uniform(0.11, 0.17), height)
    for level in range(s.randint(1, 3)):
        z = height - 0.4 - 0.7 * level
        s.box((arm, 0.1, 0.1), (0, -0.12, z))
        places = spaced(arm * 1.3, 3)
        s.rods([(x, -0.12, z) for x in places], [(x, -0.12, z + 0.28) for x in places], 0.05)
    if s.chance(0.3):
        s.cylinder(0.27, 0.8, (0, 0.38, height - 3))


def bus_shelter(s: Sketch) -> None:
    width, depth, height = s.sizes((2.8, 5), (1.3, 1.8), (2.2, 2.6))
    s.legs(width, depth, height, 0.08)
    s.pad((width + 0.2, depth + 0.3, s.uniform(0.08, 0.25)), (0, -0.1, height), 0.1)
    s.box((width * 0.5, 0.35, 0.05), (0, depth * 0.3, 0.45))
    s.box((0.12, depth * 0.85, height - 0.4), (width / 2, 0, 0.25))
    with s.glass():
        s.box((width, 0.02, height - 0.3), (0, depth / 2, 0.2))
        s.box((0.02, depth, height - 0.3), (-width / 2, 0, 0.2))


def litter_bin(s: Sketch) -> None:
    radius, height, raised = s.uniform(0.18, 0.3), s.uniform(0.8, 1.1), s.choice([0, 0, 0.4])
    s.vessel([(radius * s.uniform(0.8, 1), 0), (radius, height - raised)], (0, 0, raised), 0.03)
    s.box((0.06, 0.06, height + 0.15), (0, radius, 0))
    if s.chance(0.5):
        s.lathe([(radius * 1.05, 0), (radius * 0.7, 0.08), (0, 0.11)], (0, 0, height + 0.12))


def wheelie_bin(s: Sketch) -> None:
    width, depth, height = s.sizes((0.46, 0.62), (0.52, 0.72), (0.92, 1.08))
    s.prism([(-depth * 0.36, 0), (depth * 0.3, 0), (depth / 2, height), (-depth / 2, height)], width * 0.92)
    s.pad((width, depth + 0.08, 0.07), (0, 0.02, height))
    with s.mirrored():
        s.wheel(0.1, 0.05, (width / 2, depth * 0.35, 0))


def post_box(s: Sketch) -> None:
    radius, height = s.sizes((0.2, 0.3), (1.2, 1.55))
    if s.chance(0.5):
        s.lathe([(radius, 0), (radius, height - 0.15), (radius * 1.15, height - 0.12), (0, height)])
    else:
        s.box((0.12, 0.12, height * 0.5))
        s.pad((radius * 2.2, radius * 1.5, height * 0.5), (0, 0, height * 0.5), 0.07)


def parking_meter(s: Sketch) -> None:
    height, width = s.sizes((1.3, 1.7), (0.2, 0.4))
    s.box((width * s.uniform(0.25, 0.8), 0.12, height - 0.45))
    s.pad((width, width * 0.75, 0.5), (0, -0.02, height - 0.5), 0.08)


def planter(s: Sketch) -> None:
    width, depth, height, growth = s.sizes((0.6, 1.8), (0.5, 0.9), (0.4, 0.75), (0.15, 0.5))
    s.box((width, depth, height))
    s.foliage((0, 0, height + growth * 0.6), (width * 0.5, depth * 0.5, growth), 400, lumps=0.3)


def billboard(s: Sketch) -> None:
    width, raised = s.sizes((1.8, 5), (1.0, 2.6))
    s.box((width, 0.15, width * s.uniform(0.45, 0.7)), (0, -0.1, raised))
    for x in spaced(width * 1.2, s.randint(1, 2)):
        s.box((0.16, 0.16, raised + width * 0.4), (x, 0.05, 0))


def phone_box(s: Sketch) -> None:
    width, height = s.sizes((0.85, 1.05), (2.0, 2.3))
    s.legs(width, width, height, 0.1)
    s.box((width, width, s.uniform(0.1, 0.5)))
    s.box((width, 0.08, height), (0, width / 2 - 0.04, 0))
    s.box((0.35, 0.2, 0.5), (0, width / 2 - 0.18, 1.1))
    s.pad((width + 0.06, width + 0.06, 0.28), (0, 0, height - 0.05), 0.12)
    with s.glass():
        s.box((width - 0.04, width - 0.04, height))


def utility_box(s: Sketch) -> None:
    width, depth, height = s.sizes((0.6, 1.6), (0.3, 0.55), (0.9, 1.5))
    s.box((width, depth, height))
    s.pad((width + 0.06, depth + 0.06, 0.07), (0, 0, height))


def bicycle_rack(s: Sketch) -> None:
    hoops, half, height = s.randint(2, 5), s.uniform(0.3, 0.45), s.uniform(0.7, 0.9)
    hoop = np.array([(0, -1, 0), (0, -1, 0.85), (0, -0.7, 1), (0, 0.7, 1), (0, 1, 0.85), (0, 1, 0)])
    for x in spaced(hoops * 0.8, hoops):
        path = hoop * (1, half, height) + (x, 0, 0)
        s.rods(path[:-1], path[1:], 0.03)


def advertising_column(s: Sketch) -> None:
    radius, height = s.sizes((0.5, 0.7), (2.6, 3.4))
    cap = [(radius * 1.25, height + 0.05), (radius * 0.6, height + 0.3), (0, height + s.uniform(0.35, 0.8))]
    s.lathe([(radius * 1.08, 0), (radius, 0.4), (radius, height), *cap])


def parasol(s: Sketch) -> None:
    radius, height = s.sizes((1.0, 1.8), (2.3, 2.8))
    s.lathe([(0.28, 0), (0.25, 0.08), (0.03, 0.1), (0.03, height)], sides=8)
    s.lathe(
        [(radius, -0.55), (radius, -0.45), (radius * 0.5, -0.15), (0, 0)], (0, 0, height), s.choice([4, 6, 8])
    )


def market_stall(s: Sketch) -> None:
    width, depth, height = s.sizes((2.2, 3.6), (1.8, 2.8), (2.0, 2.3))
    s.legs(width, depth, height, 0.05)
    s.prism([(-depth / 2, height), (depth / 2, height), (0, height + s.uniform(0.4, 0.8))], width)
    s.box((width * 0.9, 0.8, 0.85), (0, 0.4 - depth / 2, 0))
    for x in spaced(width * 0.85, 4):
        s.box((0.45, 0.55, s.uniform(0.08, 0.3)), (x, 0.4 - depth / 2, 0.85))


def statue(s: Sketch) -> None:
    width, height = s.sizes((0.9, 1.3), (1.2, 2.4))
    s.box((width * 1.5, width * 1.5, 0.25))
    s.box((width, width, height))
    with s.moved((0, 0, height)):
        pedestrian(s)


def fountain(s: Sketch) -> None:
    radius, height = s.sizes((1.0, 2.4), (1.2, 2.2))
    basin = [(radius, 0), (radius, 0.5), (radius - 0.2, 0.5), (radius - 0.2, 0.25), (0.25, 0.25)]
    bowl = [(0.13, height * 0.6), (radius * 0.4, height * 0.72), (0.1, height * 0.72), (0, height)]
    s.lathe(basin + bowl, sides=s.choice([8, 16]))


def swing(s: Sketch) -> None:
    seats, spread, height = s.randint(1, 3), s.uniform(0.7, 1.0), s.uniform(2.0, 2.6)
    top = (seats * 0.55 + 0.3, 0, height)
    with s.mirrored():
        s.rods([(top[0], -spread, 0), (top[0], spread, 0), (0, 0, height)], top, 0.055)
    for x in spaced(seats * 1.1, seats):
        s.box((0.45, 0.18, 0.04), (x, 0, 0.45))
        for side in (-0.2, 0.2):
            s.rods((x + side, 0, 0.45), (x + side, 0, height), 0.012)
