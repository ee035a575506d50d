"""ScanNet and SUN RGB-D as VoteNet's scripts leave them."""

from functools import partial
from pathlib import Path

import numpy as np

from fewbox.errors import FewboxError
from fewbox.geometry.boxes import Boxes
from fewbox.research.prepare.layout import UNSPLIT, Entry, Layout, Sample, find
from fewbox.research.prepare.scannet import CLASS_OF_ID, masked_sample, read_parts
from fewbox.research.splits import SUNRGBD_CLASSES


def find_votenet_scannet(source: Path) -> Layout | None:
    clouds = {path.name.removesuffix("_vert.npy"): path for path in find(source, "scene*_vert.npy")}
    if not clouds:
        return None
    parts = read_parts(source)
    entries = [
        Entry(parts.get(name, UNSPLIT), name, path, partial(_read_scannet, path.parent / name))
        for name, path in clouds.items()
    ]
    return Layout("ScanNet prepared by VoteNet", "scannet", entries)


def find_votenet_sunrgbd(source: Path, labels: str | None) -> Layout | None:
    clouds = find(source, "[0-9]*_pc.npz")
    if not clouds:
        return None
    # The folders are named ..._v1_train, ..._v2_val and so on.
    versions = [version for version in ("v1", "v2") if any(_says(path, version) for path in clouds)]
    if versions:
        if labels and labels not in versions:
            raise FewboxError(f"{source}: holds {versions[0]} labels only, not {labels}")
        labels = labels or versions[-1]
        clouds = [path for path in clouds if _says(path, labels)]
    entries = []
    for path in clouds:
        name = path.name.removesuffix("_pc.npz")
        part = next((part for part in ("train", "val") if _says(path, part)), UNSPLIT)
        entries.append(Entry(part, name, path, partial(_read_sunrgbd, path.parent / name)))
    return Layout(f"SUN RGB-D prepared by VoteNet, {labels or 'unnamed'} labels", "sunrgbd", entries)


def _says(cloud: Path, word: str) -> bool:
    return word in cloud.resolve().parent.name.split("_")


def _read_scannet(stem: Path) -> Sample:
    cloud, stored, semantic, instance = (
        np.load(f"{stem}_{kind}.npy") for kind in ("vert", "bbox", "sem_label", "ins_label")
    )
    stored = stored.reshape(-1, 7)  # the last column is the NYU40 id, not a yaw
    boxes = Boxes.from_rows(stored * [1, 1, 1, 1, 1, 1, 0], [CLASS_OF_ID[int(one)] for one in stored[:, 6]])
    return masked_sample(cloud[:, :3], cloud[:, 3:6], boxes, semantic, instance)


def _read_sunrgbd(stem: Path) -> Sample:
    with np.load(f"{stem}_pc.npz") as archive:
        cloud = archive["pc"]
    stored = np.load(f"{stem}_bbox.npy").reshape(-1, 8)
    rows = stored[:, :7] * [1, 1, 1, 2, 2, 2, -1]  # stored are half sizes and a clockwise angle
    boxes = Boxes.from_rows(rows, [SUNRGBD_CLASSES[int(index)] for index in stored[:, 7]])
    return Sample(cloud[:, :3], cloud[:, 3:6] * 255, boxes)
