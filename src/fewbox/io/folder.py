"""The scans of a folder, each with its labels."""

import logging
import os
import unicodedata
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.scan import Scan
from fewbox.io.labels import Labels, read_label_file
from fewbox.io.labels.parsing import TEXT_SUFFIXES, NotLabels, stated_format
from fewbox.io.labels.rendering import edit_labels, is_editable
from fewbox.io.layouts import Part, find_parts, label_files_in
from fewbox.io.scans import read_scan_with
from fewbox.io.settings import UNSTATED, FileSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScanFile:
    path: Path
    name: str  # the stem, or the whole file name where two stems clash
    label_path: Path  # need not exist
    settings: FileSettings = field(default=UNSTATED, compare=False)
    shared: Labels | None = field(default=None, compare=False)  # its part of a file with many scans' labels

    @property
    def own_label_path(self) -> Path:
        """fewbox's label file beside the scan. It is trusted over those of other tools."""
        return self.path.with_name(f"{self.name}.json")

    @property
    def current_label_path(self) -> Path:
        return self.own_label_path if self.own_label_path.exists() else self.label_path

    def read_scan(self) -> Scan:
        return read_scan_with(self.path, self.settings)

    def read_labels(self) -> Labels | None:
        path = self.current_label_path
        if self.shared is not None and path == self.label_path:
            return self.shared
        if not path.exists():
            return None
        scans = read_label_file(path, self.settings)
        if len(scans) == 1:
            return next(iter(scans.values()))
        return _by_scan(scans, [self])[0].get(self.name)

    def save_labels(self, labels: Labels) -> None:
        """Changes a fewbox or labelCloud file in place. Other tools' files are left, and one goes beside."""
        in_place = not self.own_label_path.exists() and self.shared is None and is_editable(self.label_path)
        edit_labels(self.label_path if in_place else self.own_label_path, labels, self.path.name)


@dataclass(frozen=True)
class Listing:
    scans: list[ScanFile]
    strays: list[Path]  # label files that no scan uses


def list_scans(folder: str | Path, settings: FileSettings = UNSTATED) -> list[ScanFile]:
    """The scans of a labelled folder, or of a labelling tool's project as it lies."""
    return list_folder(Path(folder), settings).scans


def list_scans_to_learn_from(folder: str | Path) -> list[ScanFile]:
    """`list_scans`, with a warning for each label file whose work would go unused."""
    listing = list_folder(Path(folder))
    for path in listing.strays:
        log.warning("%s: not used, as it labels no scan here; `fewbox check` says more", path)
    return listing.scans


def list_folder(folder: Path, settings: FileSettings = UNSTATED) -> Listing:
    scans: list[ScanFile] = []
    label_files: dict[Path, None] = {}
    for part in find_parts(folder, settings):
        files = [path for at in dict.fromkeys(part.label_folders) for path in label_files_in(at)]
        label_files |= dict.fromkeys(files)
        scans += _paired(part, files, settings)
    scans = with_unique_names(scans)
    used = {scan.label_path for scan in scans}
    return Listing(scans, [path for path in label_files if path not in used])


def with_unique_names(scans: list[ScanFile]) -> list[ScanFile]:
    """Where names clash: the whole file name, and then as many of its folders as it takes."""
    names, depth = [scan.name for scan in scans], 1
    while clashing := {key for key, count in Counter(map(name_key, names)).items() if count > 1}:
        for at, scan in enumerate(scans):
            if name_key(names[at]) in clashing:
                parts = Path(os.path.abspath(scan.path)).parts[1:]
                names[at] = "-".join(parts[-depth:]) if depth <= len(parts) else f"{scan.path.name}-{at}"
        depth += 1
    return [
        scan if scan.name == name else replace(scan, name=name)
        for scan, name in zip(scans, names, strict=True)
    ]


def name_key(name: str) -> str:
    """Equal for names that Windows or macOS take for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _entry(entries: dict[str, Any], scan: Path, name: str) -> Any:
    return entries.get(name_key(name), entries.get(name_key(scan.name)))


def _paired(part: Part, files: list[Path], settings: FileSettings) -> list[ScanFile]:
    scans = with_unique_names([ScanFile(path, path.stem, path, settings) for path in part.scans])
    by_stem = {name_key(path.stem): path for path in reversed(files)}
    shared, damaged = _shared_labels(part, scans, files, settings) if scans else ({}, None)
    home = part.label_folders[-1]
    if not (scans and _is_labelcloud(home, settings)):
        home = part.label_folders[0]
    paired = []
    for scan in scans:
        path, labels = _entry(by_stem, scan.path, scan.name), None
        if path is None:
            path, labels = shared.get(scan.name) or (
                damaged or home / f"{scan.name}.json",
                None,
            )
            if labels is None and (unclaimed := by_stem.get(name_key(scan.path.stem))):
                log.warning("%s: fits several scans; for this one, name it %s", unclaimed, path.name)
        paired.append(replace(scan, label_path=path, shared=labels))
    return paired


def _is_labelcloud(folder: Path, settings: FileSettings) -> bool:
    with suppress(FewboxError):  # reading the labels will name the trouble; listing the scans need not
        return (stated_format(folder / "new.json", settings) or "").startswith("labelcloud")
    return False


def _shared_labels(
    part: Part, scans: list[ScanFile], files: list[Path], settings: FileSettings
) -> tuple[dict[str, tuple[Path, Labels]], Path | None]:
    """The entries of Datumaro's files and of a labels.csv or labels.json, and any that is damaged."""
    stems = {name_key(name) for path in part.scans for name in (path.stem, path.name)}
    files = [path for path in files if name_key(path.stem) not in stems]
    names = ("labels", "annotations")
    files = [
        path for path in files if path.absolute().parent.name in names[1:] or name_key(path.stem) in names
    ]
    subset = part.label_folders[0].absolute().name
    entries: dict[str, tuple[Path, Labels]] = {}
    damaged = None
    for path in [path for path in files if path.stem == subset] or files:
        try:
            matched, others = _by_scan(read_label_file(path, settings), scans)
        except FewboxError:
            damaged = path  # it may be any scan's, so asking for their labels raises its error
            continue
        entries |= {name: (path, labels) for name, labels in matched.items()}
        if others and path.suffix.lower() in TEXT_SUFFIXES:
            log.warning("%s: no scan here is called %r; its rows are not used", path, others[0])
    return entries, damaged


def _by_scan(entries: dict[str, Labels], scans: list[ScanFile]) -> tuple[dict[str, Labels], list[str]]:
    """The entries by their scan's name, and the names that fit none.

    A table may call one scan room, Room.ply and scans/room.ply. Folders are passed over only if it names one.
    """
    names = {name_key(one): scan.name for scan in scans for one in (scan.path.name, scan.name)}
    paths = {entry: PureWindowsPath(entry) for entry in entries}  # it takes either slash
    one_folder = len({path.parent for path in paths.values() if path.parent.parts}) <= 1
    matched: dict[str, Labels] = {}
    others = []
    for entry, labels in entries.items():
        if (name := names.get(name_key(paths[entry].name if one_folder else entry))) is None:
            others.append(entry)
        elif name in matched:
            matched[name] = replace(labels, boxes=Boxes.join([matched[name].boxes, labels.boxes]))
        else:
            matched[name] = labels
    return matched, others


def _raise(error: FewboxError) -> None:
    raise error


def read_all_labels(
    listing: Listing, settings: FileSettings = UNSTATED, on_error: Callable[[FewboxError], None] = _raise
) -> dict[str, Labels]:
    """By the name of their scan, which need not be there."""
    found = {}
    for scan in listing.scans:
        try:
            if (labels := scan.read_labels()) is not None:
                found[scan.name] = labels
        except FewboxError as error:
            on_error(error)
    taken = {name_key(name) for scan in listing.scans for name in (scan.name, scan.path.name, scan.path.stem)}
    for path in listing.strays:
        own = path.stem
        if own.endswith(".pcd") and path.absolute().parent.name == "ann":  # Supervisely always adds it
            own = own.removesuffix(".pcd")
        try:
            entries = {} if name_key(own) in taken else read_label_file(path, settings)
        except FewboxError as error:
            if not (listing.scans and isinstance(error.__cause__, NotLabels)):  # such as a camera's poses
                on_error(error)
            continue
        for name, labels in entries.items():
            # A file for many scans that none of those here uses belongs to another part of the project.
            if name_key(name or own) not in taken and not (name and listing.scans):
                taken.add(name_key(name or own))
                found[name or own] = labels
    return found
