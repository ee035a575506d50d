"""A folder that a command fills with label files, without ever writing over a person's work."""

from pathlib import Path
from typing import Any

from fewbox.atomic import write_text
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.folder import ScanFile, list_scans
from fewbox.io.labels import Labels, datumaro, kitti, label_format, labelcloud, read_label_file, supervisely
from fewbox.io.labels.parsing import stated_format
from fewbox.io.labels.rendering import json_text, render_labels
from fewbox.io.layouts import files_in
from fewbox.io.reading import read_json, reading
from fewbox.io.records import Records, holds, in_the_way
from fewbox.io.scans.writing import BIN_COLUMNS
from fewbox.io.settings import SETTINGS_FILE


class Output:
    """Call `add` for each scan, then `finish`."""

    def __init__(self, folder: Path, format: str, detections: bool) -> None:
        if folder.exists() and not folder.is_dir():
            raise FewboxError(f"{folder}: is a file; --out names a folder")
        self.folder, self.format, self.detections = folder, label_format(format), detections
        self._added: dict[str, Boxes] = {}
        self.records = Records(folder)
        self._labels_of_scans = self._labels_in_use() if detections else {}
        self._check_encoding()

    def label_path(self, name: str) -> Path:
        return self.folder / self.format.labels.format(name)

    def scan_path(self, name: str, suffix: str) -> Path:
        """Where the format's tool looks for the scan, and as what kind of file."""
        suffix = suffix.lower() if suffix.lower() in self.format.suffixes else self.format.suffixes[0]
        return self.folder / self.format.scans / f"{name}{suffix}"

    def check_free(self, scan: ScanFile) -> None:
        """Raises unless detections for the scan can be written without loss."""
        path = self.label_path(scan.name)
        in_use = self._labels_of_scans.get(scan.name.casefold())
        if in_use is not None:
            raise FewboxError(f"{in_use}: holds the labels of a scan in that folder; choose another --out")
        self.records.check_replaceable(path, None if self.format.one_file else scan.path)

    def add(self, name: str, labels: Labels, scan: Path | None) -> None:
        if not self._added:
            self._write_companions({name: labels.boxes})  # first, as they say how the labels are to be read
        if not self.format.one_file:
            path, shown = self.label_path(name), self.scan_path(name, scan.suffix if scan else ".ply").name
            self._write(path, render_labels(path, labels, self.format.name, shown), scan)
            if self.format.name == "kitti" and not kitti.calibration_path(path).exists():
                write_text(kitti.calibration_path(path), kitti.PLAIN_CALIBRATION)
        self._added[name] = labels.boxes.plain()

    def finish(self) -> None:
        if not self._added:
            return
        self._write_companions(self._added)
        if self.format.one_file:
            path = self.label_path("")
            earlier = read_label_file(path) if self.detections and path.exists() else {}
            scans = {name: labels.boxes for name, labels in earlier.items()} | self._added
            self._write(path, json_text(datumaro.render(scans)), None)

    def _write(self, path: Path, text: str, scan: Path | None) -> None:
        if self.detections:
            self.records.write(path, text, scan)
        elif not path.exists():
            write_text(path, text)
        elif not holds(path, text):
            raise in_the_way(path)

    def _labels_in_use(self) -> dict[str, Path]:
        """The label files of the scans that lie in the folder. New files would replace them, or hide them."""
        scans = list_scans(self.folder) if self.folder.is_dir() else []
        scans = [scan for scan in scans if scan.label_path.exists()]
        if not self.format.scans:  # such files lie at the top, out of the way of a project's subfolders
            here = self.folder.resolve()
            scans = [s for s in scans if here in (s.path.parent.resolve(), s.label_path.parent.resolve())]
        return {scan.name.casefold(): scan.label_path for scan in scans}

    def _check_encoding(self) -> None:
        """Files that look alike but mean different things must not share a folder."""
        name, example = self.format.name, self.label_path("new")
        if name not in labelcloud.ENCODINGS and not name.startswith("mmdet3d"):
            return
        stated = stated_format(example)
        if stated is None and example.parent.is_dir() and files_in(example.parent, (example.suffix,)):
            raise FewboxError(f"{example.parent}: holds labels of an unstated format; choose another --out")
        if stated is None and name.startswith("mmdet3d") and (self.folder / SETTINGS_FILE).exists():
            raise FewboxError(f'{self.folder / SETTINGS_FILE}: needs the line label_format = "{name}"')
        if stated not in (None, name):
            raise FewboxError(
                f"{example.parent}: holds {stated} labels; use --format {stated} or another --out"
            )

    def _write_companions(self, scans: dict[str, Boxes]) -> None:
        """The files that describe the project. What they hold already is kept."""
        name, classes = self.format.name, {label for boxes in scans.values() for label in boxes.labels}
        if name in labelcloud.ENCODINGS:
            path = self.label_path("").with_name(labelcloud.CLASSES_FILE)
            _update(path, labelcloud.class_list, classes, name)
        elif name == "supervisely":
            _update(self.folder / supervisely.META_FILE, supervisely.meta, classes)
            counts = {f"{scan}.pcd": len(boxes) for scan, boxes in scans.items()}
            _update(self.folder / supervisely.KEYS_FILE, supervisely.key_map, counts)
        elif name.startswith("mmdet3d") and not (self.folder / SETTINGS_FILE).exists():
            columns = "" if self.detections else f"columns = {BIN_COLUMNS}\n"
            write_text(self.folder / SETTINGS_FILE, f'label_format = "{name}"\n{columns}')


def _update(path: Path, extended: Any, *arguments: Any) -> None:
    with reading(path, "a project file"):
        old = read_json(path) if path.exists() else {}
        if (new := extended(old, *arguments)) != old:
            write_text(path, json_text(new))
