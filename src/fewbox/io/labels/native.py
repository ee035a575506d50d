"""fewbox's own label and detection files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import unreviewed
from fewbox.io.labels.base import LabelFile, LabelFormat, json_text
from fewbox.io.labels.model import Labels, checked_boxes, numbers, plain_keys, score_entry
from fewbox.io.labels.rotations import checked_rotations, from_axes, from_corners, wrapped
from fewbox.io.reading import Refusal

BOX_KEYS = frozenset(["label", "center", "size", "yaw", "rotation", "score", "corners"])
OTHER_LISTS = ("negatives", "ignore", "detections")  # of boxes, named alike in the file and in `Labels`
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False, "none": None}


class Native(LabelFormat):
    has_review = has_ids = has_any_up = True

    def recognises(self, file: LabelFile) -> bool:
        return "boxes" in file.keys

    def read(self, file: LabelFile) -> Labels:
        return parse(file.json)

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        return json_text(render(labels), escaped=False)


FORMATS = [Native("fewbox", "json")]


def parse(document: Any) -> Labels:
    document = plain_keys(document)
    return with_review(_boxes(document["boxes"]), document, "boxes")


def as_labels(given: Any) -> Labels:
    """From `Boxes`, a list of dicts as in the file, or the whole file's dict."""
    if isinstance(given, Labels | Boxes):
        return Labels(given.plain()) if isinstance(given, Boxes) else given
    return parse(given if isinstance(given, dict) else {"boxes": list(given)})


def with_review(boxes: Boxes, document: dict[str, Any], boxes_key: str) -> Labels:
    """`boxes`, with the document's `complete`, its other lists of boxes, and whether it was reviewed."""
    complete = str(document.get("complete")).strip().lower()
    if complete not in _BOOLEANS:
        raise Refusal(f'"complete" must be true or false, not {complete[:40]!r}')
    lists: dict[str, Any] = {}
    for key in OTHER_LISTS:
        try:
            lists[key] = _boxes(document.get(key) or [], key if key == "ignore" else None)
        except Refusal as refusal:
            raise Refusal(f'"{key}": {refusal}') from None
    has_review = _BOOLEANS[complete] is not None or any(map(len, lists.values()))
    reviewed = has_review or unreviewed.is_reviewed(document, document[boxes_key])
    return Labels(boxes, _BOOLEANS[complete], reviewed=reviewed, **lists)


def _boxes(entries: Any, default_label: str | None = None) -> Boxes:
    if not isinstance(entries, list):
        raise Refusal(f"expected a list of boxes, not {str(entries)[:40]}")
    if not entries:
        return Boxes.empty()
    entries = [e if type(e) is dict and e.keys() <= BOX_KEYS else plain_keys(e) for e in entries]
    if default_label:
        entries = [{"label": default_label} | e for e in entries]
    entries = [_from_corners(e) if "corners" in e and "center" not in e else e for e in entries]
    center = numbers([e.get("center") for e in entries], (3,), '"center"')
    size = numbers([e.get("size") for e in entries], (3,), '"size"')
    yaw = numbers([e.get("yaw") or 0 for e in entries], (), '"yaw"')
    names, scores = [e.get("label") for e in entries], [e.get("score") for e in entries]
    boxes = checked_boxes(names, np.column_stack([center, size, yaw]), scores)
    if all(e.get("rotation") is None for e in entries):
        return boxes
    stated = np.array([e.get("rotation") is not None for e in entries])
    rotation = boxes.axes
    given = numbers([e["rotation"] for e in entries if e.get("rotation") is not None], (3, 3), '"rotation"')
    rotation[stated] = given
    boxes = replace(boxes, rotation=checked_rotations(rotation, '"rotation" columns'))
    return boxes if stated.all() else _fill_in_rotations(boxes, stated)


def _fill_in_rotations(boxes: Boxes, stated: np.ndarray) -> Boxes:
    """Boxes with only a yaw get the up axis of the `stated` ones, if those have yaws that match it."""
    from fewbox.geometry.frame import standing_as  # imports numba, which is slow

    stood = standing_as(replace(boxes, rotation=None), boxes[stated]).axes
    if not np.allclose(stood[stated], boxes.axes[stated], atol=0.01):
        return boxes
    return replace(boxes, rotation=np.where(stated[:, None, None], boxes.axes, stood))


def _from_corners(entry: dict[str, Any]) -> dict[str, Any]:
    return entry | _entries(from_axes([entry.get("label")], *from_corners([entry["corners"]])))[0]


def render(labels: Labels) -> dict[str, Any]:
    entries = _entries(labels.boxes)
    return {"boxes": entries} | review(labels, entries)


def review(labels: Labels, entries: list[dict[str, Any]]) -> dict[str, Any]:
    """The keys that `with_review` reads. `entries` are the boxes as they are written."""
    stated: dict[str, Any] = {} if labels.complete is None else {"complete": bool(labels.complete)}
    stated |= unreviewed.mark(entries, labels.reviewed)
    return stated | {key: _entries(boxes) for key in OTHER_LISTS if len(boxes := getattr(labels, key))}


def _entries(boxes: Boxes) -> list[dict[str, Any]]:
    none = [None] * len(boxes)
    scores = none if boxes.scores is None else boxes.scores.tolist()
    rotations = none if boxes.rotation is None else boxes.rotation.round(9).tolist()
    yaw = np.where(np.abs(boxes.yaw) > 2 * np.pi, wrapped(boxes.yaw), boxes.yaw)
    rows = np.column_stack([boxes.center, boxes.size, yaw]).astype(np.float64).round(8).tolist()
    entries = [
        {"label": str(label), "center": row[:3], "size": row[3:6], "yaw": row[6]}
        | ({} if rotation is None else {"rotation": rotation})
        | score_entry(score)
        for label, row, rotation, score in zip(boxes.labels, rows, rotations, scores, strict=True)
    ]
    if boxes.ids is not None and boxes.velocities is not None:
        for entry, number, velocity in zip(entries, boxes.ids, boxes.velocities.round(4), strict=True):
            entry |= {"id": int(number), "velocity": velocity.tolist()}
    return entries
