"""The public face: load, teach, detect, save."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from fewbox.common.arguments import checked
from fewbox.common.devices import pick_device
from fewbox.common.progress import Progress, silent
from fewbox.common.thresholds import DEFAULT_MIN_SCORE, check_min_score
from fewbox.detections import Detections
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.failed_returns import without_failed_returns
from fewbox.geometry.frame import Frame, find_frame
from fewbox.geometry.frame.up import up_option
from fewbox.geometry.scan import Scan
from fewbox.geometry.tiles import best_of_overlapping
from fewbox.io.labels import Spellings
from fewbox.io.scans import as_scan_and_mask
from fewbox.model.file import BUNDLED_MODEL, load_model, save_model
from fewbox.model.inference import find_classes
from fewbox.model.masks import PointMasks
from fewbox.model.rejections import without_rejected
from fewbox.model.submodel import Submodel
from fewbox.tracking.streams import Stream


class Detector:
    """Finds objects in scans. It never changes: `teach` returns a new one.

    Example:
        ```python
        detector = Detector.load().teach("labelled/")
        detector.detect("room.ply").save("found/room.json")
        ```
    """

    def __init__(self, submodels: Sequence[Submodel]) -> None:
        self.submodels = tuple(submodels)

    @classmethod
    @checked
    def load(cls, path: str | Path | None = None, device: str | torch.device = "auto") -> "Detector":
        """Open a model.

        Args:
            path: A file that `save` wrote. By default, the bundled model.
            device: A PyTorch device. `auto` takes a CUDA device if there is one.

        Example:
            `Detector.load("mine.safetensors", device="cpu")`
        """
        chosen = pick_device(device)
        submodels = load_model(BUNDLED_MODEL if path is None else path)
        for submodel in submodels:
            submodel.network.to(chosen)
        return cls(submodels)

    @checked
    def save(self, path: str | Path) -> None:
        """Write the model to one safetensors file.

        Args:
            path: Where to. An existing file is replaced only if it is a fewbox model.

        Example:
            `detector.save("mine.safetensors")`
        """
        save_model(path, self.submodels)

    @property
    def classes(self) -> tuple[str, ...]:
        """Those that `detect` reports: the ones that were taught or, before any teaching, the base's."""
        taught = [submodel for submodel in self.submodels if submodel.pretrained is None] or self.submodels
        return tuple(dict.fromkeys(name for submodel in taught for name in submodel.shown))

    @property
    def all_classes(self) -> tuple[str, ...]:
        """Those that `detect` can be asked for."""
        return tuple(dict.fromkeys(name for submodel in self.submodels for name in submodel.shown))

    @property
    def taught_on(self) -> list[tuple[float, float]]:
        return [one for submodel in self.submodels for one in submodel.taught_on]

    def choose_classes(self, names: str | Iterable[str] | None) -> tuple[str, ...]:
        """`names` as the model spells them. None stands for `classes`."""
        if names is None:
            return self.classes
        known = self.all_classes
        spelt = Spellings(known).spelt
        chosen = tuple(
            dict.fromkeys(spelt(str(name)) for name in ([names] if isinstance(names, str) else names))
        )
        if unknown := [name for name in chosen if name not in known]:
            raise FewboxError(f"the model has no class {unknown[0]!r}; it has {', '.join(known)}")
        return chosen

    @checked
    def detect(
        self,
        scan: str | Path | Scan | Any,
        min_score: float = DEFAULT_MIN_SCORE,
        up: Any = "auto",
        units: str = "auto",
        progress: Progress = silent,
        classes: str | Iterable | None = None,
    ) -> Detections:
        """Find the objects of one scan, in its own coordinates and units.

        Args:
            scan: A path, a `Scan`, or an (N, 3+) array or tensor.
            min_score: Less sure boxes are left out. Use 0.01 to measure AP.
            up: `auto`, an axis such as `z` or `-y`, or a vector that points against gravity.
            units: `auto`, `m`, `cm`, `mm`, `ft` or `in`.
            progress: Called with (task, done, total). It may raise to cancel.
            classes: Some of `all_classes`. By default, `classes`.

        Example:
            `detector.detect("street.pcd", classes=["car"])`
        """
        check_min_score(min_score)
        chosen, (scan, finite) = self.choose_classes(classes), as_scan_and_mask(scan)
        measured = without_failed_returns(scan)
        frame = find_frame(measured, up, units, like=self.taught_on)
        boxes = self.upright_boxes(measured, frame, chosen, min_score, progress)
        return Detections.of(boxes, scan, frame, PointMasks(self.submodels, frame, finite))

    def upright_boxes(
        self, measured: Scan, frame: Frame, chosen: Sequence[str], min_score: float, progress: Progress
    ) -> Boxes:
        """In the model's frame, for a scan that has no failed returns."""
        parts = []
        for submodel in self.submodels:
            if names := [name for name in submodel.shown if name in chosen]:
                points = frame.points_to_model(measured.points, submodel.scale)
                try:
                    boxes = find_classes(submodel, points, names, min_score, measured, progress)
                except FewboxError as error:
                    raise FewboxError(f"{measured.name}: {error}") from error
                parts.append(boxes.scaled(1 / submodel.scale))
        # Two submodels may share a name, for objects of two sizes.
        boxes = best_of_overlapping(Boxes.join(parts))
        rejections = [one for submodel in self.submodels for one in submodel.rejections]
        return without_rejected(boxes, rejections, measured, frame)

    @checked
    def stream(
        self,
        min_score: float = DEFAULT_MIN_SCORE,
        up: Any = "auto",
        units: str = "auto",
        classes: str | Iterable | None = None,
        track: bool = True,
    ) -> Stream:
        """Detect in frames that arrive one at a time, as in a callback. Up and units are settled once.

        Args:
            min_score: As for `detect`, as are `up`, `units` and `classes`.
            track: Whether detections get `ids` and `velocities`.

        Example:
            `stream = detector.stream()`, then `found = stream.update(points)` for each frame.
        """
        return Stream(self, min_score, up, units, classes, track)

    @checked
    def track(
        self,
        frames: str | Path | Iterable,
        min_score: float = DEFAULT_MIN_SCORE,
        up: Any = "auto",
        units: str = "auto",
        classes: str | Iterable | None = None,
        poses: Iterable | None = None,
    ) -> Iterator[Detections]:
        """Yield detections with `ids` and `velocities` for each frame, lazily.

        Args:
            frames: A bag, a folder, or an iterable of anything that `detect` takes.
            min_score: As for `detect`, as are `up`, `units` and `classes`.
            poses: For each frame, a 4 x 4 matrix from the sensor to a fixed frame.

        Example:
            `for found in detector.track("drive.bag"): print(found.ids)`
        """
        return self.stream(min_score, up, units, classes).run(frames, poses)

    @checked
    def teach(
        self,
        folder: str | Path | Iterable,
        instant: bool = False,
        steps: int | None = None,
        seed: int = 0,
        up: Any = "auto",
        units: str = "auto",
        progress: Progress = silent,
    ) -> "Detector":
        """Give a new detector that finds the labelled classes.

        Args:
            folder: A folder of scans with a few labelled boxes, or pairs of points and boxes.
            instant: Build the prototypes only, with no fine-tune.
            steps: The length of the fine-tune, for each scale.
            seed: On one machine, the same seed gives the same model.
            up: As for `detect`, as are `units` and `progress`.

        Example:
            `Detector.load().teach([(points, boxes)], instant=True)`
        """
        from fewbox.teaching import Recipe, read_support_set, teach

        if seed < 0 or (steps or 0) < 0:
            raise FewboxError("the seed and the steps cannot be negative")
        support = read_support_set(folder, self.all_classes, up_option(up), units, progress)
        recipe = Recipe(steps=0 if instant else Recipe.steps if steps is None else steps)
        return Detector(teach(self.submodels, support, recipe, seed, progress))

    def __repr__(self) -> str:
        return f"<Detector of {', '.join(self.classes)}>"
