"""Plants, rough ground and boundaries: the clutter that a detector must learn to pass over."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fewbox.simulate.layout import Thing
from fewbox.simulate.outdoors.site import Area, Site
from fewbox.simulate.outdoors.structures import long_grass, mound, structure
from fewbox.simulate.shape import Shape

BOUNDARIES = {"hedge": 4.0, "fence": 2.5, "garden_wall": 2.0, "bushes": 1.5, "thicket": 1.0}
_WILD = {"bush": 3.5, "shrub": 1.5, "thicket": 1.5, "grass": 2.5, "mound": 0.7, "tree": 1.5}
_TRUNK = 0.7  # metres of free ground that a tree needs; its crown may overhang anything


def sized(thing: Thing, width: float, depth: float, height: float) -> Thing:
    return Thing(thing.kind, thing.shape, width, depth, height, thing.mirror)


def plant_tree(
    site: Site,
    x: float,
    y: float,
    name: str,
    height: float | None = None,
    crown: float | None = None,
    crowded: bool = False,
) -> Thing | None:
    """`crown` is the width that its neighbours leave it, which it fills as far as its form allows."""
    tree = site.draw(name) if site.sees(x, y, 4) else None
    if tree is None:
        return None
    up = across = height / tree.height if height else 1
    if crown:
        widest = 2.2 if name == "conifer" else 1.4
        across = min(max(2 * crown / (tree.width + tree.depth), 0.55 * up), widest * up)
    if crowded:
        tree = tree._replace(shape=_self_pruned(tree.shape))
    tree = sized(tree, tree.width * across, tree.depth * across, tree.height * up)
    return site.stand(tree, x, y, core=min(_TRUNK / tree.width, 1))


@lru_cache(maxsize=64)
def _self_pruned(shape: Shape) -> Shape:
    """As a tree grows in a closed stand: a long bare stem under a short, blunt crown."""
    triangles, height = shape.triangles.copy(), shape.size[2]
    triangles[..., 2] = height * np.sqrt(np.maximum(triangles[..., 2], 0) / height)
    return replace(shape, triangles=triangles)


def plant_bush(site: Site, x: float, y: float) -> Thing | None:
    rng, bush = site.rng, site.draw("bush")
    if bush and rng.chance(0.2):  # the size of a car
        bush = sized(bush, *rng.sizes((2.8, 5), (1.5, 2.6), (1.1, 2)))
        return site.stand(bush, x, y, rng.gauss(0, 0.3), 0.75)
    return site.stand(bush, x, y, core=0.7)


def overgrow(site: Site, area: Area, density: float, trees: float = 1.0) -> None:
    """Scatters wild growth, `density` things to the square metre. `trees` weighs their share."""
    rng = site.rng
    weights = {name: weight * rng.uniform(0.2, 1.8) for name, weight in _WILD.items()}
    weights["tree"] *= trees
    species = [site.pick("tree"), site.pick("tree"), "broadleaf"]
    spots = site.spots(area, density)
    for (x, y), what in zip(spots, rng.choices([*weights], [*weights.values()], k=len(spots)), strict=True):
        if what == "bush":
            plant_bush(site, x, y)
        elif what == "shrub":
            site.stand(site.draw(site.pick("shrub")), x, y, core=0.8)
        elif what == "thicket":
            site.stand(site.draw("thicket"), x, y, core=0.75)
        elif what == "grass":
            grow_grass(site, x, y)
        elif what == "mound":
            raise_mound(site, x, y)
        else:
            plant_tree(site, x, y, rng.choice(species), rng.log_uniform(3.5, 16))


def grow_grass(site: Site, x: float, y: float) -> None:
    rng = site.rng
    size = rng.uniform(1.5, 5), rng.uniform(1, 3), rng.log_uniform(0.25, 1.3)
    site.stand(sized(structure(rng, long_grass), *size), x, y, rng.gauss(0, 0.4), 0.4)


def raise_mound(site: Site, x: float, y: float) -> None:
    rng = site.rng
    width = rng.log_uniform(2, 10)
    depth = width * rng.uniform(0.4, 1)
    heap = sized(structure(rng, mound), width, depth, depth * rng.uniform(0.18, 0.45))
    site.stand(heap, x, y, core=0.75, z=-0.1)


def bound(site: Site, start: tuple[float, float], end: tuple[float, float], style: str) -> None:
    """A line of one of the BOUNDARIES, or of "guard_rail", broken where anything is in its way."""
    rng, length = site.rng, math.dist(start, end)
    yaw = math.atan2(end[1] - start[1], end[0] - start[0])
    piece = site.draw("bush" if style == "bushes" else style)
    if piece is None or length < 1:
        return
    count = max(round(length / piece.width), 1)
    ragged = style in ("hedge", "thicket", "bushes")
    for index in range(count):
        share = (index + 0.5) / count
        x, y = start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
        if not site.sees(x, y, piece.width) or rng.chance(0.06):
            continue
        if style == "bushes":
            plant_bush(site, x + rng.either(0.4), y + rng.either(0.4))
        elif ragged:  # pieces grow into each other
            depth, height = piece.depth * rng.uniform(0.85, 1.2), piece.height * rng.uniform(0.85, 1.15)
            grown = sized(piece, 1.15 * length / count, depth, height)
            site.stand(grown, x, y, yaw + rng.choice([0, math.pi]) + rng.either(0.04), 0.78)
        else:
            site.stand(sized(piece, length / count, piece.depth, piece.height), x, y, yaw, 0.97)


def line_with_boundaries(site: Site, x0: float, x1: float, y: float) -> None:
    """One boundary after another along x, with gaps."""
    rng = site.rng
    while x0 < x1:
        end = min(x0 + rng.uniform(8, 35), x1)
        bound(site, (x0, y), (end, y), rng.weighted(BOUNDARIES))
        x0 = end + rng.choice([0, 3, 8])
