"""A picture of an inventory from above."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection

from fewbox.io.survey.tiles import FARTHEST, Survey
from fewbox.view.picture import new_figure, save_figure, write
from fewbox.view.style import ALARM, BACKGROUND, FAINT_INK, INK, Palette, hex_color
from fewbox.workflows.inventory.objects import Inventory

_WIDTH, _HEIGHT = 1500, 1150
_LEGEND_ROWS = 36
_MOST_FOOTPRINTS = 5000  # more would be no larger than their dots


def map_path(out: Path) -> Path:
    return out.with_suffix(".png")


def save_map(path: Path, inventory: Inventory, survey: Survey, used: Collection[Path]) -> None:
    """The outlines of the tiles, in red those that were not `used`, and a dot at each foot."""
    figure = new_figure(_WIDTH, _HEIGHT)
    faint, palette = hex_color(FAINT_INK), Palette(inventory.boxes.labels)
    panel = figure.add_axes((0.08, 0.05, 0.72, 0.89), facecolor=hex_color(BACKGROUND))
    panel.set_aspect("equal", "datalim")
    panel.ticklabel_format(style="plain", useOffset=False)
    panel.tick_params(colors=faint, labelsize=13)
    panel.spines[:].set_visible(False)
    tiles = [tile for tile in survey.tiles if tile.count and (abs(tile.bounds) < FARTHEST).all()]
    used = set(used)
    outlines = [(tile.bounds / survey.metres[:2])[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]] for tile in tiles]
    colors = [hex_color(FAINT_INK if tile.path in used else ALARM) for tile in tiles]
    panel.add_collection(PolyCollection(outlines, facecolors=colors, edgecolors=colors, alpha=0.2))
    counts = Counter(inventory.boxes.labels).most_common()
    dot = np.clip(300 / np.sqrt(len(inventory) + 1), 1, 6)
    for name, _ in counts:  # the rare classes on top
        own, color = inventory.boxes.labels == name, hex_color(palette[name])
        panel.plot(*inventory.feet[own, :2].T, "o", color=color, markersize=dot, markeredgewidth=0)
        if len(inventory) <= _MOST_FOOTPRINTS:
            footprints = list(inventory.footprints[own])
            panel.add_collection(PolyCollection(footprints, facecolors="none", edgecolors=color, alpha=0.5))
    panel.autoscale_view()
    write(figure, 0.08, 0.96, str(inventory.system), INK, size=18)
    legend = [(f"● {count:,} {name}", palette[name]) for name, count in counts[:_LEGEND_ROWS]]
    legend += [("■ damaged tile", ALARM)] * (len(used) < len(survey.tiles))
    for row, (text, ink) in enumerate(legend):
        write(figure, 0.815, 0.92 - 26 * row / _HEIGHT, text, ink, size=17)
    save_figure(figure, path)
