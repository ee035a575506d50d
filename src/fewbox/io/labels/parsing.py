"""Reading a label file of any format. Its content shows which."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.labels import (
    datumaro,
    kitti,
    labelcloud,
    mmdet3d,
    native,
    openlabel,
    supervisely,
    sustech,
    table,
)
from fewbox.io.labels.formats import label_format
from fewbox.io.labels.lines import is_kitti, is_mmdet3d, words_of
from fewbox.io.labels.model import Labels
from fewbox.io.reading import Refusal, read_json, read_text, reading
from fewbox.io.records import is_recorded
from fewbox.io.settings import UNSTATED, FileSettings

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
# The key that marks each JSON format. Supervisely has labelCloud's too, so it comes earlier.
_MARKS = {"boxes": "fewbox", "openlabel": "openlabel", "items": "datumaro", "figures": "supervisely"}
_MARKS |= {"framescount": "supervisely-episode", "objs": "sustech", "objects": "labelcloud"}
SHARED_STEMS = ("labels", "annotations", "annotation")  # of files that label a whole folder


class NotLabels(Refusal):
    """Sound JSON of some other kind."""


def read_labels(path: str | Path, settings: FileSettings = UNSTATED) -> Labels:
    """The labels in a file that describes one scan."""
    scans = read_label_file(Path(path), settings)
    if len(scans) != 1:
        raise FewboxError(f"{path}: holds the labels of {len(scans)} scans, not of one")
    return next(iter(scans.values()))


def read_label_file(path: Path, settings: FileSettings = UNSTATED) -> dict[str, Labels]:
    """Labels by the names that the file gives its scans, or under "" where it names none."""
    with reading(path, "a label file"):
        if path.suffix.lower() in TEXT_SUFFIXES:
            scans = _parse_text(read_text(path), path, settings)
        else:
            scans = _parse_json(read_json(path), path, settings)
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


def _parse_json(document: Any, path: Path, settings: FileSettings) -> dict[str, Labels]:
    match json_family(document):
        case "fewbox":
            return {"": native.parse(document)}
        case "labelcloud":
            return {"": labelcloud.parse(document, path, stated_format(path, settings))}
        case "sustech":
            return {"": Labels(sustech.parse(document))}
        case "supervisely":
            return {"": supervisely.parse(document)}
        case "supervisely-episode":
            return supervisely.parse_episode(document, path)
        case "datumaro":
            return datumaro.parse(document)
        case _:
            return openlabel.parse(document, None if path.stem.lower() in SHARED_STEMS else path.stem)


def json_family(document: Any) -> str:
    if isinstance(document, list):
        if all(isinstance(entry, dict) and "psr" in entry for entry in document):
            return "sustech"
        if isinstance(document[0], dict) and "framesCount" in document[0]:
            return "supervisely-episode"
    keys = native.plain_keys(document) if isinstance(document, dict) else {}
    if family := next((family for mark, family in _MARKS.items() if mark in keys), None):
        return family
    raise NotLabels(
        'not a label file: expected {"boxes": [...]} or one of the other formats that fewbox reads'
    )


def stated_format(path: Path, settings: FileSettings = UNSTATED) -> str | None:
    """The format that options, fewbox.toml or labelCloud's class list state for a label file."""
    if stated := settings.for_file(path).label_format:
        return label_format(stated).name
    return labelcloud.project_encoding(path.parent)


def _parse_text(text: str, path: Path, settings: FileSettings) -> dict[str, Labels]:
    lines = words_of(text) if path.suffix.lower() == ".txt" else None
    if lines == []:
        return {"": Labels(Boxes.empty())}
    if lines and is_mmdet3d(lines[0]):
        settings = replace(settings.for_file(path), label_format=stated_format(path, settings))
        return {"": Labels(mmdet3d.parse(lines, path, settings))}
    if lines and is_kitti(lines[0]):
        return {"": kitti.parse(lines, path, stated_format(path, settings))}
    return table.parse(text)
