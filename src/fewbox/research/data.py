"""A benchmark's scans: upright and in metres already, with masks where the data set has them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.geometry.scene import BACKGROUND, UNKNOWN, Scene
from fewbox.io.reading import reading
from fewbox.io.scans import read_scan
from fewbox.research.stored import mask_path
from fewbox.training.folder import LabelledFolder

# What training makes of the points of a novel object that is not a shot. The papers do not say.
UNLABELLED = ("background", "ignore", "remove")
CACHED_POINTS = 20_000_000  # about 300 MB: all of FS-Sim, and a fixed part of anything larger


class BenchmarkFolder(LabelledFolder):
    def __init__(self, folder: Path, unlabelled: str = "background") -> None:
        self.unlabelled = unlabelled
        self._cache: dict[tuple[int, tuple[int, ...]], Scene] = {}
        self._points_left = CACHED_POINTS
        super().__init__(folder, "z", "m")
        self.fingerprint += unlabelled

    def read(self, index: int, kept: tuple[int, ...]) -> Scene:
        if (scene := self._cache.get((index, kept))) is None:
            scene = self._read(index, kept)
            if len(scene.points) <= self._points_left:
                self._cache[index, kept], self._points_left = scene, self._points_left - len(scene.points)
        return scene

    def whole(self, index: int) -> Scene:
        """With every box, to score against."""
        return self._read(*self.entries[index])

    def _read(self, index: int, kept: tuple[int, ...]) -> Scene:
        path, boxes = self.files[index].path, self.labels[index].boxes
        points = read_scan(path).points.astype(np.float32)
        chosen = np.isin(np.arange(len(boxes)), kept)
        if (mask := mask_path(path)).exists():
            with reading(mask, "a mask"):
                instance_ids = np.load(mask)
                if instance_ids.shape != (len(points),) or instance_ids.max(initial=BACKGROUND) >= len(boxes):
                    raise ValueError("it does not match its scan and labels")
        elif self.unlabelled == "background":
            # An erased box must not take points from those that it overlaps.
            return Scene(str(path), points, boxes[chosen], instance_ids_from_boxes(points, boxes[chosen]))
        else:
            instance_ids = instance_ids_from_boxes(points, boxes)
        scene = Scene(str(path), points, boxes, instance_ids).with_boxes(chosen)
        assert scene.instance_ids is not None
        erased = scene.instance_ids == UNKNOWN
        if self.unlabelled == "remove":
            return replace(scene, points=points[~erased], instance_ids=scene.instance_ids[~erased])
        if self.unlabelled == "background":
            scene.instance_ids[erased] = BACKGROUND
        return scene
