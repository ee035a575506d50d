"""The scans of a folder, each with its labels. This is the one place that says which file labels a scan."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from fewbox.errors import FewboxError
from fewbox.geometry.scan import Scan
from fewbox.io.kinds import files_in, is_bag, label_files_in, scans_in
from fewbox.io.labels import Labels, read_label_file
from fewbox.io.labels.editing import ExtraKeys, edit_labels, is_editable, read_extra_keys
from fewbox.io.labels.files import is_unreviewed
from fewbox.io.labels.formats import NotLabels, stated_format
from fewbox.io.labels.units import in_units_of
from fewbox.io.layouts import Layout, find_layouts
from fewbox.io.names import (
    NameIndex,
    flat_names,
    index_files,
    labelled_name,
    name_key,
)
from fewbox.io.scans import read_scan_with
from fewbox.io.scans.formats import (
    TEXT_SUFFIXES,
)
from fewbox.io.settings import UNSTATED, FileSettings
from fewbox.io.shared import SharedFiles, by_scan, is_shared

UNREVIEWED = "unreviewed detections are no labels; use `fewbox studio`, or `fewbox convert --accept`"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScanFile:
    path: Path
    name: str  # the stem, or the whole file name where two stems clash
    label_path: Path  # need not exist
    settings: FileSettings = field(default=UNSTATED, compare=False)
    shared: Labels | None = field(default=None, compare=False)  # its part of a file with many scans' labels
    local_name: str | None = None  # its name in its own folder, where a scan in another one shares that

    @property
    def own_label_path(self) -> Path:
        """fewbox's label file beside the scan. It takes precedence over those of other tools."""
        path = self.path.with_name(f"{self.name}.json")
        return path.with_name(f"{self.local_name}.json") if self.local_name and not path.exists() else path

    @property
    def current_label_path(self) -> Path:
        """The studio may have saved fewbox's own file since the folder was listed."""
        own = self.own_label_path
        if own == self.label_path or not own.exists():
            return self.label_path
        return self.label_path if self.label_path.exists() and is_unreviewed(own, self.settings) else own

    @property
    def title(self) -> str:
        """What messages call the scan."""
        return str(self.path)

    def read_scan(self) -> Scan:
        return read_scan_with(self.path, self.settings)

    def read_labels(self) -> Labels | None:
        """What a person has drawn, corrected or accepted. Unreviewed detections are no labels."""
        labels = self.read_boxes()
        return labels if labels and labels.reviewed else None

    def read_boxes(self) -> Labels | None:
        """The content of the scan's label file, even if that is unreviewed detections."""
        labels = self._as_written(path := self.current_label_path)
        return labels and in_units_of(self.read_scan, labels, path)

    def has_only_detections(self) -> bool:
        labels = self._as_written(self.current_label_path)
        return labels is not None and not labels.reviewed and len(labels.boxes) > 0

    def _as_written(self, path: Path) -> Labels | None:
        if self.shared is not None and path == self.label_path:
            return self.shared
        if not path.exists():
            return None
        if len(scans := read_label_file(path, self.settings)) == 1:
            return next(iter(scans.values()))
        if (labels := by_scan(scans, {self.name: self.path})[0].get(self.name)) is None:
            raise FewboxError(
                f"{path}: holds the labels of {len(scans)} scans, but of none called {self.name}"
            )
        return labels

    def read_extra_keys(self) -> ExtraKeys:
        """Of the boxes that `save_labels` changes in place."""
        path = self.current_label_path
        return read_extra_keys(path) if self.shared is None and path.exists() and is_editable(path) else {}

    def save_labels(self, labels: Labels, extras: ExtraKeys | None = None) -> None:
        """Changes a fewbox or labelCloud file in place. For other formats, saves one beside the scan."""
        path = self.current_label_path
        in_place = self.shared is None and is_editable(path)
        edit_labels(path if in_place else self.own_label_path, labels, self.path.name, extras)


@dataclass(frozen=True)
class Listing:
    scans: list[ScanFile]
    orphans: list[Path]  # label files that belong to no scan


def list_scans(folder: str | Path, settings: FileSettings = UNSTATED) -> list[ScanFile]:
    """The scans of a labelled folder, or of a labelling tool's project."""
    return list_folder(Path(folder), settings).scans


def list_scans_to_learn_from(folder: str | Path) -> list[ScanFile]:
    """`list_scans`, with a warning for the label files that would go unused."""
    listing = list_folder(Path(folder))
    warn_of_orphans(listing.orphans)
    warn_of([scan.name for scan in listing.scans if scan.has_only_detections()], f"left out, as {UNREVIEWED}")
    return listing.scans


def warn_of_orphans(paths: Iterable[Path]) -> None:
    for path in paths:
        log.warning("%s: not used, as it labels no scan here; `fewbox check` says more", path)


def warn_of(names: Collection[str], what: str) -> None:
    """One warning for all the scans that `what` applies to."""
    if names:
        log.warning("%s: %s", what, short_list(names))


def short_list(names: Iterable[str]) -> str:
    listed = sorted(names)
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5} more" if len(listed) > 5 else "")


def list_folder(folder: Path, settings: FileSettings = UNSTATED) -> Listing:
    if is_bag(folder):
        raise FewboxError(f"{folder}: is a bag; `fewbox convert --every 20` draws frames out of it to label")
    shared = SharedFiles(settings)
    listing = list_layouts(find_layouts(folder, settings), shared)
    for path, name in shared.unmatched_rows():
        log.warning("%s: no scan here is called %r; its rows are not used", path, name)
    orphans = NameIndex(listing.orphans, lambda path: [path.stem])
    for scan in listing.scans:
        if (orphan := orphans.get(scan.path.stem)) and not scan.label_path.exists():
            log.warning("%s: fits several scans; for this one, name it %s", orphan, scan.label_path.name)
    return listing


def list_layouts(
    layouts: Iterable[Layout], shared: SharedFiles, stems: Collection[str] | None = None
) -> Listing:
    """With `stems`, only the files of those names."""
    scans: list[ScanFile] = []
    label_files: dict[Path, list[Path]] = {}
    for layout in layouts:
        for folder in layout.label_folders:
            if folder not in label_files:
                label_files[folder] = label_files_in(folder, stems)
        if paths := scans_in(layout.folder, shared.settings, stems) if layout.folder.is_dir() else []:
            files = [path for folder in layout.label_folders for path in label_files[folder]]
            scans += _pair_with_labels(
                layout, paths, files + _unrecognised(layout, set(files), stems), shared
            )
    scans = with_unique_names(scans)
    used = {scan.current_label_path for scan in scans}
    return Listing(scans, [path for files in label_files.values() for path in files if path not in used])


def with_unique_names(scans: list[ScanFile]) -> list[ScanFile]:
    """Renames scans whose names clash: to the whole file name, then with parent folders as needed."""
    names, depth = [scan.name for scan in scans], 1
    while clashing := {key for key, count in Counter(map(name_key, names)).items() if count > 1}:
        for at, scan in enumerate(scans):
            if name_key(names[at]) in clashing:
                parts = Path(os.path.abspath(scan.path)).parts[1:]
                names[at] = "-".join(parts[-depth:]) if depth <= len(parts) else f"{scan.path.name}-{at}"
        depth += 1
    return [
        scan if scan.name == name else replace(scan, name=name, local_name=scan.local_name or scan.name)
        for scan, name in zip(scans, names, strict=True)
    ]


def _unrecognised(layout: Layout, known: set[Path], stems: Collection[str] | None) -> list[Path]:
    """Other text in a folder of labels. If it has a scan's name, it is that scan's damaged label file."""
    paths = (path for folder in layout.label_folders[1:] for path in files_in(folder, TEXT_SUFFIXES, stems))
    return [path for path in paths if path not in known and not is_shared(path)]


def _pair_with_labels(
    layout: Layout, paths: list[Path], files: list[Path], shared: SharedFiles
) -> list[ScanFile]:
    """Pairs each scan with its first reviewed label file, or else its first unreviewed one."""
    settings = shared.settings
    scans = with_unique_names([ScanFile(path, path.stem, path, settings) for path in paths])
    by_stem = defaultdict(list)
    for path in files:
        by_stem[name_key(path.stem)].append(path)
    own = index_files(paths)
    for_many = [path for path in files if path.stem not in own and is_shared(path)]
    entries, damaged = shared.entries(for_many, {scan.name: scan.path for scan in scans}, layout.inner)
    home = next((at for at in reversed(layout.label_folders) if _is_labelcloud(at, settings)), layout.folder)

    def is_reviewed(path: Path, labels: Labels | None) -> bool:
        return labels.reviewed if labels else not is_unreviewed(path, settings)

    paired = []
    for scan in scans:
        keys = dict.fromkeys(map(name_key, (scan.name, scan.path.name)))
        found: list[tuple[Path, Labels | None]] = [(path, None) for key in keys for path in by_stem[key]]
        found += entries.get(scan.name) or [(path, None) for path in damaged]
        if len(found) > 1:
            found = [next((one for one in found if is_reviewed(*one)), found[0])]
        path, labels = found[0] if found else (home / f"{scan.name}.json", None)
        paired.append(ScanFile(scan.path, scan.name, path, settings, labels))
    return paired


def _is_labelcloud(folder: Path, settings: FileSettings) -> bool:
    with suppress(FewboxError):  # the error is raised when the labels are read
        return (stated_format(folder / "new.json", settings) or "").startswith("labelcloud")
    return False


def _raise(error: FewboxError) -> None:
    raise error


def read_all_labels(
    listing: Listing, settings: FileSettings = UNSTATED, on_error: Callable[[FewboxError], None] = _raise
) -> dict[str, Labels]:
    """Labels and unreviewed detections by scan name, including those whose scan is missing."""
    found = {}
    for scan in listing.scans:
        try:
            if (labels := scan.read_boxes()) is not None:
                found[scan.name] = labels
        except FewboxError as error:
            on_error(error)
    taken = NameIndex(listing.scans, lambda scan: (scan.name, scan.path.name, scan.path.stem))
    orphan_names: dict[str, str] = {}  # their names, by key
    for path in listing.orphans:
        own = labelled_name(path)
        try:
            entries = {} if own in taken else flat_names(read_label_file(path, settings))
        except FewboxError as error:
            if not (listing.scans and isinstance(error.__cause__, NotLabels)):  # such as a camera's poses
                on_error(error)
            continue
        for name, labels in entries.items():
            # A file for many scans that none of those here uses belongs to another part of the project.
            if not (name and listing.scans):
                first = orphan_names.setdefault(name_key(name or own), name or own)
                if first not in found or labels.reviewed > found[first].reviewed:
                    found[first] = labels
    return found
