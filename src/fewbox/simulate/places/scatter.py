"""Placing things of any form, by what the form says of its place."""

from fewbox.simulate.layout import Layout, Thing

_ON_FURNITURE = {
    "book": 3,
    "carton": 3,
    "heap": 2,
    "bottle": 1.5,
    "mug": 1,
    "vase": 1,
    "can": 1,
    "tote": 0.3,
    "packet": 1,
    "thing": 2,
    "plant": 0.6,
}


_ON_FLOOR = {
    "shipping_box": 3,
    "heap": 3,
    "thing": 3,
    "backpack": 2,
    "garbage_bin": 2,
    "shoe": 2,
    "basket": 1,
    "tote": 1,
}
_ON_WALL = {"picture": 8, "mirror": 1.5, "wall_shelf": 1.5, "clock": 0.5, "dispenser": 1, "thing": 3}


def draw_for_room(layout: Layout, name: str) -> Thing | None:
    resized = layout.catalogue.forms[name].place == "any"
    return layout.draw(name, layout.rng.log_uniform(0.45, 1.9) / layout.scale if resized else None)


def scatter(layout: Layout, name: str, count: int = 1, by: Thing | None = None) -> list[Thing]:
    """Places up to `count` of a form: apart, grouped, in a row or stacked. `by` is a thing to keep near."""
    rng, form, placed = layout.rng, layout.catalogue.forms.get(name), list[Thing]()
    if form is None:
        return placed
    thing, alike = draw_for_room(layout, name), rng.chance(0.5)
    pattern = rng.weighted({"apart": 3, "group": 3, "row": 2, "stack": 1.2})
    for _ in range(count):
        last, new = placed[-1] if placed else None, None
        if last and pattern == "row":
            new = layout.beside(thing, last, 1, rng.uniform(0.01, 0.3))
        elif last and pattern == "stack" and last.z + last.height < 1.3 and form.place in ("hall", "any"):
            new = layout.on_top(thing, last, 0.2, overhang=True)
        if new := new or _place(layout, thing, name, last if last and pattern == "group" else by):
            placed.append(new)
        if not alike:
            thing = draw_for_room(layout, name)
    return placed


def _place(layout: Layout, thing: Thing | None, name: str, by: Thing | None) -> Thing | None:
    rng, form = layout.rng, layout.catalogue.forms[name]
    if form.place in ("hung", "fitted"):
        return layout.at_wall(thing, z=rng.uniform(*form.elevation))
    if form.place in ("top", "small") or (form.place == "any" and thing and thing.longest < 0.7):
        tops = [other for other in supports(layout) if other.width > 0.4]
        if tops and (placed := layout.on_top(thing, rng.choice(tops), 0.6)):
            return placed
    if by:
        return layout.near(thing, by, rng.random() ** 2 * 0.8)
    if rng.chance(0.9 if form.place == "wall" else 0.4):
        return layout.at_wall(thing)
    return layout.on_floor(thing, square=rng.chance(0.4))


def supports(layout: Layout) -> list[Thing]:
    return [
        thing
        for thing in layout.things
        if thing.kind and thing.shape.top and thing.z == 0 and thing.height > 0.3
    ]


def scatter_any(layout: Layout, places: tuple[str, ...], kinds: int, most_of_each: int = 1) -> list[Thing]:
    rng, names, placed = layout.rng, layout.catalogue.names(*places), []
    for _ in range(kinds if names else 0):
        placed += scatter(layout, rng.choice(names), rng.randint(1, most_of_each))
    return placed


def litter(layout: Layout, count: int) -> None:
    """Odds and ends on the floor by the furniture, and on the walls."""
    rng, furniture = layout.rng, supports(layout)
    for _ in range(count):
        hung = rng.chance(0.5)
        name = rng.weighted(_ON_WALL if hung else _ON_FLOOR)
        thing = layout.draw(name, rng.uniform(0.15, 0.6) if name == "thing" else None)
        if hung:
            layout.at_wall(thing, z=rng.uniform(1.0, 1.7))
        elif furniture:
            layout.near(thing, rng.choice(furniture), 0.2 * rng.random())


def strew(layout: Layout, density: float) -> None:
    """Odds and ends on the furniture: about `density` to the square metre."""
    rng, names = layout.rng, layout.catalogue.names("small", "top")
    left = 45  # a large room would otherwise spend most of its time here
    tops = supports(layout)
    for support in rng.sample(tops, len(tops)):
        seat = support.kind in ("chair", "sofa", "bed", "stool", "toilet", "bathtub")
        expected = density * support.width * support.depth * (0.06 if seat else rng.uniform(0, 2))
        for _ in range(min(int(expected + rng.random()), left, 12)):
            name = rng.choice(names) if names and rng.chance(0.45) else rng.weighted(_ON_FURNITURE)
            longest = rng.uniform(0.15, 0.5) if name in ("plant", "thing") else None
            layout.on_top(layout.draw(name, longest), support)
            left -= 1
