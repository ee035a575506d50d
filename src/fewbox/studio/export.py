"""What the studio hands out: tables, label files and the model."""

import csv
import io
import shlex
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.geometry.frame import standing_as
from fewbox.io.folder import Listing, ScanFile
from fewbox.io.labels import Labels, label_key
from fewbox.io.labels.model import UNSCORED
from fewbox.io.settings import UNSTATED
from fewbox.io.tables import text_cells
from fewbox.studio.annotations import annotations_of, joined
from fewbox.studio.editor import Editor
from fewbox.studio.review import class_keys
from fewbox.workflows.conversion import Conversion
from fewbox.workflows.output import Output

MODEL_NAME = "model.safetensors"

Counted = tuple[str, Boxes, Boxes | None]  # a scan's name, labels, and detections unless it was not searched


def model_file(editor: Editor) -> bytes:
    if not (model := editor.teacher.model):
        raise FewboxError("There is no model yet. Teach first.")
    with tempfile.TemporaryDirectory() as folder:
        model.detector.save(Path(folder, MODEL_NAME))
        return Path(folder, MODEL_NAME).read_bytes()


def detect_command(editor: Editor) -> str:
    """The one that gives, with the exported model, the detections that the page shows."""
    options = {
        "model": MODEL_NAME,
        "min-score": editor.min_score,
        "up": editor.scans.up,
        "units": editor.scans.units,
    }
    words = [f"--{name}={value}" for name, value in options.items() if value != "auto"]
    return shlex.join(["fewbox", "detect", str(editor.project.folder), *words, "--out=found"])


def counted(editor: Editor) -> list[Counted]:
    """Of every scan. A damaged label file is an error, or its boxes would be missing unnoticed."""
    teacher, project = editor.teacher, editor.project
    unsearched = set(teacher.unsearched())
    if teacher.model and unsearched:
        raise FewboxError(f"{len(unsearched)} scans are yet to be searched. Export when that has ended.")
    rows: list[Counted] = []
    for file in project.files:
        labels = project.read(file)
        known = len(labels.detections) or not (file in unsearched or project.fault(file))
        rows.append(
            (
                file.name,
                labels.boxes,
                Boxes.empty() if labels.complete else editor.waiting(file) if known else None,
            )
        )
    return rows


def counts_table(scans: Iterable[Counted]) -> bytes:
    """Every scan has a row for every class."""
    scans = list(scans)
    names = [name for _, *both in scans for boxes in both if boxes for name in boxes.labels]
    classes = {label_key(name): name for name in reversed(names)}
    rows: list[list[object]] = [["scan", "class", "labelled", "detected", "total"]]
    for name, labelled, found in scans:
        for key, label in sorted(classes.items()):
            counts = [
                int((class_keys(boxes) == key).sum()) for boxes in (labelled, found) if boxes is not None
            ]
            rows.append(
                [
                    text_cells(name),
                    text_cells(label),
                    *counts,
                    *(["", ""] if found is None else [sum(counts)]),
                ]
            )
    return _csv(rows)


def exported_labels(editor: Editor, with_detections: bool) -> dict[ScanFile, Labels]:
    """Of the scans that have any. Detections keep their scores, and a scan that is done has none."""
    found = {name: boxes for name, _, boxes in counted(editor)} if with_detections else {}
    scans = {}
    for file in editor.project.files:
        labels = replace(editor.project.read(file), detections=Boxes.empty())
        has_labels = len(labels.boxes) or len(labels.negatives) or labels.complete
        if (more := found.get(file.name)) and has_labels:
            both = annotations_of("label", standing_as(labels.boxes, more)) + annotations_of(
                "detection", more
            )
            scans[file] = replace(labels, boxes=joined(both))
        elif more or has_labels:
            scans[file] = Labels(more, reviewed=False) if more else labels
    if not scans:
        raise FewboxError("There are no boxes to export yet.")
    return scans


def boxes_table(scans: dict[ScanFile, Labels]) -> bytes:
    """A row for each box, with the headings of the label format csv."""
    turned = any(labels.boxes.rotation is not None for labels in scans.values())
    matrix = [f"r{row}{column}" for row in "123" for column in "123"] * turned
    rows: list[list[object]] = [
        ["scan", "label", "x", "y", "z", "length", "width", "height", "yaw", *matrix, "score"]
    ]
    for file, labels in scans.items():
        boxes = labels.boxes
        numbers = np.column_stack([boxes.rows, boxes.axes.reshape(-1, 9)[:, : len(matrix)]]).round(8).tolist()
        for box, row in zip(boxes, numbers, strict=True):
            score = "" if box.score in (None, UNSCORED) else box.score
            rows.append([text_cells(file.name), text_cells(box.label), *row, score])
    return _csv(rows)


def label_archive(editor: Editor, scans: dict[ScanFile, Labels], format: str) -> bytes:
    """A zip of what `fewbox convert --no-scans` would write."""
    files = [replace(file, label_path=file.own_label_path, shared=labels) for file, labels in scans.items()]
    conversion = Conversion(editor.project.folder, Listing(files, []), UNSTATED, editor.scans.up)
    archive, errors = io.BytesIO(), list[FewboxError]()
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped,
    ):
        conversion.to_project(Output(Path(folder), format, detections=False), False, errors.append)
        if errors:
            raise errors[0]
        for path in sorted(Path(folder).rglob("*")):
            if path.is_file():
                zipped.write(path, path.relative_to(folder))
    return archive.getvalue()


def _csv(rows: list[list[object]]) -> bytes:
    table = io.StringIO()
    csv.writer(table).writerows(rows)
    return table.getvalue().encode("utf-8-sig", "replace")  # the mark tells Excel that it is UTF-8
