"""Datumaro's JSON, which CVAT exports as "Datumaro 3D": one file for all the scans."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import unreviewed
from fewbox.io.labels.base import LabelFile, LabelFormat, json_text
from fewbox.io.labels.model import Labels, score_entry
from fewbox.io.labels.rotations import RX_RY_RZ, euler_angles, from_cuboids
from fewbox.io.reading import Refusal

_POINT_CLOUDS = 6  # without this media type, Datumaro expects images


class Datumaro(LabelFormat):
    label_file, scan_folder, scan_suffixes = "annotations/default.json", "point_clouds/default", (".pcd",)
    lists_every_scan = True  # CVAT imports only the listed scans

    @property
    def folders(self) -> dict[str, str]:
        return {"point_clouds": "annotations"}

    def recognises(self, file: LabelFile) -> bool:
        return "items" in file.keys

    def read(self, file: LabelFile) -> dict[str, Labels]:
        """By each item's id, which is its scan's path below the subset's folder, without the suffix."""
        classes = dict(enumerate(entry["name"] for entry in file.json["categories"]["label"]["labels"]))
        scans = {}
        for item in file.json["items"]:
            cuboids = [entry for entry in item.get("annotations", []) if entry["type"] == "cuboid_3d"]
            name = str(item["id"]).replace("\\", "/")
            if name in scans or not name.rpartition("/")[2]:
                raise Refusal(f"the item {item['id']!r} needs a name of its own")
            boxes = from_cuboids(
                [classes.get(entry["label_id"]) for entry in cuboids],
                [entry["position"] for entry in cuboids],
                [entry["scale"] for entry in cuboids],
                [entry["rotation"] for entry in cuboids],
                [(entry.get("attributes") or {}).get("score") for entry in cuboids],
            )
            scans[name] = Labels(boxes, reviewed=unreviewed.is_reviewed(item, cuboids))
        return scans

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        return self.write_all({scan: labels})

    def write_all(self, scans: Mapping[str, Labels]) -> str:
        classes = sorted({label for labels in scans.values() for label in labels.boxes.labels})
        numbers = {name: number for number, name in enumerate(classes)}
        items = []
        for frame, name in enumerate(sorted(scans)):
            cuboids = _cuboids(scans[name].boxes, numbers)
            item = {"id": name, "annotations": cuboids, "attr": {"frame": frame}}
            items.append(
                item
                | {"point_cloud": {"path": f"{name}.pcd"}}
                | unreviewed.mark(cuboids, scans[name].reviewed)
            )
        labels = [{"name": name, "parent": "", "attributes": []} for name in classes]
        categories = {"label": {"labels": labels, "attributes": []}}
        return json_text({"info": {}, "media_type": _POINT_CLOUDS, "categories": categories, "items": items})


FORMATS = [Datumaro("datumaro", "cvat")]


def _cuboids(boxes: Boxes, numbers: Mapping[str, int]) -> list[dict[str, Any]]:
    return [
        {
            "id": number,
            "type": "cuboid_3d",
            "attributes": score_entry(box.score),
            "group": 0,
            "label_id": numbers[box.label],
            "position": box.center.tolist(),
            "rotation": angles.tolist(),
            "scale": box.size.tolist(),
        }
        for number, (box, angles) in enumerate(zip(boxes, euler_angles(boxes, RX_RY_RZ), strict=True))
    ]
