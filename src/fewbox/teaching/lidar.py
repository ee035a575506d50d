"""Whether a scan is of the outdoors, and which of the simulator's lidars is most like its sensor."""

import numpy as np
import torch

from fewbox import ops
from fewbox.geometry.sampling import bounds, sample
from fewbox.simulate import SimulationSettings

WIDEST_INDOORS = 22.0  # metres, between the points that are not strays
SURVEY_POINTS = 200_000
PLAN_CELL = 2.0  # metres
ROOFED = 0.4  # the share of the plan that lies under a level surface, in a building
EVEN = 3.0  # from the air, the busiest tenth of the plan has under this many times the median's points
NEIGHBOURS = 24  # rays that are counted to find how much of the view each covers


def outdoor_lidar(points: np.ndarray, origin: np.ndarray) -> SimulationSettings | None:
    """For (N, 3) upright points in metres, and where their file's origin lies among them. None: indoors."""
    few = sample(points, SURVEY_POINTS)
    if not len(few):
        return None
    low, high = bounds(few, len(few) // 500)
    if (high - low)[:2].max() < WIDEST_INDOORS:
        return None
    few = few[((few >= low) & (few <= high)).all(1)]
    cells = ((few[:, :2] - low[:2]) // PLAN_CELL).astype(np.int64) @ (1 << 30, 1)
    _, cells, counts = np.unique(cells, return_inverse=True, return_counts=True)
    if _roofed_share(few[:, 2], cells, counts) > ROOFED:
        return None
    if np.percentile(counts, 90) < EVEN * np.median(counts):
        density = np.median(counts) / PLAN_CELL**2 * len(points) / len(few)
        return SimulationSettings(setting="outdoors", sensor="aerial", density=float(np.clip(density, 1, 60)))
    rays = (points if len(points) <= SURVEY_POINTS else few) - origin
    ranges = np.hypot(rays[:, 0], rays[:, 1])
    height = -np.percentile(rays[ranges <= np.percentile(ranges, 20), 2], 10)
    # One sensor at the origin has most of its points near it.
    if len(points) > 2 * SURVEY_POINTS or not 0.1 < height < 6 or np.median(ranges) > 0.5 * ranges.max():
        return SimulationSettings(setting="outdoors")
    beam, azimuth = _steps(rays[ranges >= np.median(ranges)])
    return SimulationSettings(
        setting="outdoors",
        sensor="spinning",
        beam_step=beam,
        azimuth_step=azimuth,
        sensor_height=float(height),
    )


def _roofed_share(heights: np.ndarray, cells: np.ndarray, counts: np.ndarray) -> float:
    """Of the plan's cells, those with many points in one thin layer at their top, well over their bottom."""
    top, bottom = np.full(len(counts), -np.inf), np.full(len(counts), np.inf)
    np.maximum.at(top, cells, heights)
    np.minimum.at(bottom, cells, heights)
    at_top = np.bincount(cells, heights > top[cells] - 0.15)
    return float(np.mean((top - bottom > 2) & (at_top >= np.maximum(0.2 * counts, 5))))


def directions(rays: np.ndarray) -> np.ndarray:
    """(n, 3) azimuth and elevation in degrees, and zero."""
    angles = np.arctan2(rays[:, 1], rays[:, 0]), np.arctan2(rays[:, 2], np.hypot(rays[:, 0], rays[:, 1]))
    return np.degrees(np.column_stack([*angles, np.zeros(len(rays))])).astype(np.float32)


def _steps(rays: np.ndarray) -> tuple[float, float]:
    """Degrees between beams, and between the rays of one beam, which are each other's nearest."""
    angles = directions(rays)
    gaps = torch.cdist(torch.from_numpy(sample(angles, 128)).double(), torch.from_numpy(angles).double())
    nearest = gaps.topk(min(NEIGHBOURS + 1, len(angles)), largest=False).values.numpy()
    azimuth = np.median(nearest[:, min(2, len(angles) - 1)])
    share = np.pi * np.median(nearest[:, -1]) ** 2 / NEIGHBOURS  # square degrees
    azimuth = np.clip(azimuth, 0.05, 1.0)
    return float(np.clip(share / azimuth, 0.1, 3.0)), float(azimuth)


def resampled(points: np.ndarray, viewpoint: np.ndarray, lidar: SimulationSettings) -> np.ndarray:
    """No more of an object's (n, 3) points than the lidar would return from there."""
    if lidar.beam_step is None or lidar.azimuth_step is None:
        return points
    steps = np.array([lidar.azimuth_step, lidar.beam_step, 1], np.float32)
    return points[ops.voxel_sample(directions(points - viewpoint) / steps, 1.0)]
