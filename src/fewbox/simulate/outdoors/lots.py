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
    rng = site.rng
    aisle, fullness = rng.uniform(5, 7.5), rng.uniform(0.25, 0.95)
    slant = rng.choice([0, 0, rng.either(0.7)])
    x0, x1 = -rng.uniform(12, 40), rng.uniform(20, 55)
    queue(site, x0, x1, rng.either(1), rng.choice([EAST, WEST]), 0.08, False)
    edges = []
    for side in (-1, 1):
        y = side * aisle / 2
        for remaining in reversed(range(rng.randint(1, 3))):
            bays(site, x0, x1, y + side * 2.6, fullness, slant)
            y += side * 5.2
            if remaining:
                y += side * _island(site, x0, x1, y + side * 0.9)
                bays(site, x0, x1, y + side * 2.6, fullness, slant)
                y += side * (5.2 + aisle)
        edges.append(y)
    lot = Area(x0, x1, *edges)
    people_about(site, lot, rng.uniform(0.001, 0.008))
    people_beside_things(site, rng.uniform(0, 0.1))
    props(site, lot, 0.004)
    _surround(site, lot, 0.006, 0)


def _island(site: Site, x0: float, x1: float, y: float) -> float:
    """Sometimes plants the strip between two rows. Returns its width."""
    rng = site.rng
    if rng.chance(0.5):
        return 0.0
    name = site.pick("tree")
    for x, _ in site.spots(Area(x0, x1, y - 0.5, y + 0.5), 0.08):
        plant_tree(site, x, y, name, rng.uniform(4, 11))
    line_with_boundaries(site, x0, x1, y)
    return 1.8


def lay_yard(site: Site) -> None:
    rng = site.rng
    lot = Area(-rng.uniform(12, 30), rng.uniform(18, 38), -rng.uniform(10, 26), rng.uniform(10, 26))
    names = [site.pick(rng.weighted(_STORED)) for _ in range(rng.randint(4, 9))]
    skew = rng.choice([0, rng.heading()])
    for x, y in site.spots(lot, rng.uniform(0.008, 0.022)):
        store(site, rng.choice(names), x, y, skew + rng.randrange(4) * math.pi / 2)
    for x, y in site.spots(lot, rng.uniform(0.01, 0.03)):
        site.stand(site.draw(rng.choice([rng.choice(names), site.pick(rng.weighted(_STORED))])), x, y)
    for spot in site.spots(lot, rng.uniform(0, 0.004)):
        raise_mound(site, *spot)
    overgrow(site, lot, rng.uniform(0, 0.008), trees=0.5)
    people_about(site, lot, rng.uniform(0, 0.004))
    people_beside_things(site, 0.02)
    _surround(site, lot, rng.log_uniform(0.005, 0.06), rng.choice([0, 0, 0.03]))


def lay_track(site: Site) -> None:
    """Two winding lines of markers that start either side of the sensor, and others farther off."""
    rng = site.rng
    lot = Area(-rng.uniform(15, 40), rng.uniform(25, 50), -rng.uniform(5, 22), rng.uniform(5, 22))
    name = (
        "traffic_cone" if "traffic_cone" in site.catalogue.forms and rng.chance(0.6) else site.pick("marker")
    )
    longest = rng.uniform(0.28, 0.55) if rng.chance(0.6) else None
    _mark_course(site, lot, name, longest, 0, rng.either(0.6), rng.either(0.2))
    for _ in range(rng.randint(0, 2)):
        spot = rng.uniform(5, 25), rng.uniform(lot.y0, lot.y1)
        _mark_course(site, lot, rng.choice([name, site.pick("marker")]), longest, *spot, rng.heading())
    people_about(site, lot, rng.uniform(0, 0.002))
    props(site, lot, rng.uniform(0, 0.004))
    on_grass = rng.chance(0.3)
    for x, y in site.spots(lot, rng.uniform(0, 0.02 if on_grass else 0.005)):
        site.stand(site.draw("grass_tuft"), x, y)
    for y in (lot.y0, lot.y1):
        if rng.chance(0.35):
            bound(site, (lot.x0, y), (lot.x1, y), "guard_rail")
    _surround(site, lot, 0.02 if on_grass else 0.004, rng.uniform(0.01, 0.04) * on_grass)


def _mark_course(
    site: Site, lot: Area, name: str, longest: float | None, x0: float, y0: float, first_heading: float
) -> None:
    rng, marker = site.rng, site.draw(name, longest)
    half_width, pitch = rng.uniform(1.5, 3), rng.uniform(1.5, 5)
    for way in (1, -1):
        x, y, heading, curvature = x0, y0, first_heading, rng.gauss(0, 0.03)
        for _ in range(int(45 / pitch)):
            for side in (-1, 1):
                spot = x - side * half_width * math.sin(heading), y + side * half_width * math.cos(heading)
                if lot.x0 < spot[0] < lot.x1 and lot.y0 < spot[1] < lot.y1 and rng.chance(0.93):
                    site.stand(marker, spot[0] + rng.either(0.2), spot[1] + rng.either(0.2))
            curvature = 0.8 * curvature + rng.gauss(0, 0.03)
            heading += curvature * pitch
            x, y = x + way * pitch * math.cos(heading), y + way * pitch * math.sin(heading)


def _surround(site: Site, lot: Area, bumps: float, grass: float) -> None:
    """Boundaries, buildings and wild growth around a lot, and the ground of it all."""
    rng, knots = site.rng, []
    for side, y in ((-1, lot.y0), (1, lot.y1)):
        kerb, bank = rng.choice([0.01, 0.12]), rng.choice([0, 0, rng.uniform(-1, 2.5)])
        long = rng.log_uniform(0.015, 0.14)
        knots += [
            Knot(y, 0, bumps, grass),
            Knot(y + side * 0.06, kerb, 0.03, long),
            Knot(y + side * 2, kerb, 0.05, long),
            Knot(y + side * (3 + 2 * abs(bank)), kerb + bank, 0.08 + 0.08 * abs(bank), long),
        ]
        if rng.chance(0.75):
            line_with_boundaries(site, lot.x0, lot.x1, y + side * rng.uniform(0.5, 1.5))
        x = lot.x0 + rng.uniform(0, 30)
        while x < lot.x1 and rng.chance(0.55):
            building = structure(rng, rng.choice([warehouse, warehouse, block_of_flats, garages]))
            back = y + side * (rng.uniform(2, 5) + building.depth / 2)
            site.stand(building, x + building.width / 2, back, SOUTH if side > 0 else NORTH, z=-FOUNDATION)
            x += building.width + rng.uniform(0, 12)
        for spot in site.spots(Area(lot.x0, lot.x1, y, y + side * 2), rng.uniform(0, 0.08)):
            grow_grass(site, *spot)
        overgrow(site, Area(lot.x0 - 10, lot.x1 + 10, y + side, y + side * 14), rng.uniform(0.008, 0.04), 2)
    for side, x in ((-1, lot.x0), (1, lot.x1)):
        bound(
            site,
            (x + side * 2, lot.y0),
            (x + side * 2, lot.y1),
            rng.choice(["hedge", "fence", "garden_wall", "thicket"]),
        )
        overgrow(site, Area(x + side * 3, x + side * 14, lot.y0, lot.y1), rng.uniform(0.008, 0.04), 2)
    site.shape_ground(knots, 0.05 * rng.random() ** 2, rng.uniform(0.01, 0.1))
