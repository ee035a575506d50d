"""Random file coordinates, such as y-up in millimetres, to test how well a scan's frame is found."""

import numpy as np

from fewbox.geometry.boxes import yaw_rotation
from fewbox.geometry.frame import UP_AXES, Frame

STYLES = ("z-up, m", "z-up", "y-up", "camera", "leaning")


def random_file_frame(rng: np.random.Generator, style: str, points: np.ndarray) -> Frame:
    """A frame whose `points_to_scan` saves (N, 3) upright points in metres, seen from the origin.

    All styles but the first draw m, cm or mm. All but "camera" turn the scan and may move it 5e6 away.
    """
    units = "m" if style == "z-up, m" else str(rng.choice(["m", "cm", "mm"]))
    if style == "camera":
        x, y, z = points.mean(0)
        pitch = np.clip(np.arctan2(-z, np.hypot(x, y)) + rng.normal(0, 0.1), -0.2, 1.1)
        axes = yaw_rotation(np.arctan2(-x, y)) @ _about_x(-pitch) @ UP_AXES["-y"]
        return Frame(axes @ yaw_rotation(rng.normal(0, 0.05)), np.zeros(3), "-y", units)
    up = "y" if style == "y-up" else "z"
    # A turn of nothing leaves walls square to the axes, where they look most like a floor.
    axes = yaw_rotation(rng.choice([0, rng.uniform(0, 2 * np.pi)])) @ UP_AXES[up]
    if style == "leaning":
        axes = _about_x(np.radians(rng.uniform(10, 25))) @ axes
        axes = yaw_rotation(rng.uniform(0, 2 * np.pi)) @ axes
    return Frame(axes, rng.choice([0, 5e6]) * rng.uniform(0.1, 1, 3), up, units)


def _about_x(angle: float) -> np.ndarray:
    return np.roll(yaw_rotation(angle), (1, 1), (0, 1))
