"""What a label file holds, whatever its format, and the checks that all formats share."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from fewbox.geometry.boxes import Boxes
from fewbox.io.reading import Refusal

DONT_CARE = "DontCare"  # KITTI's word for a place that is not scored
SHARED_STEMS = ("labels", "annotations", "annotation")  # of files that label a whole folder
LONGEST_NAME = 200
LARGEST_YAW = 4 * math.pi  # beyond two turns, the number is in degrees
UNSCORED = math.nextafter(1, 0)  # stands for a missing score among others, and ranks above them
LARGEST_VALUE = 1e12  # more than the Earth's circumference in millimetres


@dataclass(frozen=True, eq=False)
class Labels:
    boxes: Boxes
    complete: bool | None = None  # every object of the labelled classes has a box; None: not stated
    negatives: Boxes = field(default_factory=Boxes.empty)  # rejected: not an object of that label
    ignore: Boxes = field(default_factory=Boxes.empty)  # scoring neither rewards nor punishes these
    reviewed: bool = True  # False: `boxes` are detections that nobody has changed or accepted
    detections: Boxes = field(default_factory=Boxes.empty)  # kept beside a person's boxes, for review
    units: str | None = None  # where the file states one

    def changed(self, change: Callable[[Boxes], Boxes]) -> "Labels":
        """A copy with `change` applied to each of its lists of boxes."""
        lists: dict[str, Any] = {
            name: change(one) for name, one in vars(self).items() if isinstance(one, Boxes)
        }
        return replace(self, **lists)


@lru_cache(4096)
def label_key(name: str) -> str:
    """The same for spellings of one class, such as "Night Stand" and "night_stand"."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip() or name


def checked_boxes(names: Sequence[Any], rows: Any, scores: Sequence[Any] = ()) -> Boxes:
    """Boxes from (n, 7) rows of centre, size and yaw. Unscored ones among scored count as certain."""
    rows = numbers(rows, (7,), "centre, size and yaw")
    if not (rows[:, 3:6] > 0).all():
        at = int((rows[:, 3:6] <= 0).any(1).argmax())
        raise Refusal(f"box {at + 1}: its sizes must be above 0, not {rows[at, 3:6].tolist()}")
    check_radians(rows[:, 6])
    scored = any(score is not None for score in scores)
    confidence = (
        numbers([UNSCORED if score is None else score for score in scores], (), "score") if scored else None
    )
    labels = [_class_name(name) if type(name) in (str, int) else "" for name in names]
    if "" in labels:
        at = labels.index("")
        wanted = f"printable text of 1 to {LONGEST_NAME} characters"
        raise Refusal(f"box {at + 1}: its label must be {wanted}, not {names[at]!r:.60}")
    return Boxes.from_rows(rows, labels, confidence)


def check_radians(angles: np.ndarray) -> None:
    if angles.size and (largest := np.abs(angles).max()) > LARGEST_YAW:
        raise Refusal(f"an angle of {largest:g} looks like degrees; this format takes radians")


def numbers(values: Any, shape: tuple[int, ...], what: str) -> np.ndarray:
    """(n, *shape) finite float64, one entry for each box."""
    if not len(values):
        return np.empty((0, *shape))
    if (array := _as_numbers(values, (len(values), *shape))) is not None:
        return array
    at = next(at for at, value in enumerate(values) if _as_numbers(value, shape) is None)
    wanted = f"{' x '.join(map(str, shape))} finite numbers" if shape else "a finite number"
    raise Refusal(f"box {at + 1}: its {what} must be {wanted}, not {str(values[at])[:120]}")


def _as_numbers(values: Any, shape: tuple[int, ...]) -> np.ndarray | None:
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if array.shape == shape and (np.abs(array) < LARGEST_VALUE).all() else None


@lru_cache(4096)
def _class_name(name: str | int) -> str:
    """The normalised name, or an empty string if it is invalid."""
    text = " ".join(unicodedata.normalize("NFC", str(name)).split())
    unfit = len(text) > LONGEST_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in text)
    return "" if unfit else text


def plain_keys(entry: Any) -> dict[str, Any]:
    """The object with lower-case keys, so that "Yaw" is not skipped."""
    if not isinstance(entry, dict):
        raise Refusal(f"expected an object in braces, not {str(entry)[:40]}")
    return {key.strip().lower().replace("centre", "center"): value for key, value in entry.items()}


def xyz(values: Any) -> dict[str, float]:
    return dict(zip("xyz", map(float, values), strict=True))


def from_xyz(entry: Any) -> list[Any]:
    return [entry["x"], entry["y"], entry["z"]]


def score_entry(score: float | None) -> dict[str, Any]:
    return {} if score in (None, UNSCORED) else {"score": score}


class Spellings:
    """Gives labels that differ only in case or spacing one spelling: the known one, or the first seen."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._by_key: dict[str, str] = {}
        for name in known:
            self.spelt(name)

    def spelt(self, name: str) -> str:
        return self._by_key.setdefault(label_key(name), name)

    def unified(self, labels: Labels) -> Labels:
        return replace(labels, boxes=self.respelt(labels.boxes), negatives=self.respelt(labels.negatives))

    def respelt(self, boxes: Boxes) -> Boxes:
        return replace(boxes, labels=np.array([self.spelt(name) for name in boxes.labels], object))
