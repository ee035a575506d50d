"""A few-shot task: all the boxes of the base classes, and K of each novel one."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from fewbox.common.atomic import write_text
from fewbox.errors import FewboxError
from fewbox.io.labels import Spellings
from fewbox.training.folder import Entry, FolderScenes, LabelledFolder

SCANS_FOR_PRIOR = 100  # of a class; more would not move its mean size

Shot = tuple[int, int]  # a scan of the folder, and a box of that scan


@dataclass(frozen=True, eq=False)
class Task:
    folder: LabelledFolder
    scans: Sequence[int]  # those to train on
    classes: tuple[str, ...]
    novel: tuple[str, ...]  # empty where every class has all its boxes
    shots: int
    seed: int

    def __post_init__(self) -> None:
        for name in self.novel:
            if (count := len(self._boxes_of.get(name, []))) < self.shots:
                raise FewboxError(
                    f"{self.folder.path}: has {count} boxes of {name!r}, too few for {self.shots} shots"
                )

    @property
    def base(self) -> tuple[str, ...]:
        return tuple(name for name in self.classes if name not in self.novel)

    @property
    def supported(self) -> tuple[str, ...]:
        """The classes of the support set."""
        return self.novel or self.classes

    def draw(self, name: str) -> list[Shot]:
        """K boxes of the class. For one seed, the draw for a smaller K is the start of this one."""
        boxes = self._boxes_of.get(name, [])
        order = np.random.default_rng([self.seed, zlib.crc32(name.encode())]).permutation(len(boxes))
        return [boxes[index] for index in order[: self.shots]]

    def save_manifest(self, folder: Path) -> None:
        """For each novel class, each shot's scan and its place in that scan's label file."""
        files = self.folder.files
        shots = {
            name: [{"scan": files[s].name, "box": box} for s, box in self.draw(name)] for name in self.novel
        }
        if shots:
            write_text(
                folder / "draw" / "shots.json", json.dumps({"seed": self.seed, "shots": shots}, indent=1)
            )

    @cached_property
    def scenes(self) -> FolderScenes:
        """Every training scan, with its base boxes and shots."""
        return self._scenes(self.scans, self.base, self.novel)

    @cached_property
    def base_scenes(self) -> FolderScenes:
        """Every training scan, with no novel box."""
        return self._scenes(self.scans, self.base, ())

    @cached_property
    def support(self) -> FolderScenes:
        """The scans that hold a shot, with their base boxes too."""
        return self._scenes(self._scans_with_shots(self.supported), self.base, self.novel)

    @cached_property
    def balanced(self) -> FolderScenes:
        """K boxes of every class, base or novel, and no others."""
        return self._scenes(self._scans_with_shots(self.classes), (), self.classes)

    def oversampled(self, copies: int) -> FolderScenes:
        """`scenes`, in which those that hold a novel shot come `copies` times."""
        extra = list(self.support.entries) * (copies - 1) if self.novel else []
        return replace(self.scenes, entries=[*self.scenes.entries, *extra])

    @cached_property
    def scale(self) -> float:
        return self.folder.scale_for(self._entries(self.scans, self.base, self.novel))

    @cached_property
    def size_priors(self) -> np.ndarray:
        """(C, 3) mean sizes at the model's scale. A novel class's is that of its shots."""
        priors = np.ones((len(self.classes), 3))
        for prior, name in zip(priors, self.classes, strict=True):
            holding = [entry for entry in self.scenes.entries if name in self.scenes.labels(entry)]
            boxes = (self.folder.read(*entry).boxes for entry in holding[:SCANS_FOR_PRIOR])
            if sizes := [part.size[part.labels == name] for part in boxes]:
                prior[:] = np.concatenate(sizes).mean(0) * self.scale
        return priors

    @cached_property
    def _boxes_of(self) -> dict[str, list[Shot]]:
        boxes: dict[str, list[Shot]] = {}
        for scan in self.scans:
            for box, name in enumerate(self.folder.labels[scan].boxes.labels):
                boxes.setdefault(name, []).append((scan, box))
        return boxes

    def _scans_with_shots(self, names: Sequence[str]) -> list[int]:
        return sorted({scan for name in names for scan, _ in self.draw(name)})

    def _entries(self, scans: Sequence[int], whole: Sequence[str], few: Sequence[str]) -> list[Entry]:
        """The scans with all boxes of the classes in `whole`, and the shots of those in `few`."""
        shots = {shot for name in few for shot in self.draw(name)}
        entries = []
        for scan in scans:
            names = enumerate(self.folder.labels[scan].boxes.labels)
            entries.append(
                Entry(scan, tuple(box for box, name in names if name in whole or (scan, box) in shots))
            )
        return entries

    def _scenes(self, scans: Sequence[int], whole: Sequence[str], few: Sequence[str]) -> FolderScenes:
        return FolderScenes(self.folder, self._entries(scans, whole, few), self.scale)


def find_classes(folder: LabelledFolder, names: Sequence[str]) -> tuple[str, ...]:
    """The folder's own spellings of the names, once each."""
    found = [Spellings(folder.classes).spelt(name) for name in names]
    if (missing := next((name for name in found if name not in folder.classes), None)) is not None:
        raise FewboxError(f"{folder.path}: has no box of {missing!r}, only of {', '.join(folder.classes)}")
    return tuple(name for name in folder.classes if name in found)
