"""Warehouses and workshops."""

from fewbox.simulate.catalogue import Catalogue
from fewbox.simulate.layout import Layout
from fewbox.simulate.places.building import build_shell
from fewbox.simulate.places.rooms import place_featured
from fewbox.simulate.places.scatter import scatter, scatter_any, strew, supports
from fewbox.simulate.rng import Rng


def furnish_hall(rng: Rng, catalogue: Catalogue, featured: list[str]) -> Layout:
    scale = 1.0 if featured or rng.chance(0.65) else rng.uniform(0.48, 0.8)
    layout = Layout(rng, catalogue, rng.uniform(6, 10) / scale, rng.uniform(6, 10) / scale)
    layout.scale = scale
    build_shell(layout, rng.uniform(3.2, 5) / scale)
    shown = place_featured(layout, featured)
    for name in rng.sample(
        ["rack", "rack", "pallet", "pallet", "shipping_box", "barrel", "machine", "table"], 3
    ):
        layout.subjects += scatter(layout, name, rng.randint(1, 4))
    layout.subjects += scatter_any(layout, ("hall",), rng.randint(2, 5), 4)
    layout.subjects += scatter_any(layout, ("any",), rng.randint(1, 4), 4)
    scatter_any(layout, ("wall", "floor", "hung"), rng.randint(1, 5), 2)
    for name in ("pipe", "switchboard", "valve"):
        scatter(layout, name, rng.randint(0, 2))
    for pallet in [thing for thing in layout.things if thing.kind == "pallet" and rng.chance(0.6)]:
        load = layout.draw(rng.choice(["shipping_box", "shipping_box", "barrel", "sack", "crate", "tote"]))
        for _ in range(rng.randint(1, 5)):
            placed = layout.on_top(load, pallet, 0.1)
            layout.on_top(load if rng.chance(0.5) else None, placed, 0.15, overhang=True)
    strew(layout, rng.uniform(0, 1))
    layout.subjects = shown or layout.subjects or supports(layout)
    return layout
