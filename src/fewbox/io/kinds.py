"""Which of a folder's files are scans, and which hold labels."""

import os
from collections.abc import Collection
from itertools import product
from pathlib import Path

from fewbox.io.labels.base import LabelFile
from fewbox.io.labels.formats import FORMATS
from fewbox.io.reading import open_text, read_text, reading
from fewbox.io.scans.formats import (
    BAG_SUFFIXES,
    SCAN_FORMATS,
    TEXT_SUFFIXES,
    has_scan_beside,
)
from fewbox.io.scans.text import SAMPLE
from fewbox.io.scans.text_layout import point_rows
from fewbox.io.settings import FileSettings

# The name of each scan folder, with that of the label folder beside it.
LABEL_FOLDERS = {scans: labels for one in FORMATS.values() for scans, labels in one.folders.items()}
LABEL_FOLDERS["scans"] = "labels"
_PROJECT_FILES = {name for format in FORMATS.values() for name in format.project_files}
_FEWEST_ROWS = 5  # a camera matrix or a pose has fewer


def is_bag(path: Path) -> bool:
    """A ROS 1 bag, or a ROS 2 bag: its folder, or one file of it."""
    if not os.path.isdir(path):
        return path.suffix in BAG_SUFFIXES
    zipped = tuple(f"{suffix}{more}" for suffix in BAG_SUFFIXES for more in ("", ".zstd"))
    return os.path.isfile(path / "metadata.yaml") and bool(files_in(path, zipped))


def subfolders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in _entries(folder) if entry.is_dir()]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Without hidden files, such as the ._ files that macOS leaves, and Excel's ~$ locks."""
    with reading(folder, "a folder"), os.scandir(folder) as entries:
        return sorted((e for e in entries if not e.name.startswith((".", "~$"))), key=lambda e: e.name)


def files_in(folder: Path, suffixes: tuple[str, ...], stems: Collection[str] | None = None) -> list[Path]:
    """With `stems`, only files of those names are looked for, which takes no longer in a large folder."""
    if stems is not None:
        names = ((stem + suffix, stem + suffix.upper()) for stem, suffix in product(sorted(stems), suffixes))
        first = (next((name for name in pair if os.path.isfile(f"{folder}/{name}")), None) for pair in names)
        return [folder / name for name in first if name]
    return [folder / e.name for e in _entries(folder) if e.name.lower().endswith(suffixes) and not e.is_dir()]


def scans_in(folder: Path, settings: FileSettings, stems: Collection[str] | None = None) -> list[Path]:
    paths = files_in(folder, tuple(SCAN_FORMATS), stems)
    ambiguous = {format for path in paths if (format := SCAN_FORMATS[path.suffix.lower()]).ambiguous}
    recognised = {path for format in ambiguous for path in format.module.recognise(paths, settings)}

    def is_scan(path: Path) -> bool:
        if (suffix := path.suffix.lower()) in TEXT_SUFFIXES:
            return text_kind(path) == "points"
        return path in recognised or not SCAN_FORMATS[suffix].ambiguous

    return list(filter(is_scan, paths))


def label_files_in(folder: Path, stems: Collection[str] | None = None) -> list[Path]:
    """JSON first, so that it takes precedence over a table of the same name."""
    listed = [path for path in files_in(folder, (".json",), stems) if not _describes_the_project(path)]
    return listed + [path for path in files_in(folder, TEXT_SUFFIXES, stems) if text_kind(path) == "boxes"]


def _describes_the_project(path: Path) -> bool:
    """Unless it holds the boxes of a scan that happens to have that name."""
    if path.name not in _PROJECT_FILES:
        return False
    with reading(path, "a project file"):
        return '"boxes"' not in read_text(path)


def text_kind(path: Path) -> str:
    """What a text file holds, by its first lines: "points", "boxes" or "other"."""
    if not os.access(path, os.R_OK):
        return "points"  # so that the error comes when it is read, and does not stop the listing
    with reading(path, "a text file"):
        with open_text(path, "replace") as file:
            text = file.read(SAMPLE)
        sample, is_txt = LabelFile(path, text), path.suffix.lower() == ".txt"
        in_label_folder = path.absolute().parent.name in LABEL_FOLDERS.values()
        if is_txt and not text.strip():  # the labels of a scan with no objects, if there is such a scan
            return "boxes" if in_label_folder or has_scan_beside(path) else "other"
        # A class may be a number: eight numbers are a box in a label folder, and a point elsewhere.
        formats = (format for format in FORMATS.values() if format.recognises(sample))
        if any(in_label_folder or not format.may_be_points(sample) for format in formats):
            return "boxes"
        rows = len(point_rows(text.splitlines()[:100])[1])
        return "points" if rows >= (_FEWEST_ROWS if is_txt else 1) else "other"
