"""Telling a time stamp or a running count from x, in tables whose columns have no names."""

import numpy as np

from fewbox.io.reading import Refusal

FEWEST_ROWS = 20  # fewer may rise by chance
# Clocks count from 1970 or 1980. Map coordinates in millimetres get as large, but then x and y both do.
_CLOCK = 1e8
_SAMPLE = 400


def starts_with_time(table: np.ndarray) -> bool:
    """Whether the values show that the first of (N, 4+) columns is no coordinate."""
    if table.shape[1] < 4:
        return False
    rows = table[:_SAMPLE, :4].astype(float)
    rows = rows[np.isfinite(rows).all(1)]
    first, second = rows.T[:2]
    if len(rows) and _CLOCK < first.min() <= first.max() < 1e21:
        nanoseconds = np.ptp(second) > 1e6 * (np.ptp(first) + 1)
        if nanoseconds or np.abs(second).max() < _CLOCK:
            return True
    if len(rows) < FEWEST_ROWS:
        return False
    steps = np.diff(rows, axis=0)
    even = steps[:, 0].min() > 0 and steps[:, 0].max() < 1.1 * steps[:, 0].min()
    # Along a row of a grid x takes even steps too, and so does y.
    return bool(even and np.ptp(steps[:, 1]) > 0.2 * steps[:, 0].max() and np.ptp(steps[:, 2]) > 0)


def check_no_time(table: np.ndarray) -> None:
    if starts_with_time(table):
        raise Refusal("its first column holds time stamps or a count; the first three must be x, y and z")


def may_be_time(points: np.ndarray) -> bool:
    """Whether x hardly ever falls from one of the (N, 3) points to the next, though they are no grid."""
    if len(points) < FEWEST_ROWS or points[0, 0] < 0:
        return False
    x, y = np.diff(points[: _SAMPLE**2, :2], axis=0).T
    in_columns = x.any() and (x == 0).mean() > 0.5 and abs(np.sign(y[x == 0]).mean()) > 0.9
    in_rows = (y == 0).mean() > 0.5 and 2 * (x[y != 0] < 0).sum() >= (y != 0).sum()  # x goes back for each
    if in_columns or in_rows:
        return False
    # A clock may start again with each sweep, or be a little out of order between a lidar's beams.
    spread = np.diff(points[:: len(points) // _SAMPLE + 1, 0])
    return bool(max((x >= 0).mean(), (spread >= 0).mean()) > 0.98)
