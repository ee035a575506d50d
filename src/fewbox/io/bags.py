"""The point clouds of a ROS 1 bag, or of a ROS 2 bag in sqlite3 or MCAP, through rosbags."""

import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import Any

from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.io.folder import ScanFile
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans import as_scan
from fewbox.io.settings import FileSettings

CLOUD = "sensor_msgs/msg/PointCloud2"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_KIND = "a ROS bag"


class Bag:
    """One topic's clouds. Only one is in memory at a time, and they are quickest to read in order."""

    def __init__(self, path: Path, topic: str | None, fixed_frame: str | None = None) -> None:
        self._fixed_frame, self._lock = fixed_frame, Lock()
        with reading(path, _KIND):
            self._reader = open_bag(path)
            weakref.finalize(self, self._reader.close)
            clouds = [one for one in self._reader.connections if one.msgtype == CLOUD and one.msgcount]
            counts: Counter[str] = Counter()
            for connection in clouds:
                counts[connection.topic] += connection.msgcount
            self.topic = _choose_topic(counts, topic, self._reader.topics)
            self._tree = self._transform_tree() if fixed_frame else None
        self.count, self._clouds = counts[self.topic], [one for one in clouds if one.topic == self.topic]
        self._messages: Iterator[Any] = iter(())
        self._next, self._readable = self.count, self.count

    def read(self, number: int, name: str) -> Scan:
        """Frame `number` as a scan called `name`. It may have no points."""
        with self._lock, reading(name, _KIND):
            connection, recorded, data = self._raw(number)
            message = self._reader.deserialize(data, connection.msgtype)
            scan = as_scan(message)
            time = scan.time or recorded * 1e-9
            pose = self._tree and self._tree.pose(message.header.frame_id, self._fixed_frame, time)
        return replace(scan, name=name, time=time, pose=pose)

    def _transform_tree(self) -> Any:
        from fewbox.io.poses import TransformTree

        if not (connections := [one for one in self._reader.connections if one.msgtype in TRANSFORMS]):
            raise Refusal("has no /tf to take poses from; leave out --fixed-frame")
        return TransformTree(
            (transform, "static" in connection.topic)
            for connection, _, data in self._reader.messages(connections)
            for transform in self._reader.deserialize(data, connection.msgtype).transforms
        )

    def _raw(self, number: int) -> Any:
        if number >= self._readable:
            raise Refusal("the bag is damaged or cut off before this frame")
        if number < self._next:
            self._messages, self._next = self._reader.messages(self._clouds), 0
        try:
            while self._next <= number:
                message = next(self._messages)
                self._next += 1
        except Exception:
            self._readable = self._next
            raise
        return message


@dataclass(frozen=True)
class BagFrame(ScanFile):
    """Its `path` is the bag's. Its labels, if any, lie beside the bag under its own name."""

    bag: Bag = field(kw_only=True, compare=False)
    number: int = field(kw_only=True)

    @property
    def title(self) -> str:
        return f"{self.path}, frame {self.number}"

    def read_scan(self) -> Scan:
        scan = self.bag.read(self.number, self.title)
        return replace(scan, given_up=self.settings.up or "auto", given_units=self.settings.units or "auto")


def bag_frames(path: Path, settings: FileSettings) -> list[ScanFile]:
    """The bag's frames, unread. Their names are the bag's plus a number, and sort in time order."""
    settings = settings.for_file(path)
    bag = Bag(path, settings.topic, settings.fixed_frame)
    stem = path.resolve().name if path.is_dir() else path.stem
    digits = max(6, len(str(bag.count)))
    names = (f"{stem}-{number:0{digits}}" for number in range(bag.count))
    return [
        BagFrame(path, name, path.parent / f"{name}.json", settings, bag=bag, number=number)
        for number, name in enumerate(names)
    ]


def open_bag(path: Path) -> Any:
    """An open `rosbags.highlevel.AnyReader`."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise FewboxError(f'{path}: reading a bag needs an extra: pip install "fewbox[ros]"') from None
    path.stat()
    # Before Iron, ROS 2 bags hold no definitions. Those of clouds and transforms have never changed.
    reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
    reader.open()
    return reader


def _choose_topic(counts: dict[str, int], given: str | None, topics: dict[str, Any]) -> str:
    if not counts:
        raise Refusal(f"holds no PointCloud2 messages; its topics are {', '.join(topics) or 'none'}")
    fitting = [topic for topic in counts if given is None or topic.lstrip("/") == str(given).lstrip("/")]
    if len(fitting) == 1:
        return fitting[0]
    listed = ", ".join(f"{topic} ({count} frames)" for topic, count in sorted(counts.items()))
    cause = "has several topics of clouds" if given is None else f"has no clouds on {given}"
    raise Refusal(f"{cause}; give --topic, one of {listed}")
