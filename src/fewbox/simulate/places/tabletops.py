"""Things on a table: apart, touching, stacked and leaning."""

import math
from statistics import median

from fewbox.simulate.catalogue import Catalogue
from fewbox.simulate.layout import Layout, Thing
from fewbox.simulate.places.rooms import furnish_room
from fewbox.simulate.places.scatter import supports
from fewbox.simulate.rng import Rng

_MIDDLING_SIDE = 1.0  # metres: the median longest side of the things on a table, at the scene's scale
_COMMON = {
    "carton": 10,
    "can": 7,
    "mug": 1,
    "cup": 1,
    "bowl": 1.3,
    "bottle": 1.5,
    "book": 1.3,
    "jar": 0.7,
    "packet": 0.7,
}
_WORKTOPS = ("table", "desk", "counter", "dresser", "cabinet")


def set_table(rng: Rng, catalogue: Catalogue, featured: list[str]) -> Layout:
    if not featured and rng.chance(0.18) and (room := _close_up(furnish_room(rng, catalogue, []))):
        return room
    layout = Layout(rng, catalogue, rng.uniform(0.75, 1.4), rng.uniform(0.7, 1.3))
    layout.is_table = True
    _surroundings(layout)
    count = rng.choice([rng.randint(2, 5), rng.randint(4, 10), rng.randint(7, 15), rng.randint(11, 24)])
    count = count if rng.chance(0.985) else 0
    names = catalogue.names("small") if rng.chance(0.55) else catalogue.names("small", "top", "any")
    common = rng.choice([0.15, 0.5, 0.95])
    menu = [
        rng.choice(names) if names and not rng.chance(common) else rng.weighted(_COMMON)
        for _ in range(rng.randint(1 + count // 3, count + 1))
    ]
    chosen = [name for name in featured for _ in range(rng.randint(1, 3))] + rng.choices(menu, k=count)
    things = [thing for name in chosen if (thing := _draw(layout, name))]
    if rng.chance(0.5):  # wide things first, so that others can stand on them
        things.sort(key=lambda thing: -thing.width * thing.depth * rng.uniform(0.4, 1))
    habits = {
        "apart": rng.random(),
        "touching": 1.5 * rng.random(),
        "stacked": rng.choice([0, 0.4, 0.8, 1.5]),
        "leaning": rng.choice([0, 0, 0.15, 0.4]),
    }
    reach = rng.uniform(0.05, 0.12) * math.sqrt(len(things) + 1)
    for thing in things:
        layout.feature(
            _place(layout, thing, rng.weighted(habits), reach) or _place(layout, thing, "apart", 1.5 * reach)
        )
    return _enlarged(layout)


def _enlarged(layout: Layout) -> Layout:
    middling = median([thing.longest for thing in layout.subjects] or [0.17])
    layout.scale = min(max(_MIDDLING_SIDE / middling * layout.rng.log_uniform(0.75, 1.25), 2.2), 9)
    return layout


def _close_up(room: Layout) -> Layout | None:
    """Small things on or beside one piece of a room's furniture."""
    rng, names = room.rng, room.catalogue.names("small", "top", "any")
    tops = [thing for thing in supports(room) if thing.kind in _WORKTOPS and thing.height < 1.1]
    if not tops:
        return None
    support, on_floor, room.subjects = rng.choice(tops), rng.chance(0.25), []
    growth = rng.uniform(1.2, 2) if on_floor else 1
    for _ in range(rng.randint(2, 6)):
        thing = _draw(room, rng.choice(names) if rng.chance(0.6) else rng.weighted(_COMMON))
        if thing is None:
            continue
        thing = thing._replace(
            width=growth * thing.width, depth=growth * thing.depth, height=growth * thing.height
        )
        for _ in range(rng.randint(1, 3)):
            anchor = room.subjects[-1] if room.subjects else support
            room.feature(
                room.near(thing, anchor, 0.2 * rng.random()) if on_floor else room.on_top(thing, support)
            )
    return _enlarged(room) if room.subjects else None


def _surroundings(layout: Layout) -> None:
    rng = layout.rng
    on_floor = rng.chance(0.2)
    layout.block((2, 2, 0.03) if on_floor else (layout.width, layout.depth, 0.03), 0, 0, -0.03)
    if not on_floor and rng.chance(0.12):
        layout.block((5, 5, 0.03), 0, 0, -rng.uniform(0.45, 0.8))
    for side in (0, 1, 3):
        if rng.chance(0.2 if side == 0 else 0.06):
            wall = layout.wall(side)
            layout.block((3, 0.05, 1.3), *wall.point(0, 0.025), -0.6, wall.yaw)


def _draw(layout: Layout, name: str) -> Thing | None:
    form, rng = layout.catalogue.forms.get(name), layout.rng
    if form and form.place in ("top", "any"):
        return layout.draw(name, rng.log_uniform(0.1, 0.3))
    thing = layout.draw(name)
    if thing and thing.height > 1.3 * thing.depth and rng.chance(0.06):  # fallen over
        return thing.tilted(math.pi / 2)
    return thing


def _place(layout: Layout, thing: Thing, habit: str, reach: float) -> Thing | None:
    rng = layout.rng
    if habit == "apart" or not layout.subjects:
        for _ in range(6):
            if placed := layout.put(thing, rng.either(reach), rng.either(reach), rng.heading()):
                return placed
        return None
    other = rng.choice(layout.subjects)
    if habit == "stacked":
        if rng.chance(0.12):  # as in a pile
            thing = thing.tilted(rng.either(0.45))
        steady = [
            low
            for low in layout.subjects
            if low.shape.top
            and low.z + low.height < 0.25
            and low.width * low.depth > 0.4 * thing.width * thing.depth
        ]
        for low in rng.sample(steady, min(len(steady), 3)):
            hollow = low.shape.top is not None and low.shape.top.z < 0.8 * low.shape.size[2]
            if placed := layout.on_top(thing, low, rng.choice([0.15, math.pi]), overhang=not hollow):
                return placed
    elif habit == "leaning" and other.z == 0 and (placed := _lean(layout, thing, other)):
        return placed
    if rng.chance(0.4):  # face to face
        side = (
            other._replace(z=0.0)
            if rng.chance(0.5)
            else other._replace(z=0.0, width=other.depth, depth=other.width, yaw=other.yaw + math.pi / 2)
        )
        if placed := layout.beside(thing, side, rng.sign(), rng.uniform(0, 0.008)):
            return placed
    return layout.near(thing, other, 0.03 * rng.random() ** 2)


def _lean(layout: Layout, thing: Thing, other: Thing) -> Thing | None:
    """With one edge on the table and its underside on the other's front top edge."""
    rng = layout.rng
    if thing.height > thing.depth:
        thing = thing.tilted(math.pi / 2)
    touch = thing.depth * rng.uniform(0.6, 0.95)  # how far up its underside the edge meets it
    if other.height > 0.95 * touch:
        return None
    angle = math.asin(other.height / touch)
    leaning = thing.tilted(angle)
    foot = -other.depth / 2 - touch * math.cos(angle)
    back = foot - thing.height * math.sin(angle) + leaning.depth / 2
    return layout.put(leaning, *other.point(rng.either(other.width / 4), back), other.yaw, into=other)
