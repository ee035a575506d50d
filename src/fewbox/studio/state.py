"""What a page is told, as JSON. Geometry is in the model's frame: upright, in metres."""

from dataclasses import asdict
from typing import Any

import numpy as np

from fewbox.geometry.frame import Frame
from fewbox.io.folder import ScanFile
from fewbox.io.labels import FORMATS, label_key
from fewbox.io.labels.model import UNSCORED
from fewbox.studio.annotations import Annotation, joined, tilts
from fewbox.studio.editor import Editor
from fewbox.studio.export import detect_command
from fewbox.studio.opened import OpenScan
from fewbox.studio.points import color_modes
from fewbox.view.style import Palette, hex_color

Json = dict[str, Any]


def folder_state(editor: Editor, palette: Palette) -> Json:
    project, teacher = editor.project, editor.teacher
    scans = [
        {
            "name": file.name,
            "labels": len(project.cached(file).boxes),
            "done": bool(project.cached(file).complete),
            "waiting": len(editor.waiting(file)),
            "fault": project.fault(file),
        }
        for file in project.files
    ]
    return {
        "scans": scans,
        "classes": [
            {"label": label, "count": count, "color": hex_color(palette[label_key(label)])}
            for label, count in project.classes().items()
        ],
        "hasModel": teacher.model is not None,
        "unsearched": len(teacher.unsearched()),
        "command": detect_command(editor),
        "formats": list(FORMATS),
    }


def job_state(editor: Editor) -> Json:
    return asdict(editor.teacher.status) | {"warnings": list(editor.teacher.warnings)}


def scan_state(opened: OpenScan) -> Json:
    cloud = opened.overview()
    return {
        "frame": opened.frame_key,
        "outline": cloud.outline[:500].tolist(),
        "angles": cloud.best_angles,
        "points": len(opened.points),
        "colorModes": color_modes(opened),
        "outdoors": opened.outdoors,
    }


def boxes_state(editor: Editor, file: ScanFile, palette: Palette) -> Json:
    return {
        "boxes": described(editor.annotations(file), editor.scans.open(file).frame, palette),
        "done": bool(editor.project.cached(file).complete),
    }


def described(annotations: list[Annotation], frame: Frame, palette: Palette) -> list[Json]:
    boxes = joined([Annotation(one.kind, frame.stood(one.box)) for one in annotations])
    upright, scores = (
        frame.boxes_to_model(boxes),
        np.full(len(boxes), UNSCORED) if boxes.scores is None else boxes.scores,
    )
    return [
        {
            "id": one.id,
            "kind": one.kind,
            "label": one.label,
            "color": hex_color(palette[label_key(one.label)]),
            "score": score if one.kind == "detection" else None,
            "center": row[:3],
            "size": row[3:6],
            "yaw": row[6],
            "tilt": tilt,  # its axes, before the yaw
            "scanCenter": one.box.center[0].tolist(),
        }
        for one, row, tilt, score in zip(
            annotations,
            upright.rows.tolist(),
            tilts(boxes, frame).swapaxes(1, 2).tolist(),
            scores.tolist(),
            strict=True,
        )
    ]
