"""Where the sensor was, from a trajectory file as odometry and SLAM programs write it."""

from pathlib import Path

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.scan import as_pose
from fewbox.io.reading import Refusal, read_text, reading

_OVERHANG = 0.5  # seconds before the first pose or after the last, for which that one stands


class Trajectory:
    """KITTI's rows of 12 numbers, or TUM's of time, x, y, z, qx, qy, qz and qw."""

    def __init__(self, path: Path) -> None:
        from scipy.spatial.transform import Rotation

        self._path = path
        with reading(path, "a file of poses"):
            lines = [line.replace(",", " ").split("#")[0].split() for line in read_text(path).splitlines()]
            rows = np.array([line for line in lines if line], float)
            if rows.ndim != 2 or rows.shape[1] not in (8, 12, 16) or not np.isfinite(rows).all():
                raise Refusal("each line must hold a pose: KITTI's 12 numbers, or TUM's t x y z qx qy qz qw")
            self._times = rows[:, 0] if rows.shape[1] == 8 else None
            if self._times is None:
                try:
                    matrices = np.array([as_pose(row.reshape(-1, 4)) for row in rows])
                except FewboxError as error:
                    raise Refusal(str(error)) from error
                self._places, self._turns = matrices[:, :3, 3], Rotation.from_matrix(matrices[:, :3, :3])
            elif (np.diff(self._times) <= 0).any():
                raise Refusal("its time stamps must rise from line to line")
            else:
                self._places, self._turns = rows[:, 1:4], Rotation.from_quat(rows[:, 4:])

    def at(self, number: int, count: int, time: float | None) -> tuple[float | None, np.ndarray]:
        """The time and the (4, 4) pose of one of `count` frames: by its time stamp, or else line by line."""
        if self._times is None or time is None:
            if len(self._places) != count:
                raise FewboxError(f"{self._path}: has {len(self._places)} poses for {count} frames")
            line, time = float(number), time if self._times is None else self._times[number]
        elif self._times[0] - _OVERHANG <= time <= self._times[-1] + _OVERHANG:
            line = float(np.interp(time, self._times, np.arange(len(self._times))))
        else:
            raise FewboxError(f"{self._path}: has no pose near the time of frame {number}, {time:.2f}")
        before, after, share = int(line), int(np.ceil(line)), line % 1
        first, pose = self._turns[before], np.eye(4)
        pose[:3, :3] = (first * (first.inv() * self._turns[after]) ** share).as_matrix()
        pose[:3, 3] = (1 - share) * self._places[before] + share * self._places[after]
        return time, pose
