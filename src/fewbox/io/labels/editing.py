"""Changing the boxes of a fewbox or labelCloud file in place, keeping everything else that it holds."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.common.atomic import write_text
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import labelcloud, native, unreviewed
from fewbox.io.labels.base import LabelFile, json_text, update_json
from fewbox.io.labels.files import label_text, read_labels
from fewbox.io.labels.formats import FORMATS, recognise, stated_format
from fewbox.io.labels.model import Labels, plain_keys
from fewbox.io.reading import Refusal, read_json, reading


def is_editable(path: Path) -> bool:
    """Whether `edit_labels` can change the file and keep all else that it holds."""
    if path.suffix.lower() != ".json":
        return False
    with reading(path, "a label file"):
        return not path.exists() or recognise(LabelFile(path, json=read_json(path))).name in (
            "fewbox",
            "labelcloud",
        )


def edit_labels(path: Path, labels: Labels, scan: str) -> None:
    """Puts `labels` in a fewbox or labelCloud file, keeping its encoding and the keys that others added."""
    stated = stated_format(path)
    if (listed := labelcloud.project_encoding(path.parent)) in labelcloud.ENCODINGS:
        classes = path.with_name(labelcloud.CLASSES_FILE)  # labelCloud can only select a class that is listed
        update_json(classes, labelcloud.class_list, labels.boxes.labels, listed)
    if not path.exists():
        format = stated if stated and stated.startswith("labelcloud") else "fewbox"
        return write_text(path, label_text(path, labels, FORMATS[format], scan))
    before = read_labels(path)
    with reading(path, "a label file"):
        old = read_json(path)
        if (format := recognise(LabelFile(path, json=old)).name) == "labelcloud":
            key, known, format = "objects", labelcloud.OBJECT_KEYS, labelcloud.encoding_of(old, path, stated)
        elif format == "fewbox":
            key, known = "boxes", native.BOX_KEYS
        else:
            raise Refusal(
                f"is in the format {format}, which fewbox cannot change without loss; convert it first"
            )
        new = json.loads(label_text(path, labels, FORMATS[format], scan))
        lists = {key: (labels.boxes, before.boxes)}
        lists |= {name: (getattr(labels, name), getattr(before, name)) for name in native.OTHER_LISTS}
        for name, (now, then) in lists.items():
            for at, was in _same_objects(now, then):
                new[name][at] |= _unknown_keys(
                    plain_keys(old)[name][was], known if name == key else native.BOX_KEYS
                )
        others = _unknown_keys(old, frozenset([*lists, "complete", unreviewed.KEY]))
        write_text(path, json_text(new | others, escaped=format != "fewbox"))


def _unknown_keys(entry: dict[str, Any], known: frozenset[str]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if known.isdisjoint(plain_keys({key: value}))}


def _same_objects(now: Boxes, before: Boxes) -> list[tuple[int, int]]:
    """Pairs of indices: each box with the nearest earlier one, if it has moved by less than its own size."""
    distance = np.linalg.norm(now.center[:, None] - before.center, axis=2)
    near = np.argwhere(distance < before.size.max(1))
    pairs: dict[int, int] = {}
    taken = set()
    for at, was in near[distance[tuple(near.T)].argsort(kind="stable")].tolist():
        if at not in pairs and was not in taken:
            pairs[at] = was
            taken.add(was)
    return list(pairs.items())
