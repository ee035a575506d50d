"""The three ways of scanning a layout."""

import math
from typing import NamedTuple

import numpy as np

from fewbox.geometry.sampling import voxel_downsample
from fewbox.simulate.layout import Layout
from fewbox.simulate.sensors.depth_noise import SensorModel, darkness, depth_camera, measure
from fewbox.simulate.sensors.poses import Pose, standing_pose, tabletop_pose
from fewbox.simulate.sensors.raster import aim, rasterise


class Capture(NamedTuple):
    points: np.ndarray  # (N, 3) float32 in the layout's frame
    surfaces: np.ndarray  # (N,) as `Layout.surfaces` numbers them, or NO_SURFACE
    pose: Pose | None  # None: there were several


class Scanner:
    def __init__(self, layout: Layout, points: float, wander: float) -> None:
        self._layout, self._wander = layout, wander
        self._close = layout.scale > 1  # small things, seen from arm's length
        self._rng, self._np_rng = layout.rng, layout.rng.arrays()
        self._points = points  # roughly how many to return
        self._triangles, self._surfaces = layout.surfaces()
        self._dark = darkness(
            self._rng, self._np_rng, np.array([thing.kind is not None for thing in layout.things])
        )

    def depth(self) -> Capture:
        sensor, view = depth_camera(self._rng)
        if self._close:
            calm = self._rng.uniform(0.3, 1)  # sensors made for close range are quieter
            sensor = sensor._replace(
                noise=calm * sensor.noise,
                far_noise=calm * sensor.far_noise,
                ripple=calm * sensor.ripple,
                farthest=self._rng.uniform(1.9, 2.6),
            )
            view *= self._rng.uniform(0.65, 1)  # and such scans are mostly cropped
        else:  # the extra noise stands for the texture that real surfaces have and these shapes lack
            sensor = sensor._replace(
                noise=sensor.noise + self._rng.uniform(0, 0.004),
                farthest=sensor.farthest / self._layout.scale,
            )
        pose, pixels = self._pose(), self._points * (1.6 if self._close else 1.35)
        return Capture(*self._shoot(pose, self._rng.gauss(0, 0.05), view, pixels, sensor), pose)

    def fused(self) -> Capture:
        """Frames from many places, smoothed by averaging and not quite in register."""
        rng, scale = self._rng, self._layout.scale
        sensor = SensorModel(
            farthest=2.0 if self._close else rng.uniform(4.5, 7) / scale,
            noise=rng.uniform(0.001, 0.006) / scale,
            warp=rng.uniform(0, 0.001),
            blur=1.0,
            grazing=0.2,
            edge_loss=rng.uniform(0, 0.5),
        )
        count, drift = (
            rng.randint(3, 6) if self._close else rng.randint(6, 11),
            rng.uniform(0, 0.008) / scale,
        )
        frames = []
        for _ in range(count):
            points, surfaces = self._shoot(
                self._pose(math.pi, 0.45), 0.0, 1.3, 2.6 * self._points / count, sensor
            )
            frames.append((points + self._np_rng.normal(0, drift, 3).astype(np.float32), surfaces))
        points, surfaces = _joined(frames)
        even = voxel_downsample(points, 0.025 / scale * math.sqrt(30_000 / self._points))
        return Capture(points[even], surfaces[even], None)

    def laser(self) -> Capture:
        """Every direction but straight down, from one or two stations."""
        rng = self._rng
        sensor = SensorModel(
            nearest=0.3,
            farthest=2.0 if self._close else 40.0,
            noise=rng.uniform(0.001, 0.012) / self._layout.scale,
            grazing=0.05,
            flying=rng.uniform(0, 0.15),
            ghosts=rng.choice([0.0, 0.3]),
        )
        stations = [self._pose(math.pi) for _ in range(rng.choice([1, 1, 2]))]
        frames = []
        for station in stations:
            # Five faces of a cube, or the one that holds the table. The ceiling needs few points.
            faces = [(station.yaw + side * math.pi / 2, 0.0, 0.36) for side in range(4)] + [
                (station.yaw, math.pi / 2, 0.06)
            ]
            for yaw, pitch, share in [(station.yaw, station.pitch, 3.0)] if self._close else faces:
                pixels = share * self._points / len(stations)
                frames.append(
                    self._shoot(Pose(station.position, yaw, pitch), 0.0, math.pi / 2, pixels, sensor, 1.0)
                )
        return Capture(*_joined(frames), stations[0] if len(stations) == 1 else None)

    def _pose(self, around: float = 1.0, wander: float | None = None) -> Pose:
        if self._layout.is_table:
            return tabletop_pose(self._layout, around)
        return standing_pose(self._layout, self._wander if wander is None else wander)

    def _shoot(
        self, pose: Pose, roll: float, view: float, pixels: float, sensor: SensorModel, aspect: float = 4 / 3
    ) -> tuple[np.ndarray, np.ndarray]:
        camera = aim(*pose, roll, view, pixels, aspect)
        inverse_depth, hit = rasterise(self._triangles, camera)
        return measure(inverse_depth, self._surfaces.take(hit), camera, sensor, self._dark, self._np_rng)


def _joined(frames: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    points, surfaces = zip(*frames, strict=True)
    return np.concatenate(points), np.concatenate(surfaces)
