"""Cars, vans and pickups: one body, in different proportions."""

from typing import NamedTuple

import numpy as np

from fewbox.simulate.sketch import Sketch

Range = tuple[float, float]


class _Style(NamedTuple):
    length: Range
    width: Range
    height: Range
    clearance: float
    wheel: float  # its radius
    belt: float  # the height of the windows' lower edge, as a share of the whole height
    # As shares of the length: the foot and top of the windscreen, then the top and foot of the rear window.
    cabin: tuple[float, float, float, float]


_STYLES = {
    "city": _Style((3.3, 3.75), (1.52, 1.68), (1.42, 1.56), 0.16, 0.28, 0.62, (0.2, 0.39, 0.88, 0.98)),
    "hatchback": _Style((3.8, 4.4), (1.62, 1.82), (1.4, 1.53), 0.16, 0.31, 0.63, (0.23, 0.42, 0.85, 0.97)),
    "saloon": _Style((4.3, 5.0), (1.68, 1.88), (1.38, 1.5), 0.16, 0.32, 0.64, (0.27, 0.43, 0.72, 0.87)),
    "estate": _Style((4.3, 4.9), (1.68, 1.86), (1.42, 1.54), 0.16, 0.32, 0.63, (0.26, 0.42, 0.89, 0.98)),
    "suv": _Style((4.1, 4.9), (1.75, 1.95), (1.6, 1.8), 0.24, 0.36, 0.64, (0.26, 0.4, 0.9, 0.98)),
    "minivan": _Style((4.0, 4.8), (1.7, 1.88), (1.58, 1.78), 0.17, 0.32, 0.6, (0.17, 0.37, 0.92, 0.985)),
    "sports": _Style((4.0, 4.6), (1.72, 1.92), (1.32, 1.38), 0.12, 0.32, 0.65, (0.3, 0.45, 0.7, 0.9)),
}
_SHARES = {"city": 1.5, "hatchback": 3, "saloon": 2, "estate": 1.5, "suv": 2, "minivan": 1, "sports": 0.5}
_VAN = _Style((4.6, 6.2), (1.85, 2.08), (1.9, 2.65), 0.22, 0.34, 0.53, (0.13, 0.27, 0.98, 0.995))
_PICKUP = _Style((5.0, 5.8), (1.8, 2.03), (1.72, 1.95), 0.3, 0.39, 0.66, (0.24, 0.36, 0.63, 0.66))
_MIRROR = 0.04  # how far a door mirror stands out beyond the widest part of the body


def car(s: Sketch) -> None:
    _vehicle(s, _STYLES[s.weighted(_SHARES)])


def van(s: Sketch) -> None:
    _vehicle(s, _VAN, panelled=s.chance(0.7))


def pickup(s: Sketch) -> None:
    _vehicle(s, _PICKUP, load_bed=s.chance(0.7))


def _vehicle(s: Sketch, style: _Style, panelled: bool = False, load_bed: bool = False) -> None:
    """One half, mirrored. The nose is at y = 0."""
    length, width, height = s.sizes(style.length, style.width, style.height)
    half, belt = width / 2 - _MIRROR, height * (style.belt + s.either(0.02))
    cabin = length * np.add(style.cabin, [s.either(0.02), s.either(0.02), -s.uniform(0, 0.025), 0])
    axles = (length * s.uniform(0.17, 0.2), length * s.uniform(0.78, 0.83))
    hollow = (cabin[0] + 0.4, length - 0.1 if load_bed else cabin[2])
    with s.mirrored():
        _body(s, style, (half, length, belt), cabin, axles, hollow)
        _cabin(s, cabin, half * 0.94, belt, height, panelled)
        for y in axles:
            s.wheel(style.wheel, 0.21, (half - 0.115, y, 0))
        s.box((0.14, 0.08, 0.11), (width / 2 - 0.07, cabin[0] + 0.45, belt))
        for y in (cabin[1] + 0.45, cabin[1] + 1.25):
            if y < cabin[2] + 0.1:
                s.prism(
                    [(y - 0.2, belt - 0.4), (y, belt - 0.4), (y + 0.1, belt + 0.08), (y, belt + 0.08)],
                    0.5,
                    half * 0.45,
                )
                s.box((0.24, 0.1, 0.18), (half * 0.45, y + 0.06, belt + 0.1))
    if s.chance(0.35):  # a driver
        x, y = s.sign() * half * 0.45, cabin[1] + 0.3
        s.lathe([(0.2, -0.35), (0.22, 0.05), (0.06, 0.13), (0.1, 0.24), (0, 0.35)], (x, y, belt), 6, 0.8)


def _body(
    s: Sketch, style: _Style, size: tuple[float, float, float], cabin: np.ndarray, axles: Range, hollow: Range
) -> None:
    """All below the windows, as cross-sections along y. It is open on top over the range `hollow`."""
    half, length, belt = size
    arch, blunt = style.wheel + 0.05, s.uniform(0.62, 0.8)
    around = np.array([-1, -0.85, -0.4, 0.4, 0.85, 1]) * arch
    ends = [0, 0.04, 0.14, length - 0.12, length - 0.03, length]
    y = np.sort([*ends, *(axles[0] + around), *(axles[1] + around), cabin[0], cabin[3], *hollow])
    to_axle = np.minimum(np.abs(y - axles[0]), np.abs(y - axles[1]))
    wide = half * np.interp(
        y, [0, 0.04, 0.14, 0.5, 1.1, length - 1.1, length - 0.4, length - 0.12, length - 0.03, length],
        [0.35, blunt, blunt + 0.13, 0.97, 1, 1, 0.97, 0.91, blunt + 0.05, 0.45],
    )  # fmt: skip
    # The bonnet falls toward the nose, and the belt line rises toward the boot.
    nose, rise = belt * s.uniform(0.7, 0.82), s.uniform(0.02, 0.09)
    top = np.interp(
        y, [0, 0.14, 0.5, cabin[0] + 0.01, length], [nose * 0.8, nose, (nose + belt) / 2, belt, belt + rise]
    )
    top[-1] *= 0.68  # the bumper stands proud of the boot
    floor = style.clearance + np.interp(y, [0, 0.5, length - 0.7, length], [0.08, 0, 0, 0.17])
    over_wheel = style.wheel + np.sqrt(np.maximum(arch**2 - to_axle**2, 0))
    sill = np.minimum(np.where(to_axle < 0.99 * arch, over_wheel, floor), top - 0.08)
    waist = np.maximum(floor + 0.5 * (top - floor), sill + 0.01)
    deck = np.where((y > hollow[0]) & (y < hollow[1]), belt - 0.4, top + 0.03)
    section = [
        (0, floor), (0.7, floor), (0.97, sill), (1, waist), (0.97, top - 0.06), (0.88, top),
        (0.78, deck), (0, deck),
    ]  # fmt: skip
    grid = np.stack([np.column_stack([share * wide, y, z]) for share, z in section], 1)
    caps = grid[[0, -1]] * (0, 1, 1)
    s.sheet(np.concatenate([caps[:1], grid, caps[1:]]))


def _cabin(s: Sketch, cabin: np.ndarray, half: float, belt: float, height: float, panelled: bool) -> None:
    """Windows, pillars and roof. A panelled cabin has no windows behind the driver's."""
    front, brow, tail, back = cabin.tolist()
    narrow, eaves = half * s.uniform(0.76, 0.84) + 0.1 * (height > 1.89), height - 0.08
    door = min(brow + s.uniform(0.5, 0.7), tail - 0.1)
    quarter = max(tail - s.uniform(0.1, 0.4), door + 0.05)
    # Where the pillars stand, from the middle of the windscreen round to the middle of the rear window.
    feet = np.array([
        (0, front, belt), (half * 0.92, front + 0.16, belt - 0.02), (half, door, belt - 0.02),
        (half, (quarter + back) / 2 - 0.1, belt), (half * 0.9, back - 0.08, belt), (0, back, belt),
    ])  # fmt: skip
    heads = np.array([
        (0, brow - 0.06, eaves + 0.03), (narrow * 0.95, brow + 0.03, eaves - 0.01),
        (narrow, door, eaves + 0.02), (narrow, quarter, eaves),
        (narrow * 0.92, tail, eaves - 0.02), (0, tail + 0.04, eaves + 0.02),
    ])  # fmt: skip
    windows = np.stack([feet, heads])
    s.sheet(windows[:, 2:] if panelled else windows[:, 3:5])
    with s.glass():
        s.sheet(windows[:, :3] if panelled else windows[:, :4])
        if not panelled:
            s.sheet(windows[:, 4:])
    s.rods(feet[1:4], heads[1:4], 0.05, 0.04)
    edge = heads[1:5]
    shoulder, ridge = edge * (0.75, 1, 1) + (0, 0, 0.045), edge * (0, 1, 1) + (0, 0, 0.06)
    ridge[[0, -1]] = heads[[0, -1]]
    s.sheet(np.stack([edge + np.array([0.025, 0, -0.05]), edge, shoulder, ridge]))
