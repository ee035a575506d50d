"""People on foot, and what they push."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fewbox.simulate.sketch import Point, Sketch

# (radius, height above the hips) as shares of the person's height.
_TORSO = [(0, -0.04), (0.1, -0.02), (0.104, 0.03), (0.092, 0.11), (0.108, 0.22), (0.112, 0.28), (0.035, 0.32)]
_HEAD = [(0.03, 0.3), (0.032, 0.345), (0.047, 0.375), (0.05, 0.42), (0.036, 0.458), (0, 0.47)]
_HIPS = 0.53
SIDES = np.array([[-1, 1, 1], [1, 1, 1]])  # times a point: it and its mirror image


def figure(
    s: Sketch, tall: float, hips: Point, lean: float, feet: ArrayLike, hands: ArrayLike, bulk: float = 1.0
) -> None:
    """Someone `tall` when upright, leaning forward by `lean` radians. Ankles and hands: (2, 3), -x first."""
    ankles, wrists = np.asarray(feet), np.asarray(hands)
    with s.moved(hips, pitch=lean):
        s.lathe([(r * tall * bulk, z * tall) for r, z in _TORSO], sides=10, squash=s.uniform(0.6, 0.78))
        s.lathe([(r * (tall + 1.75) / 2, z * tall) for r, z in _HEAD], (0, -0.015, 0), 8, 1.2)
    joints = SIDES * (0.052 * tall * bulk, 0, 0) + hips
    shoulders = SIDES * (0.108 * bulk, -0.275 * math.sin(lean), 0.275 * math.cos(lean)) * tall + hips
    knees, elbows = _joint(joints, ankles, 0.245 * tall, 1), _joint(shoulders, wrists, 0.19 * tall, -1)
    heels = ankles + np.array([0, 0.05, -0.01 * tall])
    # Thighs, shins, upper arms, forearms and feet.
    s.rods(
        np.concatenate([joints, knees, shoulders, elbows, heels]),
        np.concatenate([knees, ankles, elbows, wrists, heels - (0, 0.15 * tall, 0)]),
        np.repeat([0.055, 0.039, 0.032, 0.027, 0.03], 2) * tall * bulk,
        np.repeat([0.039, 0.027, 0.027, 0.019, 0.02], 2) * tall * bulk,
        sides=6,
    )


def _joint(starts: np.ndarray, ends: np.ndarray, bone: float, forward: int) -> np.ndarray:
    """(2, 3) knees, which bend forward, or elbows, between two bones of the same length."""
    along = ends - starts
    reach = np.linalg.norm(along, axis=1, keepdims=True)
    aside = forward * along[:, [0, 2, 1]] * (0, 1, -1) / reach
    return starts + along / 2 + aside * np.sqrt(np.maximum(bone**2 - reach**2 / 4, 0))


def pedestrian(s: Sketch) -> None:
    tall = s.uniform(1.23, 1.5) if s.chance(0.1) else s.triangular(1.52, 1.95, 1.75)
    walking, bulk = s.chance(0.72), s.uniform(0.95, 1.5)  # up to winter clothes
    step = tall * (s.sign() * s.triangular(0.04, 0.23, 0.19) if walking else s.either(0.04))
    hips, apart = _HIPS * tall - 0.6 * step**2, tall * s.uniform(0.04, 0.06 if walking else 0.1)
    feet = [(x, y, 0.04 * tall + 0.2 * max(y, 0)) for x, y in ((-apart, step), (apart, -step))]
    out, swing = tall * (0.112 * bulk + s.uniform(0.01, 0.04)), step * s.uniform(0.4, 0.9)
    hands = [
        (side * out * 0.5, -0.17 * tall, tall * s.uniform(0.6, 0.8))  # holding something, or arms folded
        if s.chance(0.15)
        else (side * tall * s.uniform(0.2, 0.33), -0.1, tall * s.uniform(0.5, 0.75))  # reaching out
        if s.chance(0.08)
        else (side * out, side * swing - 0.04, hips - 0.09 * tall + abs(swing) * 0.35)
        for side in (-1, 1)
    ]
    figure(s, tall, (0, 0, hips), s.uniform(0, 0.12 if walking else 0.04), feet, hands, bulk)
    if s.chance(0.3):  # a coat or a skirt
        hem = (tall * s.uniform(0.115, 0.14) * bulk, -tall * s.uniform(0.08, 0.25))
        s.lathe([hem, (0.108 * tall * bulk, 0.16 * tall)], (0, 0, hips), 10, 0.8)
    if s.chance(0.2):  # a rucksack
        s.pad(s.sizes((0.26, 0.34), (0.14, 0.24), (0.32, 0.48)), (0, 0.1 * tall, hips + 0.03 * tall), 0.07)
    if s.chance(0.25):  # a bag
        x, y, z = s.choice(hands)
        size = s.sizes((0.08, 0.16), (0.25, 0.4), (0.22, 0.38))
        s.box(size, (x, y, z - size[2]))


def pram(s: Sketch) -> None:
    width, length, radius = s.sizes((0.48, 0.62), (0.7, 0.9), (0.09, 0.15))
    x, end = width / 2, length / 2
    with s.mirrored():
        for y in (-end * 0.75, end * 0.65):
            s.wheel(radius, 0.04, (x, y, 0))
        grip = (x * 0.8, end + 0.15, s.uniform(0.98, 1.08))
        s.rods(
            [(x, -end * 0.75, radius), (x, end * 0.65, radius), grip],
            [grip, (x, 0, 0.55), (0, *grip[1:])],
            0.016,
        )
    with s.moved((0, 0, 0.48), pitch=s.choice([0, 0.5])):
        s.pad((width * 0.8, length, 0.24), radius=0.1)
    s.ball((width * 0.85, 0.45, 0.5), (0, end * 0.45, 0.55))


def wheelchair(s: Sketch) -> None:
    width, radius = s.sizes((0.44, 0.52), (0.26, 0.31))
    s.box((width, 0.45, 0.07), (0, -0.1, 0.44))
    s.box((width, 0.05, 0.45), (0, 0.16, 0.48))
    with s.mirrored():
        s.wheel(radius, 0.03, (width / 2 + 0.05, 0.1, 0))
        s.wheel(0.08, 0.03, (width / 2, -0.38, 0))
        s.rods(
            [(width / 2, -0.42, 0.1), (width / 2, -0.25, 0.68)],
            [(width / 2, -0.3, 0.48), (width / 2, 0.3, 0.7)],
            0.02,
        )
    if s.chance(0.8):
        figure(
            s,
            s.uniform(1.55, 1.8),
            (0, 0.02, 0.57),
            0.05,
            SIDES * (0.1, -0.45, 0.15),
            SIDES * (0.24, -0.25, 0.7),
        )
