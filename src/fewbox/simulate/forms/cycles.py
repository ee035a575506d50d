"""Two-wheelers, with and without riders."""

import math

import numpy as np

from fewbox.simulate.forms.people import SIDES, figure
from fewbox.simulate.sketch import Sketch


def _bicycle(s: Sketch) -> tuple[float, float]:
    """Returns the heights of its saddle and handlebars."""
    radius, reach, saddle, bars = s.sizes((0.31, 0.36), (0.5, 0.57), (0.85, 1.0), (0.92, 1.1))
    angles = np.linspace(0, math.tau, 13)
    rim = np.column_stack([0 * angles, np.cos(angles), 1 + np.sin(angles)]) * radius
    for y in (-reach, reach):
        s.rods(rim[:-1] + np.array([0, y, 0]), rim[1:] + np.array([0, y, 0]), 0.028)
    seat, stem, crank, hub = (0, 0.22, saddle), (0, -0.36, bars), (0, 0.08, 0.28), (0, reach, radius)
    frame = [(0, -reach, radius), stem, (0, 0.19, saddle - 0.2), hub, crank, seat]
    s.rods([*frame[:-1], crank, (-0.29, -0.36, bars)], [*frame[1:], stem, (0.29, -0.36, bars)], 0.022)
    s.box((0.15, 0.26, 0.05), seat)
    if s.chance(0.3):  # a basket or panniers
        s.box((0.36, 0.32, 0.26), s.choice([(0, -0.58, 0.75), (0, reach, 0.5)]))
    return saddle, bars


def parked_bicycle(s: Sketch) -> None:
    with s.moved(roll=s.either(0.14)):
        _bicycle(s)


def cyclist(s: Sketch) -> None:
    (saddle, bars), crank = _bicycle(s), s.heading()
    feet = [
        (side * 0.13, 0.12 + side * 0.17 * math.cos(crank), 0.35 + side * 0.17 * math.sin(crank))
        for side in (-1, 1)
    ]
    tall, lean, bulk = s.sizes((1.58, 1.88), (0.2, 0.85), (0.95, 1.2))
    figure(s, tall, (0, 0.22, saddle + 0.06), lean, feet, SIDES * (0.25, -0.36, bars), bulk)


def motorcycle(s: Sketch) -> None:
    radius, reach, width, bars = s.sizes((0.23, 0.33), (0.62, 0.78), (0.32, 0.5), (0.98, 1.12))
    for y in (-reach, reach):
        s.wheel(radius, 0.14, (0, y, 0))
    s.pad((width, reach * 1.1, 0.45), (0, 0, 0.2), 0.1)
    s.pad((width * 0.8, reach * 1.3, 0.22), (0, reach * 0.6, 0.6), 0.1)
    s.pad((width, 0.5, 0.38), (0, -reach * 0.5, 0.62), 0.15)
    stem = (0, -reach * 0.55, bars)
    s.rods([(0, -reach, radius), (-0.36, *stem[1:])], [stem, (0.36, *stem[1:])], [0.07, 0.025])
    if s.chance(0.3):
        s.box((0.42, 0.38, 0.3), (0, reach + 0.1, 0.82))
    if s.chance(0.5):
        tall, lean = s.sizes((1.6, 1.85), (0.1, 0.6))
        figure(s, tall, (0, 0.22, 0.85), lean, SIDES * (0.27, 0.05, 0.32), SIDES * (0.32, *stem[1:]), 1.15)


def scooter(s: Sketch) -> None:
    """The kind that is ridden standing."""
    reach, bars = s.sizes((0.4, 0.5), (1.05, 1.22))
    for y in (-reach, reach):
        s.wheel(0.12, 0.06, (0, y, 0))
    s.box((0.18, reach * 1.5, 0.07), (0, 0.04, 0.08))
    stem = (0, 0.18 - reach, bars)
    s.rods([(0, -reach, 0.12), (-0.26, *stem[1:])], [stem, (0.26, *stem[1:])], 0.028)
    if s.chance(0.5):
        tall, feet = s.uniform(1.55, 1.85), [(-0.04, -0.05, 0.22), (0.04, 0.24, 0.22)]
        figure(s, tall, (0, 0.12, 0.15 + 0.52 * tall), 0.1, feet, SIDES * (0.22, *stem[1:]))
