"""Objects as they gather outdoors: in queues, bays, crowds, rows and stacks."""

import math

from fewbox.simulate.layout import Thing
from fewbox.simulate.outdoors.site import Area, Site

_VEHICLES = {"car": 70, "van": 9, "pickup": 5, "truck": 3, "bus": 1, "motorcycle": 2, "": 10}
_PARKED = {"car": 80, "van": 9, "pickup": 7, "motorcycle": 2, "trailer": 2}
_PROPS = {"street": 10, "marker": 2, "yard": 1.5, "shrub": 1.5, "any": 1.5, "hall": 0.7, "floor": 0.7}


def queue(site: Site, x0: float, x1: float, y: float, yaw: float, fullness: float, parked: bool) -> None:
    """Vehicles nose to tail along x. `fullness` is the share of places that are taken."""
    dice, x = site.dice, x0
    while x < x1:
        if not site.sees(x + 3, y, 6) or not dice.chance(fullness):
            x += dice.uniform(3, 8)
            continue
        vehicle = site.draw(dice.weighted(_VEHICLES) or site.pick("road"))
        length = vehicle.depth if vehicle else 4.0
        turn = dice.gauss(0, 0.025) + (math.pi if parked and dice.chance(0.12) else 0)
        site.stand(vehicle, x + length / 2, y + dice.gauss(0, 0.12 if parked else 0.25), yaw + turn)
        x += length + (dice.uniform(0.3, 1.5) if parked else dice.log_uniform(1.2, 10))


def bays(site: Site, x0: float, x1: float, y: float, fullness: float, slant: float = 0.0) -> None:
    """Vehicles side by side in a row that runs along x."""
    dice, x = site.dice, x0
    gap = dice.uniform(0.45, 1.1)
    while x < x1:
        vehicle = site.draw(dice.weighted(_PARKED)) if site.sees(x, y, 4) and dice.chance(fullness) else None
        pitch = ((vehicle.width if vehicle else 1.8) + gap + dice.uniform(-0.15, 0.4)) / math.cos(slant)
        yaw = slant + dice.choice([0, math.pi]) + dice.gauss(0, 0.025)
        site.stand(vehicle, x + pitch / 2, y + dice.gauss(0, 0.2), yaw)
        x += pitch


def people(site: Site, x: float, y: float) -> None:
    """One alone, a pair or a tight group, mostly going along x."""
    dice = site.dice
    yaw = dice.sign() * math.pi / 2 + dice.gauss(0, 0.2) if dice.chance(0.6) else dice.heading()
    if dice.chance(0.25):
        site.stand(site.draw(dice.choice(["cyclist", site.pick("walk")])), x, y, yaw)
        return
    together = dice.chance(0.6)
    for _ in range(dice.choice([1, 1, 1, 1, 2, 2, 3, 4, 6])):
        site.stand(site.draw("pedestrian"), x, y, yaw + dice.either(0.2) if together else None, 0.8)
        direction, step = yaw + dice.gauss(0, 0.7) if together else dice.heading(), dice.uniform(0.6, 1.1)
        x, y = x + step * math.cos(direction), y + step * math.sin(direction)


def people_about(site: Site, area: Area, density: float) -> None:
    for spot in site.spots(area, density):
        people(site, *spot)


def people_beside_things(site: Site, chance: float) -> None:
    """Next to cars, poles and walls, where a person is hardest to tell apart."""
    dice = site.dice
    for thing in [thing for thing in site.things if thing.height > 1 and dice.chance(chance)]:
        right, back, gap = thing.width / 2, thing.depth / 2, dice.uniform(0.35, 0.8)
        if dice.chance(0.5):
            spot = thing.point(dice.sign() * (right + gap), dice.either(back))
        else:
            spot = thing.point(dice.either(right), dice.sign() * (back + gap))
        site.stand(site.draw("pedestrian"), *spot, core=0.8)


def row(site: Site, thing: Thing | None, x: float, y: float, count: int, gap: float, yaw: float) -> None:
    """Copies of a thing along x."""
    if thing is None:
        return
    pitch = abs(thing.width * math.cos(yaw)) + abs(thing.depth * math.sin(yaw)) + gap
    for index in range(count):
        site.stand(thing, x + index * pitch, y + site.dice.either(0.08), yaw + site.dice.either(0.05))


def props(site: Site, area: Area, density: float) -> None:
    """Street furniture and odd things, alone or a few in a row."""
    dice = site.dice
    for x, y in site.spots(area, density):
        thing = site.draw(site.pick(dice.weighted(_PROPS)))
        yaw = dice.randrange(4) * math.pi / 2 if dice.chance(0.75) else dice.heading()
        count = dice.choice([1, 1, 1, 2, 3, 5]) if thing and thing.height < 2.2 else 1
        row(site, thing, x, y, count, dice.log_uniform(0.1, 2.5), yaw)


def store(site: Site, name: str, x: float, y: float, yaw: float) -> None:
    """Rows of one kind, stacked if its top is flat."""
    dice, first = site.dice, site.draw(name)
    if first is None:
        return
    alike, gap = dice.chance(0.5), dice.log_uniform(0.06, 0.6) * math.sqrt(first.longest)
    columns, rows = dice.randint(1, min(max(int(14 / first.width), 1), 6)), dice.choice([1, 1, 2, 3])
    top = first.shape.top
    stacks = top is not None and top.z > 0.9 * first.shape.size[2] and dice.chance(0.6)
    corner = first._replace(x=x, y=y, yaw=yaw)
    for column in range(columns):
        for line in range(rows if first.depth < 5 else 1):
            spot = corner.point(column * (first.width + gap), line * (first.depth + gap))
            thing = first if alike or stacks else site.draw(name, first.longest * (1 + dice.either(0.08)))
            below = site.stand(thing, *spot, yaw + dice.either(0.03)) if dice.chance(0.88) else None
            while (
                below
                and stacks
                and below.z + below.height < 1.1 * max(first.longest, 2)
                and dice.chance(0.45)
            ):
                below = site.stand(thing, *spot, below.yaw + dice.either(0.03), z=below.z + below.height)


def feature(site: Site, names: list[str]) -> None:
    """A few of each form, near enough to the sensor for their size."""
    dice, coverage = site.dice, site.coverage
    for name in names:
        wanted = dice.randint(2, 5)
        for _ in range(30):
            thing = site.draw(name)
            assert thing is not None
            distance = thing.longest / 2 + dice.uniform(3.5, min(8 + 7 * thing.longest, 35))
            bearing = coverage.heading + dice.either(coverage.half_angle)
            x, y = distance * math.cos(bearing), distance * math.sin(bearing)
            wanted -= site.sees(x, y, 0) and site.stand(thing, x, y) is not None
            if not wanted:
                break
