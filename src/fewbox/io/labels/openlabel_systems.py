"""OpenLABEL's coordinate systems. A scan lies in its sensor's, which has the name of its stream."""

from typing import Any

import numpy as np

from fewbox.io.labels.rotations import checked_rotations, euler_axes, quaternion_axes
from fewbox.io.reading import Refusal


class Systems:
    """As they stand in one frame."""

    def __init__(self, root: Any, frame_properties: Any) -> None:
        self._systems, self._streams = root.get("coordinate_systems", {}), root.get("streams", {})
        # By source and destination. A frame's transform rules over the pose that holds for all frames.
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
