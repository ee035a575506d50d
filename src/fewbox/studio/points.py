"""Points as the page draws them: 20 bytes each, float32 x, y, z and radius, then red, green, blue and 255."""

import numpy as np
from matplotlib import colormaps

from fewbox.geometry.boxes import Boxes
from fewbox.studio.opened import OpenScan, indices_within
from fewbox.view.cloud import DisplayCloud

_RECORD = np.dtype([("point", "<f4", 3), ("radius", "<f4"), ("color", "u1", 4)])
# Muted, so that boxes stand out.
_HEIGHT_COLORS = (
    colormaps["turbo"](np.linspace(0.1, 0.9, 256)) * [130, 130, 130, 0] + [65, 65, 65, 255]
).astype(np.uint8)
_INTENSITY_COLORS = colormaps["inferno"](np.linspace(0.25, 1, 256), bytes=True)
_RANGE_POINTS = 20_000  # that set the ends of a colour scale
_CLOSE_UP_REACH = 1.0  # round a box's centre, in its longest side


def color_modes(opened: OpenScan) -> list[str]:
    """Those that the scan allows, the best first."""
    some = opened.order[:_RANGE_POINTS]
    colors, intensity = (
        values is not None and bool((values[some] != values[some[0]]).any())
        for values in (opened.scan.colors, opened.scan.intensity)
    )
    allowed = {
        "Colour": colors,
        "Height above ground": opened.outdoors,
        "Height": True,
        "Intensity": intensity,
    }
    return [mode for mode in allowed if allowed[mode]]


def overview_points(opened: OpenScan, mode: str, count: int, ceiling: bool) -> bytes:
    cloud = opened.overview(count, ceiling)
    return _packed(opened, cloud.points, cloud.rows, cloud.spacing, mode)


def detail_points(
    opened: OpenScan, mode: str, count: int, ceiling: bool, center: np.ndarray, reach: float
) -> bytes:
    """Those in a cube."""
    near = indices_within(opened.points, center, reach, count)
    if not (ceiling or opened.outdoors):
        near = near[opened.points[near, 2] <= opened.overview(count).bounds[1, 2]]
    points = opened.points[near]
    return _packed(opened, points, opened.order[near], DisplayCloud(points, None, 0).spacing, mode)


def close_up_points(opened: OpenScan, mode: str, count: int, box: Boxes) -> bytes:
    """Those round one upright box. The page gives them all one radius."""
    near = indices_within(opened.points, box.center[0], _CLOSE_UP_REACH * box.size.max(), count)[: 2 * count]
    return _packed(opened, opened.points[near], opened.order[near], 0.0, mode)


def _packed(
    opened: OpenScan, points: np.ndarray, rows: np.ndarray, radius: np.ndarray | float, mode: str
) -> bytes:
    """`rows` index the points in `opened.scan`."""
    records, scan = np.empty(len(points), _RECORD), opened.scan
    records["point"], records["radius"], records["color"] = points, radius, 255
    modes = color_modes(opened)
    mode = mode if mode in modes else modes[0]
    if mode == "Colour" and scan.colors is not None:
        records["color"][:, :3] = 255 * (scan.colors[rows] / 255) ** 0.8  # indoor cameras give dark colours
    elif mode == "Intensity" and scan.intensity is not None:
        usual = scan.intensity[opened.order[:_RANGE_POINTS]]
        records["color"] = _on_scale(_INTENSITY_COLORS, scan.intensity[rows], usual, 1.0)
    else:
        heights = (
            some[:, 2] - (0 if mode == "Height" else opened.terrain.at(some.astype(np.float64)))
            for some in (points, opened.points[:_RANGE_POINTS])
        )
        # Most of the scale is spent near the ground, where objects stand.
        records["color"] = _on_scale(_HEIGHT_COLORS, next(heights), next(heights), 0.7)
    return records.tobytes()


def _on_scale(colors: np.ndarray, values: np.ndarray, usual: np.ndarray, gamma: float) -> np.ndarray:
    low, high = np.quantile(np.nan_to_num(usual.astype(np.float64)), [0.02, 0.99])
    shares = np.clip(np.nan_to_num((values - low) / max(high - low, 1e-9)), 0, 1) ** gamma
    return colors[(255 * shares).astype(np.intp)]
