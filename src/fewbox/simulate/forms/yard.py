"""Machines and stores in yards, on farms and on building sites."""

import math

import numpy as np

from fewbox.simulate.forms import industrial
from fewbox.simulate.forms.trucks import axles, glazing
from fewbox.simulate.sketch import Sketch, spaced


def shipping_container(s: Sketch) -> None:
    length, height = s.choice([3.0, 6.06, 6.06, 12.19]), s.choice([2.59, 2.9])
    s.box((2.36, length, height))
    for y in spaced(length, round(length / s.uniform(0.28, 0.4))):
        s.box((2.44, 0.14, height - 0.2), (0, y, 0.1))


def skip(s: Sketch) -> None:
    width, end, height = s.sizes((1.4, 1.85), (1.2, 2.0), (0.9, 1.5))
    foot = end - height * 0.55
    with s.mirrored():
        s.prism(
            [
                (-foot, 0),
                (foot, 0),
                (end, height * 0.85),
                (foot, height),
                (-foot, height),
                (-end, height * 0.85),
            ],
            0.05,
            width / 2,
        )
    s.box((width, 2 * foot, height * s.uniform(0.05, 0.9)))
    for side in (-1, 1):
        s.prism([(side * foot, 0), (side * end, height * 0.85), (side * (foot - 0.06), 0)], width)


def hay_bale(s: Sketch) -> None:
    radius, width, style = s.uniform(0.6, 0.85), s.uniform(1.15, 1.3), s.random()
    if style < 0.6:
        s.wheel(radius, width, (0, 0, 0))
    elif style < 0.8:
        s.cylinder(radius, width)
    else:
        s.pad((radius * 3, width, radius * 1.2), radius=0.08)


def storage_tank(s: Sketch) -> None:
    """On its side, on two saddles."""
    radius, half = s.sizes((0.5, 1.2), (1.0, 2.8))
    end = [(0, half + radius * 0.4), (radius * 0.7, half + radius * 0.25), (radius, half)]
    with s.moved((0, 0, radius + 0.3), pitch=math.pi / 2):
        s.lathe([*end, *((ring, -z) for ring, z in reversed(end))])
    for y in (-half * 0.6, half * 0.6):
        s.box((radius * 1.5, 0.2, radius * 0.5 + 0.3), (0, y, 0))
    s.cylinder(0.22, 0.25, (0, 0, 2 * radius + 0.25))


def silo(s: Sketch) -> None:
    radius, height = s.sizes((0.9, 1.6), (5, 9))
    s.legs(radius * 1.5, radius * 1.5, 1 + radius * 1.5, 0.13)
    s.lathe([(0.15, 0.9), (radius, 0.9 + radius * 1.4), (radius, height - radius * 0.45), (0, height)])


def yard_forklift(s: Sketch) -> None:
    industrial.forklift(s)


def yard_dumpster(s: Sketch) -> None:
    industrial.dumpster(s)


def log_pile(s: Sketch) -> None:
    length, radius, rows = s.uniform(2, 4.5), s.uniform(0.14, 0.24), s.randint(3, 6)
    for level in range(min(rows - 1, 4)):
        for y in spaced(2 * radius * (rows - level), rows - level):
            s.wheel(radius * s.uniform(0.85, 1), length, (s.either(0.15), y, level * radius * 1.7))


def pallet_stack(s: Sketch) -> None:
    """Loaded pallets, one on another."""
    depth, load = s.choice([0.8, 1.0, 1.2]), s.uniform(0.5, 1.1)
    for level in range(s.randint(1, 3)):
        with s.moved((s.either(0.05), s.either(0.05), level * (load + 0.14)), yaw=s.either(0.06)):
            for x in (-0.54, 0, 0.54):
                s.box((0.12, depth, 0.11), (x, 0, 0))
            s.box((1.2, depth, 0.03), (0, 0, 0.11))
            s.pad((1.12, depth - 0.06, load), (0, 0, 0.14))


def concrete_pipe(s: Sketch) -> None:
    radius, length = s.sizes((0.35, 0.9), (1.5, 2.8))
    outside = [(radius, 0), (radius, length - 0.3), (radius * 1.12, length - 0.25), (radius * 1.12, length)]
    with s.moved(pitch=math.pi / 2):
        s.lathe([*outside, (radius * 0.85, length), (radius * 0.85, 0), (radius, 0)])


def generator(s: Sketch) -> None:
    width, length, height = s.sizes((0.9, 1.3), (1.8, 3.0), (1.1, 1.7))
    s.box((width, length, 0.15))
    s.pad((width, length - 0.1, height), (0, 0, 0.15), 0.08)
    s.rod((0.2, length * 0.3, height), (0.2, length * 0.3, height + 0.55), 0.06)


def portable_toilet(s: Sketch) -> None:
    width, height = s.sizes((1.05, 1.25), (2.0, 2.2))
    s.box((width, width + 0.08, height))
    s.pad((width + 0.06, width + 0.14, 0.3), (0, 0, height - 0.1), 0.15)
    s.rods((width * 0.35, width * 0.4, height), (width * 0.35, width * 0.4, height + 0.38), 0.05)


def shed(s: Sketch) -> None:
    width, depth, height = s.sizes((1.8, 4), (1.6, 3), (1.8, 2.2))
    s.box((width, depth, height))
    eaves, ridge = depth / 2 + 0.15, s.choice([0, 0, -depth / 2])
    s.prism([(-eaves, height), (eaves, height), (ridge, height + depth * s.uniform(0.12, 0.3))], width + 0.25)


def road_roller(s: Sketch) -> None:
    width, radius, reach = s.sizes((1.1, 1.9), (0.4, 0.65), (0.9, 1.5))
    for y in (-reach, reach):
        s.wheel(radius, width, (0, y, 0))
    s.pad((width * 0.9, 2 * reach + radius, radius * 1.4), (0, 0, radius * 1.4), 0.15)
    glazing(s, width * 0.8, -0.2, reach * 0.9, radius * 2.8, radius * 2.8 + 1.15, 0.1)


def scissor_lift(s: Sketch) -> None:
    width, half, deck = s.sizes((0.8, 1.5), (0.9, 1.3), (1.1, 3.5))
    s.box((width, 2 * half, 0.45), (0, 0, 0.1))
    axles(s, width + 0.04, 0.18, [-half * 0.7, half * 0.7], 0.12)
    s.tray((width, 2 * half, 0.18), (0, 0, deck), 0.04)
    with s.mirrored():
        for side in (-1, 1):
            arms = [
                (width * 0.4, side * half * 0.8 * (-1) ** n, z)
                for n, z in enumerate(np.linspace(0.55, deck, 4))
            ]
            s.rods(arms[:-1], arms[1:], 0.05)
            corner = (width / 2, side * half, deck + 1.1)
            s.rods([(*corner[:2], deck), (0, *corner[1:]), (width / 2, 0, deck + 1.1)], corner, 0.025)


def quad(s: Sketch) -> None:
    width, reach, radius = s.sizes((1.0, 1.25), (0.55, 0.68), (0.26, 0.33))
    axles(s, width, radius, [-reach, reach], 0.24)
    s.pad((0.45, 2 * reach, 0.65), (0, 0, 0.25), 0.12)
    for y in (-reach, reach):
        s.pad((width * 0.92, 0.65, 0.16), (0, y, 2 * radius + 0.05), 0.07)
    s.rods([(0, -reach * 0.7, 0.8), (-0.38, -0.3, 1.12)], [(0, -0.3, 1.12), (0.38, -0.3, 1.12)], 0.03)


def golf_cart(s: Sketch) -> None:
    width, length, height = s.sizes((1.15, 1.3), (2.3, 2.9), (1.75, 1.9))
    axles(s, width, 0.23, [0.35, length - 0.45], 0.2)
    s.box((width - 0.1, length, 0.12), (0, length / 2, 0.18))
    s.pad((width - 0.05, 0.65, 0.5), (0, 0.33, 0.28), 0.18)
    s.pad((width - 0.05, length - 1.15, 0.48), (0, length / 2 + 0.57, 0.28), 0.1)
    s.pad((width - 0.15, 0.12, 0.35), (0, 1.7, 0.82))
    with s.moved((0, length / 2 + 0.1, 0.6)):
        s.legs(width - 0.1, length - 0.9, height - 0.6, 0.04)
        s.pad((width, length - 0.6, 0.07), (0, 0, height - 0.62))


def transformer(s: Sketch) -> None:
    width, depth, height = s.sizes((1.3, 2.4), (0.8, 1.4), (1.2, 2.0))
    s.box((width, depth, height))
    for x in spaced(width * 0.9, 8):
        s.box((0.04, depth + 0.6, height * 0.7), (x, 0, height * 0.15))
    for x in spaced(width * 0.9, 3):
        s.rod((x, -0.1, height), (x, -0.1, height * 1.4), 0.1, 0.04)
    s.wheel(0.22, width * 0.8, (0, depth * 0.35, height + 0.1))


def solar_panel(s: Sketch) -> None:
    width, slant, tilt = s.sizes((2, 5), (1.7, 3.3), (0.35, 0.65))
    middle = 0.5 + slant / 2 * math.sin(tilt)
    with s.moved((0, 0, middle), pitch=tilt):
        s.box((width, slant, 0.05))
    with s.mirrored():
        for y in (-slant * 0.3, slant * 0.3):
            s.box((0.08, 0.08, middle + y * math.tan(tilt)), (width * 0.35, y, 0))


def beehive(s: Sketch) -> None:
    width, stand, height = s.uniform(0.42, 0.52), s.uniform(0.2, 0.4), 0.24 * s.randint(2, 4)
    s.legs(width, width, stand, 0.06)
    s.box((width, width, height), (0, 0, stand))
    s.box((width + 0.08, width + 0.08, 0.08), (0, 0, stand + height))
    s.box((width * 0.8, 0.12, 0.02), (0, -width / 2 - 0.06, stand))
