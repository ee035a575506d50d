"""Which classes are taught together, at what scale, and from which lesson."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewbox.geometry.scene import WORKING_SIDE, working_scale
from fewbox.lesson import Lesson
from fewbox.teaching.course import Course, Example

WIDEST_RATIO = 5.0  # between the sizes of classes that share a scale
SIDES_IN_REACH = (0.3, 3.2)  # the longest sides, at its scale, of what a lesson can find


@dataclass(frozen=True, eq=False)
class Topic:
    """The makings of one new lesson."""

    parent: int  # the lesson that it starts from
    scale: float
    classes: tuple[str, ...]
    known: tuple[str, ...]  # those of them that it takes over from the parent
    examples: list[Example]

    def with_at_most(self, count: int) -> "Topic":
        """With `count` examples of each class that has more, evenly spread over the folder."""
        kept: set[Example] = set()
        for name in self.classes:
            own = [example for example in self.examples if example.label == name]
            kept.update(own[at * len(own) // count] for at in range(count) if own)
        return replace(self, examples=[example for example in self.examples if example in kept])


def plan_topics(lessons: Sequence[Lesson], course: Course) -> list[Topic]:
    sizes: dict[str, list[np.ndarray]] = {}
    for example in course.examples:
        sizes.setdefault(example.label, []).append(example.size)
    taught = set(sizes)
    for box in (box for scan in course.scans for box in scan.negatives if box.label not in taught):
        sizes.setdefault(box.label, []).append(box.size)
    sides = {name: float(np.median(np.max(own, axis=1))) for name, own in sizes.items()}

    parents = {}
    for name, side in sides.items():
        scaled = {number: side * one.scale for number, one in enumerate(lessons) if name in one.shown}
        in_reach = [
            number for number, side in scaled.items() if SIDES_IN_REACH[0] <= side <= SIDES_IN_REACH[1]
        ]
        # A rejected box is one that some lesson found, whatever its size.
        if owners := in_reach or ([] if name in taught else list(scaled)):
            parents[name] = min(owners, key=lambda number: abs(np.log(scaled[number] / WORKING_SIDE)))
    groups: dict[tuple[int, float], list[str]] = {}
    for name, parent in parents.items():
        groups.setdefault((parent, lessons[parent].scale), []).append(name)
    for names in _alike_in_size({name: sides[name] for name in sorted(taught - set(parents))}):
        middle = np.sqrt(sides[names[0]] * sides[names[-1]])
        groups.setdefault((0, working_scale(np.full((1, 3), middle))), []).extend(names)
    return [
        Topic(
            parent,
            scale,
            tuple(sorted(names)),
            tuple(name for name in names if name in parents),
            [example for example in course.examples if example.label in names],
        )
        for (parent, scale), names in groups.items()
    ]


def _alike_in_size(sides: dict[str, float]) -> list[list[str]]:
    """Runs of classes, smallest first, split at their widest gap until each is narrow enough."""
    names = sorted(sides, key=sides.__getitem__)
    if not names:
        return []
    if sides[names[-1]] <= WIDEST_RATIO * sides[names[0]]:
        return [names]
    cut = 1 + int(np.diff(np.log([sides[name] for name in names])).argmax())
    return [run for part in (names[:cut], names[cut:]) for run in _alike_in_size({n: sides[n] for n in part})]
