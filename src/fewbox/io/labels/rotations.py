"""Converting boxes from and to Euler angles, quaternions, axes and corners."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.io.labels.model import DONT_CARE, check_radians, checked_boxes, numbers
from fewbox.io.reading import Refusal

# scipy's names for the orders of Euler angles, which are listed as x, y, z in both.
RZ_RY_RX, RX_RY_RZ = "xyz", "XYZ"
_LEVEL = np.cos(np.radians(0.1))
_NEARLY_LEVEL = np.cos(np.radians(5))
_SKEW = 0.03  # what rounding to two decimals does to a rotation matrix


def checked_rotations(axes: np.ndarray, what: str) -> np.ndarray:
    """The (n, 3, 3) axes, made right-handed: a mirrored box is the same box."""
    square = np.abs(axes.swapaxes(1, 2) @ axes - np.eye(3)).max((1, 2), initial=0) < _SKEW
    if not square.all():
        raise Refusal(f"box {square.argmin() + 1}: its {what} do not make three unit axes at right angles")
    return np.where((np.linalg.det(axes) < 0)[:, None, None], axes * (1, -1, 1), axes)


def from_axes(names: Sequence[Any], center: Any, size: Any, axes: np.ndarray, scores: Any = ()) -> Boxes:
    """Boxes whose (n, 3, 3) `axes` are stated in the scan's frame, by a format that has no up axis."""
    yaw = np.arctan2(axes[:, 1, 0], axes[:, 0, 0])
    rows = np.column_stack([numbers(center, (3,), "centre"), numbers(size, (3,), "size"), yaw])
    boxes = checked_boxes(names, rows, scores)
    # A turn about z shows that z is up. Boxes that lie along the scan's axes could stand on any of them.
    z_is_up = (axes[:, 2, 2] >= _LEVEL).all() and (np.abs(np.sin(2 * yaw)) > 0.01).any()
    return boxes if z_is_up or not len(boxes) else replace(boxes, rotation=axes)


def from_cuboids(names: Sequence[Any], center: Any, size: Any, angles: Any, scores: Sequence[Any]) -> Boxes:
    """The position, scale and rotation of a unit cube, as CVAT, Supervisely and SUSTechPOINTS state them."""
    size = numbers(size, (3,), "size")
    # KITTI marks regions of its photographs with the size -1, and projects that were made from it keep them.
    kept = [at for at, name in enumerate(names) if name != DONT_CARE or (size[at] > 0).all()]
    axes = euler_axes([angles[at] for at in kept], RX_RY_RZ)
    # A face that is dragged past its opposite makes the scale negative. The box is the same.
    size = np.where((size == -1).all(1, keepdims=True), size, np.abs(size))[kept]
    names, center, scores = ([values[at] for at in kept] for values in (names, center, scores))
    return from_axes(names, center, size, axes, scores)


def euler_axes(angles: Any, order: str) -> np.ndarray:
    """(n, 3) radians to (n, 3, 3)."""
    from scipy.spatial.transform import Rotation

    angles = numbers(angles, (3,), "rotation")
    check_radians(angles)
    return Rotation.from_euler(order, angles).as_matrix() if len(angles) else np.empty((0, 3, 3))


def quaternion_axes(quaternion: Any) -> np.ndarray:
    """x, y, z and w to (3, 3)."""
    from scipy.spatial.transform import Rotation

    return Rotation.from_quat(numbers([quaternion], (4,), "quaternion")[0]).as_matrix()


def euler_angles(boxes: Boxes, order: str) -> np.ndarray:
    """(n, 3) radians, from -pi to pi."""
    if boxes.rotation is None or not len(boxes):
        return np.column_stack([np.zeros((len(boxes), 2)), wrapped(boxes.yaw)])
    from scipy.spatial.transform import Rotation

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # the angles are then not unique, but still right
        return Rotation.from_matrix(boxes.rotation).as_euler(order)


def wrapped(angles: np.ndarray) -> np.ndarray:
    return np.where(np.abs(angles) <= np.pi, angles, (angles + np.pi) % (2 * np.pi) - np.pi)


def from_corners(corners: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centres, sizes and axes of (n, 8, 3) corners in any order. The last axis is the one nearest to z."""
    corners = numbers(corners, (8, 3), "corners")
    center = corners.mean(1)
    size, axes = np.empty((len(corners), 3)), np.empty((len(corners), 3, 3))
    for at, offsets in enumerate(corners - center[:, None]):
        edges = _edges(offsets)
        size[at] = np.linalg.norm(edges, axis=1)
        signs = np.sign(offsets @ edges.T)
        misfit = np.abs(signs @ edges / 2 - offsets).max()
        if not (size[at].min() > 0 and misfit < _SKEW * size[at].max()):
            raise Refusal(f"box {at + 1}: its 8 corners do not make a box")
        axes[at] = (edges / size[at][:, None]).T
    axes[:, :, 2] *= np.where(axes[:, 2:, 2] < 0, -1, 1)
    return center, size, checked_rotations(axes, "corners")


def _edges(corners: np.ndarray) -> np.ndarray:
    """(3, 3) rows: the edges at the first corner. The later corner gives the length, as in labelCloud."""
    vectors = corners[1:] - corners[0]
    lengths = np.linalg.norm(vectors, axis=1)
    # The three edges are the only three vectors that add up to the longest, the diagonal.
    others = np.delete(np.arange(7), lengths.argmax())
    triples = np.array([(a, b, c) for a in others for b in others for c in others if a > b > c])
    triple = triples[np.linalg.norm(vectors[triples].sum(1) - vectors[lengths.argmax()], axis=1).argmin()]
    height = np.nan_to_num(np.abs(vectors[triple, 2]) / lengths[triple]).argmax()
    return vectors[[*np.delete(triple, height), triple[height]]]


def level_rows(boxes: Boxes, format: str) -> np.ndarray:
    """(n, 7) centre, size and yaw about z, for a format that holds no tilt."""
    if boxes.rotation is None:
        return np.column_stack([boxes.center, boxes.size, wrapped(boxes.yaw)])
    if (np.abs(boxes.rotation[:, 2, 2]) < _NEARLY_LEVEL).any():
        raise Refusal(f"{format} holds only boxes that stand along z, and these do not; use another format")
    yaw = np.arctan2(boxes.rotation[:, 1, 0], boxes.rotation[:, 0, 0])
    return np.column_stack([boxes.center, boxes.size, yaw])
