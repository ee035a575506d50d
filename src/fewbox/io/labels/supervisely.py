"""Supervisely's point cloud projects, which CVAT also exports."""

import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import unreviewed
from fewbox.io.labels.base import LabelFile, LabelFormat, json_text, update_json
from fewbox.io.labels.labelcloud import class_color
from fewbox.io.labels.model import Labels, from_xyz, score_entry, xyz
from fewbox.io.labels.rotations import RX_RY_RZ, euler_angles, from_cuboids
from fewbox.io.reading import read_json, reading

META_FILE, KEYS_FILE = "meta.json", "key_id_map.json"
EPISODE_FILE, FRAMES_FILE = "annotation.json", "frame_pointcloud_map.json"
_PARTS = ("position", "dimensions", "rotation")
_SCORE_TAG = {"name": "score", "value_type": "any_number", "color": "#808080", "classes": []}


class Supervisely(LabelFormat):
    label_file, scan_folder, scan_suffixes = "ds0/ann/{}.pcd.json", "ds0/pointcloud", (".pcd",)
    project_files = META_FILE, KEYS_FILE, FRAMES_FILE
    lists_every_scan = True  # Supervisely refuses a project in which a scan has no annotation file

    def recognises(self, file: LabelFile) -> bool:
        first = file.json[0] if isinstance(file.json, list) and file.json else None
        return bool(file.keys & {"figures", "framescount"}) or (
            isinstance(first, dict) and "framesCount" in first
        )

    def read(self, file: LabelFile) -> Labels | dict[str, Labels]:
        if "figures" not in file.keys:
            return _read_episode(file.json, file.path)
        objects, figures = file.json["objects"], file.json["figures"]
        boxes = _boxes({entry["key"]: entry for entry in objects}, figures)
        return Labels(boxes, reviewed=unreviewed.is_reviewed(file.json, [objects, figures]))

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        boxes = labels.boxes
        objects, figures = [], []
        for number, (box, angles) in enumerate(zip(boxes, euler_angles(boxes, RX_RY_RZ), strict=True)):
            key = _key(scan, "objects", number)
            tags = [{"name": name, "value": value} for name, value in score_entry(box.score).items()]
            objects.append({"key": key, "classTitle": box.label, "tags": tags})
            geometry = dict(zip(_PARTS, map(xyz, (box.center, box.size, angles)), strict=True))
            figure = {"key": _key(scan, "figures", number), "objectKey": key, "geometryType": "cuboid_3d"}
            figures.append(figure | {"geometry": geometry})
        document = {"description": "", "key": _key(scan, "videos", 0), "tags": []}
        mark = unreviewed.mark([objects, figures], labels.reviewed)
        return json_text(document | {"objects": objects, "figures": figures} | mark)

    def update_project(self, root: Path, scans: Mapping[str, Labels], with_scans: bool) -> None:
        update_json(root / META_FILE, _meta, {label for one in scans.values() for label in one.boxes.labels})
        update_json(
            root / KEYS_FILE, _key_map, {f"{name}.pcd": len(one.boxes) for name, one in scans.items()}
        )


FORMATS = [Supervisely("supervisely")]


def _read_episode(document: Any, path: Path) -> dict[str, Labels]:
    """By the file names of the frames' scans. An episode lists only the frames that someone has labelled."""
    (episode,) = document if isinstance(document, list) else [document]
    with reading(path.with_name(FRAMES_FILE), "a map from frames to scans"):
        scans = dict(read_json(path.with_name(FRAMES_FILE)))
    by_key = {entry["key"]: entry for entry in episode["objects"]}
    return {
        str(scans[str(frame["index"])]): Labels(_boxes(by_key, frame["figures"]))
        for frame in episode["frames"]
    }


def _boxes(by_key: dict[str, Any], figures: list[Any]) -> Boxes:
    figures = [figure for figure in figures if figure["geometryType"] == "cuboid_3d"]
    objects = [by_key[figure["objectKey"]] for figure in figures]
    center, size, angles = ([from_xyz(f["geometry"][key]) for f in figures] for key in _PARTS)
    scores = [{tag["name"]: tag.get("value") for tag in o.get("tags", [])}.get("score") for o in objects]
    return from_cuboids([o["classTitle"] for o in objects], center, size, angles, scores)


def _meta(old: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """The project description `old`, with the classes that it lacks."""
    classes, tags = list(old.get("classes", [])), list(old.get("tags", []))
    for name in sorted(set(names) - {entry["title"] for entry in classes}):
        classes.append({"title": name, "shape": "cuboid_3d", "color": class_color(len(classes))})
    if all(tag["name"] != "score" for tag in tags):
        tags.append(_SCORE_TAG | {"applicable_type": "objectsOnly"})
    return {"projectType": "point_clouds"} | old | {"classes": classes, "tags": tags}


def _key_map(old: dict[str, Any], box_counts: Mapping[str, int]) -> dict[str, Any]:
    """The map from keys to numbers `old`, with those of more scans. The format calls a scan a video."""
    document: dict[str, Any] = {"tags": {}} | old
    for kind in ("objects", "figures", "videos"):
        numbered = document[kind] = dict(old.get(kind, {}))
        first = max(numbered.values(), default=-1) + 1
        counts = dict.fromkeys(box_counts, 1) if kind == "videos" else box_counts
        keys = [_key(scan, kind, number) for scan, count in counts.items() for number in range(count)]
        numbered |= {key: at for at, key in enumerate([k for k in keys if k not in numbered], first)}
    return document


def _key(scan: str, kind: str, number: int) -> str:
    """Not random, so that writing the same labels again gives the same file."""
    return uuid.uuid5(uuid.NAMESPACE_URL, ascii((scan, kind, number))).hex
