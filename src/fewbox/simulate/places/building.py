"""The empty room: floor, ceiling, walls and their openings, pillars and ledges."""

import math

from fewbox.simulate.layout import Layout, Thing

_THICK = 0.14


def build_shell(layout: Layout, height: float) -> None:
    """Wall 0 gets no doorway, so that large furniture finds a place."""
    rng = layout.rng
    beyond = rng.uniform(1.1, 3.5)
    outer = (layout.width + 2 * beyond, layout.depth + 2 * beyond, 0.1)
    layout.block(outer, 0, 0, -0.1)
    if rng.chance(0.06):  # a yard, or a scan cropped short of its walls
        return
    layout.block(outer, 0, 0, height)
    skirting = rng.choice([0.0, rng.uniform(0.07, 0.15)])
    for side in range(4):
        wall = layout.wall(side)
        opening = rng.weighted({"none": 4, "window": 3, "door": 2 * (side != 0), "gap": int(side != 0)})
        _wall(layout, wall, height, opening)
        if opening == "gap":
            layout.block((wall.width + 2 * beyond, 0.1, height), *wall.point(0, beyond), 0, wall.yaw)
        elif skirting and opening != "door":
            _against(layout, wall, 0, (wall.width, 0.015, skirting))
        if side != 0 or rng.chance(0.3):
            _irregularity(layout, wall, height)
    if min(layout.width, layout.depth) > 5.5 and rng.chance(0.3):
        thickness = rng.uniform(0.25, 0.6)
        layout.block(
            (thickness, thickness, height), rng.either(layout.width / 3), rng.either(layout.depth / 3)
        )


def _wall(layout: Layout, wall: Thing, height: float, opening: str) -> None:
    rng = layout.rng

    def piece(left: float, right: float, bottom: float, top: float) -> None:
        if right > left and top > bottom:
            layout.block(
                (right - left, _THICK, top - bottom),
                *wall.point((left + right) / 2, _THICK / 2),
                bottom,
                wall.yaw,
            )

    end = wall.width / 2 + _THICK
    filling = layout.draw(opening)
    width, tall = (filling.width, filling.height) if filling else (rng.uniform(0.8, 1.8), 2.05)
    if not (filling or opening == "gap") or width > wall.width - 0.3 or tall > height:
        piece(-end, end, 0, height)
        return
    middle = rng.either((wall.width - width) / 2 - 0.1)
    sill = min(rng.uniform(0.65, 1.1), max(height - tall - 0.15, 0)) if opening == "window" else 0
    left, right = middle - width / 2 + 0.02, middle + width / 2 - 0.02
    piece(-end, left, 0, height)
    piece(right, end, 0, height)
    piece(left, right, 0, sill)
    piece(left, right, sill + tall - 0.02, height)
    if filling:
        recess = rng.uniform(-0.04, 0.1) if opening == "window" else -0.03
        placed = layout.force(filling, *wall.point(middle, filling.depth / 2 + recess), wall.yaw, sill)
        if rng.chance(0.15):
            layout.feature(placed)
    if opening == "window" and rng.chance(0.4):
        curtain = layout.draw("curtain")
        for edge in (left, right) if curtain and curtain.width < 1.1 else (middle,):
            if curtain and curtain.height < height:
                z = max(min(sill + tall + 0.15, height) - curtain.height, 0.02)
                layout.put(curtain, *wall.point(edge, -0.05 - curtain.depth / 2), wall.yaw, z)
    clear = (width, 0.02, tall) if opening == "window" else (width, 0.6, tall)
    layout.reserve(clear, *wall.point(middle, -clear[1] / 2), sill, wall.yaw)


def _irregularity(layout: Layout, wall: Thing, height: float) -> None:
    """Box-like parts of buildings, which a detector must learn not to take for furniture."""
    rng = layout.rng
    sizes = {
        "pilaster": (rng.uniform(0.2, 1.3), rng.uniform(0.08, 0.5), height),
        "corner": (rng.uniform(0.1, 0.35) * wall.width, rng.uniform(0.3, 1.2), height),
        "stub": (0.12, rng.uniform(0.4, 1.4), rng.choice([height, height, 1.15])),
        "ledge": (wall.width, rng.uniform(0.06, 0.25), rng.uniform(0.2, 1.2)),
        "bulkhead": (wall.width, rng.uniform(0.25, 0.7), rng.uniform(0.2, 0.4)),
    }
    part = rng.weighted({"none": 12, "pilaster": 2, "corner": 2, "stub": 1, "ledge": 0.6, "bulkhead": 1})
    if part == "none" or sizes[part][1] > 0.3 * min(layout.width, layout.depth):
        return
    size = sizes[part]
    slack = (wall.width - size[0]) / 2
    along = slack * rng.sign() if part == "corner" else rng.either(slack)
    _against(layout, wall, along, size, height - size[2] if part == "bulkhead" else 0)


def _against(
    layout: Layout, wall: Thing, along: float, size: tuple[float, float, float], z: float = 0
) -> None:
    layout.block(size, *wall.point(along, -size[1] / 2), z, wall.yaw)


def lay_rug(layout: Layout) -> None:
    """Call it last: it goes under the furniture."""
    rng = layout.rng
    size = (
        layout.width * rng.uniform(0.2, 0.6),
        layout.depth * rng.uniform(0.2, 0.6),
        rng.uniform(0.008, 0.03),
    )
    layout.block(
        size, rng.either(layout.width / 6), rng.either(layout.depth / 6), 0, rng.choice([0, math.pi / 2])
    )
