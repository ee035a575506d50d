"""Which of a folder's files are scans, and which hold labels."""

import os
import unicodedata
from collections.abc import Collection
from itertools import product
from pathlib import Path

from fewbox.io.labels.labelcloud import CLASSES_FILE
from fewbox.io.labels.lines import is_kitti, is_mmdet3d, words_of
from fewbox.io.labels.parsing import TEXT_SUFFIXES
from fewbox.io.labels.supervisely import FRAMES_FILE, KEYS_FILE, META_FILE
from fewbox.io.labels.table import find_header
from fewbox.io.reading import open_text, read_text, reading
from fewbox.io.scans import READERS
from fewbox.io.scans.depth import is_depth_image
from fewbox.io.scans.text import SAMPLE
from fewbox.io.scans.text_layout import point_rows
from fewbox.io.settings import FileSettings
from fewbox.io.tables import is_number

# Folders of scans, each with the folder beside it that holds their labels.
LABEL_FOLDERS = {
    "pointclouds": "labels",  # labelCloud
    "points": "labels",  # mmdetection3d
    "scans": "labels",
    "lidar": "label",  # SUSTechPOINTS
    "pointcloud": "ann",  # Supervisely
    "point_clouds": "annotations",  # Datumaro, with a subfolder for each subset
    "velodyne": "label_2",  # KITTI
}
BAG_SUFFIXES = (".bag", ".mcap", ".db3")
_PROJECT_FILES = (CLASSES_FILE, META_FILE, KEYS_FILE, FRAMES_FILE)
_FEWEST_ROWS = 5  # a camera matrix or a pose has fewer
_MANY_ROWS = 80  # for a file of boxes; even long rows of points put as many in the sample


def is_bag(path: Path) -> bool:
    """A ROS 1 bag, or a ROS 2 bag: its folder, or one file of it."""
    if not os.path.isdir(path):
        return path.suffix in BAG_SUFFIXES
    zipped = tuple(f"{suffix}{more}" for suffix in BAG_SUFFIXES for more in ("", ".zstd"))
    return os.path.isfile(path / "metadata.yaml") and bool(files_in(path, zipped))


def subfolders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in _entries(folder) if entry.is_dir()]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Without hidden files, such as the ._ twins that macOS leaves, and Excel's ~$ locks."""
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
    paths = files_in(folder, tuple(READERS), stems)
    has_gltf = any(path.suffix.lower() == ".gltf" for path in paths)
    has_images = any(path.suffix.lower() == ".png" for path in paths)
    has_camera = has_images and settings.for_file(paths[0]).intrinsics is not None

    def is_scan(path: Path) -> bool:
        match path.suffix.lower():
            case ".png":
                return has_camera and (not os.access(path, os.R_OK) or is_depth_image(path))
            case ".bin":
                return not has_gltf  # it is then the mesh's buffer
            case suffix:
                return suffix not in TEXT_SUFFIXES or text_kind(path) == "points"

    return list(filter(is_scan, paths))


def label_files_in(folder: Path, stems: Collection[str] | None = None) -> list[Path]:
    """JSON first, so that it is trusted over a table of the same name."""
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
        return "points"  # so that it is named when it is read, and stops no other file
    with reading(path, "a text file"):
        with open_text(path, "replace") as file:
            text = file.read(SAMPLE)
        lines, first = text.splitlines(), words_of(text[:2000])[:1]
        if find_header(lines):
            return "boxes"
        if path.suffix.lower() != ".txt":
            return "points" if point_rows(lines[:100])[1] else "other"
        in_label_folder = path.absolute().parent.name in LABEL_FOLDERS.values()
        if not text.strip():  # the labels of a scan with no objects, if there is such a scan
            return "boxes" if in_label_folder or _has_scan_beside(path) else "other"
        for words in filter(lambda words: is_mmdet3d(words) or is_kitti(words), first):
            # A class may be a number: eight numbers are a box in a folder of labels, and a point elsewhere.
            named = words[-1] if is_mmdet3d(words) else words[0]
            if in_label_folder or not (
                is_number(named) or (is_mmdet3d(words) and _are_named_points(path, text))
            ):
                return "boxes"
        return "points" if len(point_rows(lines[:100])[1]) >= _FEWEST_ROWS else "other"


def _are_named_points(path: Path, text: str) -> bool:
    """A point with its colour, its intensity and the name of its class has as many words as a box."""
    rows = words_of(text)[:-1]
    colored = all(word.isdecimal() and int(word[:4]) < 256 for words in rows for word in words[3:6])
    return len(rows) >= _MANY_ROWS and (colored or not _has_scan_beside(path))


def _has_scan_beside(path: Path) -> bool:
    return any(path.with_suffix(suffix).exists() for suffix in READERS if suffix not in TEXT_SUFFIXES)


def without_scan_suffix(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in READERS else name


def name_key(name: str) -> str:
    """Equal for names that Windows or macOS take for the same."""
    return unicodedata.normalize("NFC", name).casefold()
