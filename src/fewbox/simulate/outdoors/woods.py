"""Forests and orchards."""

import math

from fewbox.simulate.outdoors.greenery import grow_grass, line_with_boundaries, overgrow, plant_tree
from fewbox.simulate.outdoors.groups import people_about
from fewbox.simulate.outdoors.site import Site
from fewbox.simulate.outdoors.terrain import Knot


def lay_forest(site: Site) -> None:
    rng, whole = site.rng, site.whole
    species = rng.choice(
        [
            ["conifer"],
            ["conifer"],
            ["broadleaf"],
            ["conifer", "conifer", "broadleaf", site.pick("tree")],
            ["broadleaf", "broadleaf", site.pick("tree"), site.pick("tree")],
        ]
    )
    height, unevenness = rng.uniform(11, 32), rng.uniform(0.08, 0.5)
    spacing = max(height * rng.uniform(0.18, 0.32) * (1 if species[0] == "conifer" else 1.25), 3.5)
    closure, pruned = rng.uniform(1.1, 1.9), rng.choice([0, 0.6, 1, 1])  # closure: crown width over spacing
    disorder, stocked = rng.choice([0.12, 0.4, 0.45, 0.5]), rng.uniform(0.65, 1)
    gaps = [(*spot, rng.uniform(3, 10)) for spot in site.spots(whole, rng.uniform(0, 0.001))]
    columns, rows = (math.ceil(half / spacing) + 1 for half in (whole.x1, whole.y1))
    for row in range(-rows, rows):
        for column in range(-columns, columns):
            x = (column + row % 2 / 2 + rng.either(disorder)) * spacing
            y = (row + 0.5 + rng.either(disorder)) * spacing
            if not site.sees(x, y, 4) or any(math.hypot(x - u, y - v) < radius for u, v, radius in gaps):
                continue
            vigour = 1 + rng.triangular(-1.3 * unevenness, 0.5 * unevenness, 0)
            if rng.chance(stocked):
                crown = spacing * closure * vigour * rng.uniform(0.8, 1.2)
                name = rng.choice(species)
                plant_tree(site, x, y, name, height * vigour, crown, name == "conifer" and rng.chance(pruned))
    for x, y in site.spots(whole, rng.choice([0, 0.002, 0.008])):
        plant_tree(site, x, y, rng.choice(species), height * rng.uniform(0.15, 0.45))
    overgrow(site, whole, rng.log_uniform(0.001, 0.03), trees=0)
    people_about(site, whole, 0.0003)
    # Aerial surveys often come with the terrain subtracted.
    relief = rng.choice([0, 1, 1, 1]) * rng.random()
    knots = [Knot(0, 0, 0.02 + 0.15 * relief, rng.log_uniform(0.015, 0.15))]
    site.shape_ground(knots, 0.35 * relief * rng.random() ** 0.5, 0.9 * relief)


def lay_orchard(site: Site) -> None:
    rng, whole = site.rng, site.whole
    name = "fruit_tree" if rng.chance(0.7) else rng.choice(["bush", site.pick("tree")])
    height = rng.uniform(1.2, 2.5) if name == "bush" else rng.uniform(2.5, 6)
    pitch = max(height * rng.uniform(0.6, 1.3), 2)
    between = pitch + rng.uniform(1, 3)
    length, rows = min(whole.x1, 14 * pitch), min(math.ceil(whole.y1 / between), rng.randint(3, 6))
    crown = pitch * rng.uniform(0.7, 1.15)
    for row in range(-rows, rows):
        y = (row + 0.5) * between
        for column in range(-int(length / pitch), int(length / pitch) + 1):
            x, vigour = column * pitch + rng.either(0.2), rng.triangular(0.6, 1.2, 1)
            if rng.chance(0.93):
                plant_tree(site, x, y + rng.either(0.15), name, height * vigour, crown * vigour)
            elif rng.chance(0.5):
                grow_grass(site, x, y)
    for side in (-1, 1):
        edge = side * (rows * between + 2)
        line_with_boundaries(site, whole.x0, whole.x1, edge)
        overgrow(site, whole._replace(y0=edge + side, y1=edge + side * 10), 0.015, trees=3)
    people_about(site, whole, 0.0008)
    for x, y in site.spots(whole, 0.001):
        site.stand(site.draw(site.pick("yard")), x, y)
    knots = [Knot(0, 0, rng.uniform(0.02, 0.06), rng.log_uniform(0.015, 0.12))]
    site.shape_ground(knots, 0.15 * rng.random() ** 2, rng.uniform(0.03, 0.3))
