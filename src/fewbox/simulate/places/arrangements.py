"""The main furniture of each sort of room."""

import math

from fewbox.simulate.layout import Layout, Thing
from fewbox.simulate.places.scatter import scatter, scatter_any
from fewbox.simulate.sketch import spaced


def bedroom(layout: Layout) -> None:
    rng = layout.rng
    bed = layout.draw("bunk_bed" if rng.chance(0.04) else "bed")
    first = layout.feature(layout.at_wall(bed, 0, spread=rng.choice([0.3, 0.6, 1])) or layout.at_wall(bed))
    layout.feature(first)
    stand, lamp = layout.draw("night_stand"), layout.draw("table_lamp")
    for side in (-1, 1):
        placed = layout.beside(stand, first, side, rng.uniform(0.005, 0.22)) if rng.chance(0.8) else None
        if rng.chance(0.65):
            layout.on_top(lamp, placed)
        if rng.chance(0.4):
            layout.feature(placed)
        if rng.chance(0.15):
            layout.beside(bed, placed, side, rng.uniform(0.03, 0.25))
    if rng.chance(0.2):
        layout.before(layout.draw(rng.choice(["bench", "bench", "ottoman"])), first, rng.uniform(0.02, 0.2))
    for _ in range(rng.choice([0, 1, 1, 2, 2, 3])):
        dresser = layout.draw("dresser")
        dresser = layout.feature(layout.at_wall(dresser, rng.choice([0, 0, 1, 3])) or layout.at_wall(dresser))
        if rng.chance(0.4):
            layout.on_top(layout.draw(rng.choice(["television", "table_lamp"])), dresser, 0.15)
    if rng.chance(0.3):
        _workplace(layout, layout.at_wall(layout.draw("desk")))


def _workplace(layout: Layout, desk: Thing | None) -> None:
    rng = layout.rng
    if desk is None:
        return
    layout.feature(desk)
    if rng.chance(0.35):
        under = layout.draw(rng.choice(["computer", "computer", "garbage_bin", "shipping_box", "backpack"]))
        if under and under.height < 0.6:
            layout.put(under, *desk.point(rng.either(desk.width / 5), 0.05), desk.yaw, into=desk)
    if rng.chance(0.85):
        chair = layout.draw("office_chair" if rng.chance(0.65) else "chair")
        gap = rng.uniform(-0.35, 0.35)
        layout.before(chair, desk, gap, math.pi + rng.either(0.25 if gap < -0.1 else 1.4), rng.either(0.25))
    for name, probability in (
        ("monitor", 0.6),
        ("monitor", 0.2),
        ("keyboard", 0.45),
        ("laptop", 0.2),
        ("desk_lamp", 0.2),
    ):
        if rng.chance(probability):
            layout.on_top(layout.draw(name), desk, 0.35)


def office(layout: Layout) -> None:
    rng, desk = layout.rng, layout.draw("desk")
    cubicles = rng.uniform(1.05, 1.6) if rng.chance(0.2) else 0  # the height of their screens
    for _ in range(rng.randint(1, 3)):
        placed = layout.at_wall(desk) if rng.chance(0.7) else layout.on_floor(desk, 0.6, square=True)
        while placed:
            _workplace(layout, placed)
            if cubicles:
                layout.block(
                    (placed.width, 0.05, cubicles), *placed.point(0, placed.depth / 2 + 0.025), 0, placed.yaw
                )
                layout.block(
                    (0.05, placed.depth, cubicles), *placed.point(-placed.width / 2 - 0.025, 0), 0, placed.yaw
                )
            placed = layout.beside(desk, placed, 1) if rng.chance(0.45) else None


def _seat_round(layout: Layout, table: Thing | None, chair: Thing | None, sides: tuple[int, ...]) -> None:
    """Chairs along the table's front (0), right (1), back (2) and left (3), tucked in or pulled out."""
    if table is None or chair is None:
        return
    rng = layout.rng
    untidy, pitch = rng.random() ** 2, chair.width + rng.uniform(0.06, 0.3)
    for side in sides:
        length, across = (table.width, table.depth) if side % 2 == 0 else (table.depth, table.width)
        edge = table._replace(width=length, depth=across, yaw=table.yaw + side * math.pi / 2)
        for along in spaced(length, max(int(length / pitch), 1)):
            gap = -chair.depth * rng.uniform(0.35, 0.7) + 0.7 * untidy * rng.random()
            if rng.chance(0.9):
                layout.before(
                    chair, edge, gap, math.pi + rng.either(0.05 + 0.7 * untidy), along + rng.either(0.03)
                )


def dining_room(layout: Layout) -> None:
    rng, table = layout.rng, layout.draw("table")
    chair = layout.draw(rng.weighted({"chair": 8, "office_chair": 2, "stool": 0.3}))
    for index in range(1 if layout.width * layout.depth < 28 else rng.randint(1, 5)):
        placed = layout.feature(layout.on_floor(table, 0.75 if index else 0.35, square=rng.chance(0.85)))
        _seat_round(layout, placed, chair, rng.choice([(0, 2), (0, 1, 2, 3), (0, 1, 2, 3), (0,)]))
    if rng.chance(0.3):
        _chair_row(layout, chair)


def _chair_row(layout: Layout, chair: Thing | None) -> None:
    rng = layout.rng
    placed, side, gap = layout.feature(layout.at_wall(chair)), rng.sign(), rng.uniform(0.01, 0.25)
    for _ in range(rng.randint(1, 7)):
        placed = layout.beside(chair, placed, side, gap * rng.uniform(0.5, 1.5))


def classroom(layout: Layout) -> None:
    rng = layout.rng
    table, chair = (
        layout.draw(rng.weighted({"table": 3, "desk": 1})),
        layout.draw(rng.weighted({"chair": 4, "office_chair": 1})),
    )
    unit = chair if rng.chance(0.3) else table
    if unit is None:
        return
    across = unit.width + rng.choice([0.06, rng.uniform(0.1, 0.8)])
    along = unit.depth + rng.uniform(0.55, 0.8) + 0.3 * (unit is table)
    columns, rows = min(int((layout.width - 1) / across), 6), min(int((layout.depth - 1.5) / along), 4)
    for y in spaced(rows * along, rows):
        for x in spaced(columns * across, columns):
            placed = layout.feature(
                layout.put(unit, x + rng.either(0.02), y + rng.either(0.06), rng.either(0.05))
            )
            if unit is table:
                _seat_round(layout, placed, chair, (0,))


def living_room(layout: Layout) -> None:
    rng = layout.rng
    sofa = layout.draw("sofa")
    placed = layout.feature(
        layout.at_wall(sofa, 0, spread=0.6) if rng.chance(0.75) else layout.on_floor(sofa, 0.5, True)
    )
    table = (
        layout.before(layout.draw("coffee_table"), placed, rng.uniform(0.25, 0.6))
        if rng.chance(0.75)
        else None
    )
    for side in (-1, 1):
        if rng.chance(0.4):
            end = layout.beside(layout.draw("side_table"), placed, side, rng.uniform(0.02, 0.15))
            layout.on_top(layout.draw("table_lamp") if rng.chance(0.6) else None, end)
        if table and rng.chance(0.5):
            edge = table._replace(depth=table.width, yaw=table.yaw + side * math.pi / 2)
            seat = sofa if rng.chance(0.3) else layout.draw("armchair")
            layout.feature(layout.before(seat, edge, rng.uniform(0.4, 0.9), math.pi + rng.either(0.4)))
    if rng.chance(0.5):
        layout.on_top(layout.draw("television"), layout.feature(layout.at_wall(layout.draw("tv_stand"))), 0.1)


def kitchen(layout: Layout) -> None:
    rng = layout.rng
    for side in rng.sample(range(4), rng.randint(1, 3)):
        counter = layout.feature(layout.at_wall(layout.draw("counter"), side))
        if counter is None:
            continue
        for direction in (-1, 1):
            name = rng.weighted(
                {"stove": 2, "refrigerator": 2, "counter": 2, "washing_machine": 0.5, "garbage_bin": 1}
            )
            layout.beside(layout.draw(name), counter, direction)
        upper = layout.draw("wall_cabinet") if rng.chance(0.8) else None
        if upper:
            x, y = counter.point(rng.either(0.3), (counter.depth - upper.depth) / 2)
            layout.beside(upper, layout.put(upper, x, y, counter.yaw, rng.uniform(1.35, 1.55)), rng.sign())
        for name in ("microwave", "coffee_maker"):
            layout.on_top(layout.draw(name) if rng.chance(0.4) else None, counter, 0.2)
    if rng.chance(0.2):
        _seat_round(layout, layout.on_floor(layout.draw("counter"), 0.4, True), layout.draw("stool"), (2,))
    elif rng.chance(0.3):
        dining_room(layout)


def bathroom(layout: Layout) -> None:
    rng = layout.rng
    if rng.chance(0.65):
        layout.feature(layout.at_wall(layout.draw("bathtub"), 0, spread=3))
    layout.feature(layout.feature(layout.at_wall(layout.draw("toilet"))))
    basin = layout.draw(rng.choice(["sink", "vanity"]))
    layout.feature(
        layout.at_wall(basin, z=max(0.92 - basin.height, 0) if basin and basin.height < 0.65 else 0)
    )


def library(layout: Layout) -> None:
    rng, shelf = layout.rng, layout.draw("bookshelf")
    for _ in range(rng.randint(1, 3)):
        placed = layout.at_wall(shelf) if rng.chance(0.75) else layout.on_floor(shelf, 0.6, True)
        while layout.feature(placed):
            placed = layout.beside(shelf, placed, 1) if rng.chance(0.55) else None
    if rng.chance(0.6):
        dining_room(layout)


def showroom(layout: Layout) -> None:
    """Furniture in unusual combinations."""
    rng = layout.rng
    for name in rng.sample(
        [
            "bed",
            "sofa",
            "dresser",
            "night_stand",
            "desk",
            "table",
            "chair",
            "armchair",
            "bookshelf",
            "cabinet",
        ],
        4,
    ):
        layout.subjects += scatter(layout, name, rng.randint(1, 3))


def storeroom(layout: Layout) -> None:
    rng = layout.rng
    layout.subjects += scatter_any(layout, ("any",), rng.randint(1, 3), 3)
    layout.subjects += scatter_any(layout, ("wall", "floor", "hall"), rng.randint(2, 5), 3)


def corridor(layout: Layout) -> None:
    if layout.rng.chance(0.25):
        _chair_row(layout, layout.draw("chair"))
