"""Rooms of homes, offices and schools."""

import math
from collections.abc import Callable
from typing import NamedTuple

from fewbox.simulate.catalogue import Catalogue
from fewbox.simulate.layout import Layout, Thing
from fewbox.simulate.places import arrangements
from fewbox.simulate.places.building import build_shell, lay_rug
from fewbox.simulate.places.scatter import litter, scatter, scatter_any, strew
from fewbox.simulate.rng import Rng


class _Plan(NamedTuple):
    weight: float
    furnish: Callable[[Layout], None]
    widths: tuple[float, float]
    depths: tuple[float, float]
    extras: str  # forms that may well be there too


_PLANS = (
    _Plan(
        27,
        arrangements.bedroom,
        (3.4, 6.8),
        (3.8, 6.4),
        "wardrobe chair armchair bookshelf basket heap floor_lamp picture picture mirror plant suitcase",
    ),
    _Plan(
        11,
        arrangements.office,
        (3, 7),
        (3.2, 7),
        "filing_cabinet bookshelf cabinet garbage_bin whiteboard computer chair office_chair "
        "shipping_box partition printer backpack wall_shelf table",
    ),
    _Plan(
        13,
        arrangements.dining_room,
        (3.6, 8),
        (3.8, 8),
        "cabinet picture plant whiteboard garbage_bin chair wall_television radiator pendant_lamp person",
    ),
    _Plan(
        6,
        arrangements.classroom,
        (5, 8),
        (5, 9),
        "whiteboard cabinet garbage_bin backpack bookshelf clock person",
    ),
    _Plan(
        11,
        arrangements.living_room,
        (3.8, 7),
        (3.8, 7),
        "bookshelf armchair floor_lamp plant picture picture ottoman cabinet fireplace chair speaker",
    ),
    _Plan(
        8,
        arrangements.kitchen,
        (2.8, 5.5),
        (2.8, 5.5),
        "refrigerator garbage_bin wall_cabinet wall_shelf dispenser water_cooler shipping_box",
    ),
    _Plan(
        8,
        arrangements.bathroom,
        (1.9, 3.5),
        (2.3, 3.8),
        "towel towel mirror garbage_bin dispenser basket curtain urinal washing_machine",
    ),
    _Plan(3, arrangements.library, (3.5, 7), (4, 8), "armchair chair trolley plant desk"),
    _Plan(4, arrangements.showroom, (5, 8), (5, 8), "picture table_lamp plant mirror floor_lamp"),
    _Plan(11, arrangements.storeroom, (4, 7.5), (4, 7.5), "shipping_box rack table chair tote cabinet"),
    _Plan(
        5,
        arrangements.corridor,
        (1.6, 4.5),
        (3.5, 10),
        "picture extinguisher garbage_bin bench radiator lockers",
    ),
)


def furnish_room(rng: Rng, catalogue: Catalogue, featured: list[str]) -> Layout:
    """The `featured` forms get the first choice of place, and are the only subjects."""
    plan = rng.choices(_PLANS, [plan.weight for plan in _PLANS])[0]
    least = 4.5 + math.sqrt(len(featured)) / 2 if featured else 0
    layout = Layout(rng, catalogue, *(max(side, least) for side in rng.sizes(plan.widths, plan.depths)))
    build_shell(layout, rng.uniform(2.4, 3.3))
    shown = place_featured(layout, featured)
    plan.furnish(layout)
    bare = plan.furnish is arrangements.corridor
    busy = rng.random() ** 0.7 * min(layout.width * layout.depth / 18, 1.4) * (rng.random() if bare else 1)
    for name in rng.choices(plan.extras.split(), k=round(7 * busy + rng.random() * (not bare))):
        scatter(layout, name)
    scatter_any(layout, ("wall", "floor", "hung", "any"), round(3.5 * busy * rng.random()))
    litter(layout, round(12 * busy * rng.random()))
    strew(layout, rng.choice([1, 3, 6, 10]))
    if rng.chance(0.2):
        lay_rug(layout)
    layout.subjects = shown or layout.subjects
    return layout


def place_featured(layout: Layout, featured: list[str]) -> list[Thing]:
    """A few of each, near each other, so that one view can hold every kind."""
    rng, shown = layout.rng, list[Thing]()
    if any(layout.catalogue.forms[name].place == "top" for name in featured):
        layout.on_floor(layout.draw("table"), 0.5, square=True)
    for name in featured:
        shown += scatter(
            layout, name, rng.randint(1, 3 if len(featured) < 4 else 1), shown[0] if shown else None
        )
    return shown
