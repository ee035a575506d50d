"""Reading and writing a label file of any format."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fewbox.common.atomic import write_text
from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels.base import LabelFile, LabelFormat
from fewbox.io.labels.formats import FORMATS, label_format, recognise, stated_format
from fewbox.io.labels.model import Labels
from fewbox.io.reading import read_json, read_text, reading
from fewbox.io.records import Records, is_recorded
from fewbox.io.scans.formats import TEXT_SUFFIXES
from fewbox.io.settings import UNSTATED, FileSettings


def read_labels(path: str | Path, settings: FileSettings = UNSTATED) -> Labels:
    """The labels in a file that describes one scan."""
    scans = read_label_file(Path(path), settings)
    if len(scans) != 1:
        raise FewboxError(f"{path}: holds the labels of {len(scans)} scans, not of one")
    return next(iter(scans.values()))


def read_label_file(path: Path, settings: FileSettings = UNSTATED) -> dict[str, Labels]:
    """Labels by the names that the file gives its scans, or under "" where it names none."""
    with reading(path, "a label file"):
        text = read_text(path) if path.suffix.lower() in TEXT_SUFFIXES else None
        document = read_json(path) if text is None else None
        file = LabelFile(path, text, document, settings, partial(stated_format, path, settings))
        is_empty = path.suffix.lower() == ".txt" and not file.first_row  # a scan with no objects
        scans = Labels(Boxes.empty()) if is_empty else recognise(file).read(file)
        scans = {"": scans} if isinstance(scans, Labels) else scans
        if is_recorded(path):
            return {name: replace(labels, reviewed=False) for name, labels in scans.items()}
        return scans


def is_unreviewed(path: Path, settings: FileSettings = UNSTATED) -> bool:
    """Whether the file holds only detections as fewbox wrote them. A damaged one may be a person's."""
    try:
        scans = read_label_file(path, settings)
    except FewboxError:
        return is_recorded(path)
    return bool(scans) and not any(labels.reviewed for labels in scans.values())


def write_labels(path: str | Path, labels: Labels, format: str = "fewbox") -> None:
    path = Path(path)
    write_text(path, label_text(path, labels, label_format(format), path.stem))


def save_labels(path: Path, labels: Labels, format: LabelFormat) -> None:
    """`write_labels` for a file that a user has named. Detections replace only unchanged detections."""
    stated = FORMATS.get(stated_format(path) or "", format)
    # A text file has no place to say which variant it is.
    if stated is not format and type(stated) is type(format) and format.label_suffix in TEXT_SUFFIXES:
        raise FewboxError(f"{path}: would be read as {stated.name}, as its folder states; write that format")
    text = label_text(path, labels, format, path.stem)
    records = Records(path.parent)
    if labels.reviewed:
        write_text(path, text)
        return records.forget(path)
    # `tempfile` makes empty files. An empty .txt, though, labels a scan with no objects.
    if path.is_file() and not path.stat().st_size and path.suffix.lower() != ".txt":
        records.add(path, b"", None)
    records.write(path, text, None)


def label_text(path: Path, labels: Labels, format: LabelFormat, scan: str) -> str:
    """`format.write`, with errors that name the file."""
    if not np.isfinite(labels.boxes.rows).all():
        raise FewboxError(f"{path}: cannot write a box whose numbers are not finite")
    with reading(path, "a label file"):
        return format.write(labels, path, scan)
