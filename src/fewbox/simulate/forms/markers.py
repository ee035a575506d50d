"""Small things that mark out a road or a track."""

import numpy as np

from fewbox.simulate.sketch import Sketch


def traffic_cone(s: Sketch) -> None:
    height = s.uniform(0.2, 0.9)
    plate = height * (s.uniform(0.55, 0.75) if height < 0.45 else s.uniform(0.48, 0.6))
    tip = height * s.uniform(0.035, 0.07)
    s.box((plate, plate, height * s.uniform(0.035, 0.07)))
    s.lathe([(plate * s.uniform(0.33, 0.42), 0), (tip, height), (0, height)], sides=12)


def street_bollard(s: Sketch) -> None:
    radius, height = s.sizes((0.05, 0.14), (0.55, 1.1))
    head = [
        (radius * s.uniform(0.6, 1), height - 2 * radius),
        (radius, height - radius),
        (radius * 0.6, height),
    ]
    s.lathe([(radius * s.uniform(1, 1.3), 0), *head, (0, height)], sides=s.choice([4, 10, 10]))


def traffic_drum(s: Sketch) -> None:
    radius, height = s.sizes((0.22, 0.3), (0.85, 1.05))
    foot = [(radius * 1.3, 0), (radius * 1.25, 0.09), (radius, 0.1)]
    s.lathe([*foot, (radius * s.uniform(0.72, 0.9), height), (0, height)], sides=12)
    s.box((0.18, 0.05, 0.08), (0, 0, height))


def delineator(s: Sketch) -> None:
    height = s.uniform(0.7, 1.25)
    s.box((*s.sizes((0.28, 0.42), (0.3, 0.7)), 0.09))
    s.box((s.uniform(0.08, 0.27), 0.06, height))


def barrier(s: Sketch) -> None:
    width, height = s.sizes((1.2, 2.4), (0.9, 1.2))
    for board in range(s.randint(1, 3)):
        s.box((width, 0.03, 0.2), (0, -0.04, height - 0.2 - 0.32 * board))
    with s.mirrored():
        s.box((0.05, 0.05, height), (width * 0.44, 0, 0))
        s.box((0.16, 0.55, 0.08), (width * 0.44, 0, 0))


def concrete_barrier(s: Sketch) -> None:
    length, half, height = s.sizes((1.2, 3.2), (0.22, 0.32), (0.6, 1.0))
    s.prism([(-half, 0), (half, 0), (half, 0.08), (0.12, 0.3), (-0.12, 0.3), (-half, 0.08)], length)
    s.prism([(-0.12, 0.3), (0.12, 0.3), (0.08, height), (-0.08, height)], length)


def warning_sign(s: Sketch) -> None:
    """A board that leans on its own legs."""
    width, height = s.sizes((0.45, 0.8), (0.65, 1.1))
    with s.moved(pitch=-0.3):
        s.box((width, 0.02, height * 0.75), (0, 0, height * 0.25))
    with s.mirrored():
        s.rods(
            [(width / 2, 0, 0), (width / 2, height * 0.6, 0)], (width / 2, height * 0.3, height * 0.95), 0.018
        )


def marker_flag(s: Sketch) -> None:
    height = s.uniform(0.6, 1.6)
    s.rods((0, 0, 0), (0, 0, height), 0.018)
    s.box((height * 0.3, 0.01, height * s.uniform(0.18, 0.28)), (height * 0.15, 0, height * 0.72))


def tyre_stack(s: Sketch) -> None:
    radius, width = s.sizes((0.28, 0.38), (0.18, 0.24))
    tread = [(radius * 0.9, 0), (radius, width * 0.25), (radius, width * 0.75), (radius * 0.9, width)]
    for level in range(s.randint(1, 5)):
        at = (s.either(0.03), s.either(0.03), level * width)
        s.lathe([*tread, (radius * 0.6, width), (radius * 0.6, 0)], at, 10)


def milestone(s: Sketch) -> None:
    half, height = s.sizes((0.14, 0.24), (0.4, 0.8))
    arch = [(half * np.cos(angle), height + half * (np.sin(angle) - 1)) for angle in np.linspace(0, np.pi, 6)]
    with s.moved(yaw=np.pi / 2):
        s.prism([(-half, 0), (half, 0), *arch], s.uniform(0.15, 0.25))
