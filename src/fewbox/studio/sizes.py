"""What a class's earlier boxes say about the next one."""

import numpy as np

from fewbox.geometry.boxes import yaw_rotation
from fewbox.model.class_shape import ClassShape
from fewbox.teaching.shapes import USUAL_SPREAD


def shape_of(sizes: np.ndarray, scale: float) -> ClassShape:
    """From one or more (n, 3) sizes in metres. The median, since some may be poor fits."""
    logs = np.log(scale * np.column_stack([sizes[:, :2].max(1), sizes[:, :2].min(1), sizes[:, 2]]))
    usual = np.median(logs, axis=0)
    variance = (np.square(logs - usual).sum(0) + USUAL_SPREAD**2) / len(logs) * (1 + 2 / len(logs))
    return ClassShape(tuple(usual), tuple(np.sqrt(variance)), (0, 0, 0), None)


def with_size(row: np.ndarray, size: np.ndarray, viewpoint: np.ndarray) -> np.ndarray:
    """The (7,) box at another size. Its bottom stays, and so do the faces that the viewpoint sees."""
    axes = yaw_rotation(row[6])
    away = (row[:3] - viewpoint) @ axes
    sides = np.array([*np.where(np.abs(away) > row[3:6] / 2, np.sign(away), 0)[:2], 1])
    return np.array([*row[:3] + axes @ (sides * (size - row[3:6]) / 2), *size, row[6]])
