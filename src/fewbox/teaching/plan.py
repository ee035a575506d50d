"""Which classes are taught together, at what scale, and from which submodel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewbox.geometry.ground import Band
from fewbox.geometry.scene import WORKING_SIDE, working_scale
from fewbox.model.submodel import INDOORS, OUTDOORS, Submodel, base_for
from fewbox.simulate import SimulationSettings
from fewbox.teaching.support import Example, SupportSet
from fewbox.training.windows import INDOOR_BAND

WIDEST_RATIO = 5.0  # between the sizes of classes that share a scale
SIDES_IN_REACH = (0.3, 3.2)  # the longest sides, at its scale, of what a submodel can find
# Outdoors, sizes are geometric means of the sides, and classes must be more alike to share a scale.
OUTDOOR_RATIO, OUTDOOR_SIDE, LONGEST_OUTDOORS = 2.0, 0.75, 2.0
OUTDOOR_CLEARANCE = 0.18
CLEARANCE_SHARE = 0.3  # of the lowest example's height
CEILING_FACTOR = 1.5  # on the tallest example's height
# Things that are lower than this many metres, or whose examples are off the ground, may be up on others.
LOWEST_UNDER_A_CEILING = 1.0


@dataclass(frozen=True, eq=False)
class ClassGroup:
    """Classes that share one new submodel."""

    parent: int  # the submodel that it starts from
    scale: float
    classes: tuple[str, ...]
    known: tuple[str, ...]  # those of them that it takes over from the parent
    examples: list[Example]
    band: Band
    lidar: SimulationSettings | None  # outdoors

    def by_class(self, rows: Any) -> dict[str, Any]:
        """Each class's share of an array or tensor that has a row for each example."""
        labels = np.array([example.label for example in self.examples], object)
        return {name: rows[np.flatnonzero(labels == name)] for name in self.classes}

    def with_at_most(self, count: int) -> "ClassGroup":
        """With `count` examples of each class that has more, evenly spread over the folder."""
        kept: set[Example] = set()
        for name in self.classes:
            own = [example for example in self.examples if example.label == name]
            kept.update(own[at * len(own) // count] for at in range(count) if own)
        return replace(self, examples=[example for example in self.examples if example in kept])


def group_classes(submodels: Sequence[Submodel], support: SupportSet) -> list[ClassGroup]:
    sizes: dict[str, list[np.ndarray]] = {}
    for example in support.examples:
        sizes.setdefault(example.label, []).append(example.size)
    taught = set(sizes)
    for box in (box for scan in support.scans for box in scan.negatives if box.label not in taught):
        sizes.setdefault(box.label, []).append(box.size)
    sides = {name: float(np.median(np.max(own, axis=1))) for name, own in sizes.items()}

    parents = {}
    for name, side in sides.items():
        scaled = {number: side * one.scale for number, one in enumerate(submodels) if name in one.shown}
        in_reach = [
            number for number, side in scaled.items() if SIDES_IN_REACH[0] <= side <= SIDES_IN_REACH[1]
        ]
        # A rejected box is one that some submodel found, whatever its size.
        if choices := in_reach or ([] if name in taught else list(scaled)):
            parents[name] = min(choices, key=lambda number: abs(np.log(scaled[number] / WORKING_SIDE)))
    groups: dict[tuple[int, float], list[str]] = {}
    for name, parent in parents.items():
        groups.setdefault((parent, submodels[parent].scale), []).append(name)
    fresh = [example for example in support.examples if example.label not in parents]
    outdoors = {example.label for example in fresh if _lidar(support, [example])}
    indoors = {name: sides[name] for name in sorted(taught - set(parents) - outdoors)}
    for names in _alike_in_size(indoors, WIDEST_RATIO):
        middle = np.sqrt(sides[names[0]] * sides[names[-1]])
        groups.setdefault((base_for(submodels, INDOORS), working_scale(np.full((1, 3), middle))), []).extend(
            names
        )
    means = {name: float(np.median(np.prod(sizes[name], axis=1))) ** (1 / 3) for name in sorted(outdoors)}
    for names in _alike_in_size(means, OUTDOOR_RATIO):
        scale = float(OUTDOOR_SIDE / np.sqrt(means[names[0]] * means[names[-1]]))
        scale = min(scale, LONGEST_OUTDOORS / max(sides[name] for name in names))
        groups.setdefault((base_for(submodels, OUTDOORS), scale), []).extend(names)

    planned = []
    for (parent, scale), names in groups.items():
        examples = [example for example in support.examples if example.label in names]
        known, lidar = tuple(name for name in names if name in parents), _lidar(support, examples)
        bands = [_band(examples, scale, lidar is not None)] if examples else []
        bands += [submodels[parent].band] if known else []
        band = Band(min(band.clearance for band in bands), max(band.ceiling for band in bands))
        planned.append(ClassGroup(parent, scale, tuple(sorted(names)), known, examples, band, lidar))
    return planned


def _lidar(support: SupportSet, examples: Sequence[Example]) -> SimulationSettings | None:
    """That of the first outdoor scan among the examples'."""
    lidars = (support.scans[example.scan].lidar for example in examples if example.scan is not None)
    return next((lidar for lidar in lidars if lidar is not None), None)


def _band(examples: Sequence[Example], scale: float, outdoors: bool) -> Band:
    lowest = scale * min(float(example.points[:, 2].max()) for example in examples)
    clearance = min(
        OUTDOOR_CLEARANCE if outdoors else INDOOR_BAND.clearance, CLEARANCE_SHARE * max(lowest, 0)
    )
    tallest = max(float(example.size[2]) for example in examples)
    grounded = all(example.elevation < 0.5 * example.size[2] for example in examples)
    if outdoors and grounded and tallest > LOWEST_UNDER_A_CEILING:
        return Band(clearance, CEILING_FACTOR * tallest * scale + 0.1)
    return Band(clearance)


def _alike_in_size(sides: dict[str, float], widest_ratio: float) -> list[list[str]]:
    """Runs of classes, smallest first, split at their widest gap until each is narrow enough."""
    names = sorted(sides, key=sides.__getitem__)
    if not names:
        return []
    if sides[names[-1]] <= widest_ratio * sides[names[0]]:
        return [names]
    cut = 1 + int(np.diff(np.log([sides[name] for name in names])).argmax())
    parts = ({name: sides[name] for name in part} for part in (names[:cut], names[cut:]))
    return [run for part in parts for run in _alike_in_size(part, widest_ratio)]
