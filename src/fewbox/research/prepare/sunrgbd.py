"""SUN RGB-D as downloaded: depth images, with labels in the toolbox's .mat files or beside each frame."""

import json
import re
import zlib
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image
from scipy.io import loadmat

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.reading import reading
from fewbox.research.prepare.layout import UNSPLIT, Entry, Layout, Sample, find
from fewbox.research.splits import SUNRGBD_CLASSES

POINTS = 50_000  # as many as VoteNet and mmdetection3d keep
MAX_DEPTH = 8.0  # metres; the toolbox clamps what lies beyond, and does not drop it
LABEL_FILES = {"v1": "SUNRGBDMeta.mat", "v2": "SUNRGBDMeta3DBB_v2.mat"}
AUTHORS_ROOT = "/n/fs/sun3d/data"  # what the paths in the .mat files start with
CAMERA_TO_UPRIGHT = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


def find_raw_sunrgbd(source: Path, labels: str | None) -> Layout | None:
    """`labels` is v1, v2, or None for v2 (the papers') wherever the .mat files are."""
    indexes = {version: find(source, name) for version, name in LABEL_FILES.items()}
    if any(indexes.values()):
        version = labels or "v2"
        if not indexes[version]:
            other = "v1" if version == "v2" else "v2"
            raise FewboxError(
                f"{source}: {version} labels need {LABEL_FILES[version]}; add it, or pass --labels {other}"
            )
        return Layout(f"raw SUN RGB-D, {version} labels", "sunrgbd", _indexed(source, indexes[version][0]))
    frames = sorted(
        path.parent for path in source.rglob("intrinsics.txt") if (path.parent / "depth").is_dir()
    )
    if not frames:
        return None
    if labels == "v2":
        raise FewboxError(f"{source}: v2 labels need {LABEL_FILES['v2']} in this folder or one below it")
    entries = [
        Entry(UNSPLIT, "_".join(frame.relative_to(source).parts) or frame.name, frame, partial(_loose, frame))
        for frame in frames
    ]
    return Layout("raw SUN RGB-D frames, v1 labels", "sunrgbd", entries)


def _indexed(source: Path, index: Path) -> list[Entry]:
    roots = find(source, "SUNRGBD")
    if not roots:
        raise FewboxError(f"{source}: the folder SUNRGBD, with the frames, must be in or below this one")
    parts = {
        _relative(frame): part
        for path in find(source, "allsplit.mat")
        for part, key in (("train", "alltrain"), ("val", "alltest"))
        for frame in np.atleast_1d(_read_mat(path, key))
    }
    entries = []
    for number, frame in enumerate(np.atleast_1d(_read_mat(index, "SUNRGBDMeta")), 1):
        depth, image = _relative(frame.depthpath), _relative(frame.rgbpath)
        found = [box for box in np.atleast_1d(frame.groundtruth3DBB) if str(box.classname) in SUNRGBD_CLASSES]
        boxes = _boxes([(box.classname, box.centroid, box.coeffs, box.orientation) for box in found])
        root = roots[0].parent
        read = partial(_frame, root / depth, root / image, frame.K, frame.Rtilt, boxes)
        entries.append(Entry(parts.get(depth.parent.parent, UNSPLIT), f"{number:06}", root / depth, read))
    return entries


def _read_mat(path: Path, key: str) -> Any:
    with reading(path, "a MATLAB file of SUN RGB-D"):
        return loadmat(path, squeeze_me=True, struct_as_record=False, variable_names=[key])[key]


def _relative(path: str) -> PurePosixPath:
    """A path of the .mat files, which double and trail slashes freely, from the folder above SUNRGBD."""
    return PurePosixPath(str(path).removeprefix(AUTHORS_ROOT).lstrip("/"))


def _boxes(objects: list[tuple[str, Any, Any, Any]]) -> Boxes:
    """From (class, centre, half sizes, heading vector). The half size along the heading comes second."""
    rows = [
        (*center, *2 * np.abs(half)[[1, 0, 2]], np.arctan2(heading[1], heading[0]))
        for _, center, half, heading in objects
    ]
    return Boxes.from_rows(rows, [label for label, *_ in objects])


def _loose(frame: Path) -> Sample:
    def last(pattern: str) -> Path:
        matches = sorted(frame.glob(pattern))
        if not matches:
            raise ValueError(f"it has no {pattern}")
        return matches[-1]

    camera = np.array((frame / "intrinsics.txt").read_text().split(), float).reshape(3, 3)
    turn = np.array(last("extrinsics/*.txt").read_text().split(), float).reshape(3, 4)[:, :3]
    labels = frame / "annotation3Dfinal" / "index.json"
    boxes = _json_boxes(json.loads(labels.read_bytes())) if labels.exists() else None
    tilt = CAMERA_TO_UPRIGHT @ turn @ CAMERA_TO_UPRIGHT.T
    return _frame(last("depth/*.png"), last("image/*.jpg"), camera, tilt, boxes)


def _json_boxes(annotation: dict[str, Any]) -> Boxes:
    objects = []
    for found in filter(None, annotation["objects"]):
        label = re.sub("[ _]$", "", found.get("name", "").partition(":")[0])
        if label not in SUNRGBD_CLASSES or not found.get("polygon"):
            continue
        polygon = found["polygon"][0]
        corners = np.column_stack([polygon["X"], polygon["Z"]])
        middle = (corners[0] + corners[2]) / 2
        edges = np.linalg.norm(corners[1:3] - corners[:2], axis=1)
        center = (*middle, -(polygon["Ymin"] + polygon["Ymax"]) / 2)
        half = np.array([*edges, polygon["Ymax"] - polygon["Ymin"]]) / 2
        objects.append((label, center, half, corners[:2].mean(0) - middle))
    return _boxes(objects)


def _frame(depth: Path, image: Path, camera: np.ndarray, tilt: np.ndarray, boxes: Boxes | None) -> Sample:
    with Image.open(depth) as picture:
        stored = np.asarray(picture).astype(np.uint16)
    with Image.open(image) as picture:
        colors = np.asarray(picture.convert("RGB").resize(stored.shape[::-1]))
    millimetres = (stored >> 3) | (stored << 13)  # the files hold them with the 16 bits rotated
    valid = np.flatnonzero(millimetres)
    random = np.random.default_rng(zlib.crc32(depth.name.encode()))
    rows, columns = np.unravel_index(random.permutation(valid)[:POINTS], stored.shape)
    forward = np.minimum(millimetres[rows, columns] / 1000, MAX_DEPTH)
    # The calibration counts pixels from 1.
    right = (columns + 1 - camera[0, 2]) * forward / camera[0, 0]
    down = (rows + 1 - camera[1, 2]) * forward / camera[1, 1]
    return Sample(np.column_stack([right, forward, -down]) @ tilt.T, colors[rows, columns], boxes)
