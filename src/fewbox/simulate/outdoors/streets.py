"""Roads in town, in the suburbs and in the country."""

import math

from fewbox.simulate.outdoors.greenery import BOUNDARIES, bound, grow_grass, overgrow, plant_bush, plant_tree
from fewbox.simulate.outdoors.groups import bays, people_about, people_beside_things, props, queue, row
from fewbox.simulate.outdoors.site import EAST, NORTH, SOUTH, WEST, Area, Site
from fewbox.simulate.outdoors.structures import FOUNDATION, block_of_flats, garages, house, structure
from fewbox.simulate.outdoors.terrain import Knot

# What lies along a road, by district.
_PLOTS = {
    "town": {"flats": 6, "house": 1, "bays": 1.5, "green": 1, "square": 1.2, "junction": 1.2},
    "suburb": {"flats": 0.7, "house": 6, "bays": 1, "green": 2.5, "square": 0.2, "junction": 0.8},
    "country": {"house": 0.7, "bays": 0.3, "green": 7, "junction": 0.3},
}


def lay_street(site: Site) -> None:
    rng, whole = site.rng, site.whole
    district = rng.weighted({"town": 3, "suburb": 5, "country": 2})
    site.bend = rng.choice([0, rng.either(0.002)])
    lanes, lane = rng.choice([1, 2, 2, 2, 3, 4]), rng.uniform(2.9, 3.6)
    middle = (lanes / 2 - 0.5 - rng.randrange(lanes)) * lane  # the sensor is in one of the lanes
    traffic, drives_on = rng.choice([0.05, 0.15, 0.3, 0.7]), rng.sign()
    for index in range(lanes):
        offset = (index + 0.5 - lanes / 2) * lane
        queue(
            site,
            whole.x0,
            whole.x1,
            middle + offset,
            EAST if offset * drives_on <= 0 else WEST,
            traffic,
            False,
        )
    people_about(site, Area(whole.x0, whole.x1, middle - lanes * lane / 2, middle + lanes * lane / 2), 0.002)
    knots = [Knot(middle, 0, 0.004)]
    for side in (-1, 1):
        kerb = middle + side * lanes * lane / 2
        if rng.chance(0.25 if district == "country" else 0.7):
            parking = kerb + side * rng.uniform(1.0, 1.7)  # some stand half on the pavement
            yaw = EAST if side * drives_on < 0 else WEST
            queue(site, whole.x0, whole.x1, parking, yaw, rng.uniform(0.35, 1), True)
            kerb += side * 2.2
        knots += _roadside(site, district, kerb, side, -rng.uniform(0.005, 0.03) * abs(kerb - middle))
    people_beside_things(site, rng.uniform(0, 0.06))
    site.shape_ground(knots, 0.08 * rng.random() ** 2.5, rng.uniform(0.01, 0.14))


def _roadside(site: Site, district: str, kerb: float, side: int, level: float) -> list[Knot]:
    """Fills one side from the kerb outward, and returns its cross-section."""
    rng, whole = site.rng, site.whole
    rural = district == "country" or (district == "suburb" and rng.chance(0.25))
    width = rng.uniform(1.2, 3.5) if district != "town" else rng.uniform(2, 6)
    edge, top = kerb + side * width, level + (0.02 if rural else rng.uniform(0.05, 0.18))
    strip = Area(whole.x0, whole.x1, kerb + side * 0.3, edge)
    grass = 0.0 if district == "town" else rng.log_uniform(0.015, 0.15)
    verge = (0.03, grass) if rural else (0.004, 0)
    knots = [Knot(kerb, level, 0.004), Knot(kerb + side * 0.06, top, *verge), Knot(edge, top, *verge)]
    if rural:
        ditch, bank = (
            rng.choice([0, rng.uniform(0.3, 0.9)]),
            rng.choice([0, 1, 1, -0.6]) * rng.uniform(0.6, 3),
        )
        foot = edge + side * (0.3 + 3 * ditch)
        crest = foot + side * (0.5 + abs(bank) * rng.uniform(1.2, 3))
        knots += [
            Knot((edge + foot) / 2, top - ditch, 0.06, grass),
            Knot(foot, top, 0.08, grass),
            Knot(crest, top + bank, 0.08 + 0.1 * abs(bank), grass),
            Knot(crest + side * rng.uniform(3, 10), top + bank * rng.choice([0, 1, 1.3]), 0.1, grass),
        ]
        if rng.chance(0.35):
            start = rng.uniform(whole.x0, 10)
            bound(
                site,
                (start, kerb + side * 0.5),
                (start + rng.uniform(25, 90), kerb + side * 0.5),
                "guard_rail",
            )
        for spot in site.spots(strip, rng.uniform(0, 0.08)):
            grow_grass(site, *spot)
    else:
        knots.append(Knot(edge + side, top + rng.uniform(0, 0.15), 0.025 if grass else 0.006, grass / 2))
    _furnish_pavement(site, strip, rural)
    x = whole.x0 - rng.uniform(0, 10)
    while x < whole.x1:
        x += _plot(site, rng.weighted(_PLOTS["country" if rural else district]), x, edge, side)
    beyond = Area(whole.x0, whole.x1, edge + side * 16, edge + side * 36)
    overgrow(site, beyond, rng.uniform(0.002, 0.012), trees=5)
    return knots


def _furnish_pavement(site: Site, strip: Area, rural: bool) -> None:
    rng, line = site.rng, strip.y0 + math.copysign(0.2, strip.y1 - strip.y0)
    if rng.chance(0.4):
        name, height, pitch = site.pick("tree"), rng.uniform(5, 15), rng.uniform(7, 18)
        for index in range(int((strip.x1 - strip.x0) / pitch)):
            x = strip.x0 + (index + rng.uniform(0.4, 0.6)) * pitch
            plant_tree(site, x, line, name, height * rng.uniform(0.75, 1.2))
    for _ in range(rng.randint(0, 2)):
        post = site.draw(site.pick("street"))
        if post and post.height > 2.2:
            yaw = NORTH if strip.y1 < strip.y0 else SOUTH
            row(site, post, strip.x0 + rng.uniform(0, 20), line, 8, rng.uniform(15, 30), yaw)
    if rng.chance(0.3):
        start = rng.uniform(-10, 25)
        row(site, site.draw(site.pick("marker")), start, line, rng.randint(3, 14), rng.uniform(0.8, 4), 0)
    busy = 0.3 if rural else 1
    people_about(site, strip, busy * rng.log_uniform(0.006, 0.05))
    props(site, strip, busy * rng.uniform(0.005, 0.03))


def _plot(site: Site, use: str, x: float, edge: float, side: int) -> float:
    """Fills a plot that starts at x, and returns its frontage."""
    rng, length = site.rng, site.rng.uniform(9, 26)
    if not site.sees(x + length / 2, edge + side * 6, 20):
        return length
    if use in ("house", "flats"):
        return _built_plot(site, use, x, edge, side)
    plot = Area(x, x + length, edge + side * 0.5, edge + side * 16)
    if use == "green":
        if rng.chance(0.75):
            line = edge + side * rng.uniform(0.6, 3)
            bound(
                site,
                (x, line),
                (x + length, line),
                rng.weighted(BOUNDARIES | {"thicket": 3, "garden_wall": 0.7}),
            )
        overgrow(site, plot._replace(y1=edge + side * 6), rng.uniform(0.03, 0.16))
        overgrow(site, plot, rng.uniform(0.005, 0.04), trees=3)
    elif use == "bays":
        hidden = rng.chance(0.4)
        if hidden:
            bound(site, (x, edge + side * 0.5), (x + length, edge + side * 0.5), rng.weighted(BOUNDARIES))
        line = edge + side * (4.2 if hidden else 2.6)
        bays(site, x, x + length, line, rng.uniform(0.5, 1), rng.choice([0, 0, rng.either(0.7)]))
        bound(site, (x, line + side * 3.4), (x + length, line + side * 3.4), rng.weighted(BOUNDARIES))
        overgrow(site, plot._replace(y0=line + side * 4), 0.02, trees=3)
    elif use == "square":
        people_about(site, plot, rng.uniform(0.01, 0.04))
        props(site, plot, 0.02)
    else:
        length, yaw = rng.uniform(9, 14), rng.either(0.5)
        for offset in (-0.2, 0.2):
            for along in range(-2, 28, 6):
                if rng.chance(0.3):
                    spot = x + length * (0.5 + offset) - side * along * yaw, edge + side * along
                    turn = rng.gauss(0, 0.5 if along < 4 else 0.04) + (math.pi if offset > 0 else 0)
                    site.stand(site.draw(rng.choice(["car", "car", site.pick("road")])), *spot, yaw + turn)
    return length


def _built_plot(site: Site, use: str, x: float, edge: float, side: int) -> float:
    rng, facing = site.rng, SOUTH if side > 0 else NORTH
    building = structure(rng, house if use == "house" else block_of_flats)
    setback = rng.uniform(2, 8) if use == "house" or rng.chance(0.3) else rng.uniform(0, 0.6)
    front, end = edge + side * setback, x + building.width
    site.stand(building, (x + end) / 2, front + side * building.depth / 2, facing, 0.97, -FOUNDATION)
    drive = rng.uniform(3, 7) if use == "house" or rng.chance(0.25) else 0.0
    if drive and rng.chance(0.6):
        bays(site, end + 0.3, end + drive - 2, edge + side * rng.uniform(2.5, 5), 0.9)
    if drive and rng.chance(0.5):
        garage = structure(rng, garages)
        site.stand(garage, end + drive / 2, edge + side * rng.uniform(11, 13), facing, 0.6, -FOUNDATION)
    if setback > 1.5:
        for line in (0.4, 1.2)[: rng.choice([0, 1, 1, 1, 2])]:  # a hedge often grows behind a wall
            style = rng.weighted(BOUNDARIES) if line < 1 else "hedge"
            bound(site, (x, edge + side * line), (end, edge + side * line), style)
        if rng.chance(0.5):
            bound(site, (x - 0.3, edge + side), (x - 0.3, edge + side * 14), rng.weighted(BOUNDARIES))
        garden = Area(x, end, edge + side, front)
        for spot in site.spots(garden, rng.uniform(0, 0.06)):
            plant_bush(site, *spot)
        overgrow(site, garden, rng.uniform(0, 0.05), trees=2)
        props(site, garden, 0.008)
    return building.width + drive
