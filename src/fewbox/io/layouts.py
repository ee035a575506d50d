"""Where a project keeps its scans and its labels."""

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


class Part(NamedTuple):
    """A folder of scans, and the other folders in which their labels may lie, the most trusted first."""

    folder: Path
    elsewhere: tuple[Path, ...]
    root: Path  # of the project
    inner: tuple[str, ...] = ()  # the path from the project's folder of scans down to this one

    @property
    def label_folders(self) -> list[Path]:
        """Those that are there. A file beside its scan is trusted most."""
        return [folder for folder in (self.folder, *self.elsewhere) if folder.is_dir()]

    def keeps_labels_in(self, folder: Path) -> bool:
        return any(same_path(folder, other) for other in (self.folder, *self.elsewhere))


def find_parts(folder: Path, settings: FileSettings) -> list[Part]:
    """`folder` may be a plain labelled folder, a tool's project, or one of that project's own folders."""
    own, above = plain_part(folder), places_above(folder)
    parts = with_subfolders([*places_in(folder), *(part for part in above if same_path(part.folder, folder))])
    if scans_in(folder, settings):
        # Beside loose scans, a subfolder counts only if it has its folder of labels too.
        return merged([own, *(part for part in parts if part.label_folders[1:] or part.folder == folder)])
    parts = [part for part in [*parts, *with_subfolders(above)] if part.folder.is_dir()]
    return merged(parts) or [labels_alone(folder)]


def plain_part(folder: Path) -> Part:
    return Part(folder, (folder / "labels",), folder)


def labels_alone(folder: Path) -> Part:
    """A project with no scans, such as a folder of detections."""
    return Part(
        folder, tuple(dict.fromkeys(at for part in places_in(folder) for at in part.elsewhere)), folder
    )


def places_in(root: Path) -> list[Part]:
    """Every part that a project at `root` may have, whether its folders are there or not."""
    splits = [Part(root / split / "velodyne", (root / split / "label_2",), root) for split in _KITTI_SPLITS]
    datasets = _datasets(root) if (root / META_FILE).is_file() else []
    inner = (part for at in datasets for part in _pairs(at) if part.folder == at / _SUPERVISELY[0])
    return [*_pairs(root), *splits, *inner]


def places_above(folder: Path) -> list[Part]:
    """The parts whose scans or labels would lie in `folder`, if a folder above it were a project."""
    found, root = [], folder
    while not same_path(root, root := Path(os.path.normpath(root / ".."))):
        with suppress(FewboxError, OSError):  # trouble in a folder above is not this one's
            for part in _pairs(root):
                kind = (part.folder.name, part.elsewhere[0].name)
                nesting = {_DATUMARO: [part.folder], _SUPERVISELY: [part.folder, part.elsewhere[0]]}.get(
                    kind, []
                )
                if same_path(folder, part.folder):
                    found.append(part._replace(folder=folder))
                elif part.keeps_labels_in(folder):
                    found.append(part)
                else:
                    found += [_below(part, inner) for top in nesting if (inner := _path_down(top, folder))]
    return found


def with_subfolders(parts: Iterable[Part]) -> list[Part]:
    return [one for part in parts for one in _nested(part)]


def merged(parts: Iterable[Part]) -> list[Part]:
    """Each folder of scans once, with all the folders that may hold its labels."""
    by_folder: dict[Path, Part] = {}
    for part in parts:
        first = by_folder.setdefault(key := part.folder.resolve(), part)
        places = {at.resolve(): at for at in reversed((*first.elsewhere, *part.elsewhere))}
        in_order = dict.fromkeys(places[at.resolve()] for at in (*first.elsewhere, *part.elsewhere))
        by_folder[key] = first._replace(elsewhere=tuple(in_order), inner=first.inner or part.inner)
    return list(by_folder.values())


def examples_in(folder: Path) -> list[tuple[Path, str]]:
    """`examples/<class>.obj` and `examples/<class>/*`, each with its class."""
    home = folder / EXAMPLES
    if not home.is_dir():
        return []
    places = home, *subfolders(home)
    return [(path, path.stem if at == home else at.name) for at in places for path in scans_in(at, UNSTATED)]


def _pairs(root: Path) -> list[Part]:
    episode = (root,) if (root / EPISODE_FILE).is_file() else ()
    usual = (
        Part(root / scans, (root / labels, *(episode if (scans, labels) == _SUPERVISELY else ())), root)
        for scans, labels in LABEL_FOLDERS.items()
    )
    configured = configured_folders(root)
    return [Part(configured[0], (configured[1],), root), *usual] if configured else list(usual)


def _datasets(folder: Path) -> list[Path]:
    """Supervisely's, which may hold others."""
    inner = (at / "datasets" for at in subfolders(folder))
    return [*subfolders(folder), *(one for at in inner if at.is_dir() for one in _datasets(at))]


def _nested(part: Part) -> Iterator[Part]:
    yield part
    top = part.folder.absolute().parts[-1 - len(part.inner)]
    has_labels = (part.root / LABEL_FOLDERS.get(top, "")).is_dir()
    is_subsets = top == _DATUMARO[0] and not part.inner
    if part.folder.is_dir() and (is_subsets or (top in (_DATUMARO[0], _SUPERVISELY[0]) and has_labels)):
        for folder in subfolders(part.folder):
            if is_subsets or not folder.is_symlink():  # a link may lead round in a circle
                yield from _nested(_below(part, (folder.name,)))


def _below(part: Part, inner: tuple[str, ...]) -> Part:
    labels, *others = part.elsewhere
    if labels != part.root / _DATUMARO[1]:
        labels = labels.joinpath(*inner)
    return Part(part.folder.joinpath(*inner), (labels, *others), part.root, (*part.inner, *inner))


def _path_down(top: Path, folder: Path) -> tuple[str, ...]:
    above, parts = (Path(os.path.abspath(path)).parts for path in (top, folder))
    return parts[len(above) :] if parts[: len(above)] == above else ()
