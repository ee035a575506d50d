"""ASAM OpenLABEL 1.0 cuboids, stated once for the file or frame by frame."""

from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import unreviewed
from fewbox.io.labels.base import LabelFile, LabelFormat, json_text
from fewbox.io.labels.model import SHARED_STEMS, Labels, numbers, score_entry
from fewbox.io.labels.rotations import (
    RZ_RY_RX,
    checked_rotations,
    euler_angles,
    euler_axes,
    from_axes,
    quaternion_axes,
)
from fewbox.io.reading import Refusal
from fewbox.io.scans.formats import SCAN_FORMATS


class OpenLabel(LabelFormat):
    def recognises(self, file: LabelFile) -> bool:
        return "openlabel" in file.keys

    def read(self, file: LabelFile) -> dict[str, Labels]:
        """By the name of each frame's scan, or under "" where the file has one frame and its scan's name."""
        root = file.json["openlabel"]
        scan = None if file.path.stem.lower() in SHARED_STEMS else file.path.stem
        objects, frames = root.get("objects", {}), root.get("frames") or {"": {}}
        reviewed = unreviewed.is_reviewed(root.get("metadata", {}), objects)
        static = {uid: entry for uid, entry in objects.items() if "cuboid" in entry.get("object_data", {})}
        scans: dict[str, Labels] = {}
        for number, frame in frames.items():
            properties = frame.get("frame_properties", {})
            systems, streams = _Systems(root, properties), _scan_streams(properties)
            if len(frames) == 1:
                streams = streams or _scan_streams(root)
            if len(frames) == 1 and scan is not None:
                named = [stream for name, stream in streams if name in (scan, scan.rpartition(".")[0])]
                streams = [
                    ("", stream) for stream in named[:1] or [s for _, s in streams if len(streams) == 1]
                ]
                number = ""
            for name, stream in streams or [(number, None)]:
                if name in scans:
                    raise Refusal("two of its frames name the same scan")
                entries = [*static.items(), *frame.get("objects", {}).items()]
                scans[name] = Labels(_boxes(objects, entries, systems, stream), reviewed=reviewed)
        return scans

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        boxes, objects = labels.boxes, {}
        for number, (box, angles) in enumerate(zip(boxes, euler_angles(boxes, RZ_RY_RX), strict=True)):
            data: dict[str, Any] = {
                "cuboid": [{"name": "box", "val": np.r_[box.center, angles, box.size].tolist()}]
            }
            if score_entry(box.score):
                data["num"] = [{"name": "score", "val": box.score}]
            objects[str(number)] = {"name": f"{box.label} {number}", "type": box.label, "object_data": data}
        metadata = {"schema_version": "1.0.0", "tagged_file": scan} | unreviewed.mark(
            objects, labels.reviewed
        )
        return json_text({"openlabel": {"metadata": metadata, "objects": objects}})


FORMATS = [OpenLabel("openlabel")]


def _scan_streams(holder: Any) -> list[tuple[str, str | None]]:
    """The stem of each scan that a stream names, with that stream."""
    streams = holder.get("streams", {}).items()
    files = [(PureWindowsPath(stream.get("uri", "")), name) for name, stream in streams]  # either slash
    return [
        (file.stem, name) for file, name in files if file.suffix.lower() in SCAN_FORMATS.keys() - {".png"}
    ]


def _boxes(objects: Any, entries: list[tuple[str, Any]], systems: "_Systems", stream: str | None) -> Boxes:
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
    rotations, center = poses[:, :3, :3], numbers([value[:3] for value in values], (3,), "centre")
    axes = np.array([_axes(value[3:-3]) for value in values]).reshape(-1, 3, 3)
    center = np.einsum("nij,nj->ni", rotations, center) + poses[:, :3, 3]
    return from_axes(names, center, [value[-3:] for value in values], rotations @ axes, scores)


def _axes(rotation: list[Any]) -> np.ndarray:
    return quaternion_axes(rotation) if len(rotation) == 4 else euler_axes([rotation], RZ_RY_RX)[0]


class _Systems:
    """The coordinate systems of one frame. A scan is in its sensor's, which is named after its stream."""

    def __init__(self, root: Any, frame_properties: Any) -> None:
        self._systems, self._streams = root.get("coordinate_systems", {}), root.get("streams", {})
        # By source and destination. A frame's transform overrides the pose that holds for all frames.
        self._steps = {
            (name, system["parent"]): system["pose_wrt_parent"]
            for name, system in self._systems.items()
            if system.get("parent") and system.get("pose_wrt_parent")
        }
        for transform in frame_properties.get("transforms", {}).values():
            self._steps.pop((transform["dst"], transform["src"]), None)
            self._steps[transform["src"], transform["dst"]] = transform["transform_src_to_dst"]

    def into_scan(self, stated: set[str | None], stream: str | None) -> dict[str | None, np.ndarray]:
        """(4, 4) from each of the cuboids' systems to the scan's. One that states none is in the scan's."""
        named = sorted(system for system in stated if system is not None)
        home = self._of_scan(named, stream) if named else None
        return {system: np.eye(4) if system is None else self._matrix(system, home) for system in stated}

    def _of_scan(self, named: list[str], stream: str | None) -> str:
        known = {*self._systems, *(name for step in self._steps for name in step)}
        if stream is not None and stream in known:
            return stream
        if len(known | set(named)) == 1:
            return named[0]
        kinds = {name: entry.get("type") for name, entry in self._streams.items()}
        sensors = [
            name for name, system in self._systems.items() if system.get("type") in ("sensor_cs", "sensor")
        ]
        sensors = [name for name in sensors if kinds.get(name, "other") == "other"]
        sensors = [name for name in known if kinds.get(name) == "lidar"] or sensors
        if len(sensors) > 1 and len(named) == 1 and named[0] in sensors:
            return named[0]
        if len(sensors) != 1:
            raise Refusal(
                f"its cuboids lie in the coordinate system {named[0]!r}, and it does not say in which its"
                " scan lies; name the scan in the uri of that system's stream"
            )
        return sensors[0]

    def _matrix(self, source: str, target: str | None) -> np.ndarray:
        reached, waiting = {source: np.eye(4)}, [source]
        while waiting and target not in reached:
            here = waiting.pop(0)
            for (start, end), step in self._steps.items():
                if here in (start, end) and (there := end if here == start else start) not in reached:
                    matrix = _as_matrix(step)
                    reached[there] = (matrix if here == start else np.linalg.inv(matrix)) @ reached[here]
                    waiting.append(there)
        if target not in reached:
            raise Refusal(f"has no transform from the coordinate system {source!r} to the scan's, {target!r}")
        checked_rotations(reached[target][None, :3, :3], "coordinate system's axes")
        return reached[target]


def _as_matrix(step: Any) -> np.ndarray:
    if "matrix4x4" in step:
        matrix = np.array(step["matrix4x4"], float).reshape(4, 4)
        if not np.allclose(matrix[3], (0, 0, 0, 1)):
            raise Refusal("a matrix4x4 must be listed row by row, and end in 0, 0, 0, 1")
        return matrix
    matrix = np.eye(4)
    matrix[:3, 3] = step["translation"]
    if "quaternion" in step:
        matrix[:3, :3] = quaternion_axes(step["quaternion"])
    else:
        matrix[:3, :3] = euler_axes([step["euler_angles"]], step.get("sequence", "ZYX").upper())[0]
    return matrix
