"""Lorries, buses, trams, and what is towed."""

from collections.abc import Sequence

from fewbox.simulate.sketch import Sketch, spaced


def axles(s: Sketch, width: float, radius: float, places: Sequence[float], tyre: float = 0.3) -> None:
    """A pair of wheels, `width` over their outer faces, at each y in `places`."""
    with s.mirrored():
        for y in places:
            s.wheel(radius, tyre, ((width - tyre) / 2, y, 0))


def glazing(s: Sketch, width: float, front: float, back: float, low: float, high: float, rake: float) -> None:
    """Windows all round, with pillars and a roof. The windscreen leans back by `rake` metres."""
    with s.glass():
        s.prism([(front, low), (back, low), (back, high - 0.01), (front + rake, high - 0.01)], width - 0.02)
    bays, x = max(round((back - front) / 1.4), 1), width / 2 - 0.06
    places = [front + 0.06 + (back - front - 0.12) * bay / bays for bay in range(bays + 1)]
    with s.mirrored():
        s.rods([(x, y, low) for y in places], [(x, max(y, places[0] + rake), high) for y in places], 0.06)
    s.box((width, back - front - rake, 0.08), (0, (front + rake + back) / 2, high - 0.02))


def _cab(s: Sketch, width: float, depth: float, height: float) -> None:
    belt = height * 0.6
    s.pad((width, depth, belt - 0.35), (0, depth / 2, 0.4), 0.12)
    glazing(s, width - 0.05, 0.04, depth * 0.65, belt, height - 0.2, s.uniform(0.1, 0.4))
    s.box((width - 0.05, depth * 0.35, height - belt - 0.1), (0, depth * 0.82, belt))
    with s.mirrored():
        s.box((0.16, 0.08, 0.4), (width / 2 + 0.05, 0.25, belt + 0.1))


def truck(s: Sketch) -> None:
    large = s.random()
    width, length, cab = 2.05 + 0.45 * large, 5.6 + 5 * large + s.either(0.5), 1.6 + 0.5 * large
    radius, height = 0.38 + 0.14 * large, 2.2 + 0.9 * large
    _cab(s, width - 0.08, cab, height)
    rear = [length * 0.76] if large < 0.6 else [length * 0.7, length * 0.7 + 1.3]
    axles(s, width, radius, [cab * 0.6, *rear])
    s.box((0.9, length - 0.6, 0.45), (0, length / 2, radius))
    s.box((width - 0.2, 1.1, 0.5), (0, cab + 0.9, 0.35))
    deck, span, load = 2 * radius + 0.1, length - cab - 0.15, s.random()
    at = (0, length - span / 2, deck)
    if load < 0.55:
        s.box((width, span, height - deck + s.uniform(0.3, 0.9)), at)
    elif load < 0.85:
        s.tray((width, span, s.uniform(0.4, 1.4)), at, 0.08)
    else:
        s.pad((width, span, width * 0.8), at, 0.85)


def _coachwork(s: Sketch, width: float, length: float, height: float, floor: float, rake: float) -> None:
    belt, eaves = height * s.uniform(0.38, 0.48), height - s.uniform(0.5, 0.7)
    s.pad((width, length, belt - floor + 0.05), (0, 0, floor), 0.12)
    glazing(s, width - 0.03, 0.03 - length / 2, length / 2 - 0.03, belt, eaves, rake)
    s.pad((width, length - rake, height - eaves - 0.2), (0, rake / 2, eaves), 0.18)
    s.box((width * 0.7, length * s.uniform(0.15, 0.4), 0.25), (0, s.either(length * 0.25), height - 0.25))
    with s.mirrored():
        for y in spaced(length - 3, round(length / 1.2)):
            s.box((0.85, 0.12, 0.4), (width / 2 - 0.5, y, belt))


def bus(s: Sketch) -> None:
    width, length, height = s.sizes((2.35, 2.55), (8, 13), (2.9, 3.6))
    _coachwork(s, width, length, height, 0.3, s.uniform(0.1, 0.5))
    s.box((width - 0.02, 0.5, height * 0.55), (0, length / 2 - 0.26, height * 0.33))
    axles(s, width + 0.02, 0.48, [-length * 0.29, length * 0.24])


def tram(s: Sketch) -> None:
    width, length, height = s.sizes((2.3, 2.65), (12, 20), (3.2, 3.5))
    _coachwork(s, width, length, height, 0.18, s.uniform(0.4, 0.9))
    axles(s, 1.55, 0.3, [-length * 0.33, length * 0.33], 0.12)
    knee, top = (0, 0.8 - length / 4, height + 0.3), height + 0.6
    s.rods(
        [(0, -length / 4, height - 0.2), knee, (-0.7, -length / 4, top)],
        [knee, (0, -length / 4, top), (0.7, -length / 4, top)],
        0.04,
    )


def _drawbar(s: Sketch, front: float) -> None:
    hitch = (0, front - s.uniform(0.9, 1.3), 0.45)
    s.rods([(-0.5, front, 0.45), (0.5, front, 0.45), (0, hitch[1] + 0.2, 0)], hitch, 0.04)


def trailer(s: Sketch) -> None:
    width, length = s.sizes((1.2, 1.9), (1.9, 3.8))
    if s.chance(0.6):
        s.tray((width, length, s.uniform(0.3, 0.7)), (0, 0, 0.5), 0.04)
    else:
        s.pad((width, length, s.uniform(1.0, 1.9)), (0, 0, 0.5), 0.08)
    axles(s, width + 0.4, 0.29, [0.15] if length < 3 else [-0.2, 0.5], 0.18)
    _drawbar(s, -length / 2)


def caravan(s: Sketch) -> None:
    width, length, height = s.sizes((2.0, 2.4), (3.8, 6.2), (2.4, 2.7))
    end, slope = length / 2, s.uniform(0.4, 0.9)
    front = [(slope - end, height), (slope / 3 - end, height - 0.35), (-end, 1.2), (0.1 - end, 0.4)]
    s.prism([*front, (end - 0.1, 0.4), (end, 1.0), (end - 0.05, height - 0.25), (end - 0.35, height)], width)
    axles(s, width + 0.02, 0.32, [0.2], 0.2)
    _drawbar(s, -end)


def camper(s: Sketch) -> None:
    width, length, height = s.sizes((2.15, 2.35), (5.8, 7.4), (2.7, 3.15))
    s.prism([(0, 0.3), (2, 0.3), (2, 1.25), (0.8, 1.25), (0.05, 0.95)], 1.95)
    glazing(s, 1.9, 0.8, 2, 1.25, 2.0, 0.6)
    s.pad((width, length - 1.9, height - 0.4), (0, length / 2 + 0.95, 0.4), 0.12)
    s.pad((width, 1.8, height - 2.05), (0, s.uniform(1.4, 2), 2.05), 0.3)
    axles(s, 2.0, 0.35, [0.95, length * 0.72], 0.22)
