"""Data prepared by mmdetection3d (both forms of its index), and the FS3D release, which forks it."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.io.reading import reading
from fewbox.research.prepare.layout import UNSPLIT, Entry, Layout, Sample, find
from fewbox.research.prepare.pickles import read_pickle
from fewbox.research.prepare.scannet import align, masked_sample
from fewbox.research.splits import SCANNET_CLASSES, SOURCE_NAMES, SUNRGBD_CLASSES

CLASSES = {"scannet": SCANNET_CLASSES, "sunrgbd": SUNRGBD_CLASSES}
SCANS_FOR_YAW = 50
YAW_MARGIN = 1.02  # how many more points one direction must enclose to be believed


@dataclass(frozen=True, eq=False)
class _Record:
    cloud: Path
    columns: int
    boxes: Boxes  # with the angle as stored
    yaw_known: bool  # the old index does not say which way its angles turn
    alignment: np.ndarray | None
    masks: tuple[Path, Path] | None  # semantic, instance


def find_mmdet3d(source: Path, yaw: str | None) -> Layout | None:
    """`source` is a folder or one index. `yaw` is how an old SUN RGB-D index turns; None measures it."""
    indexes = [source] if source.is_file() else find(source, "*_infos*.pkl")
    if not indexes:
        return None
    root = indexes[0].parent
    if len({(path.parent, path.name.partition("_")[0]) for path in indexes}) > 1:
        raise FewboxError(f"{source}: holds several data sets; name the folder of one, such as {root}")
    dataset = next((name for name in CLASSES if name in indexes[0].name), None)
    if dataset is None:
        raise FewboxError(f"{indexes[0]}: not an index of ScanNet or SUN RGB-D, going by its name")
    # ScanNet's hidden test scans have no labels.
    parts = {path: _part(path) for path in indexes if not path.stem.endswith("_test")}
    released = sorted(root.glob(f"*_shot/{dataset}_infos_train_v0.pkl")) if source.is_dir() else []
    parts |= {path: f"train-{path.parent.name.replace('_', '-')}" for path in released}
    records = [(part, record) for path, part in parts.items() for record in _records(path, root, dataset)]
    description = f"{SOURCE_NAMES[dataset]} prepared by {'FS3D' if released else 'mmdetection3d'}"
    unsure = [record for _, record in records if not record.yaw_known and len(record.boxes)]
    if unsure:
        yaw = yaw or ("clockwise" if released else _measure_yaw(unsure[:SCANS_FOR_YAW], source))
        description += f", {yaw} angles"
    entries = [
        Entry(part, _name(record), record.cloud, partial(_read, record, yaw == "clockwise"))
        for part, record in records
    ]
    return Layout(description, dataset, entries)


def _part(index: Path) -> str:
    named = re.search("_infos_(train|val)$", index.stem)
    return named[1] if named else UNSPLIT


def _name(record: _Record) -> str:
    return record.cloud.stem.zfill(6)


def _records(index: Path, root: Path, dataset: str) -> list[_Record]:
    content = read_pickle(index)
    with reading(index, "an mmdetection3d index"):
        if isinstance(content, dict):
            return [_new_record(info, root, dataset) for info in content["data_list"]]
        return [_old_record(info, root, dataset) for info in content]


def _new_record(info: dict[str, Any], root: Path, dataset: str) -> _Record:
    kept = [one for one in info.get("instances", []) if one["bbox_label_3d"] >= 0]
    boxes = _boxes([one["bbox_3d"] for one in kept], [one["bbox_label_3d"] for one in kept], dataset)
    lidar = info["lidar_points"]
    cloud = _locate(root, "points", lidar["lidar_path"])
    masks = _masks(info, root, dataset)
    return _Record(cloud, lidar["num_pts_feats"], boxes, True, info.get("axis_align_matrix"), masks)


def _old_record(info: dict[str, Any], root: Path, dataset: str) -> _Record:
    notes = info["annos"]
    rows, classes = (notes["gt_boxes_upright_depth"], notes["class"]) if notes["gt_num"] else ([], [])
    cloud = _locate(root, "points", info["pts_path"], f"{info['point_cloud']['lidar_idx']}.bin")
    columns, alignment = info["point_cloud"]["num_features"], notes.get("axis_align_matrix")
    boxes = _boxes(rows, classes, dataset)
    return _Record(cloud, columns, boxes, dataset == "scannet", alignment, _masks(info, root, dataset))


def _boxes(rows: Any, classes: Any, dataset: str) -> Boxes:
    return Boxes.from_rows([[*row, 0][:7] for row in rows], [CLASSES[dataset][index] for index in classes])


def _masks(info: dict[str, Any], root: Path, dataset: str) -> tuple[Path, Path] | None:
    # FS3D gives SUN RGB-D masks too, but that data set's votes are defined by its boxes.
    if dataset != "scannet":
        return None
    semantic = _locate(root, "semantic_mask", info["pts_semantic_mask_path"])
    return semantic, _locate(root, "instance_mask", info["pts_instance_mask_path"])


def _locate(root: Path, folder: str, path: str, renamed: str | None = None) -> Path:
    """The old index gives a path, the new one a bare name; FS3D renames files within the first folder."""
    candidates = [root / path, root / folder / path]
    if renamed:
        candidates.append(root / Path(path).parts[0] / renamed)
    return next((candidate for candidate in candidates if candidate.is_file()), candidates[0])


def _measure_yaw(records: list[_Record], source: Path) -> str:
    """Boxes turned the right way enclose more points than their mirror images."""
    enclosed = np.zeros(2)
    for record in records:
        try:
            points = _cloud(record)[:, :3]
        except (OSError, ValueError):
            continue  # reported when the scan itself is prepared
        enclosed += [boxes.contains(points).sum() for boxes in (record.boxes, _mirrored(record.boxes))]
    if enclosed.max() <= YAW_MARGIN * enclosed.min():
        raise FewboxError(
            f"{source}: cannot tell which way its angles turn; pass --yaw clockwise (mmdetection3d 0.x)"
            " or --yaw counter-clockwise (1.x)"
        )
    return "clockwise" if enclosed.argmax() else "counter-clockwise"


def _mirrored(boxes: Boxes) -> Boxes:
    return replace(boxes, yaw=-boxes.yaw)


def _cloud(record: _Record) -> np.ndarray:
    return np.frombuffer(record.cloud.read_bytes(), "<f4").reshape(-1, record.columns)


def _read(record: _Record, clockwise: bool) -> Sample:
    cloud = _cloud(record)
    points = cloud[:, :3] if record.alignment is None else align(cloud[:, :3], record.alignment)
    if record.masks:
        semantic, instance = (np.frombuffer(path.read_bytes(), "<i8") for path in record.masks)
        return masked_sample(points, cloud[:, 3:6], record.boxes, semantic, instance)
    boxes = _mirrored(record.boxes) if clockwise and not record.yaw_known else record.boxes
    return Sample(points, cloud[:, 3:6] * 255, boxes)
