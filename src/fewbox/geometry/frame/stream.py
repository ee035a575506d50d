"""One up and one unit for all the frames of a stream, so that an odd frame is read like the others."""

from collections.abc import Sequence

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.frame.finding import find_frame
from fewbox.geometry.frame.transform import Frame
from fewbox.geometry.frame.up import direction_of
from fewbox.geometry.scan import Scan

AGREEING, MOST_TRIED = 2, 10  # frames
FEWEST_POINTS = 100  # a frame with fewer is not used
_ALIKE = np.cos(np.radians(5))


class StreamFrame:
    """Fixed by the first two frames that agree. Until then, the first informative frame is used."""

    def __init__(self, up: str, units: str, like: Sequence[tuple[float, float]]) -> None:
        self._up, self._units, self._like = up, units, like
        self._readings: list[tuple[Frame, np.ndarray]] = []  # each with its up in the poses' fixed frame
        self._tried, self.settled = 0, False
        self._frame: tuple[Frame, np.ndarray] | None = None
        self.refusal: FewboxError | None = None  # why no frame could be read so far

    def consider(self, scan: Scan) -> None:
        if self.settled or len(scan.points) < FEWEST_POINTS:
            return
        self._tried += 1
        try:
            up = self._up if direction_of(scan.given_up) is None else scan.given_up
            frame = find_frame(scan, up, self._units, like=self._like)
        except FewboxError as error:
            self.refusal = None if self._frame else self.refusal or error
        else:
            reading, self.refusal = (frame, _turn(scan) @ frame.rotation[2]), None
            if "no sign" not in frame.up_reason + frame.units_reason:  # a bare wall gives no evidence
                self._readings.append(reading)
            votes = [sum(_agree(one, other) for other in self._readings) for one in self._readings]
            self._frame = self._readings[int(np.argmax(votes))] if votes else reading
            self.settled = max(votes, default=0) >= AGREEING
        if self._tried >= MOST_TRIED:
            if self.refusal:
                raise self.refusal
            self.settled = True

    def of(self, scan: Scan) -> Frame | None:
        """None while no frame could be read. Uses the scan's own up vector, or else turns up by its pose."""
        if self._frame is None:
            return None
        frame, up = self._frame
        if (own := direction_of(scan.given_up)) is not None:
            return frame.with_up(own)
        if scan.pose is None or " and " in frame.units:
            return frame
        up = _turn(scan).T @ up
        return frame.with_up(up / np.linalg.norm(up))


def _turn(scan: Scan) -> np.ndarray:
    return np.eye(3) if scan.pose is None else scan.pose[:3, :3]


def _agree(one: tuple[Frame, np.ndarray], other: tuple[Frame, np.ndarray]) -> bool:
    return one[0].units == other[0].units and bool(one[1] @ other[1] > _ALIKE)
