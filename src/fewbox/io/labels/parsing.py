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
from fewbox.io.settings import UNSTATED, FileSettings

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
# The key that marks each JSON format. Supervisely has labelCloud's too, so it comes earlier.
_MARKS = {"boxes": "fewbox", "openlabel": "openlabel", "items": "datumaro", "figures": "supervisely"}
_MARKS |= {"objects": "labelcloud"}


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
            return _labelled(_parse_text(read_text(path), path, settings))
        document = read_json(path)
        match json_family(document):
            case "fewbox":
                return {"": native.parse(document)}
            case "labelcloud":
                return {"": labelcloud.parse(document, path, stated_format(path, settings))}
            case "sustech":
                return {"": Labels(sustech.parse(document))}
            case "supervisely":
                return {"": Labels(supervisely.parse(document))}
            case "datumaro":
                return _labelled(datumaro.parse(document))
            case _:
                return _labelled(openlabel.parse(document))


def json_family(document: Any) -> str:
    if isinstance(document, list) and all(isinstance(entry, dict) and "psr" in entry for entry in document):
        return "sustech"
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


def _parse_text(text: str, path: Path, settings: FileSettings) -> dict[str, Boxes]:
    lines = words_of(text) if path.suffix.lower() == ".txt" else None
    if lines == []:
        return {"": Boxes.empty()}
    if lines and is_mmdet3d(lines[0]):
        settings = replace(settings.for_file(path), label_format=stated_format(path, settings))
        return {"": mmdet3d.parse(lines, path, settings)}
    if lines and is_kitti(lines[0]):
        return {"": kitti.parse(lines, path, stated_format(path, settings))}
    return table.parse(text)


def _labelled(scans: dict[str, Boxes]) -> dict[str, Labels]:
    return {name: Labels(boxes) for name, boxes in scans.items()}
