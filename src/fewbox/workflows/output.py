"""A folder that a command fills with label files, without ever writing over or hiding a person's work."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from fewbox.common.atomic import write_text, writing
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile
from fewbox.io.guard import LabelGuard
from fewbox.io.kinds import files_in, label_files_in, scans_in, subfolders
from fewbox.io.labels import FORMATS, Labels, label_format, read_label_file
from fewbox.io.labels.files import is_unreviewed, label_text
from fewbox.io.labels.formats import stated_format
from fewbox.io.labels.labelcloud import project_encoding
from fewbox.io.names import (
    NameIndex,
    index_files,
    same_path,
)
from fewbox.io.records import Records, holds, in_the_way
from fewbox.io.scans.pcd import written_offset
from fewbox.io.settings import SETTINGS_FILE, UNSTATED

# For a tool that wants an entry for every scan. It does not say that the scan has no objects.
PLACEHOLDER = Labels(Boxes.empty(), reviewed=False)


class Output:
    """For each scan, call `check_free` or `guard.check`, and then `add`. Call `finish` last."""

    def __init__(
        self, folder: Path, format: str, detections: bool, sources: Iterable[Path] = (), accept: bool = False
    ) -> None:
        """With `accept`, labels take the place of unreviewed detections."""
        if folder.exists() and not folder.is_dir():
            raise FewboxError(f"{folder}: is a file; --out names a folder")
        self.folder, self.format, self.detections = folder, label_format(format), detections
        self.scan_folder, self.label_folder = folder / self.format.scan_folder, self.label_path("new").parent
        self.records, self.guard = Records(folder), LabelGuard(self.label_folder, folder, sources)
        self._accept = accept
        self._added: dict[str, Labels] = {}
        self._placeholders: dict[tuple[Path, int, int], bool] = {}
        self.format.check_project(folder)
        self._check_encoding()

    def label_path(self, name: str) -> Path:
        return self.folder / self.format.label_file.format(name)

    def scan_path(self, name: str, suffix: str) -> Path:
        """Where the format's tool looks for the scan, and as what kind of file."""
        suffix = (
            suffix.lower() if suffix.lower() in self.format.scan_suffixes else self.format.scan_suffixes[0]
        )
        return self.scan_folder / f"{name}{suffix}"

    def scan_there(self, name: str) -> Path | None:
        """The scan of that name that lay in the project before."""
        return self._scans_there.get(name)

    @cached_property
    def _scans_there(self) -> NameIndex[Path]:
        return index_files(scans_in(self.scan_folder, UNSTATED) if self.scan_folder.is_dir() else [])

    def check_free(self, scan: ScanFile) -> None:
        """Raises unless detections for the scan can be written without loss."""
        path, in_use = self.label_path(scan.name), self.guard.label_file_of(scan.name)
        self.guard.check(path, scan.name)
        if not self._is_placeholder(path):
            if in_use and same_path(in_use, path):
                raise FewboxError(f"{path}: is the label file of a scan in that folder; choose another --out")
            self.records.check_replaceable(path, None if self.format.one_file else scan.path)

    def add(self, name: str, labels: Labels, scan: Path | None, copy: Path | None = None) -> None:
        """`labels` are in the coordinates of `scan`, and are written in those of its `copy` here."""
        if self.detections:
            labels = Labels(labels.boxes.plain(), reviewed=False)
        copy = copy or self.scan_there(name)
        if scan and copy and (offset := written_offset(scan) - written_offset(copy)).any():
            labels = labels.changed(lambda boxes: boxes.moved(offset))
        if not self._added:  # project files first, as they say how the labels are to be read
            self.format.update_project(self.folder, {name: labels}, not self.detections)
        if not self.format.one_file:
            path, known = self.label_path(name), copy or scan
            shown = self.scan_path(name, known.suffix if known else ".ply")
            text = label_text(path, labels, self.format, shown.name)
            self._write(path, text, scan if self.detections else None, labels.reviewed)
            self.format.write_sidecar(path)
        self._added[name] = labels

    def add_unlabelled(self, name: str) -> None:
        """Writes a placeholder, if the tool needs an entry for every scan."""
        is_free = self.format.one_file or not self.label_path(name).exists()
        if self.format.lists_every_scan and is_free and not self.guard.label_file_of(name):
            self.add(name, PLACEHOLDER, None)

    def finish(self) -> None:
        if not self._added and not (
            self.format.scan_folder and self.scan_folder.is_dir() and not self.detections
        ):
            return
        self.format.update_project(self.folder, self._added, not self.detections)
        with writing(self.label_folder):  # a tool may not open a project that lacks it
            self.label_folder.mkdir(parents=True, exist_ok=True)
        if self.format.one_file and self._added:
            path = self.label_path("")
            keeps = path.exists() and (self.detections or self._is_replaceable(path))
            scans = (read_label_file(path) if keeps else {}) | self._added
            reviewed = any(labels.reviewed for labels in scans.values())
            self._write(path, self.format.write_all(scans), None, reviewed)

    def _write(self, path: Path, text: str, scan: Path | None, reviewed: bool) -> None:
        if self._is_replaceable(path):
            self.records.add(path, path.read_bytes(), None)
        elif path.exists() and not self.detections and not holds(path, text):
            raise in_the_way(path)
        if not reviewed:
            return self.records.write(path, text, scan)
        if not holds(path, text):
            write_text(path, text)
        self.records.forget(path)  # where a format has no scores, accepting changes no byte

    def _is_replaceable(self, path: Path) -> bool:
        return self._is_placeholder(path) or (self._accept and path.is_file() and is_unreviewed(path))

    def _is_placeholder(self, path: Path) -> bool:
        """Whether the file holds nothing but what `add_unlabelled` wrote."""
        if not self.format.lists_every_scan or not path.is_file():
            return False
        key = path, path.stat().st_mtime_ns, path.stat().st_size  # Datumaro's one file is asked of every scan
        if key not in self._placeholders:
            self._placeholders[key] = is_unreviewed(path) and not any(
                len(one.boxes) for one in read_label_file(path).values()
            )
        return self._placeholders[key]

    def _check_encoding(self) -> None:
        """Files that look alike but mean different things must not share a folder."""
        name, example = self.format.name, self.label_path("new")
        if not self.format.stated_in:
            return
        stated = stated_format(example)
        if stated is None and example.parent.is_dir() and files_in(example.parent, (example.suffix,)):
            raise FewboxError(f"{example.parent}: holds labels of an unstated format; choose another --out")
        if stated is None and self.format.stated_in == SETTINGS_FILE and self.folder.is_dir():
            self._check_new_settings()
        for other in filter(None, (stated, project_encoding(example.parent))):
            if other != name:
                remedy = f"use --format {other} or" if other in FORMATS else "choose"
                raise FewboxError(f"{example.parent}: holds {other} labels; {remedy} another --out")

    def _check_new_settings(self) -> None:
        """A fewbox.toml that states the format applies to its folder, and to those just below."""
        if (path := self.folder / SETTINGS_FILE).exists():
            raise FewboxError(f'{path}: needs the line label_format = "{self.format.name}"')
        for folder in (self.folder, *subfolders(self.folder)):
            is_text = (file.suffix.lower() == ".txt" for file in label_files_in(folder))
            if project_encoding(folder) or any(is_text):
                raise FewboxError(f"{folder}: its labels would be read in another way; choose another --out")
