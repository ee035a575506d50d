"""Detecting and tracking in the frames of one sensor."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, repeat
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from fewbox.common.progress import silent
from fewbox.common.thresholds import check_min_score
from fewbox.detections import Detections
from fewbox.errors import ArgumentError, FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import Frame, check_frame_names, metres_along_axes
from fewbox.geometry.frame.stream import MOST_TRIED, StreamFrame
from fewbox.geometry.frame.up import direction_of, up_option
from fewbox.geometry.scan import Scan
from fewbox.io.folder import ScanFile
from fewbox.io.scans import as_scan_and_mask
from fewbox.model.masks import PointMasks

if TYPE_CHECKING:
    from fewbox.detector import Detector

WEAK = 0.5  # of the least score; a box that scores this much is not reported, but keeps its track up
_UNKNOWN = Frame(np.eye(3), np.zeros(3))
_ENDED = object()

log = logging.getLogger(__name__)


class Stream:
    """It settles up and the unit once, and keeps the tracks. Calls from several threads take turns."""

    def __init__(
        self, detector: "Detector", min_score: float, up: Any, units: str, classes: Any, track: bool
    ) -> None:
        from fewbox.tracking.tracker import Tracker  # scipy is slow to import

        check_min_score(min_score)
        check_frame_names(up := up_option(up), units)
        self._detector, self._min_score, self._classes = detector, min_score, detector.choose_classes(classes)
        self._frame, self._lock = StreamFrame(up, units, detector.taught_on), Lock()
        shapes = [one for submodel in detector.submodels for one in submodel.shapes.items()]
        self._tracker = (
            Tracker({name for name, shape in shapes if shape.front is not None}) if track else None
        )
        self._pose: np.ndarray | None = None  # the latest
        self._level: np.ndarray | None = None  # (3, 3) the turn that makes the poses' fixed frame upright

    def update(self, frame: Any, time: Any = None, pose: Any = None, up: Any = None) -> Detections:
        """The next frame's objects. `time` is in seconds, `pose` a 4 x 4 matrix, and `up` a vector."""
        scan, finite = _stamped(frame, time, pose, up)
        with self._lock:
            self._pose = self._pose if scan.pose is None else scan.pose
            measured = without_failed_returns(replace(scan, pose=self._pose))
            before = self._frame.of(measured) if not self._frame.settled else None
            self._frame.consider(measured)
            read = self._frame.of(measured)
            boxes = self._search(measured, read)
            if self._tracker:
                if before and read and not _same_reading(before, read):
                    self._tracker.forget()
                    self._level = None
                boxes = self._followed(boxes, read, scan.time)
        read = read or _UNKNOWN
        found = Detections.of(boxes, scan, read, PointMasks(self._detector.submodels, read, finite))
        return (
            found if boxes.velocities is None else replace(found, velocities=_along(boxes.velocities, read))
        )

    def run(self, frames: Any, poses: Iterable[Any] | None = None) -> Iterator[Detections]:
        """`update` for each frame, as it is asked for."""
        if isinstance(frames, str | PathLike):
            from fewbox.io.frames import list_frames

            frames = list_frames(Path(frames))
        if getattr(frames, "ndim", 3) < 3 or hasattr(frames, "points"):
            raise ArgumentError("track: expected many frames, not the points of one")
        return self._updates(frames, repeat(None) if poses is None else iter(poses))

    def look_ahead(self, frames: Iterable[Any], poses: Iterable[Any] = repeat(None)) -> None:
        """Settles on the first frames before any is searched, so that even the very first may be odd."""
        for frame, pose in islice(zip(frames, poses, strict=False), MOST_TRIED):
            with suppress(FewboxError):  # it is raised when that frame's turn comes
                self._frame.consider(_stamped(frame, None, pose, None)[0])
            if self._frame.settled:
                return
        if self._frame.refusal:
            raise self._frame.refusal

    def _updates(self, frames: Iterable[Any], poses: Iterator[Any]) -> Iterator[Detections]:
        if isinstance(frames, Sequence):
            self.look_ahead(frames, first := list(islice(poses, MOST_TRIED)))
            poses = chain(first, poses)
        for number, frame in enumerate(frames):
            if (pose := next(poses, _ENDED)) is _ENDED:
                raise ArgumentError(f"track: there are more frames than the {number} poses")
            yield self.update(frame, pose=pose)
        if self._frame.refusal:
            raise self._frame.refusal

    def _search(self, measured: Scan, frame: Frame | None) -> Boxes:
        least = self._min_score * (WEAK if self._tracker else 1)
        try:
            if frame:
                return self._detector.upright_boxes(measured, frame, self._classes, least, silent)
            if self._frame.refusal:
                raise self._frame.refusal.with_traceback(None)
        except FewboxError as error:
            log.warning("%s. Nothing is reported for this frame.", error)
        return Boxes.from_rows([], [], [])

    def _followed(self, boxes: Boxes, frame: Frame | None, time: float | None) -> Boxes:
        """Tracks lie in an upright frame in metres: fixed where there are poses, and else the sensor's."""
        assert self._tracker
        turn, shift = np.eye(3), np.zeros(3)
        if frame:
            metres = metres_along_axes(frame.units)
            shift = frame.rotation @ (frame.origin * metres)
        if frame and self._pose is not None:
            to_fixed = self._pose[:3, :3] @ frame.rotation.T
            if self._level is None:
                self._level = to_fixed.T
                self._tracker.forget()
            turn = self._level @ to_fixed
            shift = turn @ shift + self._level @ (self._pose[:3, 3] * metres)
        yaw = np.arctan2(turn[1, 0], turn[0, 0])
        fixed = replace(boxes, center=boxes.center @ turn.T + shift, yaw=boxes.yaw + yaw)
        fixed = self._tracker.update(fixed, boxes.certainty >= self._min_score, time)
        assert fixed.velocities is not None
        yaws = (fixed.yaw - yaw + np.pi) % (2 * np.pi) - np.pi
        return replace(
            fixed, center=(fixed.center - shift) @ turn, yaw=yaws, velocities=fixed.velocities @ turn
        )


def _stamped(frame: Any, time: Any, pose: Any, up: Any) -> tuple[Scan, np.ndarray | None]:
    scan, finite = as_scan_and_mask(frame.read_scan() if isinstance(frame, ScanFile) else frame)
    if up is not None and direction_of(up := up_option(up)) is None:
        raise ArgumentError(f"a frame's own up is a vector, not {up!r}; a name is for the whole stream")
    given = {"time": time, "pose": pose, "given_up": up}
    return replace(scan, **{key: value for key, value in given.items() if value is not None}), finite


def _same_reading(one: Frame, other: Frame) -> bool:
    return one.units == other.units and np.allclose(one.rotation, other.rotation)


def _along(velocities: np.ndarray, frame: Frame) -> np.ndarray:
    """From the model's frame to the scan's axes and unit."""
    return velocities @ (frame.rotation / metres_along_axes(frame.units))
