"""The smallest upright box round points."""

import numpy as np

from fewbox.ops.jit import kernel


def fit_box(points: np.ndarray) -> np.ndarray:
    """(N, 3) points to (7,) centre, size and yaw. Length is at least width, and yaw is in [-pi/2, pi/2]."""
    if not len(points):
        return np.zeros(7)
    anchor = np.asarray(points[0], np.float64)  # survey coordinates would not survive float32
    box = fit_boxes(points - anchor, np.zeros(len(points), np.int64), 1)[0]
    box[:3] += anchor
    return box


def fit_boxes(points: np.ndarray, instance_ids: np.ndarray, count: int) -> np.ndarray:
    """(count, 7): `fit_box` of each instance's points, or zeros. Ids outside [0, count) are ignored."""
    if len(points) != len(instance_ids):
        raise ValueError(f"{len(points)} points but {len(instance_ids)} instance ids")
    return _fit_boxes(
        np.ascontiguousarray(points, np.float32), np.ascontiguousarray(instance_ids, np.int64), count
    )


@kernel
def _fit_boxes(points: np.ndarray, instance_ids: np.ndarray, count: int) -> np.ndarray:
    ends = np.zeros(count + 1, np.int64)
    for instance in instance_ids:
        if 0 <= instance < count:
            ends[instance + 1] += 1
    for instance in range(count):
        ends[instance + 1] += ends[instance]
    x, y, z = np.empty(ends[count]), np.empty(ends[count]), np.empty(ends[count])
    for i, instance in enumerate(instance_ids):
        if 0 <= instance < count:
            slot = ends[instance]
            x[slot], y[slot], z[slot] = points[i, 0], points[i, 1], points[i, 2]
            ends[instance] += 1
    boxes = np.zeros((count, 7))
    start = 0
    for instance in range(count):
        end = ends[instance]
        if end > start:
            bottom = top = z[start]
            for height in z[start:end]:
                bottom, top = min(bottom, height), max(top, height)
            box = boxes[instance]
            box[0], box[1], box[3], box[4], box[6] = smallest_rectangle(x[start:end], y[start:end])
            box[2], box[5] = (bottom + top) / 2, top - bottom
        start = end
    return boxes


@kernel
def smallest_rectangle(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float, float, float]:
    """Centre x and y, length, width and yaw round one or more points, which it overwrites."""
    hull = _convex_hull(x, y)
    best = (hull[0, 0], hull[0, 1], 0.0, 0.0, 0.0)
    least_area = np.inf
    for edge in range(len(hull)):  # the smallest rectangle has a side along an edge of the hull
        cos, sin = hull[edge, 0] - hull[edge - 1, 0], hull[edge, 1] - hull[edge - 1, 1]
        norm = np.sqrt(cos * cos + sin * sin)
        if norm == 0:
            continue
        cos, sin = cos / norm, sin / norm
        back, front, right, left = np.inf, -np.inf, np.inf, -np.inf
        for corner in range(len(hull)):
            along = cos * hull[corner, 0] + sin * hull[corner, 1]
            across = cos * hull[corner, 1] - sin * hull[corner, 0]
            back, front = min(back, along), max(front, along)
            right, left = min(right, across), max(left, across)
        length, width = front - back, left - right
        if length * width < least_area:
            least_area = length * width
            along, across = (back + front) / 2, (right + left) / 2
            yaw = np.arctan2(sin, cos) + (np.pi / 2 if width > length else 0.0)
            best = (
                cos * along - sin * across,
                sin * along + cos * across,
                max(length, width),
                min(length, width),
                (yaw + np.pi / 2) % np.pi - np.pi / 2,
            )
    return best


@kernel
def _convex_hull(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(H, 2) corners in order, by quickhull. Reorders the points."""
    first = last = 0
    for i in range(len(x)):
        if x[i] < x[first] or (x[i] == x[first] and y[i] < y[first]):
            first = i
        if x[i] > x[last] or (x[i] == x[last] and y[i] > y[last]):
            last = i
    hull = np.empty((len(x) + 2, 2))
    corners = 0
    # Chords still to be refined, each with the run of points that may lie outside it.
    chords = [(x[first], y[first], x[last], y[last], 0, len(x))]
    closing = (x[last], y[last], x[first], y[first], 0, len(x))
    for _ in range(2):
        while chords:
            from_x, from_y, to_x, to_y, start, end = chords.pop()
            outside, farthest, far_x, far_y = start, 0.0, 0.0, 0.0
            for i in range(start, end):
                point_x, point_y = x[i], y[i]
                reach = (to_y - from_y) * (point_x - from_x) - (to_x - from_x) * (point_y - from_y)
                x[i], y[i] = x[outside], y[outside]  # swapping always saves a branch that cannot be predicted
                x[outside], y[outside] = point_x, point_y
                outside += reach > 0
                if reach > farthest:
                    farthest, far_x, far_y = reach, point_x, point_y
            if outside == start:
                hull[corners, 0], hull[corners, 1] = from_x, from_y
                corners += 1
            else:
                chords.append((far_x, far_y, to_x, to_y, start, outside))
                chords.append((from_x, from_y, far_x, far_y, start, outside))
        chords.append(closing)
    return hull[:corners]
