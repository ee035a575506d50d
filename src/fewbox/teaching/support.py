"""The support set: the examples and labelled scans that `teach` learns from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.common.progress import Progress
from fewbox.common.thresholds import FEWEST_POINTS
from fewbox.errors import ArgumentError, FewboxError
from fewbox.geometry.boxes import Boxes, yaw_rotation
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import find_frame
from fewbox.geometry.instances import instance_ids_from_boxes
from fewbox.geometry.sampling import bounds, sample, voxel_downsample, within
from fewbox.geometry.scan import Scan
from fewbox.geometry.scene import Scene
from fewbox.io.folder import list_scans_to_learn_from
from fewbox.io.labels import Labels, Spellings
from fewbox.io.labels.native import as_labels
from fewbox.io.reading import Refusal, reading
from fewbox.io.scans import as_scan
from fewbox.model.appearance import describe
from fewbox.simulate import SimulationSettings
from fewbox.teaching.lidar import outdoor_lidar
from fewbox.teaching.mapped import mapped_scans
from fewbox.teaching.standalone import read_standalone_examples

SHORTEST, LONGEST = 0.004, 120.0  # metres; an object outside these is a slip in the units
DETAIL = 100  # an example keeps about this many points along its longest side
ALONE = 0.9  # a scan with this share of its points in one box shows no surroundings


@dataclass(frozen=True, eq=False)
class Example:
    """One object, cut out. Lengths are metres."""

    label: str
    name: str  # for messages
    points: np.ndarray  # (n, 3) along the box's axes, from the middle of its bottom face
    point_count: int  # before thinning
    size: np.ndarray  # (3,)
    elevation: float  # of its bottom, above the floor
    scan: int | None  # among the support set's scans; None for an object with no surroundings
    center: np.ndarray  # (3,) in that scan
    yaw: float


@dataclass(frozen=True, eq=False)
class LabelledScan:
    scene: Scene  # its instance ids go by the boxes alone
    negatives: Boxes
    complete: bool
    lidar: SimulationSettings | None  # the simulator's that is most like its sensor; None indoors
    measures: tuple[float, float]  # its unit and its point spacing, in metres
    source: Scan  # for its colours and intensity; its points are those of the scene

    def describe(self, boxes: np.ndarray) -> np.ndarray:
        """The appearance of (n, 7) boxes in the scene."""
        return describe(self.source, self.scene.points, boxes)


@dataclass(frozen=True, eq=False)
class SupportSet:
    scans: list[LabelledScan]
    examples: list[Example]


def read_support_set(
    source: str | Path | Iterable[Any], known: tuple[str, ...], up: str, units: str, progress: Progress
) -> SupportSet:
    """Labels that differ only in case or spacing are one class, spelt as in `known` or as first seen."""
    spellings = Spellings(known)
    support = SupportSet([], [])
    if isinstance(source, str | PathLike):
        for scene in read_standalone_examples(Path(source), up, units):
            support.examples.extend(_cut_examples(replace(scene, boxes=spellings.respelt(scene.boxes)), None))
        where, labelled = source, _from_folder(source, progress)
        mapped = mapped_scans(Path(source), units, progress)
    else:
        where, labelled, mapped = "teach", _from_memory(source), iter(())
    for name, scan, labels in labelled:
        _add_scan(support, name, scan, spellings.unified(labels), up, units)
    for part, boxes in mapped:
        _add_scan(support, part.name, part, spellings.unified(Labels(boxes)), "z", "m")
    if not support.examples and not any(set(scan.negatives.labels) & set(known) for scan in support.scans):
        raise FewboxError(f"{where}: no labelled box to learn from; `fewbox studio` helps to draw some")
    return support


def _from_folder(folder: str | Path, progress: Progress) -> Iterator[tuple[str, Scan, Labels]]:
    files = list_scans_to_learn_from(folder)
    for done, file in enumerate(files, 1):
        if (labels := file.read_labels()) is not None and _says_something(labels):
            yield str(file.label_path), file.read_scan(), labels
        progress("Reading examples", done, len(files))


def _from_memory(pairs: Iterable[Any]) -> Iterator[tuple[str, Scan, Labels]]:
    for number, pair in enumerate(pairs, 1):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ArgumentError("teach: expected a folder or a list of pairs, as [(points, boxes), ...]")
        with reading(name := f"pair {number}", "`Boxes` or a list of dicts"):
            labels = as_labels(pair[1])
            if not np.isfinite(labels.boxes.rows).all() or not (labels.boxes.size > 0).all():
                raise Refusal("its boxes must be finite, with sizes above 0")
        if _says_something(labels):
            yield name, replace(as_scan(pair[0]), name=name), labels


def _says_something(labels: Labels) -> bool:
    return bool(len(labels.boxes) or len(labels.negatives) or labels.complete)


def _add_scan(support: SupportSet, name: str, scan: Scan, labels: Labels, up: str, units: str) -> None:
    scan = without_failed_returns(scan)
    frame = find_frame(scan, up, units, labels.boxes)
    points, boxes = frame.points_to_model(scan.points), frame.boxes_to_model(labels.boxes)
    scene = Scene(name, points, boxes, instance_ids_from_boxes(points, boxes))
    alone = len(boxes) == 1 and boxes.contains(sample(points, 1000), 0.02 * boxes.size.max()).mean() >= ALONE
    support.examples.extend(_cut_examples(scene, None if alone else len(support.scans)))
    if len(points) and not alone:
        lidar = outdoor_lidar(points, frame.points_to_model(np.zeros((1, 3)))[0])
        negatives, measures = frame.boxes_to_model(labels.negatives), (frame.metres_per_unit, frame.spacing)
        support.scans.append(
            LabelledScan(
                scene, negatives, bool(labels.complete), lidar, measures, replace(scan, points=points)
            )
        )


def _cut_examples(scene: Scene, scan: int | None) -> list[Example]:
    examples = []
    for number, box in enumerate(scene.boxes):
        name = f"{scene.name}, box {number + 1} ({box.label})"
        if not SHORTEST <= box.size.max() <= LONGEST:
            raise FewboxError(f"{name}: would be {box.size.max():.3g} m long; are its units right?")
        points = scene.points[scene.instance_ids == number]
        if len(points) < FEWEST_POINTS:  # a box drawn twice, or inside another, owns none
            points = scene.points[scene.boxes[number : number + 1].contains(scene.points)[0]]
        if len(points) < FEWEST_POINTS:
            raise FewboxError(
                f"{name}: holds {len(points) or 'no'} points; are its centre and size in the scan's own "
                "coordinates and units?"
            )
        bottom = box.center - (0, 0, box.size[2] / 2)
        local = (points[voxel_downsample(points, box.size.max() / DETAIL)] - bottom) @ yaw_rotation(box.yaw)
        elevation = 0.0 if scan is None else max(0.0, bottom[2] - _floor_near(scene, box.center, box.size))
        examples.append(
            Example(
                box.label,
                name,
                local.astype(np.float32),
                len(points),
                box.size,
                elevation,
                scan,
                box.center,
                box.yaw,
            )
        )
    return examples


def _floor_near(scene: Scene, center: np.ndarray, size: np.ndarray) -> float:
    points, reach = sample(scene.points, 50_000), np.array([1.5, 1.5, 3]) * size.max()
    near = points[within(points, center - reach, center + reach)]
    return float(bounds(near, len(near) // 50)[0][2]) if len(near) else float(center[2])
