"""Animals."""

import numpy as np

from fewbox.simulate.sketch import Sketch


def quadruped(s: Sketch, length: float, height: float, girth: float, neck: float, raised: float) -> None:
    """Its trunk is `length` long, `girth` deep and `height` at the back; its neck is `raised` in radians."""
    s.pad((girth * 0.85, length, girth), (0, 0, height - girth), girth * 0.42)
    tops = np.array([(x, y, height - girth * 0.6) for x in (-1, 1) for y in (-1, 1)]) * (
        girth * 0.25,
        length * 0.36,
        1,
    )
    feet = tops * (1, 1, 0) + np.outer([1, -1, -1, 1], (0, s.either(height * 0.2), 0))
    s.rods(tops, feet, girth * 0.17, girth * 0.07, 6)
    withers = np.array([0, -length * 0.4, height - girth * 0.35])
    poll = withers + neck * np.array([s.either(0.25), -np.cos(raised), np.sin(raised)])
    muzzle = poll + girth * 0.6 * np.array([0, -np.cos(raised - 0.9), np.sin(raised - 0.9)])
    muzzle[2] = max(muzzle[2], girth * 0.12)
    s.rods(withers, poll, girth * 0.33, girth * 0.2, 8)
    s.rod(poll.tolist(), muzzle.tolist(), girth * 0.22, girth * 0.12)
    s.rods(poll, poll + girth * np.array([(-0.36, 0, 0.2), (0.36, 0, 0.2)]), girth * 0.08, girth * 0.03)
    rump = np.array([0, length * 0.48, height - girth * 0.2])
    s.rods(rump, rump + np.array([0, 0.15, s.uniform(-0.5, 0.1)]) * height, girth * 0.06)


def dog(s: Sketch) -> None:
    height = s.uniform(0.3, 0.72)
    quadruped(
        s,
        height * s.uniform(1.05, 1.35),
        height,
        height * s.uniform(0.38, 0.5),
        height * 0.38,
        s.uniform(0.3, 1.1),
    )


def sheep(s: Sketch) -> None:
    length, height, girth, raised = s.sizes((0.85, 1.1), (0.65, 0.82), (0.44, 0.56), (-0.7, 0.8))
    quadruped(s, length, height, girth, 0.32, raised)


def goose(s: Sketch) -> None:
    length, height = s.sizes((0.5, 0.75), (0.6, 0.9))
    s.ball((length * 0.45, length, length * 0.45), (0, 0, 0.16))
    s.rods([(-0.05, 0, 0), (0.05, 0, 0)], [(-0.05, 0, 0.22), (0.05, 0, 0.22)], 0.015)
    head = (0, -length * 0.45, height)
    s.rods(
        [(0, -length * 0.33, 0.3), head],
        [head, (0, head[1] - 0.15, height - 0.03)],
        [0.055, 0.04],
        [0.03, 0.01],
        6,
    )
