"""The drawings. None needs a display."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from fewbox.common.atomic import atomic_write
from fewbox.view.fonts import families_for
from fewbox.view.style import shortened

MOST_CLASSES = 20  # in one figure: those with the most to show
PERPLEXITY = 30


def save(figure: Figure, path: Path) -> Path:
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=110)
    return path


def histograms(counts: dict[str, np.ndarray]) -> Figure:
    """Prototypical VoteNet, Figure 3."""
    names = sorted(sorted(counts, key=lambda name: -counts[name].sum())[:MOST_CLASSES])
    figure, panels = _grid(len(names), 5, (3, 2))
    for panel, name in zip(panels, names, strict=True):
        panel.stairs(counts[name], fill=True)
        panel.set_title(shortened(name), **_as_text(name))
    figure.supxlabel("geometric prototype")
    figure.supylabel("seeds assigned")
    return figure


def tsne(labels: Sequence[str], before: np.ndarray, after: np.ndarray | None) -> Figure:
    """Prototypical VoteNet, Figure 4, and Prototypical VAE, Figure 6."""
    from sklearn.manifold import TSNE

    shown = {"Proposals": before} if after is None else {"Before class prototypes": before, "After": after}
    names, members, counts = np.unique(labels, return_inverse=True, return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES])
    figure, panels = _grid(len(shown), 2, (6, 5))
    for panel, (title, features) in zip(panels, shown.items(), strict=True):
        embed = TSNE(perplexity=min(PERPLEXITY, (len(features) - 1) / 3), init="random", random_state=0)
        places = embed.fit_transform(features)
        colours = colormaps["tab10" if len(common) <= 10 else "tab20"]
        dots = [panel.scatter(*places[members == name].T, 14, [colours(n)]) for n, name in enumerate(common)]
        panel.set(title=title, xticks=[], yticks=[])
    legend = figure.legend(dots, [shortened(str(names[name])) for name in common], loc="outside right upper")
    for text in legend.get_texts():
        text.update(_as_text(text.get_text()))
    return figure


def clouds(titles: Sequence[str], points: np.ndarray) -> Figure:
    """Prototypical VAE, Figure 4: (n, points, 3) decoded prototypes, all at one scale."""
    figure, panels = _grid(len(titles), 8 if len(titles) > 10 else 5, (2, 2.1), projection="3d")
    limits = np.abs(points).max() * np.array([-1, 1])
    for panel, title, cloud in zip(panels, titles, points, strict=True):
        panel.scatter(*cloud.T, s=6, c=cloud[:, 2], vmin=limits[0], vmax=limits[1])
        panel.set(
            xlim=limits, ylim=limits, zlim=limits, xticks=[], yticks=[], zticks=[], box_aspect=(1, 1, 1)
        )
        panel.set_title(shortened(title), **_as_text(title))
    figure.supxlabel(f"Each cube is {2 * limits[1]:.2f} m wide at the model's scale.")
    return figure


def coloured_scene(points: np.ndarray, prototypes: np.ndarray) -> Figure:
    """Prototypical VAE, Figure 5: (N, 3) points in the colour of their (N,) geometric prototypes."""
    figure, (panel,) = _grid(1, 1, (11, 8), projection="3d")
    colours = colormaps["turbo"](prototypes * 0.618034 % 1)  # neighbouring numbers get distant hues
    panel.scatter(*points.T, s=9, c=colours, depthshade=False, linewidths=0)
    panel.set_box_aspect(np.ptp(points, axis=0) + 1e-3, zoom=1.2)
    panel.view_init(35, -100)
    panel.set_axis_off()
    return figure


def _grid(count: int, columns: int, inches: tuple[float, float], **options: Any) -> tuple[Figure, list[Any]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((max(5, columns * inches[0]), rows * inches[1] + 0.4), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1, **options) for place in range(count)]


def _as_text(text: str) -> dict[str, Any]:
    """A class's name is drawn as it is written, dollar signs and any script included."""
    return {"parse_math": False, "fontfamily": families_for(text)}
