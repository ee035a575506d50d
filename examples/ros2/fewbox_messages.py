"""Detections as the fields of ROS 2 messages. They are plain dicts, which can be tested without ROS."""

import colorsys
from typing import Any

from scipy.spatial.transform import Rotation

from fewbox import Detections

Fields = dict[str, Any]

CUBE, TEXT, DELETE_ALL = 1, 9, 3  # of visualization_msgs/Marker


def is_stale(stamp: Any, now: float, max_age: float) -> bool:
    """A cloud with no time stamp is never stale, and a `max_age` of 0 lets all pass."""
    time = stamp.sec + stamp.nanosec * 1e-9
    return time > 0 and 0 < max_age < now - time


def detection_array(found: Detections, header: Any) -> Fields:
    """vision_msgs/Detection3DArray, in the frame and with the time stamp of the cloud's `header`."""
    detections = [
        {
            "header": _header(header),
            "results": [{"hypothesis": {"class_id": box.label, "score": box.score}, "pose": {"pose": pose}}],
            "bbox": {"center": pose, "size": _xyz(box.size)},
            "id": "" if box.id is None else str(box.id),
        }
        for box, pose in zip(found, _poses(found), strict=True)
    ]
    return {"header": _header(header), "detections": detections}


def marker_array(found: Detections, header: Any) -> Fields:
    """visualization_msgs/MarkerArray: it clears the last frame's, then draws each box and names it."""
    markers: list[Fields] = [{"header": _header(header), "action": DELETE_ALL}]
    for at, (box, pose) in enumerate(zip(found, _poses(found), strict=True)):
        number = at if box.id is None else box.id
        color = dict(zip("rgb", colorsys.hsv_to_rgb(number * 0.618 % 1, 0.7, 1.0), strict=True))
        shared = {"header": _header(header), "id": number, "pose": pose}
        cube = {"ns": "boxes", "type": CUBE, "scale": _xyz(box.size), "color": color | {"a": 0.4}}
        name = {
            "ns": "names",
            "type": TEXT,
            "scale": {"z": float(box.size.max()) / 5},
            "color": color | {"a": 1.0},
        }
        text = box.label if box.id is None else f"{box.label} {box.id}"
        markers += [shared | cube, shared | name | {"text": text}]
    return {"markers": markers}


def _poses(found: Detections) -> list[Fields]:
    quaternions = (Rotation.from_matrix(axes).as_quat().tolist() for axes in found.axes)
    return [
        {"position": _xyz(center), "orientation": dict(zip("xyzw", quaternion, strict=True))}
        for center, quaternion in zip(found.center, quaternions, strict=True)
    ]


def _header(header: Any) -> Fields:
    return {"stamp": {"sec": header.stamp.sec, "nanosec": header.stamp.nanosec}, "frame_id": header.frame_id}


def _xyz(values: Any) -> Fields:
    return dict(zip("xyz", map(float, values), strict=True))
