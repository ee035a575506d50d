"""SUSTechPOINTS: a list of objects, each with a position, a scale and a rotation."""

from pathlib import Path

from fewbox.io.labels.base import LabelFile, LabelFormat, json_text
from fewbox.io.labels.model import Labels, from_xyz, score_entry, xyz
from fewbox.io.labels.rotations import RX_RY_RZ, euler_angles, from_cuboids

_PARTS = ("position", "scale", "rotation")


class Sustech(LabelFormat):
    label_file, scan_folder, scan_suffixes = "label/{}.json", "lidar", (".pcd",)
    allows_other_files = False  # the tool takes every file there for a frame

    def recognises(self, file: LabelFile) -> bool:
        if isinstance(file.json, list):
            return all(isinstance(entry, dict) and "psr" in entry for entry in file.json)
        return "objs" in file.keys

    def read(self, file: LabelFile) -> Labels:
        objects = file.json["objs"] if isinstance(file.json, dict) else file.json
        center, size, angles = ([from_xyz(o["psr"][key]) for o in objects] for key in _PARTS)
        names, scores = [o["obj_type"] for o in objects], [o.get("score") for o in objects]
        return Labels(from_cuboids(names, center, size, angles, scores))

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        objects, rotations = [], euler_angles(labels.boxes, RX_RY_RZ)
        for number, (box, angles) in enumerate(zip(labels.boxes, rotations, strict=True), 1):
            psr = dict(zip(_PARTS, map(xyz, (box.center, box.size, angles)), strict=True))
            objects.append(
                {"obj_id": str(number), "obj_type": box.label, "psr": psr} | score_entry(box.score)
            )
        return json_text(objects)


FORMATS = [Sustech("sustech", "sustechpoints")]
