"""Which of a command's scans are the frames of one sensor: a bag's always, and a folder's when tracking."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewbox.common.thresholds import FRAME_TIME
from fewbox.detections import Detections
from fewbox.errors import FewboxError
from fewbox.geometry.frame.stream import MOST_TRIED
from fewbox.geometry.scan import Scan
from fewbox.io.bags import BagFrame
from fewbox.io.folder import ScanFile
from fewbox.io.frames import source_of

if TYPE_CHECKING:
    from fewbox.detector import Detector
    from fewbox.tracking.streams import Stream


class FileStreams:
    def __init__(self, files: Sequence[ScanFile], track: bool = False, poses: Path | None = None) -> None:
        """`files` are in time order, and `poses` is a trajectory file."""
        self._track, self._poses = track, None
        self._sources: dict[Path, dict[ScanFile, int]] = defaultdict(dict)  # each frame with its number
        for file in files:
            if track or isinstance(file, BagFrame):
                frames = self._sources[source_of(file)]
                frames[file] = len(frames)
        self._streams: dict[Path, Stream] = {}
        if poses:
            from fewbox.io.poses import PoseFile

            if not track or len(self._sources) != 1:
                raise FewboxError("--poses goes with --track, and with one bag or one folder of frames")
            self._poses = PoseFile(poses, len(files))

    def __contains__(self, file: ScanFile) -> bool:
        return source_of(file) in self._sources

    def start(self, detector: "Detector", **options: Any) -> None:
        """`options` are those of `Detector.stream`. Raises for a source whose up or unit is ambiguous."""
        for source, frames in self._sources.items():
            self._streams[source] = detector.stream(**options, track=self._track)
            self._streams[source].look_ahead(self._readable(islice(frames, MOST_TRIED)))

    def detect(self, file: ScanFile, scan: Scan) -> Detections:
        return self._streams[source_of(file)].update(self._stamped(file, scan))

    def _readable(self, files: Iterable[ScanFile]) -> Iterator[Scan]:
        for file in files:
            try:
                scan = file.read_scan()
            except FewboxError:  # it is reported when the frame is searched
                continue
            yield self._stamped(file, scan)

    def _stamped(self, file: ScanFile, scan: Scan) -> Scan:
        """Adds time and pose. The default time follows the frame's number, so unreadable ones leave gaps."""
        number = self._sources[source_of(file)][file]
        time, pose = self._poses.of_frame(number, scan.time) if self._poses else (scan.time, scan.pose)
        return replace(scan, time=number * FRAME_TIME if time is None else time, pose=pose)
