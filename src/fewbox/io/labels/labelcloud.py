"""labelCloud's JSON files: centroids with degrees or radians, or vertices."""

import colorsys
import configparser
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import native
from fewbox.io.labels.base import LabelFile, LabelFormat, json_text, update_json
from fewbox.io.labels.model import Labels, from_xyz, numbers, score_entry, xyz
from fewbox.io.labels.rotations import RZ_RY_RX, euler_angles, euler_axes, from_axes, from_corners
from fewbox.io.names import same_path
from fewbox.io.reading import Refusal, read_json, read_text, reading

CLASSES_FILE, CONFIG_FILE = "_classes.json", "config.ini"
# fewbox's name for each encoding, and labelCloud's.
ENCODINGS = {
    "labelcloud": "centroid_abs",
    "labelcloud-rel": "centroid_rel",
    "labelcloud-vertices": "vertices",
    "kitti": "kitti",
    "kitti-untransformed": "kitti_untransformed",
}
OBJECT_KEYS = frozenset(["name", "centroid", "dimensions", "rotations", "vertices", "score"])
_NO_CLASS = {"name": "unassigned", "id": 0, "color": "#808080"}  # labelCloud will not start with none
_SIDES = ("length", "width", "height")
_VERTEX_ORDER = [2, 1, 0, 3, 6, 5, 4, 7]  # of `Boxes.corners`


class LabelCloudProject(LabelFormat):
    """The folders and the class list, which labelCloud also uses when it writes KITTI files."""

    scan_folder, scan_suffixes = "pointclouds", (".ply", ".pcd")
    project_files, stated_in = (CLASSES_FILE,), CLASSES_FILE

    def check_project(self, root: Path) -> None:
        if folders := configured_folders(root):
            scans, labels = folders
            found = same_path(root / "labels", labels) or same_path(root / "labels", scans)
            if not (found and same_path(scans, root / self.scan_folder)):
                raise FewboxError(
                    f"{root / CONFIG_FILE}: names other folders than pointclouds and labels, so"
                    " labelCloud would not find the new files; choose another --out"
                )

    def update_project(self, root: Path, scans: Mapping[str, Labels], with_scans: bool) -> None:
        classes = {self.class_name(label) for one in scans.values() for label in one.boxes.labels}
        update_json(root / "labels" / CLASSES_FILE, class_list, classes, self.name)

    def class_name(self, label: str) -> str:
        """The label as it is written."""
        return label


class LabelCloud(LabelCloudProject):
    label_file, has_review = "labels/{}.json", True

    def recognises(self, file: LabelFile) -> bool:
        return "objects" in file.keys

    def read(self, file: LabelFile) -> Labels:
        document, stated = file.json, file.stated_format()
        objects = document["objects"]
        names, scores = [o["name"] for o in objects], [o.get("score") for o in objects]
        if any("vertices" in o for o in objects):
            boxes = from_axes(names, *from_corners([o["vertices"] for o in objects]), scores)
        else:
            angles = _angles(document)
            if angles.any() and encoding_of(document, file.path, stated) == "labelcloud":
                angles = np.radians(angles)
            center = [from_xyz(o["centroid"]) for o in objects]
            size = [[o["dimensions"][side] for side in _SIDES] for o in objects]
            boxes = from_axes(names, center, size, euler_axes(angles, RZ_RY_RX), scores)
        return native.with_review(boxes, document, "objects")

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        boxes, encoding = labels.boxes, self.name
        shapes = _vertices(boxes) if encoding == "labelcloud-vertices" else _centroids(boxes, encoding)
        objects = [
            {"name": b.label} | shape | score_entry(b.score) for b, shape in zip(boxes, shapes, strict=True)
        ]
        head = {
            "folder": "pointclouds",
            "filename": scan,
            "path": f"pointclouds/{scan}",
            "encoding": encoding,
        }
        return json_text(head | {"objects": objects} | native.review(labels, objects))


FORMATS = [
    LabelCloud("labelcloud", "centroid-abs"),
    LabelCloud("labelcloud-rel", "centroid-rel"),
    LabelCloud("labelcloud-vertices", "vertices"),
]


def encoding_of(document: Any, path: Path, stated: str | None) -> str:
    """The two centroid encodings have the same keys. Their values, or the project, tell them apart."""
    if any("vertices" in o for o in document["objects"]):
        return "labelcloud-vertices"
    angles = _angles(document)
    if (marked := document.get("encoding")) in ("labelcloud", "labelcloud-rel"):
        return marked
    if (np.abs(angles) > 2 * np.pi).any():
        return "labelcloud"
    if stated in ("labelcloud", "labelcloud-rel"):
        return stated
    if shown := _encoding_by_range(angles):
        return shown
    if not angles.any():
        return "labelcloud-vertices" if stated == "labelcloud-vertices" else "labelcloud"
    for other in sorted(path.parent.glob("*.json")):
        with suppress(FewboxError), reading(other, "a label file"):
            # fewbox's own files state their encoding, which need not be that of their neighbours.
            if "encoding" not in (beside := read_json(other)) and (
                shown := _encoding_by_range(_angles(beside))
            ):
                return shown
    raise Refusal(
        f"its rotations may be degrees or radians; put labelCloud's {CLASSES_FILE} beside it, or state"
        ' label_format = "labelcloud" (degrees) or "labelcloud-rel" (radians) in fewbox.toml'
    )


def _angles(document: Any) -> np.ndarray:
    return numbers([from_xyz(o["rotations"]) for o in document["objects"]], (3,), "rotations")


def _encoding_by_range(angles: np.ndarray) -> str | None:
    """labelCloud writes degrees from 0 to 360, and radians from -pi to pi."""
    if (np.abs(angles) > 3.142).any():
        return "labelcloud"
    return "labelcloud-rel" if (angles < 0).any() else None


def project_encoding(folder: Path) -> str | None:
    """What the class list in a label folder says that the folder holds."""
    if not (folder / CLASSES_FILE).is_file():
        return None
    with reading(folder / CLASSES_FILE, "labelCloud's class list"):
        stated = read_json(folder / CLASSES_FILE).get("format")
    return next((ours for ours, theirs in ENCODINGS.items() if theirs == stated), stated and str(stated))


def configured_folders(root: Path) -> tuple[Path, Path] | None:
    """The scan and label folders that labelCloud's config.ini names."""
    path, config = root / CONFIG_FILE, configparser.ConfigParser(interpolation=None)
    if not path.is_file():
        return None
    with reading(path, "an INI file"):
        if "pointcloud_folder" not in (text := read_text(path)):
            return None
        config.read_string(text)
        scans, labels = (
            config["FILE"][key].replace("\\", "/") for key in ("pointcloud_folder", "label_folder")
        )
        os.path.realpath(scans + labels)  # raises on an invalid folder name
        return root / scans, root / labels


def _vertices(boxes: Boxes) -> list[dict[str, Any]]:
    return [{"vertices": corners} for corners in boxes.corners[:, _VERTEX_ORDER].round(8).tolist()]


def _centroids(boxes: Boxes, encoding: str) -> list[dict[str, Any]]:
    angles = euler_angles(boxes, RZ_RY_RX)
    angles = np.degrees(angles).round(8) % 360 if encoding == "labelcloud" else angles
    return [
        {"centroid": xyz(center), "dimensions": dict(zip(_SIDES, size, strict=True)), "rotations": xyz(turn)}
        for center, size, turn in zip(boxes.center, boxes.size.tolist(), angles, strict=True)
    ]


def class_list(old: dict[str, Any], names: Iterable[str], encoding: str) -> dict[str, Any]:
    """The class list `old`, with the classes that it lacks."""
    classes = [entry for entry in old.get("classes", []) if entry != _NO_CLASS or len(old["classes"]) > 1]
    for name in sorted(set(names) - {entry["name"] for entry in classes}):
        number = max((entry["id"] for entry in classes), default=-1) + 1
        classes.append({"name": name, "id": number, "color": class_color(number)})
    classes = classes or [_NO_CLASS]
    ids = [entry["id"] for entry in classes]
    valid = {"classes": classes, "default": old["default"] if old.get("default") in ids else ids[0]}
    return {"type": "object_detection", "format": ENCODINGS[encoding]} | old | valid


def class_color(number: int) -> str:
    shares = colorsys.hsv_to_rgb(number * 0.618 % 1, 0.7, 0.95)
    return "#" + bytes(round(255 * share) for share in shares).hex()
