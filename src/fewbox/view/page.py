"""One HTML file that shows a scan and its boxes, with no server and no network."""

import base64
import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from fewbox.common.atomic import utf8
from fewbox.geometry.boxes import Boxes
from fewbox.view.content import Content
from fewbox.view.render import aim
from fewbox.view.saving import MARK, new_drawing
from fewbox.view.sky import daylight
from fewbox.view.style import (
    BACKGROUND,
    BOX_EDGES,
    FAINT_INK,
    INK,
    Palette,
    height_colors,
    hex_color,
    shortened,
)

PAGE_POINTS = 300_000  # about 8 MB
_OPENING = (0.45, 0.33)  # a little less than the lens of page.js shows in a wide window


def save_page(
    path: str | Path,
    scan: Any,
    boxes: Boxes,
    targets: Boxes | None = None,
    *,
    up: str = "auto",
    units: str = "auto",
) -> None:
    """Shows `boxes` in colour and `targets` in white dashes. Both are in the scan's own frame."""
    with new_drawing(path, ".html", ".htm") as file:
        file.write(utf8(page_of(Content.of(scan, boxes, targets, up, units, PAGE_POINTS))))


def page_of(content: Content) -> str:
    cloud = content.cloud
    eye, target = aim(content.outline, *cloud.best_angles, _OPENING)
    palette = Palette([*content.boxes.labels, *content.targets.labels])
    light = daylight(cloud)
    paints = {} if cloud.own_colors is None else {"Colour": cloud.colors}
    paints["Height"] = height_colors(cloud.points)
    scene = {
        "points": _packed(np.column_stack([cloud.points, cloud.spacing]), "<f4"),
        "paints": {name: _packed(colors * light, "u1") for name, colors in paints.items()},
        "target": target.tolist(),
        "distance": float(np.linalg.norm(target - eye)),
        "angles": cloud.best_angles,
        "edges": BOX_EDGES.tolist(),
        "boxes": _listed(content.boxes, palette),
        "targets": _listed(content.targets, palette),
    }
    here = files("fewbox.view")
    return Template((here / "page.html").read_text("utf-8")).substitute(
        mark=MARK,
        title=html.escape(shortened(content.title)),
        # With no "<" left, no class name can close the element that holds the scene.
        scene=json.dumps(scene).replace("<", "\\u003c"),
        script=(here / "page.js").read_text("utf-8"),
        background=hex_color(BACKGROUND),
        ink=hex_color(INK),
        faint_ink=hex_color(FAINT_INK),
    )


def _packed(values: np.ndarray, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def _listed(boxes: Boxes, palette: Palette) -> list[dict[str, Any]]:
    return [
        {
            "label": shortened(box.label),
            "score": box.score,
            "color": hex_color(palette[box.label]),
            "corners": c,
        }
        for box, c in zip(boxes, boxes.corners.round(4).tolist(), strict=True)
    ]
