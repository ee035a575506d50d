"""ASAM OpenLABEL 1.0 cuboids, stated once for the file or frame by frame."""

from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import unreviewed
from fewbox.io.labels.model import Labels, numbers, score_entry
from fewbox.io.labels.openlabel_systems import Systems
from fewbox.io.labels.rotations import RZ_RY_RX, euler_angles, euler_axes, from_axes, quaternion_axes
from fewbox.io.reading import Refusal
from fewbox.io.scans import READERS


def parse(document: Any, scan: str | None) -> dict[str, Labels]:
    """By the name of each frame's scan, or under "" where the file has one frame and is named for `scan`."""
    root = document["openlabel"]
    objects, frames = root.get("objects", {}), root.get("frames") or {"": {}}
    reviewed = unreviewed.is_reviewed(root.get("metadata", {}), objects)
    static = {uid: entry for uid, entry in objects.items() if "cuboid" in entry.get("object_data", {})}
    scans: dict[str, Labels] = {}
    for number, frame in frames.items():
        properties = frame.get("frame_properties", {})
        systems, streams = Systems(root, properties), _scan_streams(properties)
        if len(frames) == 1:
            streams = streams or _scan_streams(root)
        if len(frames) == 1 and scan is not None:
            named = [stream for name, stream in streams if name in (scan, scan.rpartition(".")[0])]
            streams = [("", stream) for stream in named[:1] or [s for _, s in streams if len(streams) == 1]]
            number = ""
        for name, stream in streams or [(number, None)]:
            if name in scans:
                raise Refusal("two of its frames name the same scan")
            entries = [*static.items(), *frame.get("objects", {}).items()]
            scans[name] = Labels(_boxes(objects, entries, systems, stream), reviewed=reviewed)
    return scans


def _scan_streams(holder: Any) -> list[tuple[str, str | None]]:
    """The stem of each scan that a stream names, with that stream."""
    streams = holder.get("streams", {}).items()
    files = [(PureWindowsPath(stream.get("uri", "")), name) for name, stream in streams]  # either slash
    return [(file.stem, name) for file, name in files if file.suffix.lower() in READERS.keys() - {".png"}]


def _boxes(objects: Any, entries: list[tuple[str, Any]], systems: Systems, stream: str | None) -> Boxes:
    names, values, scores, stated = [], [], [], []
    for uid, entry in entries:
        data = entry.get("object_data", {})
        cuboids = data.get("cuboid", [])
        for cuboid in [cuboids] if isinstance(cuboids, dict) else cuboids:
            if cuboid["val"] is not None:
                names.append(objects[uid]["type"])
                values.append(cuboid["val"])
                scores.append({num["name"]: num["val"] for num in data.get("num", [])}.get("score"))
                stated.append(cuboid.get("coordinate_system") or objects[uid].get("coordinate_system"))
    into_scan = systems.into_scan(set(stated), stream)
    poses = np.array([into_scan[system] for system in stated]).reshape(-1, 4, 4)
    turns, center = poses[:, :3, :3], numbers([value[:3] for value in values], (3,), "centre")
    axes = np.array([_axes(value[3:-3]) for value in values]).reshape(-1, 3, 3)
    center = np.einsum("nij,nj->ni", turns, center) + poses[:, :3, 3]
    return from_axes(names, center, [value[-3:] for value in values], turns @ axes, scores)


def _axes(rotation: list[Any]) -> np.ndarray:
    return quaternion_axes(rotation) if len(rotation) == 4 else euler_axes([rotation], RZ_RY_RX)[0]


def render(labels: Labels, scan: str) -> dict[str, Any]:
    boxes, objects = labels.boxes, {}
    for number, (box, angles) in enumerate(zip(boxes, euler_angles(boxes, RZ_RY_RX), strict=True)):
        data: dict[str, Any] = {
            "cuboid": [{"name": "box", "val": np.r_[box.center, angles, box.size].tolist()}]
        }
        if score_entry(box.score):
            data["num"] = [{"name": "score", "val": box.score}]
        objects[str(number)] = {"name": f"{box.label} {number}", "type": box.label, "object_data": data}
    metadata = {"schema_version": "1.0.0", "tagged_file": scan} | unreviewed.mark(objects, labels.reviewed)
    return {"openlabel": {"metadata": metadata, "objects": objects}}
