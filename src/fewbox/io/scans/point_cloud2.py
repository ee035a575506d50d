"""`sensor_msgs/PointCloud2`, as rospy, rclpy or rosbags hands it over."""

from typing import Any

import numpy as np

from fewbox.geometry.scan import Scan
from fewbox.io.reading import Refusal
from fewbox.io.scans.fields import from_records
from fewbox.io.scans.limits import check_count

# By `PointField.datatype`.
_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8"], 1))


def as_scan(message: Any) -> Scan:
    """All its points, row by row, whether finite or not."""
    check_count(count := message.height * message.width)
    points, colors, intensity = from_records(_records(message)) if count else (np.empty((0, 3)), None, None)
    # REP 103: lengths are metres, and a frame so named has y down.
    up = "-y" if "optical" in message.header.frame_id else None
    return Scan(points, colors, intensity, up=up, units="m", time=seconds(message.header.stamp) or None)


def seconds(stamp: Any) -> float:
    return stamp.to_sec() if hasattr(stamp, "to_sec") else stamp.sec + stamp.nanosec * 1e-9


def _records(message: Any) -> np.ndarray:
    order, step = ">" if message.is_bigendian else "<", message.point_step
    fields = {
        field.name: (np.dtype(order + _TYPES[field.datatype]), field.offset)
        for field in reversed(message.fields)
        if field.name and field.datatype in _TYPES and field.count <= 1  # some drivers leave the count 0
    }
    if any(offset + kind.itemsize > step for kind, offset in fields.values()):
        raise Refusal(f"a field of its points ends after their point_step of {step} bytes")
    formats, offsets = [kind for kind, _ in fields.values()], [offset for _, offset in fields.values()]
    record = np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": step})
    data, row = np.frombuffer(message.data, np.uint8), message.width * step
    # Rows may be padded. Drivers and filters also leave a `row_step` that no longer fits the data.
    padded = message.row_step > row and len(data) >= (message.height - 1) * message.row_step + row
    if len(data) < message.height * row:
        raise Refusal(f"has {len(data):,} bytes, too few for {message.height} x {message.width} points")
    strides = message.row_step if padded else row, step
    return np.ndarray((message.height, message.width), record, data, strides=strides).reshape(-1)
