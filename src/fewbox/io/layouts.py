"""Where a project keeps its scans and its labels.

Each label format names its pair of folders. This module finds those pairs in and above a given folder, and
adds the nesting that some tools use: KITTI's splits, Supervisely's datasets and CVAT's subfolders.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fewbox.errors import FewboxError
from fewbox.io.kinds import LABEL_FOLDERS, scans_in, subfolders
from fewbox.io.labels.labelcloud import configured_folders
from fewbox.io.labels.supervisely import EPISODE_FILE, META_FILE
from fewbox.io.names import (
    same_path,
)
from fewbox.io.settings import UNSTATED, FileSettings

EXAMPLES = "examples"  # the folder whose files are each one whole object
# CVAT keeps the subfolders that its scans were uploaded in. Supervisely's format repeats them under ann.
_DATUMARO, _SUPERVISELY = ("point_clouds", "annotations"), ("pointcloud", "ann")
_KITTI_SPLITS = ("training", "testing")


class Layout(NamedTuple):
    """A folder of scans, and the other folders in which their labels may lie, in order of precedence."""

    folder: Path
    others: tuple[Path, ...]
    root: Path  # of the project
    inner: tuple[str, ...] = ()  # the path from the project's folder of scans down to this one

    @property
    def label_folders(self) -> list[Path]:
        """Those that exist. A file beside its scan takes precedence."""
        return [folder for folder in (self.folder, *self.others) if folder.is_dir()]

    def keeps_labels_in(self, folder: Path) -> bool:
        return any(same_path(folder, other) for other in (self.folder, *self.others))


def find_layouts(folder: Path, settings: FileSettings) -> list[Layout]:
    """`folder` may be a plain labelled folder, a tool's project, or one of that project's own folders."""
    own, above = plain_layout(folder), layouts_above(folder)
    layouts = with_subfolders(
        [*layouts_in(folder), *(layout for layout in above if same_path(layout.folder, folder))]
    )
    if scans_in(folder, settings):
        # If the folder itself has scans, a subfolder counts only if it has its folder of labels too.
        return merged(
            [own, *(layout for layout in layouts if layout.label_folders[1:] or layout.folder == folder)]
        )
    layouts = [layout for layout in [*layouts, *with_subfolders(above)] if layout.folder.is_dir()]
    return merged(layouts) or [labels_only_layout(folder)]


def plain_layout(folder: Path) -> Layout:
    return Layout(folder, (folder / "labels",), folder)


def labels_only_layout(folder: Path) -> Layout:
    """A project with no scans, such as a folder of detections."""
    return Layout(
        folder, tuple(dict.fromkeys(at for layout in layouts_in(folder) for at in layout.others)), folder
    )


def layouts_in(root: Path) -> list[Layout]:
    """Every layout that a project at `root` could have, whether or not its folders exist."""
    splits = [Layout(root / split / "velodyne", (root / split / "label_2",), root) for split in _KITTI_SPLITS]
    datasets = _datasets(root) if (root / META_FILE).is_file() else []
    inner = (
        layout for at in datasets for layout in _folder_pairs(at) if layout.folder == at / _SUPERVISELY[0]
    )
    return [*_folder_pairs(root), *splits, *inner]


def layouts_above(folder: Path) -> list[Layout]:
    """The layouts whose scans or labels would lie in `folder`, if a folder above it were a project."""
    found, root = [], folder
    while not same_path(root, root := Path(os.path.normpath(root / ".."))):
        with suppress(FewboxError, OSError):  # an unreadable parent must not fail this folder
            for layout in _folder_pairs(root):
                kind = (layout.folder.name, layout.others[0].name)
                nesting = [layout.folder] if kind in (_DATUMARO, _SUPERVISELY) else []
                nesting += layout.others[:1] if kind == _SUPERVISELY else []
                if same_path(folder, layout.folder):
                    found.append(layout._replace(folder=folder))
                elif layout.keeps_labels_in(folder):
                    found.append(layout)
                else:
                    found += [_below(layout, inner) for top in nesting if (inner := _path_down(top, folder))]
    return found


def with_subfolders(layouts: Iterable[Layout]) -> list[Layout]:
    return [one for layout in layouts for one in _nested(layout)]


def merged(layouts: Iterable[Layout]) -> list[Layout]:
    """Each folder of scans once, with all the folders that may hold its labels."""
    by_folder: dict[Path, Layout] = {}
    for layout in layouts:
        first = by_folder.setdefault(key := layout.folder.resolve(), layout)
        places = {at.resolve(): at for at in reversed((*first.others, *layout.others))}
        in_order = dict.fromkeys(places[at.resolve()] for at in (*first.others, *layout.others))
        by_folder[key] = first._replace(others=tuple(in_order), inner=first.inner or layout.inner)
    return list(by_folder.values())


def examples_in(folder: Path) -> list[tuple[Path, str]]:
    """`examples/<class>.obj` and `examples/<class>/*`, each with its class."""
    home = folder / EXAMPLES
    if not home.is_dir():
        return []
    places = home, *subfolders(home)
    return [(path, path.stem if at == home else at.name) for at in places for path in scans_in(at, UNSTATED)]


def _folder_pairs(root: Path) -> list[Layout]:
    episode = (root,) if (root / EPISODE_FILE).is_file() else ()
    usual = (
        Layout(root / scans, (root / labels, *(episode if (scans, labels) == _SUPERVISELY else ())), root)
        for scans, labels in LABEL_FOLDERS.items()
    )
    configured = configured_folders(root)
    return [Layout(configured[0], (configured[1],), root), *usual] if configured else list(usual)


def _datasets(folder: Path) -> list[Path]:
    """Supervisely's dataset folders, which may be nested."""
    inner = (at / "datasets" for at in subfolders(folder))
    return [*subfolders(folder), *(one for at in inner if at.is_dir() for one in _datasets(at))]


def _nested(layout: Layout) -> Iterator[Layout]:
    yield layout
    top = layout.folder.absolute().parts[-1 - len(layout.inner)]
    has_labels = (layout.root / LABEL_FOLDERS.get(top, "")).is_dir()
    is_subsets = top == _DATUMARO[0] and not layout.inner
    if layout.folder.is_dir() and (is_subsets or (top in (_DATUMARO[0], _SUPERVISELY[0]) and has_labels)):
        for folder in subfolders(layout.folder):
            if is_subsets or not folder.is_symlink():  # links may form a cycle
                yield from _nested(_below(layout, (folder.name,)))


def _below(layout: Layout, inner: tuple[str, ...]) -> Layout:
    labels, *others = layout.others
    if labels != layout.root / _DATUMARO[1]:
        labels = labels.joinpath(*inner)
    return Layout(layout.folder.joinpath(*inner), (labels, *others), layout.root, (*layout.inner, *inner))


def _path_down(top: Path, folder: Path) -> tuple[str, ...]:
    above, parts = (Path(os.path.abspath(path)).parts for path in (top, folder))
    return parts[len(above) :] if parts[: len(above)] == above else ()
