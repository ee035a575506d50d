"""Tracking upright boxes: a constant-velocity Kalman filter, with Hungarian assignment.

Lengths are metres. The noise scales with each object's size, so that the same rules serve mugs and cars.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from fewbox.common.thresholds import FRAME_TIME
from fewbox.geometry.boxes import Boxes
from fewbox.model.class_shape import turned_to

LONGEST_GAP, MOST_MISSED = 2.0, 5  # a track ends when unseen for more seconds, and more frames, than these
# Standard deviations.
CENTER_ERROR = 0.08  # of the longest side
DRIFT = 1.2  # of the velocity after a second, for an object of a metre; it scales with the root of the length
INITIAL_SPEED, INITIAL_SPEED_IN_LENGTHS = 10.0, 25.0  # of a new track, whichever is less
AXIS_WEIGHTS = np.array([1, 1, 0.25])  # of both along x, y and z, since things move mostly on the ground
SIZE_ERROR = 0.25  # of the log of the longest side and of the height
# Costs are twice the negative log likelihood. A pair that costs more than the gate are two objects.
GATE, OTHER_LABEL, UNPAIRED = 16.0, 6.0, 25.0
SIZE_GAIN, YAW_GAIN = 0.1, 0.4  # the least weight of a new hit
SQUARISH = 1.4  # a footprint less oblong than this may be found a quarter turn off
MAX_FRONT_VOTES = 6  # hits

_TRACK = np.dtype(
    [
        ("id", np.int64),
        ("label", object),
        ("state", float, (3, 2)),  # each axis's position and velocity
        ("covariance", float, (3, 2, 2)),
        ("size", float, 3),
        ("yaw", float),
        ("front", float),  # by how many hits this end leads as the front
        ("hits", np.int64),
        ("gap", float),  # seconds since the last hit
        ("missed", np.int64),  # and frames
    ]
)


class Tracker:
    def __init__(self, with_fronts: Collection[str] = ()) -> None:
        """The yaws of the classes `with_fronts` say which way an object faces. Others only give its axes."""
        self._with_fronts, self._last_id = list(with_fronts), 0
        self._time: float | None
        self.forget()

    def forget(self) -> None:
        """Ends every track. No id is ever used again."""
        self._tracks, self._time = np.zeros(0, _TRACK), None

    def update(self, boxes: Boxes, confident: np.ndarray, time: float | None = None) -> Boxes:
        """The `confident` boxes, smoothed, with ids and velocities. Others only extend tracks."""
        self._predict(time)
        found, weak = boxes[confident], boxes[~confident]
        indices = self._assign(found, np.arange(len(self._tracks)))
        unseen = np.setdiff1d(np.flatnonzero(self._tracks["hits"] > 1), indices)
        for subset, their_indices in ((found, indices), (weak, self._assign(weak, unseen))):
            self._correct(their_indices[their_indices >= 0], subset[their_indices >= 0])
        new = indices < 0
        indices[new] = len(self._tracks) + np.arange(new.sum())
        self._tracks = np.concatenate([self._tracks, self._new_tracks(found[new])])
        tracks = self._tracks[indices]
        center, velocities = tracks["state"].transpose(2, 0, 1)
        return replace(
            found,
            center=center,
            size=tracks["size"],
            yaw=tracks["yaw"],
            ids=tracks["id"],
            velocities=velocities,
        )

    def _predict(self, time: float | None) -> None:
        step = FRAME_TIME if time is None or self._time is None else time - self._time
        if step < -LONGEST_GAP:  # a recording that starts again
            self.forget()
        step, self._time = step if step > 0 else FRAME_TIME, time
        self._tracks["gap"] += step
        self._tracks["missed"] += 1
        # A track seen once may be a false one, and has no velocity to go on with.
        patience = np.where(self._tracks["hits"] > 1, LONGEST_GAP, 0)
        self._tracks = self._tracks[
            (self._tracks["gap"] <= patience) | (self._tracks["missed"] <= MOST_MISSED)
        ]
        tracks, motion = self._tracks, np.array([[1, step], [0, 1]])
        drift = DRIFT**2 * tracks["size"].max(1)[:, None] * AXIS_WEIGHTS**2
        noise = drift[..., None, None] * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        tracks["state"] = tracks["state"] @ motion.T
        tracks["covariance"] = motion @ tracks["covariance"] @ motion.T + noise

    def _assign(self, boxes: Boxes, among: np.ndarray) -> np.ndarray:
        """(n,) the index of each box's track, which is one of `among`, or -1."""
        tracks = self._tracks[among]
        error = _center_variance(tracks["size"])
        variance = tracks["covariance"][..., 0, 0] + error
        costs = ((boxes.center[:, None] - tracks["state"][..., 0]) ** 2 / variance).sum(2)
        costs += ((_log_sizes(boxes.size)[:, None] - _log_sizes(tracks["size"])) ** 2).sum(2) / SIZE_ERROR**2
        costs += OTHER_LABEL * (boxes.labels[:, None] != tracks["label"])
        uncertainty = np.log(variance / error)[:, :2].sum(1)  # so that a lost track yields to a followed one
        rows, columns = linear_sum_assignment(np.where(costs < GATE, costs + uncertainty, UNPAIRED))
        indices, near = np.full(len(boxes), -1), costs[rows, columns] < GATE
        indices[rows[near]] = among[columns[near]]
        return indices

    def _correct(self, indices: np.ndarray, boxes: Boxes) -> None:
        tracks = self._tracks[indices]
        covariance = tracks["covariance"]
        gain = covariance[..., 0] / (covariance[..., 0, 0] + _center_variance(tracks["size"]))[..., None]
        tracks["state"] += gain * (boxes.center - tracks["state"][..., 0])[..., None]
        covariance -= gain[..., None] * covariance[..., :1, :]
        tracks["label"], tracks["gap"], tracks["missed"] = boxes.labels, 0, 0
        tracks["hits"] += 1
        self._smooth(tracks, boxes)
        self._tracks[indices] = tracks

    def _smooth(self, tracks: np.ndarray, boxes: Boxes) -> None:
        """Moves the size and yaw of each track toward its box's, whichever end that took for the front."""
        squarish = boxes.size[:, :2].max(1) < SQUARISH * boxes.size[:, :2].min(1)
        along = tracks["yaw"] + _wrapped(2 * (boxes.yaw - tracks["yaw"])) / 2
        rows = turned_to(boxes.rows, np.where(squarish, tracks["yaw"], along))
        share = 1 / tracks["hits"]
        tracks["size"] *= (rows[:, 3:6] / tracks["size"]) ** np.maximum(share, SIZE_GAIN)[:, None]
        yaw = tracks["yaw"] + _wrapped(rows[:, 6] - tracks["yaw"]) * np.maximum(share, YAW_GAIN)
        front = tracks["front"] + np.cos(boxes.yaw - yaw) * np.isin(boxes.labels, self._with_fronts)
        tracks["yaw"] = _wrapped(yaw + np.pi * (front < 0))
        tracks["front"] = np.minimum(np.abs(front), MAX_FRONT_VOTES)

    def _new_tracks(self, boxes: Boxes) -> np.ndarray:
        tracks, established = np.zeros(len(boxes), _TRACK), self._tracks[self._tracks["hits"] > 2]
        tracks["id"], self._last_id = self._last_id + 1 + np.arange(len(boxes)), self._last_id + len(boxes)
        tracks["label"], tracks["size"], tracks["yaw"] = boxes.labels, boxes.size, boxes.yaw
        tracks["front"] = tracks["hits"] = 1
        tracks["state"][..., 0] = boxes.center
        if len(established) > 2:  # seen from a moving sensor, all that stands still has one velocity
            tracks["state"][..., 1] = np.median(established["state"][..., 1], axis=0)
        speed = np.minimum(INITIAL_SPEED_IN_LENGTHS * boxes.size.max(1), INITIAL_SPEED)
        tracks["covariance"][..., 0, 0] = _center_variance(boxes.size)
        tracks["covariance"][..., 1, 1] = (speed[:, None] * AXIS_WEIGHTS) ** 2
        return tracks


def _center_variance(sizes: np.ndarray) -> np.ndarray:
    """(n, 1) for (n, 3) sizes."""
    return (CENTER_ERROR * sizes.max(1, keepdims=True)) ** 2


def _log_sizes(sizes: np.ndarray) -> np.ndarray:
    """(n, 2), which a quarter turn does not change."""
    return np.log(np.column_stack([sizes[:, :2].max(1), sizes[:, 2]]))


def _wrapped(angles: np.ndarray) -> np.ndarray:
    return (angles + np.pi) % (2 * np.pi) - np.pi
