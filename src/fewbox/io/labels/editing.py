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

# For each box of a list of `Labels`, by the name of that list: the keys that other programs gave it.
ExtraKeys = dict[str, list[dict[str, Any]]]


def is_editable(path: Path) -> bool:
    """Whether `edit_labels` can change the file and keep all else that it holds."""
    if path.suffix.lower() != ".json":
        return False
    with reading(path, "a label file"):
        return not path.exists() or recognise(LabelFile(path, json=read_json(path))).name in (
            "fewbox",
            "labelcloud",
        )


def read_extra_keys(path: Path) -> ExtraKeys:
    """Of a fewbox or labelCloud file that reads without error."""
    with reading(path, "a label file"):
        document = plain_keys(read_json(path))
        key, known = (
            ("boxes", native.BOX_KEYS) if "boxes" in document else ("objects", labelcloud.OBJECT_KEYS)
        )
        return {"boxes": [_unknown_keys(entry, known) for entry in document[key]]} | {
            name: [_unknown_keys(entry, native.BOX_KEYS) for entry in document.get(name) or []]
            for name in native.OTHER_LISTS
        }


def edit_labels(path: Path, labels: Labels, scan: str, extras: ExtraKeys | None = None) -> None:
    """Puts `labels` in a fewbox or labelCloud file, keeping its encoding and the keys that others added.

    In the lists that `extras` does not cover, a box gets the keys of the nearest earlier one.
    """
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
            key, format = "objects", labelcloud.encoding_of(old, path, stated)
        elif format == "fewbox":
            key = "boxes"
        else:
            raise Refusal(
                f"is in the format {format}, which fewbox cannot change without loss; convert it first"
            )
        new = json.loads(label_text(path, labels, FORMATS[format], scan))
        for name, earlier in read_extra_keys(path).items():
            pairs = _same_objects(getattr(labels, name), getattr(before, name))
            given = (extras or {}).get(name)
            for at, keys in [(at, earlier[was]) for at, was in pairs] if given is None else enumerate(given):
                new[key if name == "boxes" else name][at] |= keys
        others = _unknown_keys(old, frozenset([key, *native.OTHER_LISTS, "complete", unreviewed.KEY]))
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
