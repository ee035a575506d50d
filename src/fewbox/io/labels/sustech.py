"""SUSTechPOINTS: a list of objects, each with a position, a scale and a rotation."""

from typing import Any

from fewbox.geometry.boxes import Boxes
from fewbox.io.labels.model import from_xyz, score_entry, xyz
from fewbox.io.labels.rotations import RX_RY_RZ, euler_angles, from_cuboids

_PARTS = ("position", "scale", "rotation")


def parse(document: Any) -> Boxes:
    objects = document["objs"] if isinstance(document, dict) else document
    center, size, angles = ([from_xyz(o["psr"][key]) for o in objects] for key in _PARTS)
    names, scores = [o["obj_type"] for o in objects], [o.get("score") for o in objects]
    return from_cuboids(names, center, size, angles, scores)


def render(boxes: Boxes) -> list[dict[str, Any]]:
    return [
        {
            "obj_id": str(number),
            "obj_type": box.label,
            "psr": dict(zip(_PARTS, map(xyz, (box.center, box.size, angles)), strict=True)),
        }
        | score_entry(box.score)
        for number, (box, angles) in enumerate(zip(boxes, euler_angles(boxes, RX_RY_RZ), strict=True), 1)
    ]
