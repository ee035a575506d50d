"""Where a project keeps its scans and its labels, and which of a folder's files are scans."""

import configparser
import os
from pathlib import Path
from typing import NamedTuple

from fewbox.io.labels.labelcloud import CLASSES_FILE
from fewbox.io.labels.lines import is_kitti, is_mmdet3d, words_of
from fewbox.io.labels.parsing import TEXT_SUFFIXES
from fewbox.io.labels.supervisely import KEYS_FILE, META_FILE
from fewbox.io.labels.table import find_header
from fewbox.io.reading import open_text, read_text, reading
from fewbox.io.scans import READERS
from fewbox.io.scans.depth import is_depth_image
from fewbox.io.scans.text import SAMPLE
from fewbox.io.scans.text_layout import point_rows
from fewbox.io.settings import UNSTATED, FileSettings
from fewbox.io.tables import is_number

# Folders of scans, each with the folder beside it that holds their labels.
_PAIRS = {
    "pointclouds": "labels",  # labelCloud
    "points": "labels",  # mmdetection3d
    "scans": "labels",
    "lidar": "label",  # SUSTechPOINTS
    "pointcloud": "ann",  # Supervisely
    "point_clouds": "annotations",  # Datumaro, with a subfolder for each subset
    "velodyne": "label_2",  # KITTI
}
_PROJECT_FILES = (CLASSES_FILE, META_FILE, KEYS_FILE)
EXAMPLES = "examples"  # the folder whose files are each one whole object
_FEWEST_ROWS = 5  # a camera matrix or a pose has fewer
_MANY_ROWS = 80  # for a file of boxes; even long rows of points put as many in the sample


class Part(NamedTuple):
    """Scans, with the folders in which their labels may lie, the most trusted first."""

    scans: list[Path]
    label_folders: list[Path]


def find_parts(folder: Path, settings: FileSettings) -> list[Part]:
    """`folder` may be a plain labelled folder, a tool's project, or one of that project's own folders."""
    own = Part(scans_in(folder, settings), [folder, *_existing(folder / "labels")])
    name, above = folder.resolve().name, _above(folder)
    if own.scans:
        if name in _PAIRS:
            own.label_folders.extend(_existing(above / _PAIRS[name]))
        elif above.resolve().name == "point_clouds":
            own.label_folders.extend(_existing(_above(above) / "annotations"))
    elif beside := [
        (above / s, folder) for s, labels in _PAIRS.items() if labels == name and (above / s).is_dir()
    ]:
        return [part for pair in beside for part in _parts(*pair, settings)]
    roots = [folder, *(_subfolders(folder) if (folder / META_FILE).is_file() else [])]
    pairs = [(root / scans, root / labels) for root in roots for scans, labels in _PAIRS.items()]
    pairs = [pair for pair in dict.fromkeys([*pairs, *_configured(folder)]) if pair[0] != folder]
    # Beside loose scans, a subfolder counts only if it has its folder of labels too.
    pairs = [pair for pair in pairs if pair[0].is_dir() and (pair[1].is_dir() or not own.scans)]
    inner = [part for pair in pairs for part in _parts(*pair, settings)]
    if not inner and not own.scans:  # labels alone, as in a folder of detections
        own.label_folders.extend(_existing(*(root / labels for root in roots for labels in _PAIRS.values())))
    return [own, *inner] if own.scans or not inner else inner


def examples_in(folder: Path) -> list[tuple[Path, str]]:
    """`examples/<class>.obj` and `examples/<class>/*`, each with its class."""
    home = folder / EXAMPLES
    if not home.is_dir():
        return []
    places = home, *_subfolders(home)
    return [(path, path.stem if at == home else at.name) for at in places for path in scans_in(at, UNSTATED)]


def _parts(scans: Path, labels: Path, settings: FileSettings) -> list[Part]:
    folders = [scans, *(_subfolders(scans) if scans.name == "point_clouds" else [])]
    return [Part(scans_in(folder, settings), [folder, *_existing(labels)]) for folder in folders]


def _configured(folder: Path) -> list[tuple[Path, Path]]:
    """The folders that labelCloud's config.ini names."""
    path, config = folder / "config.ini", configparser.ConfigParser(interpolation=None)
    if not path.is_file():
        return []
    with reading(path, "an INI file"):
        if "pointcloud_folder" not in (text := read_text(path)):
            return []
        config.read_string(text)
        scans, labels = (
            config["FILE"][key].replace("\\", "/") for key in ("pointcloud_folder", "label_folder")
        )
        return [(folder / scans, folder / labels)]


def _above(folder: Path) -> Path:
    return folder.resolve().parent if folder.name in ("", "..") else folder.parent


def _existing(*folders: Path) -> list[Path]:
    return [folder for folder in folders if folder.is_dir()]


def _subfolders(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in _entries(folder) if entry.is_dir()]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Without hidden files, such as the ._ twins that macOS leaves, and Excel's ~$ locks."""
    with reading(folder, "a folder"), os.scandir(folder) as entries:
        return sorted((e for e in entries if not e.name.startswith((".", "~$"))), key=lambda e: e.name)


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return [folder / e.name for e in _entries(folder) if e.name.lower().endswith(suffixes) and not e.is_dir()]


def scans_in(folder: Path, settings: FileSettings) -> list[Path]:
    paths = files_in(folder, tuple(READERS))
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


def label_files_in(folder: Path) -> list[Path]:
    """JSON first, so that it is trusted over a table of the same name."""
    listed = [path for path in files_in(folder, (".json",)) if not _describes_the_project(path)]
    return listed + [path for path in files_in(folder, TEXT_SUFFIXES) if text_kind(path) == "boxes"]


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
        in_label_folder = path.absolute().parent.name in _PAIRS.values()
        if not text.strip():  # the labels of a scan with no objects, if there is such a scan
            return "boxes" if in_label_folder or _has_scan_beside(path) else "other"
        for words in filter(lambda words: is_mmdet3d(words) or is_kitti(words), first):
            # A class may be a number: eight numbers are a box in a folder of labels, and a point elsewhere.
            named = words[-1] if is_mmdet3d(words) else words[0]
            if in_label_folder or not (is_number(named) or _are_named_points(path, text)):
                return "boxes"
        return "points" if len(point_rows(lines[:100])[1]) >= _FEWEST_ROWS else "other"


def _are_named_points(path: Path, text: str) -> bool:
    """A point with its colour, its intensity and the name of its class has as many words as a box."""
    rows = words_of(text)[:-1]
    colored = all(word.isdecimal() and int(word[:4]) < 256 for words in rows for word in words[3:6])
    return len(rows) >= _MANY_ROWS and (colored or not _has_scan_beside(path))


def _has_scan_beside(path: Path) -> bool:
    return any(path.with_suffix(suffix).exists() for suffix in READERS if suffix not in TEXT_SUFFIXES)
