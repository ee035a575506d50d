"""Surveys with a known answer, as folders of LAS tiles."""

from pathlib import Path

import laspy
import numpy as np
from pyproj import CRS

UTM, CORNER = "EPSG:32633", np.array([500_224.0, 5_300_224.0, 400.0])  # a corner of four chunks
UPHILL = np.array([0.8, 0.6])


def on_slope(points: np.ndarray, slope: float, corner: np.ndarray = CORNER) -> np.ndarray:
    """(N, 3) points of level ground, moved onto a hillside in UTM. What stood upright still does."""
    return points + corner + slope * (points[:, :2] @ UPHILL)[:, None] * (0, 0, 1)


def write_las(
    path: Path, points: np.ndarray, ground: np.ndarray | None = None, crs: str | None = UTM
) -> None:
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = np.full(3, 0.001), np.floor(points.min(0))
    if crs:
        header.add_crs(CRS(crs))
    las = laspy.LasData(header)
    las.xyz = points.round(3)
    las.classification = np.ones(len(points), np.uint8) + (0 if ground is None else ground)
    las.gps_time = np.arange(len(points)) * 1e-5
    las.intensity = np.random.default_rng(0).integers(0, 256, len(points))
    path.parent.mkdir(parents=True, exist_ok=True)
    las.write(path)


def write_tiles(folder: Path, points: np.ndarray, ground: np.ndarray | None, cuts: int, **more) -> Path:
    """`cuts` by `cuts` files."""
    plan = points[:, :2] - points[:, :2].min(0)
    numbers = (plan / (plan.max(0) + 1e-6) * cuts).astype(int) @ (cuts, 1)
    for number in np.unique(numbers):
        own = numbers == number
        write_las(folder / f"tile-{number}.laz", points[own], None if ground is None else ground[own], **more)
    return folder


def write_layer(path: Path, shapes: np.ndarray, crs: str | None = UTM, **columns: list) -> None:
    import shapely
    from pyogrio.raw import write

    values = [np.array(cells, object if isinstance(cells[0], str) else None) for cells in columns.values()]
    write(path, shapely.to_wkb(shapes), values, list(columns), geometry_type="Unknown", crs=crs)
