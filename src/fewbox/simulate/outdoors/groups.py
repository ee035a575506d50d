"""Objects as they gather outdoors: in queues, bays, crowds, rows and stacks."""

import math

from fewbox.simulate.layout import Thing
from fewbox.simulate.outdoors.site import Area, Site

_VEHICLES = {"car": 70, "van": 9, "pickup": 5, "truck": 3, "bus": 1, "motorcycle": 2, "": 10}
_PARKED = {"car": 80, "van": 9, "pickup": 7, "motorcycle": 2, "trailer": 2}
_PROPS = {"street": 10, "marker": 2, "yard": 1.5, "shrub": 1.5, "any": 1.5, "hall": 0.7, "floor": 0.7}


def queue(site: Site, x0: float, x1: float, y: float, yaw: float, fullness: float, parked: bool) -> None:
    """Vehicles nose to tail along x. `fullness` is the share of places that are taken."""
    rng, x = site.rng, x0
    while x < x1:
        if not site.sees(x + 3, y, 6) or not rng.chance(fullness):
            x += rng.uniform(3, 8)
            continue
        vehicle = site.draw(rng.weighted(_VEHICLES) or site.pick("road"))
        length = vehicle.depth if vehicle else 4.0
        turn = rng.gauss(0, 0.025) + (math.pi if parked and rng.chance(0.12) else 0)
        site.stand(vehicle, x + length / 2, y + rng.gauss(0, 0.12 if parked else 0.25), yaw + turn)
        x += length + (rng.uniform(0.3, 1.5) if parked else rng.log_uniform(1.2, 10))


def bays(site: Site, x0: float, x1: float, y: float, fullness: float, slant: float = 0.0) -> None:
    """Vehicles side by side in a row that runs along x."""
    rng, x = site.rng, x0
    gap = rng.uniform(0.45, 1.1)
    while x < x1:
        vehicle = site.draw(rng.weighted(_PARKED)) if site.sees(x, y, 4) and rng.chance(fullness) else None
        pitch = ((vehicle.width if vehicle else 1.8) + gap + rng.uniform(-0.15, 0.4)) / math.cos(slant)
        yaw = slant + rng.choice([0, math.pi]) + rng.gauss(0, 0.025)
        site.stand(vehicle, x + pitch / 2, y + rng.gauss(0, 0.2), yaw)
        x += pitch


def people(site: Site, x: float, y: float) -> None:
    """One alone, a pair or a tight group, mostly going along x."""
    rng = site.rng
    yaw = rng.sign() * math.pi / 2 + rng.gauss(0, 0.2) if rng.chance(0.6) else rng.heading()
    if rng.chance(0.25):
        site.stand(site.draw(rng.choice(["cyclist", site.pick("walk")])), x, y, yaw)
        return
    together = rng.chance(0.6)
    for _ in range(rng.choice([1, 1, 1, 1, 2, 2, 3, 4, 6])):
        site.stand(site.draw("pedestrian"), x, y, yaw + rng.either(0.2) if together else None, 0.8)
        direction, step = yaw + rng.gauss(0, 0.7) if together else rng.heading(), rng.uniform(0.6, 1.1)
        x, y = x + step * math.cos(direction), y + step * math.sin(direction)


def people_about(site: Site, area: Area, density: float) -> None:
    for spot in site.spots(area, density):
        people(site, *spot)


def people_beside_things(site: Site, chance: float) -> None:
    """Next to cars, poles and walls, where a person is hardest to tell apart."""
    rng = site.rng
    for thing in [thing for thing in site.things if thing.height > 1 and rng.chance(chance)]:
        right, back, gap = thing.width / 2, thing.depth / 2, rng.uniform(0.35, 0.8)
        if rng.chance(0.5):
            spot = thing.point(rng.sign() * (right + gap), rng.either(back))
        else:
            spot = thing.point(rng.either(right), rng.sign() * (back + gap))
        site.stand(site.draw("pedestrian"), *spot, core=0.8)


def row(site: Site, thing: Thing | None, x: float, y: float, count: int, gap: float, yaw: float) -> None:
    """Copies of a thing along x."""
    if thing is None:
        return
    pitch = abs(thing.width * math.cos(yaw)) + abs(thing.depth * math.sin(yaw)) + gap
    for index in range(count):
        site.stand(thing, x + index * pitch, y + site.rng.either(0.08), yaw + site.rng.either(0.05))


def props(site: Site, area: Area, density: float) -> None:
    """Street furniture and odd things, alone or a few in a row."""
    rng = site.rng
    for x, y in site.spots(area, density):
        thing = site.draw(site.pick(rng.weighted(_PROPS)))
        yaw = rng.randrange(4) * math.pi / 2 if rng.chance(0.75) else rng.heading()
        count = rng.choice([1, 1, 1, 2, 3, 5]) if thing and thing.height < 2.2 else 1
        row(site, thing, x, y, count, rng.log_uniform(0.1, 2.5), yaw)


def store(site: Site, name: str, x: float, y: float, yaw: float) -> None:
    """Rows of one kind, stacked if its top is flat."""
    rng, first = site.rng, site.draw(name)
    if first is None:
        return
    alike, gap = rng.chance(0.5), rng.log_uniform(0.06, 0.6) * math.sqrt(first.longest)
    columns, rows = rng.randint(1, min(max(int(14 / first.width), 1), 6)), rng.choice([1, 1, 2, 3])
    top = first.shape.top
    stacks = top is not None and top.z > 0.9 * first.shape.size[2] and rng.chance(0.6)
    corner = first._replace(x=x, y=y, yaw=yaw)
    for column in range(columns):
        for line in range(rows if first.depth < 5 else 1):
            spot = corner.point(column * (first.width + gap), line * (first.depth + gap))
            thing = first if alike or stacks else site.draw(name, first.longest * (1 + rng.either(0.08)))
            below = site.stand(thing, *spot, yaw + rng.either(0.03)) if rng.chance(0.88) else None
            while (
                below and stacks and below.z + below.height < 1.1 * max(first.longest, 2) and rng.chance(0.45)
            ):
                below = site.stand(thing, *spot, below.yaw + rng.either(0.03), z=below.z + below.height)


def feature(site: Site, names: list[str]) -> None:
    """A few of each form, near enough to the sensor for their size."""
    rng, coverage = site.rng, site.coverage
    for name in names:
        wanted = rng.randint(2, 5)
        for _ in range(30):
            thing = site.draw(name)
            assert thing is not None
            distance = thing.longest / 2 + rng.uniform(3.5, min(8 + 7 * thing.longest, 35))
            bearing = coverage.heading + rng.either(coverage.half_angle)
            x, y = distance * math.cos(bearing), distance * math.sin(bearing)
            wanted -= site.sees(x, y, 0) and site.stand(thing, x, y) is not None
            if not wanted:
                break
