"""Detecting and tracking in the frames of one sensor."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, repeat
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

import numpy as np

from fewbox.common.progress import Progress, silent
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
from fewbox.io.frames import list_frames
from fewbox.io.scans import as_scan_and_mask
from fewbox.model.masks import PointMasks
from fewbox.model.submodel import Submodel

WEAK = 0.5  # of `min_score`; a box that scores this much is not reported, but keeps its track alive
_UNKNOWN = Frame(np.eye(3), np.zeros(3))
_ENDED = object()

log = logging.getLogger(__name__)


class FrameDetector(Protocol):
    """What a stream needs of `Detector`, which imports this module."""

    @property
    def submodels(self) -> Sequence[Submodel]: ...
    @property
    def taught_on(self) -> Sequence[tuple[float, float]]: ...
    def choose_classes(self, names: Any, /) -> tuple[str, ...]: ...
    def upright_boxes(
        self, scan: Scan, frame: Frame, classes: Sequence[str], min_score: float, progress: Progress, /
    ) -> Boxes: ...


class Stream:
    """Detects and tracks objects in frames that arrive one at a time. `Detector.stream` makes one.

    It finds the up axis and the unit once, from the first frames. Calls from several threads take turns.

    Example:
        ```python
        stream = detector.stream()
        for time, points in sensor:
            found = stream.update(points, time=time)
        ```
    """

    def __init__(
        self, detector: FrameDetector, min_score: float, up: Any, units: str, classes: Any, track: bool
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
        self._level: np.ndarray | None = None  # (3, 3) the rotation that makes the poses' fixed frame upright

    def update(self, frame: Any, time: Any = None, pose: Any = None, up: Any = None) -> Detections:
        """Detect in the next frame, and continue the tracks.

        Args:
            frame: Anything that `Detector.detect` takes.
            time: In seconds. Frames with no time stamp are 0.1 s apart.
            pose: A 4 x 4 matrix from the frame's coordinates to fixed ones, in the scan's unit. With poses,
                velocities are over the ground; without, relative to the sensor.
            up: This frame's direction against gravity, as a vector, for a sensor that tilts.

        Returns:
            Detections in the frame's own coordinates, with `ids` and `velocities` if the stream tracks.

        Example:
            ```python
            found = stream.update(points, time=0.1, pose=np.eye(4))
            print(found.ids, found.velocities)
            ```
        """
        scan, finite = _as_stamped_scan(frame, time, pose, up)
        with self._lock:
            self._pose = self._pose if scan.pose is None else scan.pose
            measured = without_failed_returns(replace(scan, pose=self._pose))
            before = self._frame.of(measured) if not self._frame.settled else None
            self._frame.consider(measured)
            read = self._frame.of(measured)
            boxes = self._search(measured, read)
            if self._tracker:
                if before and read and not _same_frame(before, read):
                    self._tracker.forget()
                    self._level = None
                boxes = self._track(boxes, read, scan.time)
        read = read or _UNKNOWN
        found = Detections.of(boxes, scan, read, PointMasks(self._detector.submodels, read, finite))
        return (
            found
            if boxes.velocities is None
            else replace(found, velocities=_velocities_to_scan(boxes.velocities, read))
        )

    def run(self, frames: Any, poses: Iterable[Any] | None = None) -> Iterator[Detections]:
        """`update` for each frame, as it is asked for."""
        if isinstance(frames, str | PathLike):
            frames = list_frames(Path(frames))
        if getattr(frames, "ndim", 3) < 3 or hasattr(frames, "points"):
            raise ArgumentError("track: expected many frames, not the points of one")
        return self._updates(frames, repeat(None) if poses is None else iter(poses))

    def look_ahead(self, frames: Iterable[Any], poses: Iterable[Any] = repeat(None)) -> None:
        """Finds up and the unit from the first frames, so that one unusual frame cannot decide them."""
        for frame, pose in islice(zip(frames, poses, strict=False), MOST_TRIED):
            with suppress(FewboxError):  # it is raised when that frame's turn comes
                self._frame.consider(_as_stamped_scan(frame, None, pose, None)[0])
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
        min_score = self._min_score * (WEAK if self._tracker else 1)
        try:
            if frame:
                return self._detector.upright_boxes(measured, frame, self._classes, min_score, silent)
            if self._frame.refusal:
                raise self._frame.refusal.with_traceback(None)
        except FewboxError as error:
            log.warning("%s. Nothing is reported for this frame.", error)
        return Boxes.from_rows([], [], [])

    def _track(self, boxes: Boxes, frame: Frame | None, time: float | None) -> Boxes:
        """Tracks lie in an upright frame in metres: fixed where there are poses, and else the sensor's."""
        assert self._tracker
        rotation, translation = np.eye(3), np.zeros(3)
        if frame:
            metres = metres_along_axes(frame.units)
            translation = frame.rotation @ (frame.origin * metres)
        if frame and self._pose is not None:
            to_fixed = self._pose[:3, :3] @ frame.rotation.T
            if self._level is None:
                self._level = to_fixed.T
                self._tracker.forget()
            rotation = self._level @ to_fixed
            translation = rotation @ translation + self._level @ (self._pose[:3, 3] * metres)
        yaw = np.arctan2(rotation[1, 0], rotation[0, 0])
        fixed = replace(boxes, center=boxes.center @ rotation.T + translation, yaw=boxes.yaw + yaw)
        fixed = self._tracker.update(fixed, boxes.certainty >= self._min_score, time)
        assert fixed.velocities is not None
        yaws = (fixed.yaw - yaw + np.pi) % (2 * np.pi) - np.pi
        return replace(
            fixed,
            center=(fixed.center - translation) @ rotation,
            yaw=yaws,
            velocities=fixed.velocities @ rotation,
        )


def _as_stamped_scan(frame: Any, time: Any, pose: Any, up: Any) -> tuple[Scan, np.ndarray | None]:
    scan, finite = as_scan_and_mask(frame.read_scan() if isinstance(frame, ScanFile) else frame)
    if up is not None and direction_of(up := up_option(up)) is None:
        raise ArgumentError(f"a frame's own up is a vector, not {up!r}; a name is for the whole stream")
    given = {"time": time, "pose": pose, "given_up": up}
    return replace(scan, **{key: value for key, value in given.items() if value is not None}), finite


def _same_frame(one: Frame, other: Frame) -> bool:
    return one.units == other.units and np.allclose(one.rotation, other.rotation)


def _velocities_to_scan(velocities: np.ndarray, frame: Frame) -> np.ndarray:
    """From the model's frame to the scan's axes and unit."""
    return velocities @ (frame.rotation / metres_along_axes(frame.units))
