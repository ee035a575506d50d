"""A PNG of a scan and its boxes, in perspective and from above."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import Frame
from fewbox.geometry.scan import Scan
from fewbox.view.cloud import DisplayCloud, make_cloud
from fewbox.view.content import Content
from fewbox.view.fonts import families_for
from fewbox.view.render import Camera, render
from fewbox.view.saving import MARK, new_drawing
from fewbox.view.style import (
    ALARM,
    BACKGROUND,
    BOX_EDGES,
    FAINT_INK,
    INK,
    Color,
    Palette,
    caption,
    hex_color,
    shortened,
)

PICTURE_POINTS = 150_000
_DPI = 72  # so that a font's point is a pixel
_WIDTHS, _HEIGHT, _HEADER = (1000, 600), 680, 40
_CLOSE_UP = (480, 380)
_MOST_CAPTIONS = 60


def save_picture(
    path: str | Path,
    scan: Scan | str | Path | np.ndarray,
    boxes: Boxes,
    targets: Boxes | None = None,
    *,
    up: str = "auto",
    units: str = "auto",
) -> None:
    """Draws `boxes` in colour and `targets` in white dashes. Both are in the scan's own frame."""
    content = Content.of(scan, boxes, targets, up, units, PICTURE_POINTS)
    cloud, boxes, targets, outline = content.cloud, content.boxes, content.targets, content.outline
    palette = Palette([*boxes.labels, *targets.labels])

    figure = new_figure(sum(_WIDTHS), _HEIGHT + _HEADER)
    oblique = Camera.framing(outline, *cloud.best_angles, _WIDTHS[0], _HEIGHT)
    square_on = np.round(cloud.toward_viewer / (np.pi / 2)) * np.pi / 2
    above = Camera.framing(outline, square_on, np.pi / 2, _WIDTHS[1], _HEIGHT, distance=200)
    for camera, left in ((oblique, 0), (above, _WIDTHS[0])):
        panel = draw_panel(figure, left, cloud, camera, boxes, targets, palette, captions=camera is oblique)
    _draw_scale(panel, above.focal / float(above.project(outline[0])[1]))
    _draw_header(figure, content.title, boxes, targets, palette)
    save_figure(figure, path)


def save_close_up(
    path: Path, scan: Scan, frame: Frame, focus: Boxes, boxes: Boxes, targets: Boxes, palette: Palette
) -> None:
    """A small picture of the one box of `focus`, in red. All boxes are in the scan's own frame."""
    focus, boxes, targets = (frame.boxes_to_model(some) for some in (focus, boxes, targets))
    whole = make_cloud(scan, frame, PICTURE_POINTS, focus)
    reach = 1.6 * focus.size.max()
    surroundings = replace(focus, size=np.full((1, 3), 2 * reach))
    near = surroundings.contains(whole.points)[0]
    colors = None if whole.own_colors is None else whole.own_colors[near]
    cloud = DisplayCloud(whole.points[near], colors, whole.toward_viewer)
    boxes, targets = (some[surroundings.contains(some.center)[0]] for some in (boxes, targets))
    in_sight = replace(focus, size=focus.size + reach / 3).corners[0]
    figure = new_figure(*_CLOSE_UP)
    camera = Camera.framing(in_sight, *whole.best_angles, *_CLOSE_UP)
    panel = draw_panel(figure, 0, cloud, camera, boxes, targets, palette)
    edges = camera.project(focus.corners[0])[0][BOX_EDGES]
    panel.add_collection(LineCollection(list(edges), colors=hex_color(ALARM), linewidths=3), autolim=False)
    save_figure(figure, path)


def new_figure(width: int, height: int) -> Figure:
    return Figure((width / _DPI, height / _DPI), _DPI, facecolor=hex_color(BACKGROUND))


def save_figure(figure: Figure, path: str | Path) -> None:
    with new_drawing(path, ".png") as file, warnings.catch_warnings():
        # Where no installed font has a letter, matplotlib draws a placeholder, which says enough.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            file, format="png", dpi=_DPI, facecolor=figure.get_facecolor(), metadata={"Software": MARK}
        )


def draw_panel(
    figure: Figure,
    left: int,
    cloud: DisplayCloud,
    camera: Camera,
    boxes: Boxes,
    targets: Boxes,
    palette: Palette,
    captions: bool = True,
) -> Axes:
    """Draws one view on the figure's bottom edge. The result's coordinates are the camera's pixels."""
    figure.figimage(render(cloud, camera), left, 0, origin="upper", zorder=-1)
    width, height = figure.bbox.size
    panel = figure.add_axes((left / width, 0, camera.width / width, camera.height / height))
    panel.set(xlim=(0, camera.width), ylim=(camera.height, 0))
    panel.set_axis_off()
    corners, true_corners = camera.project(boxes.corners)[0], camera.project(targets.corners)[0]
    edges = corners[:, BOX_EDGES].reshape(-1, 2, 2)
    colors = np.repeat([hex_color(palette[label]) for label in boxes.labels], len(BOX_EDGES)).tolist()
    true_edges = true_corners[:, BOX_EDGES].reshape(-1, 2, 2)
    for lines in (
        LineCollection(list(edges), colors="black", linewidths=3.8, alpha=0.35, capstyle="round"),
        LineCollection(list(true_edges), colors=hex_color(INK), linewidths=1.2, linestyles=(0, (4, 3))),
        LineCollection(list(edges), colors=colors, linewidths=2, capstyle="round"),
    ):
        panel.add_collection(lines, autolim=False)
    if captions:
        best_first = np.arange(len(boxes)) if boxes.scores is None else np.argsort(-boxes.scores)
        tags = [
            (caption(boxes[i]), corners[i], palette[boxes.labels[i]]) for i in best_first[:_MOST_CAPTIONS]
        ]
        _draw_captions(panel, camera, tags)
    return panel


def write(where: Axes | Figure, x: float, y: float, text: str, color: Color, **style: Any) -> Any:
    """Draws a user's text as it is: no mathematics between dollar signs, and in a font that has it."""
    text = shortened(text)
    plain: dict[str, Any] = {"parse_math": False, "usetex": False, "family": families_for(text)}
    return where.text(x, y, text, color=hex_color(color), **plain, **style)


def _draw_captions(panel: Axes, camera: Camera, tags: list[tuple[str, np.ndarray, Color]]) -> None:
    """Puts each caption on a corner of its box where it covers no earlier one, or leaves it out."""
    taken = np.empty((0, 4))
    for text, corners, color in tags:
        if not (np.isfinite(corners).all() and (corners.max(0) > 0).all()):
            continue
        size = np.array([8.2 * len(shortened(text)) + 10, 21])
        for corner in corners[np.argsort(corners[:, 1])]:
            low = np.clip(corner - size * [0.5, 1.1], 2, [camera.width, camera.height] - size - 2)
            if not ((low < taken[:, 2:]) & (low + size > taken[:, :2])).all(1).any():
                taken = np.vstack([taken, [*low, *(low + size)]])
                plate = {"boxstyle": "round,pad=0.25", "facecolor": hex_color(color), "linewidth": 0}
                x, y = low + size / 2
                write(panel, x, y, text, BACKGROUND, size=14, ha="center", va="center", bbox=plate)
                break


def _draw_scale(panel: Axes, pixels_per_metre: float) -> None:
    most = 160 / pixels_per_metre
    metres = max(
        step for step in np.array([1, 2, 5]) * 10 ** np.floor(np.log10(most)) if step <= most * 1.001
    )
    right, y = _WIDTHS[1] - 24, _HEIGHT - 14
    left = right - metres * pixels_per_metre
    panel.plot([left, left, right, right], [y - 5, y, y, y - 5], color=hex_color(FAINT_INK), linewidth=1.5)
    write(panel, left - 8, y, f"{metres:g} m", FAINT_INK, size=13, ha="right")


def _draw_header(figure: Figure, title: str, boxes: Boxes, targets: Boxes, palette: Palette) -> None:
    names, counts = np.unique(boxes.labels, return_counts=True)
    entries = [(title, INK)]
    entries += [(f"╌ {len(targets)} labelled", FAINT_INK)] if len(targets) else []
    entries += [(f"■ {count} {name}", palette[name]) for name, count in zip(names, counts, strict=True)]
    width, height = figure.bbox.size
    x = 20.0
    for text, color in entries:
        if x > width - 120:
            write(figure, x / width, 1 - 27 / height, "…", FAINT_INK, size=16)
            break
        with warnings.catch_warnings(action="ignore"):
            x += (
                write(figure, x / width, 1 - 27 / height, text, color, size=16).get_window_extent().width + 28
            )
