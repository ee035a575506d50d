"""Writing one scan's labels in any format."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.common.atomic import write_text
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import (
    datumaro,
    kitti,
    labelcloud,
    mmdet3d,
    native,
    openlabel,
    supervisely,
    sustech,
    table,
    unreviewed,
)
from fewbox.io.labels.formats import label_format
from fewbox.io.labels.model import Labels
from fewbox.io.labels.parsing import json_family, read_labels, stated_format
from fewbox.io.reading import Refusal, read_json, reading
from fewbox.io.records import Records


def write_labels(path: str | Path, labels: Labels, format: str = "fewbox") -> None:
    path = Path(path)
    write_text(path, render_labels(path, labels, label_format(format).name, path.stem))


def save_labels(path: Path, labels: Labels, format: str) -> None:
    """`write_labels` for a file that a user has named. Detections replace only unchanged detections."""
    stated = stated_format(path)
    if stated != format and any(
        str(stated).startswith(kind) and format.startswith(kind) for kind in ("kitti", "mmdet3d")
    ):
        raise FewboxError(f"{path}: would be read as {stated}, as its folder states; write that format")
    text = render_labels(path, labels, format, path.stem)
    records = Records(path.parent)
    if labels.reviewed:
        write_text(path, text)
        return records.forget(path)
    # `tempfile` makes empty files. An empty .txt, though, labels a scan with no objects.
    if path.is_file() and not path.stat().st_size and path.suffix.lower() != ".txt":
        records.add(path, b"", None)
    records.write(path, text, None)


def render_labels(path: Path, labels: Labels, format: str, scan: str) -> str:
    """The text of the label file `path`, for the scan whose file name is `scan`."""
    boxes = labels.boxes
    if not np.isfinite(boxes.rows).all():
        raise FewboxError(f"{path}: cannot write a box whose numbers are not finite")
    with reading(path, "a label file"):
        match format:
            case "fewbox":
                return json_text(native.render(labels), escaped=False)
            case "csv":
                return table.render(boxes)
            case "kitti" | "kitti-untransformed":
                return kitti.render(boxes, path, format)
            case "mmdet3d" | "mmdet3d-center":
                return mmdet3d.render(boxes, format)
            case "datumaro":
                return json_text(datumaro.render({scan: labels}))
            case "supervisely":
                return json_text(supervisely.render(labels, scan))
            case "sustech":
                return json_text(sustech.render(boxes))
            case "openlabel":
                return json_text(openlabel.render(labels, scan))
            case _:
                return json_text(labelcloud.render(labels, scan, format))


def json_text(document: Any, escaped: bool = True) -> str:
    """JSON with a line for each box, which is easy to edit and to compare.

    Other tools read it in the computer's own code page, so for them all that is not ASCII is escaped.
    """
    compact = partial(json.dumps, ensure_ascii=escaped)

    def text(value: Any) -> str:
        listed = isinstance(value, list) and value
        return "[\n  " + ",\n  ".join(map(compact, value)) + "\n]" if listed else compact(value)

    if isinstance(document, list):
        return text(document) + "\n"
    return "{" + ", ".join(f"{compact(key)}: {text(value)}" for key, value in document.items()) + "}\n"


def is_editable(path: Path) -> bool:
    """Whether `edit_labels` can change the file and keep all else that it holds."""
    if path.suffix.lower() != ".json":
        return False
    with reading(path, "a label file"):
        return not path.exists() or json_family(read_json(path)) in ("fewbox", "labelcloud")


def edit_labels(path: Path, labels: Labels, scan: str) -> None:
    """Puts `labels` in a fewbox or labelCloud file, keeping its encoding and the keys that others added."""
    stated = stated_format(path)
    if (listed := labelcloud.project_encoding(path.parent)) in labelcloud.ENCODINGS:
        classes = path.with_name(labelcloud.CLASSES_FILE)  # labelCloud can only select a class that is listed
        update_project_file(classes, labelcloud.class_list, labels.boxes.labels, listed)
    if not path.exists():
        format = stated if stated and stated.startswith("labelcloud") else "fewbox"
        return write_text(path, render_labels(path, labels, format, scan))
    before = read_labels(path)
    with reading(path, "a label file"):
        old = read_json(path)
        if (format := json_family(old)) == "labelcloud":
            key, known, format = "objects", labelcloud.OBJECT_KEYS, labelcloud.encoding_of(old, path, stated)
        elif format == "fewbox":
            key, known = "boxes", native.BOX_KEYS
        else:
            raise Refusal(
                f"is in the format {format}, which fewbox cannot change without loss; convert it first"
            )
        new = json.loads(render_labels(path, labels, format, scan))
        lists = {key: (labels.boxes, before.boxes)}
        lists |= {name: (getattr(labels, name), getattr(before, name)) for name in native.OTHER_LISTS}
        for name, (now, then) in lists.items():
            for at, was in _same_objects(now, then):
                new[name][at] |= _others(
                    native.plain_keys(old)[name][was], known if name == key else native.BOX_KEYS
                )
        others = _others(old, frozenset([*lists, "complete", unreviewed.KEY]))
        write_text(path, json_text(new | others, escaped=format != "fewbox"))


def update_project_file(path: Path, extended: Callable[..., Any], *arguments: Any) -> None:
    """Gives a list of classes or keys what `extended` adds to it."""
    with reading(path, "a project file"):
        old = read_json(path) if path.exists() else {}
        if (new := extended(old, *arguments)) != old:
            write_text(path, json_text(new))


def _others(entry: dict[str, Any], known: frozenset[str]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if known.isdisjoint(native.plain_keys({key: value}))}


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
