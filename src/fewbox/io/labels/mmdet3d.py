"""mmdetection3d's text files, whose z is the bottom of a box in some projects and its centre in others."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from fewbox.common.atomic import write_text
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels.base import LabelFile, LabelFormat
from fewbox.io.labels.lines import number_words, one_word, parse_numbers, split_lines
from fewbox.io.labels.model import Labels, checked_boxes
from fewbox.io.labels.rotations import level_rows
from fewbox.io.reading import Refusal, open_text, read_text, reading
from fewbox.io.scans import read_scan_with
from fewbox.io.scans.formats import SCAN_FORMATS, has_scan_beside
from fewbox.io.scans.headerless import BIN_COLUMNS
from fewbox.io.settings import SETTINGS_FILE, FileSettings
from fewbox.io.tables import is_number

_ENOUGH_BOXES = 20
_MOST_POINTS = 500_000
_NUMBERS = 7  # on a line, before the class
_MANY_ROWS = 80  # more than a label file usually has; even long rows of points put as many in a sample


class MMDet3D(LabelFormat):
    label_file, scan_folder, scan_suffixes = "labels/{}.txt", "points", (".bin",)
    stated_in, has_scores = SETTINGS_FILE, False

    def recognises(self, file: LabelFile) -> bool:
        return _is_box(file.first_row)

    def may_be_points(self, file: LabelFile) -> bool:
        """A point with a colour, an intensity and a class name has as many words as a box."""
        rows = list(split_lines(file.text or ""))[:-1]
        colored = all(word.isdecimal() and int(word[:4]) < 256 for words in rows for word in words[3:6])
        is_long = len(rows) >= _MANY_ROWS
        return is_number(file.first_row[-1]) or (is_long and (colored or not has_scan_beside(file.path)))

    def read(self, file: LabelFile) -> Labels:
        path, stated, boxes = file.path, file.stated_format(), _as_written(file.text or "")
        if stated not in ("mmdet3d", "mmdet3d-center"):
            columns = file.settings.for_file(path).columns
            stated = _measured_format(path.absolute().parent, path.stat().st_mtime_ns // 10**10, columns)
        return Labels(boxes.moved(boxes.size * (0, 0, 0.5)) if stated == "mmdet3d" else boxes)

    def write(self, labels: Labels, path: Path, scan: str) -> str:
        rows = level_rows(labels.boxes, self.name)
        if self.name == "mmdet3d":
            rows[:, 2] -= rows[:, 5] / 2
        lines = (
            [*number_words(row), one_word(label)]
            for label, row in zip(labels.boxes.labels, rows, strict=True)
        )
        return "".join(" ".join(words) + "\n" for words in lines)

    def update_project(self, root: Path, scans: Mapping[str, Labels], with_scans: bool) -> None:
        if not (root / SETTINGS_FILE).exists():
            columns = f"columns = {BIN_COLUMNS}\n" if with_scans else ""
            write_text(root / SETTINGS_FILE, f'label_format = "{self.name}"\n{columns}')


FORMATS = [MMDet3D("mmdet3d", "mmdetection3d"), MMDet3D("mmdet3d-center")]


def _is_box(words: list[str]) -> bool:
    after = words[_NUMBERS:]
    named = len(after) == 1 or (len(after) > 1 and not is_number(after[0]))
    return named and all(map(is_number, words[:_NUMBERS]))


def _as_written(text: str) -> Boxes:
    lines = list(split_lines(text))
    for at, words in enumerate(lines, 1):
        if not _is_box(words):
            raise Refusal(f"box {at}: expected x y z dx dy dz yaw and a class")
    names = [" ".join(words[_NUMBERS:]) for words in lines]
    return checked_boxes(names, parse_numbers([words[:_NUMBERS] for words in lines]))


@lru_cache(8)
def _measured_format(folder: Path, age: int, columns: int | None) -> str:
    """The variant in which a folder's boxes contain the scans' points. `age` only expires the cache."""
    votes: list[float] = []
    for path in sorted(folder.glob("*.txt")):
        places = product(
            (folder, folder.parent / "points", folder.parent), SCAN_FORMATS.keys() - {".txt", ".png"}
        )
        scans = sorted(scan for at, suffix in places if (scan := at / f"{path.stem}{suffix}").is_file())
        if scans and _starts_as_mmdet3d(path):
            with reading(path, "a label file"):
                boxes = _as_written(read_text(path))
            votes += _votes(boxes, read_scan_with(scans[0], FileSettings(columns)).points)
        if np.count_nonzero(votes) >= _ENOUGH_BOXES:
            break
    if abs(sum(votes)) > np.count_nonzero(votes) / 2:
        return "mmdet3d" if sum(votes) > 0 else "mmdet3d-center"
    raise Refusal(
        "its z may be each box's bottom or its centre, and no scan settles it; state"
        ' label_format = "mmdet3d" (bottom) or "mmdet3d-center" in fewbox.toml'
    )


def _starts_as_mmdet3d(path: Path) -> bool:
    with open_text(path, "replace") as file:
        return _is_box(next(split_lines(file.read(4096)), []))


def _votes(boxes: Boxes, points: np.ndarray) -> list[float]:
    """+1 for a box whose z is its bottom, -1 for its centre, 0 where the points do not tell."""
    points = points[:: len(points) // _MOST_POINTS + 1]
    boxes = boxes[:_ENOUGH_BOXES]
    # The half of a box that only one reading covers. It stays clear of z itself, where the floor may be.
    slab = replace(boxes, size=boxes.size * (1.05, 1.05, 0.45))
    above = slab.moved(boxes.size * (0, 0, 0.8)).contains(points).sum(1)
    below = slab.moved(boxes.size * (0, 0, -0.3)).contains(points).sum(1)
    return (1.0 * (above > 2 * below + 4) - (below > 2 * above + 4)).tolist()
