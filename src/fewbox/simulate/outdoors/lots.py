"""Open ground: car parks, yards and marked-out tracks."""

import math

from fewbox.simulate.outdoors.greenery import (
    bound,
    grow_grass,
    line_with_boundaries,
    overgrow,
    plant_tree,
    raise_mound,
)
from fewbox.simulate.outdoors.groups import bays, people_about, people_beside_things, props, queue, store
from fewbox.simulate.outdoors.site import EAST, NORTH, SOUTH, WEST, Area, Site
from fewbox.simulate.outdoors.structures import FOUNDATION, block_of_flats, garages, structure, warehouse
from fewbox.simulate.outdoors.terrain import Knot

_STORED = {
    "yard": 5,
    "any": 3,
    "hall": 2,
    "road": 1.2,
    "street": 1.2,
    "marker": 0.5,
    "floor": 0.8,
    "wall": 0.4,
}


def lay_car_park(site: Site) -> None:
    dice = site.dice
    aisle, fullness = dice.uniform(5, 7.5), dice.uniform(0.25, 0.95)
    slant = dice.choice([0, 0, dice.either(0.7)])
    x0, x1 = -dice.uniform(12, 40), dice.uniform(20, 55)
    queue(site, x0, x1, dice.either(1), dice.choice([EAST, WEST]), 0.08, False)
    edges = []
    for side in (-1, 1):
        y = side * aisle / 2
        for remaining in reversed(range(dice.randint(1, 3))):
            bays(site, x0, x1, y + side * 2.6, fullness, slant)
            y += side * 5.2
            if remaining:
                y += side * _island(site, x0, x1, y + side * 0.9)
                bays(site, x0, x1, y + side * 2.6, fullness, slant)
                y += side * (5.2 + aisle)
        edges.append(y)
    lot = Area(x0, x1, *edges)
    people_about(site, lot, dice.uniform(0.001, 0.008))
    people_beside_things(site, dice.uniform(0, 0.1))
    props(site, lot, 0.004)
    _surround(site, lot, 0.006, 0)


def _island(site: Site, x0: float, x1: float, y: float) -> float:
    """Sometimes plants the strip between two rows. Returns its width."""
    dice = site.dice
    if dice.chance(0.5):
        return 0.0
    name = site.pick("tree")
    for x, _ in site.spots(Area(x0, x1, y - 0.5, y + 0.5), 0.08):
        plant_tree(site, x, y, name, dice.uniform(4, 11))
    line_with_boundaries(site, x0, x1, y)
    return 1.8


def lay_yard(site: Site) -> None:
    dice = site.dice
    lot = Area(-dice.uniform(12, 30), dice.uniform(18, 38), -dice.uniform(10, 26), dice.uniform(10, 26))
    names = [site.pick(dice.weighted(_STORED)) for _ in range(dice.randint(4, 9))]
    skew = dice.choice([0, dice.heading()])
    for x, y in site.spots(lot, dice.uniform(0.008, 0.022)):
        store(site, dice.choice(names), x, y, skew + dice.randrange(4) * math.pi / 2)
    for x, y in site.spots(lot, dice.uniform(0.01, 0.03)):
        site.stand(site.draw(dice.choice([dice.choice(names), site.pick(dice.weighted(_STORED))])), x, y)
    for spot in site.spots(lot, dice.uniform(0, 0.004)):
        raise_mound(site, *spot)
    overgrow(site, lot, dice.uniform(0, 0.008), trees=0.5)
    people_about(site, lot, dice.uniform(0, 0.004))
    people_beside_things(site, 0.02)
    _surround(site, lot, dice.log_uniform(0.005, 0.06), dice.choice([0, 0, 0.03]))


def lay_track(site: Site) -> None:
    """Two winding lines of markers that start either side of the sensor, and others farther off."""
    dice = site.dice
    lot = Area(-dice.uniform(15, 40), dice.uniform(25, 50), -dice.uniform(5, 22), dice.uniform(5, 22))
    name = (
        "traffic_cone" if "traffic_cone" in site.catalogue.forms and dice.chance(0.6) else site.pick("marker")
    )
    longest = dice.uniform(0.28, 0.55) if dice.chance(0.6) else None
    _mark_course(site, lot, name, longest, 0, dice.either(0.6), dice.either(0.2))
    for _ in range(dice.randint(0, 2)):
        spot = dice.uniform(5, 25), dice.uniform(lot.y0, lot.y1)
        _mark_course(site, lot, dice.choice([name, site.pick("marker")]), longest, *spot, dice.heading())
    people_about(site, lot, dice.uniform(0, 0.002))
    props(site, lot, dice.uniform(0, 0.004))
    on_grass = dice.chance(0.3)
    for x, y in site.spots(lot, dice.uniform(0, 0.02 if on_grass else 0.005)):
        site.stand(site.draw("grass_tuft"), x, y)
    for y in (lot.y0, lot.y1):
        if dice.chance(0.35):
            bound(site, (lot.x0, y), (lot.x1, y), "guard_rail")
    _surround(site, lot, 0.02 if on_grass else 0.004, dice.uniform(0.01, 0.04) * on_grass)


def _mark_course(
    site: Site, lot: Area, name: str, longest: float | None, x0: float, y0: float, first_heading: float
) -> None:
    dice, marker = site.dice, site.draw(name, longest)
    half_width, pitch = dice.uniform(1.5, 3), dice.uniform(1.5, 5)
    for way in (1, -1):
        x, y, heading, curvature = x0, y0, first_heading, dice.gauss(0, 0.03)
        for _ in range(int(45 / pitch)):
            for side in (-1, 1):
                spot = x - side * half_width * math.sin(heading), y + side * half_width * math.cos(heading)
                if lot.x0 < spot[0] < lot.x1 and lot.y0 < spot[1] < lot.y1 and dice.chance(0.93):
                    site.stand(marker, spot[0] + dice.either(0.2), spot[1] + dice.either(0.2))
            curvature = 0.8 * curvature + dice.gauss(0, 0.03)
            heading += curvature * pitch
            x, y = x + way * pitch * math.cos(heading), y + way * pitch * math.sin(heading)


def _surround(site: Site, lot: Area, bumps: float, grass: float) -> None:
    """Boundaries, buildings and wild growth around a lot, and the ground of it all."""
    dice, knots = site.dice, []
    for side, y in ((-1, lot.y0), (1, lot.y1)):
        kerb, bank = dice.choice([0.01, 0.12]), dice.choice([0, 0, dice.uniform(-1, 2.5)])
        long = dice.log_uniform(0.015, 0.14)
        knots += [
            Knot(y, 0, bumps, grass),
            Knot(y + side * 0.06, kerb, 0.03, long),
            Knot(y + side * 2, kerb, 0.05, long),
            Knot(y + side * (3 + 2 * abs(bank)), kerb + bank, 0.08 + 0.08 * abs(bank), long),
        ]
        if dice.chance(0.75):
            line_with_boundaries(site, lot.x0, lot.x1, y + side * dice.uniform(0.5, 1.5))
        x = lot.x0 + dice.uniform(0, 30)
        while x < lot.x1 and dice.chance(0.55):
            building = structure(dice, dice.choice([warehouse, warehouse, block_of_flats, garages]))
            back = y + side * (dice.uniform(2, 5) + building.depth / 2)
            site.stand(building, x + building.width / 2, back, SOUTH if side > 0 else NORTH, z=-FOUNDATION)
            x += building.width + dice.uniform(0, 12)
        for spot in site.spots(Area(lot.x0, lot.x1, y, y + side * 2), dice.uniform(0, 0.08)):
            grow_grass(site, *spot)
        overgrow(site, Area(lot.x0 - 10, lot.x1 + 10, y + side, y + side * 14), dice.uniform(0.008, 0.04), 2)
    for side, x in ((-1, lot.x0), (1, lot.x1)):
        bound(
            site,
            (x + side * 2, lot.y0),
            (x + side * 2, lot.y1),
            dice.choice(["hedge", "fence", "garden_wall", "thicket"]),
        )
        overgrow(site, Area(x + side * 3, x + side * 14, lot.y0, lot.y1), dice.uniform(0.008, 0.04), 2)
    site.shape_ground(knots, 0.05 * dice.random() ** 2, dice.uniform(0.01, 0.1))
