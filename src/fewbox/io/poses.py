"""Where the sensor was: from a trajectory file, as SLAM programs write it, or from a bag's tf."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from fewbox.errors import FewboxError
from fewbox.geometry.scan import as_pose
from fewbox.io.reading import Refusal, read_text, reading
from fewbox.io.scans.point_cloud2 import seconds

_TIME_TOLERANCE = 0.5  # seconds before the first pose or after the last, in which that pose is used


class Trajectory(NamedTuple):
    times: np.ndarray | None  # (n,) rising; None where the poses have no time stamps
    positions: np.ndarray  # (n, 3)
    rotations: Rotation

    @staticmethod
    def from_rows(rows: np.ndarray) -> "Trajectory":
        """(n, 8) of time, x, y, z, qx, qy, qz and qw, in any order of time."""
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        return Trajectory(rows[:, 0], rows[:, 1:4], Rotation.from_quat(rows[:, 4:]))

    def at_index(self, index: float) -> np.ndarray:
        """The (4, 4) pose at an index, interpolated if that is fractional."""
        before, after, fraction = int(index), int(np.ceil(index)), index % 1
        first, pose = self.rotations[before], np.eye(4)
        pose[:3, :3] = (first * (first.inv() * self.rotations[after]) ** fraction).as_matrix()
        pose[:3, 3] = (1 - fraction) * self.positions[before] + fraction * self.positions[after]
        return pose

    def at(self, time: float) -> np.ndarray | None:
        """The (4, 4) pose, or None outside the trajectory's time range."""
        if self.times is None:
            return self.at_index(0)
        if not self.times[0] - _TIME_TOLERANCE <= time <= self.times[-1] + _TIME_TOLERANCE:
            return None
        return self.at_index(float(np.interp(time, self.times, np.arange(len(self.times)))))


class PoseFile:
    """KITTI's lines of 12 numbers, or TUM's of time, position and quaternion."""

    def __init__(self, path: Path, frames: int) -> None:
        self._path, self._frames = path, frames
        with reading(path, "a file of poses"):
            lines = [line.replace(",", " ").split("#")[0].split() for line in read_text(path).splitlines()]
            rows = np.array([line for line in lines if line], float)
            if rows.ndim != 2 or rows.shape[1] not in (8, 12, 16) or not np.isfinite(rows).all():
                raise Refusal("each line must hold a pose: KITTI's 12 numbers, or TUM's t x y z qx qy qz qw")
            self._poses = Trajectory.from_rows(rows) if rows.shape[1] == 8 else _from_matrices(rows)
        if self._poses.times is None:
            self._check_count()

    def of_frame(self, number: int, time: float | None) -> tuple[float | None, np.ndarray]:
        """A frame's time and pose, matched by time stamp if both have one, and else by line."""
        times = self._poses.times
        if times is None or time is None:
            self._check_count()
            return time if times is None else times[number], self._poses.at_index(number)
        if (pose := self._poses.at(time)) is None:
            raise FewboxError(f"{self._path}: has no pose near the time of frame {number}, {time:.2f}")
        return time, pose

    def _check_count(self) -> None:
        if len(self._poses.positions) != self._frames:
            raise FewboxError(
                f"{self._path}: has {len(self._poses.positions)} poses for {self._frames} frames"
            )


def _from_matrices(rows: np.ndarray) -> Trajectory:
    try:
        matrices = np.array([as_pose(row.reshape(-1, 4)) for row in rows])
    except FewboxError as error:
        raise Refusal(str(error)) from error
    return Trajectory(None, matrices[:, :3, 3], Rotation.from_matrix(matrices[:, :3, :3]))


class TransformTree:
    """What /tf and /tf_static say: each frame's parent, and its trajectory in that."""

    def __init__(self, transforms: Iterable[tuple[Any, bool]]) -> None:
        """From `TransformStamped` messages, each with whether it is static."""
        self._parents: dict[str, str] = {}
        rows, static = defaultdict(list), set()
        for message, is_static in transforms:
            child, translation, rotation = message.child_frame_id.lstrip("/"), *_parts(message.transform)
            self._parents[child] = message.header.frame_id.lstrip("/")
            rows[child].append([seconds(message.header.stamp), *translation, *rotation])
            static |= {child} if is_static else set()
        self._links = {child: Trajectory.from_rows(np.array(own)) for child, own in rows.items()}
        self._links |= {child: self._links[child]._replace(times=None) for child in static}

    def pose(self, frame: str, fixed: str, time: float) -> np.ndarray | None:
        """(4, 4) from `frame` to `fixed`. None if a transform is missing at that time."""
        own, other = self._ancestors(frame), self._ancestors(fixed)
        if own[-1] != other[-1]:
            known = ", ".join(sorted({*self._parents, *self._parents.values()})) or "none"
            raise Refusal(f"its transforms do not lead from {frame} to {fixed}; their frames are {known}")
        poses = [np.eye(4), np.eye(4)]
        for side, (chain, rest) in enumerate([(own, other), (other, own)]):
            for child in (name for name in chain if name not in rest):
                if (link := self._links[child].at(time)) is None:
                    return None
                poses[side] = link @ poses[side]
        return np.linalg.inv(poses[1]) @ poses[0]

    def _ancestors(self, frame: str) -> list[str]:
        chain = [frame.lstrip("/")]
        while (parent := self._parents.get(chain[-1])) is not None and parent not in chain:
            chain.append(parent)
        return chain


def _parts(transform: Any) -> tuple[list[float], list[float]]:
    translation, rotation = transform.translation, transform.rotation
    return [translation.x, translation.y, translation.z], [rotation.x, rotation.y, rotation.z, rotation.w]
