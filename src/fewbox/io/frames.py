"""The frames of a bag or a folder, in time order."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

from fewbox.common.arguments import checked
from fewbox.geometry.scan import Scan
from fewbox.io.bags import BagFrame
from fewbox.io.folder import ScanFile
from fewbox.io.settings import UNSTATED, FileSettings
from fewbox.io.sources import gather_scans


@checked
def read_frames(
    path: str | PathLike[str],
    topic: str | None = None,
    *,
    fixed_frame: str | None = None,
    columns: int | None = None,
    intrinsics: Any = None,
    depth_scale: float | None = None,
) -> Iterator[Scan]:
    """Read the scans of a ROS bag or a folder, one at a time and in time order.

    Args:
        path: A bag, or a folder of scans, which are ordered by the numbers in their names.
        topic: The bag's topic of point clouds. It is needed only if there are several.
        fixed_frame: A frame of the bag's transforms, such as `"odom"`, in which each scan gets a `pose`.
        columns: As in `read_scan`.
        intrinsics: As in `read_scan`.
        depth_scale: As in `read_scan`.

    Returns:
        An iterator that reads each scan when it is asked for. A bag's scans have a `time`.

    Example:
        ```python
        for found in detector.track(fewbox.read_frames("drive.bag", "/points")):
            print(found.ids)
        ```
    """
    settings = FileSettings(columns, intrinsics, depth_scale, topic=topic, fixed_frame=fixed_frame)
    files = list_frames(Path(path), settings)
    return (file.read_scan() for file in files)


def list_frames(path: Path, settings: FileSettings = UNSTATED) -> list[ScanFile]:
    return in_time_order(gather_scans([path], settings))


def in_time_order(files: Sequence[ScanFile]) -> list[ScanFile]:
    """A bag's frames as recorded, and files by the numbers in their names, so that 9 comes before 10."""

    def key(file: ScanFile) -> tuple[Any, ...]:
        if isinstance(file, BagFrame):
            return source_of(file), [], file.number
        # A fraction belongs to its number only after a time stamp's many digits, and not in frame.1.10.
        parts = re.split(r"(\d{9,}\.\d+|\d+)", file.path.stem, flags=re.ASCII)
        numbered = [Decimal(part) if at % 2 else part for at, part in enumerate(parts)]
        return source_of(file), numbered, 0

    return sorted(files, key=key)


def source_of(file: ScanFile) -> Path:
    """The same for the frames of one stream."""
    return file.path if isinstance(file, BagFrame) else file.path.parent
